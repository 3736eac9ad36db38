// This file says what the report cannot tell, and how to get it.

package report

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"bgvfs/internal/graal/hotspot"
	"bgvfs/internal/graal/profile"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
)

const recordCommand = "bgvfs record -- java ..."

// lacks is what the dumps of the hottest methods lack.
type lacks struct {
	dumps, machineCode, positions, reasons, linesOfJFR bool
	// guestLines has the guest functions whose machine code was dumped without its nodes.
	guestLines []string
}

func (l *lacks) add(other lacks) {
	l.dumps = l.dumps || other.dumps
	l.linesOfJFR = l.linesOfJFR || other.linesOfJFR
	l.machineCode = l.machineCode || other.machineCode
	l.positions = l.positions || other.positions
	l.reasons = l.reasons || other.reasons
	l.guestLines = append(l.guestLines, other.guestLines...)
}

const (
	// fewSamples leave a share of 10% uncertain by a third of itself.
	fewSamples = 400
	// warmingUp is the percentage of the lower tiers at which a run is too short to show its steady state.
	warmingUp = 30
	mostGaps  = 5
)

func (r *reporter) missing(ctx context.Context) (s Section, err error) {
	gaps, err := r.faultsOfFiles(ctx)
	if err != nil {
		return nil, err
	}
	if absent := r.absent(); len(absent) > 0 {
		gaps = append(gaps, "The run lacks "+english.OxfordWordSeries(absent, "and")+". To get all: "+recordCommand)
	}
	weaknesses, err := r.weaknesses(ctx)
	if err != nil {
		return nil, err
	}
	gaps = append(gaps, weaknesses...)
	if len(gaps) > 0 {
		s.add(0, "What is missing")
	}
	for _, gap := range gaps[:min(len(gaps), mostGaps)] {
		s.add(2, gap)
	}
	return s, nil
}

// absent returns what bgvfs record would have added.
func (r *reporter) absent() (all []string) {
	addIf := func(isAbsent bool, what string) {
		if isAbsent {
			all = append(all, what)
		}
	}
	addIf(r.counts.Total == 0, "samples of time")
	addIf(len(r.allocations) == 0, "samples of allocations")
	addIf(r.Log == nil, "HotSpot's log (for deoptimizations and tiers)")
	addIf(r.lacks.positions, "source lines in its graphs")
	addIf(r.lacks.reasons, "the reasons why calls were not inlined")
	return all
}

// weaknesses returns why the samples may mislead, or tell less than they could.
func (r *reporter) weaknesses(ctx context.Context) (all []string, err error) {
	if r.counts.Total == 0 {
		return nil, nil
	}
	seesOnlySafepoints, err := profile.Of(r.VM).SeesOnlySafepoints(ctx)
	addIf := func(holds bool, what string) {
		if holds {
			all = append(all, what)
		}
	}
	isOfJFR := r.counts.Tool == profile.JFR
	lowerTiers := r.samplesIn(hotspot.C1, profile.Interpreter, profile.InterpreterOrStub)
	addIf(r.counts.Total < fewSamples, "The shares are rough, with only "+counted(r.counts.Total, "sample")+": run for longer.")
	addIf(r.counts.Total >= fewSamples && lowerTiers.Percent() > warmingUp,
		percent(lowerTiers)+" of the time went to code that was not fully compiled yet: for the steady state, run for longer.")
	addIf(seesOnlySafepoints && (isOfJFR || r.lacks.linesOfJFR),
		"The lines may be wrong, as JFR saw only safepoints: add -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.")
	addIf(isOfJFR && r.samplesIn(profile.VM, profile.Kernel).Part == 0, "JFR sees only Java code. For the VM, the kernel and single instructions, record where perf is allowed.")
	addIf(r.lacks.dumps, "Some hot methods have no graphs, as a filter left them out of the dumps.")
	addIf(len(r.lacks.guestLines) > 0, "For the lines of the hot guest functions, record again with --method "+guestFilter(r.lacks.guestLines))
	addIf(r.lacks.machineCode, "Some hot methods have no lines, as perf's addresses need the machine code in Graal's .cfg files.")
	return all, err
}

var wordOfName = regexp.MustCompile(`\w+`)

// guestFilter returns a MethodFilter, quoted for a shell. It has only the words of each name, because Graal
// changes the other characters or gives them a meaning.
func guestFilter(functions []string) string {
	patterns := lists.Map(functions, func(name string) string {
		return "*" + strings.Join(wordOfName.FindAllString(name, -1), "*") + "*"
	})
	return "'" + strings.Join(patterns, ",") + "'"
}

// faultsOfFiles says why there are no dumps, and which files are cut or were refused.
func (r *reporter) faultsOfFiles(ctx context.Context) (all []string, err error) {
	var joined []*run.File
	if p := profile.Of(r.VM); p != nil {
		joined = p.Files()
	}
	if r.Log != nil {
		joined = append(joined, r.Log)
	}
	for _, f := range joined {
		facts, content, err := f.Read(ctx)
		if err != nil {
			return nil, err
		}
		if f == r.Log && !r.HasDumps() {
			heading, _ := f.Kind.Peek(run.FromStart(content)) // It has been joined, so it is of use.
			all = slices.Insert(all, 0, "There are no graphs, and so no reasons for calls and allocations: "+heading.WhyNoDumps+".")
		}
		if problem := facts.(run.Ending).Problem(); problem != "" {
			all = append(all, filepath.Base(f.Path)+" is "+problem+".")
		}
	}
	offered := slices.Concat(r.Files(profile.JFRKind), r.Files(profile.PerfKind), r.Files(hotspot.Kind))
	refused := lists.Where(offered, (*run.File).IsRefused)
	for _, f := range lists.DistinctBy(refused, func(f *run.File) *run.Kind { return f.Kind }) {
		all = append(all, filepath.Base(f.Path)+" is "+f.State()+".")
	}
	return all, nil
}
