// Package profile joins the samples of perf and of JFR to the compilations of a VM.
//
// A file is joined only if it is of that VM (perf.go, jfr.go). Each sample is then given an [Owner],
// which is the code that was running, from where and when the VM installed its code (code.go). Within
// a compilation that has a dump, the sample is traced to its line, its block and its node (spots.go).
// Those are printed as tables (tables.go, folded.go), and as shares in a compilation's files
// (shares.go). JFR also tells what was allocated (allocations.go).
//
// No sample is kept. The files are read again for each question, and the samples are counted by
// their place, so memory grows with the code that ran and not with the length of the profile.
package profile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"bgvfs/cache"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/memo"
)

// Profile is the profiles of one VM. It is safe for concurrent use.
type Profile struct {
	vm   *run.VM
	perf []perfFile
	jfr  []*run.File

	code          *cache.Table[struct{}, *codeMap]
	byPerf, byJFR *cache.Table[struct{}, *Counts]
	calls         *cache.Table[struct{}, calls]
}

// Of returns the profiles of a VM, or nil.
func Of(vm *run.VM) *Profile {
	p, _ := vm.Profile.(*Profile)
	return p
}

// orNew returns the profiles of a VM, to which a Join may add a file.
func orNew(vm *run.VM) *Profile {
	if p := Of(vm); p != nil {
		return p
	}
	return &Profile{
		vm:     vm,
		code:   cache.Unbudgeted[struct{}, *codeMap](),
		byPerf: cache.Unbudgeted[struct{}, *Counts](),
		byJFR:  cache.Unbudgeted[struct{}, *Counts](),
		calls:  cache.Unbudgeted[struct{}, calls](),
	}
}

// once returns the only value of a table.
func once[T any](ctx context.Context, table *cache.Table[struct{}, T], load func(context.Context) (T, error)) (T, error) {
	return table.GetContext(ctx, struct{}{}, func(ctx context.Context) (T, int, error) {
		value, err := load(ctx)
		return value, 0, err
	})
}

// Files returns the files that are joined.
func (p *Profile) Files() []*run.File {
	return slices.Concat(lists.Map(p.perf, func(f perfFile) *run.File { return f.File }), p.jfr)
}

// Version returns a number that changes when the samples or their places may. It is 0 for a nil Profile.
func (p *Profile) Version() uint64 {
	if p == nil {
		return 0
	}
	files := p.Files()
	if p.vm.Log != nil {
		files = append(files, p.vm.Log)
	}
	return run.VersionOf(files)
}

// period is the times of a file's first and last sample, in seconds.
type period struct{ First, Last float64 }

func (p *period) add(seconds float64) {
	if *p == (period{}) {
		*p = period{seconds, seconds}
	}
	p.First = min(p.First, seconds)
	p.Last = max(p.Last, seconds)
}

// refuseRepeat keeps a sample from being counted twice. Successive chunks of JFR may overlap by a moment.
func refuseRepeat(added, joined period, joinedFile *run.File) error {
	const moment = 0.05
	if added == joined || min(added.Last, joined.Last)-max(added.First, joined.First) > moment {
		return fmt.Errorf("it covers the same time as %s", joinedFile.Path)
	}
	return nil
}

var errUnnamedVM = errors.New("no dump or log names the VM's process, so the profile may be of another run")

// Tier is the sort of code that was running.
type Tier string

// The tiers of compiled code are named as their compilers. A sample of any other tier has no compiled method.
const (
	// Compiled is the tier of a sample that fits the code of several compilers.
	Compiled          Tier = "compiled"
	Interpreter       Tier = "interpreter"
	Stub              Tier = "stub"
	InterpreterOrStub Tier = "interpreter or stub"
	// Unplaced is code that the VM has generated, and of which no more is known.
	Unplaced Tier = "unplaced code"
	VM       Tier = "vm"
	GC       Tier = "gc"
	Native   Tier = "native"
	Kernel   Tier = "kernel"
	// The samples of these two are no part of any share.
	Compiler Tier = "compiler"
	Foreign  Tier = "not of this run"
)

// Owner is the code that was running. What is not known is empty.
type Owner struct {
	Tier Tier
	// Method is what was compiled, as compilations.tsv spells it.
	Method, ID string
	// Compilation is nil for the code of C1.
	Compilation *run.Compilation
}

// Name returns the method, or else the tier in parentheses.
func (o Owner) Name() string {
	if o.Method == "" {
		return "(" + string(o.Tier) + ")"
	}
	return o.Method
}

// IsApart reports whether the samples are left out of the shares.
func (o Owner) IsApart() bool { return o.Tier == Compiler || o.Tier == Foreign }

