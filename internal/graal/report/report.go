// Package report writes report.txt, which says on one screen what matters in a run, and has the menu of
// all files that cover a run (tables.go).
//
// The report is of one VM. It has where the time went (time.go), the hottest methods (methods.go) with their
// lines, calls and allocations, what went wrong (trouble.go) and what the run lacks (missing.go). The
// methods get the room that the other parts leave. The report is for people who have not read the
// manual, so it has its own words (words.go).
package report

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bgvfs/internal/graal/profile"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/parallel"
)

// The report fits a screen of this size.
const (
	maxLines   = 60
	maxColumns = 120
)

// sampledVM is what the report knows of a VM.
type sampledVM struct {
	*run.VM
	Subject
	compilations []*run.Compilation
	// counts has no samples if there is no profile.
	counts *profile.Counts
	owners []profile.Owner
}

// reporter writes the report of one VM.
type reporter struct {
	sampledVM
	allocations []profile.Allocated
	lacks       lacks
}

// Text returns report.txt.
func Text(ctx context.Context, s Subject) ([]byte, error) {
	vms, err := busiestFirst(ctx, s)
	if err != nil {
		return nil, err
	}
	if len(vms) == 0 {
		return []byte("There is no compilation and no profile here. To record both: " + recordCommand + "\n"), nil
	}
	r := &reporter{sampledVM: vms[0]}
	if p := profile.Of(r.VM); p != nil {
		if r.allocations, err = p.Allocations(ctx); err != nil {
			return nil, err
		}
	}
	trouble, err := r.trouble(ctx)
	if err != nil {
		return nil, err
	}
	methods, err := r.hottest(ctx)
	if err != nil {
		return nil, err
	}
	missing, err := r.missing(ctx)
	if err != nil {
		return nil, err
	}
	opening := []section{r.heading(), r.whereTimeWent()}
	closing := []section{trouble, missing, otherVMs(vms[1:])}
	return r.fit(opening, methods, closing), nil
}

// fit leaves out methods, the coolest first, until the report fits the screen.
func (r *reporter) fit(opening []section, methods []finding, closing []section) []byte {
	for {
		sections := slices.Concat(opening, []section{r.methodsSection(methods), r.otherAllocations(methods)}, closing)
		sections = lists.Without(sections, func(s section) bool { return len(s) == 0 })
		text := strings.Join(lists.Map(sections, section.text), "\n")
		if strings.Count(text, "\n") <= maxLines || len(methods) == 0 {
			return []byte(text)
		}
		methods = methods[:len(methods)-1]
	}
}

// busiestFirst orders the VMs by their samples, or else by their compilations.
func busiestFirst(ctx context.Context, s Subject) ([]sampledVM, error) {
	byVM := lists.Group(s.All(), func(c *run.Compilation) *run.VM { return c.VM })
	vms, err := parallel.Map(ctx, s.VMs, func(ctx context.Context, vm *run.VM) (v sampledVM, err error) {
		v = sampledVM{VM: vm, Subject: s, compilations: byVM[vm], counts: &profile.Counts{}}
		if p := profile.Of(vm); p != nil {
			if v.counts, err = p.Counts(ctx); err != nil {
				return v, err
			}
		}
		v.owners = lists.Without(v.counts.OwnersIn(s.Run, vm), profile.Owner.IsApart)
		return v, nil
	})
	vms = lists.Where(vms, func(v sampledVM) bool {
		return len(v.compilations) > 0 || v.Profile != nil || v.Log != nil && !v.HasDumps()
	})
	slices.SortStableFunc(vms, func(a, b sampledVM) int {
		if a.counts.Total != b.counts.Total {
			return b.counts.Total - a.counts.Total
		}
		return len(b.compilations) - len(a.compilations)
	})
	return vms, err
}

// description names a VM, and says how much is known of it.
func (v sampledVM) description() string {
	name := v.VM.Run
	if v.Process != "" {
		name += ", process " + v.Process
	}
	var facts []string
	if v.counts.Total > 0 {
		facts = append(facts, counted(v.counts.Total, "sample")+" by "+v.counts.Tool)
	}
	if len(v.compilations) > 0 {
		facts = append(facts, counted(len(v.compilations), "compilation"))
	}
	return strings.TrimSuffix(name+": "+strings.Join(facts, ", "), ": ")
}

func (r *reporter) heading() (s section) {
	s.add(0, r.description())
	s.add(0, "To read a path below: bgvfs cat SOURCE PATH")
	return s
}

func otherVMs(others []sampledVM) (s section) {
	const most = 3
	if len(others) > 0 {
		s.add(0, fmt.Sprintf("%s ran too, and had less to do. For its report, give the folder of one as the source.", counted(len(others), "other JVM")))
	}
	for _, v := range others[:min(most, len(others))] {
		s.add(2, v.description())
	}
	return s
}
