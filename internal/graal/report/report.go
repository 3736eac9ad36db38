// Package report writes report.txt, which says on one screen what matters in a run, and has the menu of
// all files that cover a run (tables.go).
//
// The report is of one VM. It has where the time went (time.go), the hottest methods (methods.go) with their
// lines, calls and allocations, what went wrong (trouble.go) and what the run lacks (missing.go). In the
// text (sections.go), the methods get the room that the other parts leave. The report is for people who
// have not read the manual, so it has its own words (words.go).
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

// Report is all that there is to say of the busiest VM of a run.
type Report struct {
	// Title names the VM, and says how much is known of it.
	Title string
	// Time says where the time went, and is empty with no profile.
	Time Section

	reporter *reporter // nil if there is no VM
	methods  []finding
	closing  []Section
}

// Of returns the report of a run.
func Of(ctx context.Context, s Subject) (*Report, error) {
	vms, err := busiestFirst(ctx, s)
	if err != nil {
		return nil, err
	}
	if len(vms) == 0 {
		return &Report{Title: "There is no compilation to report on. To record some, with a profile: " + recordCommand}, nil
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
	return &Report{r.description(), r.whereTimeWent(), r, methods, []Section{trouble, missing, otherVMs(vms[1:])}}, nil
}

// Findings returns the sections that follow Time, with all of the methods.
func (r *Report) Findings() []Section { return r.findingsWith(r.methods) }

func (r *Report) findingsWith(methods []finding) []Section {
	if r.reporter == nil {
		return nil
	}
	return withoutEmpty(append([]Section{r.reporter.methodsSection(methods), r.reporter.otherAllocations(methods)}, r.closing...))
}

func withoutEmpty(sections []Section) []Section {
	return lists.Without(sections, func(s Section) bool { return len(s) == 0 })
}

// Flames returns the stacks of each profiler, those of Time first.
func (r *Report) Flames(ctx context.Context) ([]profile.Stacks, error) {
	if r.reporter == nil || r.reporter.counts.Total == 0 {
		return nil, nil
	}
	return profile.Of(r.reporter.VM).StacksOfEachTool(ctx, r.reporter.Subject.Run)
}

// Text returns report.txt.
func Text(ctx context.Context, s Subject) ([]byte, error) {
	r, err := Of(ctx, s)
	if err != nil {
		return nil, err
	}
	return r.fitted(), nil
}

// fitted leaves out methods, the coolest first, until the report fits the screen.
func (r *Report) fitted() []byte {
	var heading Section
	heading.add(0, r.Title)
	if r.reporter != nil {
		heading.add(0, "To read a path below: bgvfs cat SOURCE PATH. For a browser: bgvfs report SOURCE -o report.html")
	}
	for methods := r.methods; ; methods = methods[:len(methods)-1] {
		sections := withoutEmpty(append([]Section{heading, r.Time}, r.findingsWith(methods)...))
		text := strings.Join(lists.Map(sections, Section.text), "\n")
		if strings.Count(text, "\n") <= maxLines || len(methods) == 0 {
			return []byte(text)
		}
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

func otherVMs(others []sampledVM) (s Section) {
	const most = 3
	if len(others) > 0 {
		s.add(0, fmt.Sprintf("%s ran too, and had less to do. For its report, give the folder of one as the source.", counted(len(others), "other JVM")))
	}
	for _, v := range others[:min(most, len(others))] {
		s.add(2, v.description())
	}
	return s
}