// commonOwner returns what some owners agree on.
func commonOwner(candidates []Owner) Owner {
	common := candidates[0]
	for _, other := range candidates[1:] {
		if other.Tier != common.Tier {
			common.Tier = Compiled
		}
		if other.ID != common.ID {
			common.ID = ""
			common.Compilation = nil
		}
		if other.Method != common.Method {
			common.Method = commonMethod(common.Method, other.Method)
		}
	}
	if common.Method == "" {
		return Owner{Tier: Unplaced}
	}
	return common
}

func commonMethod(a, b string) string {
	if run.WithoutEntry(a) == run.WithoutEntry(b) {
		return run.WithoutEntry(a)
	}
	return ""
}

// place is where a sample fell, as far as the profile and the log tell.
type place struct {
	Owner
	// perf gives an address in a compilation's code, and a symbol elsewhere.
	address uint64
	symbol  string
	// JFR gives the frames of the compiled method and of what it has inlined, and the line of the innermost.
	chain chain
	line  Line
}

// tally is an amount, with the part of it that came by way of each line of the user's own code.
type tally struct {
	amount int
	via    map[Line]int
}

func (t *tally) add(amount int, via Line) {
	t.amount += amount
	if via == (Line{}) {
		return
	}
	if t.via == nil {
		t.via = map[Line]int{}
	}
	t.via[via] += amount
}

// mainVia returns the line by way of which more than half of the amount came, if there is one.
func (t *tally) mainVia() Line {
	for line, amount := range t.via {
		if 2*amount > t.amount {
			return line
		}
	}
	return Line{}
}

// Counts are the samples of time in a VM.
type Counts struct {
	run.Samples
	// ByOwner has every sample once, also those that are counted apart.
	ByOwner map[Owner]int
	places  map[Owner]map[place]*tally
	// around has what lies around each chain of JFR in a compilation.
	around memo.Map[chain, surroundings]
}

func (c *Counts) add(at place, via Line) {
	if c.places[at.Owner] == nil {
		c.places[at.Owner] = map[place]*tally{}
	}
	if c.places[at.Owner][at] == nil {
		c.places[at.Owner][at] = &tally{}
	}
	c.places[at.Owner][at].add(1, via)
	c.ByOwner[at.Owner]++
	if at.IsApart() {
		return
	}
	c.Total++
	if at.Compilation != nil {
		c.ByID[at.ID]++
	}
}

// The profilers.
const (
	Perf = "perf"
	JFR  = "JFR"
)

func newCounts(tool string, placesInCompilations bool) *Counts {
	counts := &Counts{ByOwner: map[Owner]int{}, places: map[Owner]map[place]*tally{}}
	counts.Tool = tool
	if placesInCompilations {
		counts.ByID = map[string]int{}
	}
	return counts
}

// Counts returns the samples of perf, or else those of JFR.
func (p *Profile) Counts(ctx context.Context) (*Counts, error) {
	if len(p.perf) == 0 {
		return p.CountsOfJFR(ctx)
	}
	return once(ctx, p.byPerf, func(ctx context.Context) (*Counts, error) {
		code, err := p.codeMap(ctx)
		if err != nil {
			return nil, err
		}
		counts := newCounts(Perf, len(code.Code) > 0)
		return counts, p.eachOfPerf(ctx, false, func(stack []place) { counts.add(stack[0], Line{}) })
	})
}

// CountsOfJFR is for the code of which perf can tell no lines.
func (p *Profile) CountsOfJFR(ctx context.Context) (*Counts, error) {
	return once(ctx, p.byJFR, func(ctx context.Context) (*Counts, error) {
		counts := newCounts(JFR, p.vm.Log != nil)
		return counts, p.eachOfJFR(ctx, func(s jfrSample) {
			counts.add(s.place, viaOf(s.stack))
			if s.Compilation != nil {
				counts.around.Get(s.chain, func() surroundings { return surroundingsOf(innermostCode(s.stack)) })
			}
		})
	})
}

// Samples implements run.Profile.
func (p *Profile) Samples(ctx context.Context) (run.Samples, error) {
	counts, err := p.Counts(ctx)
	if err != nil {
		return run.Samples{}, err
	}
	return counts.Samples, nil
}

// Apart returns the samples of the compiler's threads.
func (c *Counts) Apart() int { return c.ByOwner[Owner{Tier: Compiler}] }

// ofThread returns the tier of all that a thread does, or "". Linux cuts the names to 15 bytes.
func ofThread(name string) Tier {
	switch {
	case hasAnyPrefix(name, "C1 CompilerThre", "C2 CompilerThre", "JVMCI", "TruffleCompiler"):
		return Compiler
	case hasAnyPrefix(name, "GC Thread#", "G1 Main Marker", "G1 Conc#", "G1 Refine#", "G1 Service", "ZWorker", "ZDriver", "ZDirector", "XWorker", "Shenandoah "):
		return GC
	}
	return ""
}
