// Package run knows the compilations in a set of dumps, which is how people think of a
// run of the compiler. The files themselves hold only groups and graphs.
//
// Each dump is a [Source], which finds its own compilations (source.go). [Join] sorts those of
// one directory into the [VM]s that made them. A VM joins the parts of a compilation that lie in
// separate dumps (parts.go), decides which of the files in the directory are its own (vm.go), and
// has each [Kind] of file add what it tells (file.go). [JoinLogs] makes the VMs of logs that have no
// dumps. A [Run] is the compilations of some VMs.
// Nothing changes once Join has returned: when a file changes, its directory is joined anew.
//
// The tables of a run, the story of a method and the comparison of two runs are printers of
// those compilations. They decode each graph when they need it, and keep only figures.
package run

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/text/row"
)

// Run is the compilations of some dumps, and of some logs that have no dumps.
type Run struct {
	// Compilations have graphs, and are in the order of the dumps.
	Compilations []*Compilation
	// Logged are the compilations of the VMs that have no dumps, VM after VM and by id.
	Logged []*Compilation
	// VMs have made those compilations, and may have made more.
	VMs []*VM
	// Version differs between two runs of one library if any of their views may.
	Version uint64

	byGraph func() map[graphID]*Compilation
	covered map[*VM]int // how many of each VM's compilations are in Compilations
}

type graphID struct {
	source *Source
	number int
}

// Of returns the run of some dumps. It takes their compilations from the VMs, which may have more.
// It takes all compilations of a VM that has no dumps.
func Of(sources []*Source, vms []*VM) *Run {
	r := &Run{VMs: vms, covered: map[*VM]int{}}
	positions := make(map[*Source]int, len(sources))
	for i, s := range sources {
		positions[s] = i
		r.Version += s.serial
	}
	bySource := make([][]*Compilation, len(sources))
	for _, vm := range vms {
		r.Version += vm.serial
		if !vm.HasDumps() {
			r.Logged = append(r.Logged, vm.undumped...)
		}
		for _, c := range vm.dumped {
			for _, s := range c.Sources() {
				if position, ok := positions[s]; ok {
					bySource[position] = append(bySource[position], c)
					r.covered[vm]++
					break
				}
			}
		}
	}
	for _, inSource := range bySource {
		slices.SortStableFunc(inSource, func(a, b *Compilation) int { return cmp.Compare(a.rank.position, b.rank.position) })
		r.Compilations = append(r.Compilations, inSource...)
	}
	r.byGraph = sync.OnceValue(r.indexGraphs)
	return r
}

func (r *Run) indexGraphs() map[graphID]*Compilation {
	byGraph := map[graphID]*Compilation{}
	for _, c := range r.Compilations {
		for _, g := range c.Graphs {
			byGraph[graphID{g.Source, g.Number}] = c
		}
	}
	return byGraph
}

// Holding returns the compilation that a graph belongs to, or nil.
func (r *Run) Holding(g Graph) *Compilation { return r.byGraph()[graphID{g.Source, g.Number}] }

// Shows reports whether the tables of the run have a compilation of a VM. A nil compilation stands for
// the VM's other code. What no dump holds belongs only to the tables of the whole VM.
func (r *Run) Shows(vm *VM, c *Compilation) bool {
	return r.covered[vm] == len(vm.dumped) || c != nil && c.IsDumped() && r.Holding(c.Graphs[0]) != nil
}

// All returns the compilations that the run shows, VM after VM. Those with no dump come last in each.
func (r *Run) All() (all []*Compilation) {
	dumped := InOrder(r.Compilations)
	for i, c := range dumped {
		all = append(all, c)
		if isLastOfVM := i+1 == len(dumped) || dumped[i+1].VM != c.VM; isLastOfVM && r.Shows(c.VM, nil) {
			all = append(all, c.VM.undumped...)
		}
	}
	return append(all, r.Logged...)
}

// InOrder returns the compilations VM after VM, and those of each VM in the order of their ids.
// Directories keep the order in which they first appear, and the VMs of each are oldest first.
func InOrder(all []*Compilation) []*Compilation {
	first := map[*directory]int{}
	for i, c := range slices.Backward(all) {
		first[c.VM.directory] = i
	}
	return slices.SortedStableFunc(slices.Values(all), func(a, b *Compilation) int {
		if a.VM == b.VM {
			return byRank(a, b)
		}
		return cmp.Or(first[a.VM.directory]-first[b.VM.directory], a.VM.position-b.VM.position)
	})
}

// Compilation is one compilation of one method.
type Compilation struct {
	VM       *VM
	Identity Identity
	// Unit is what was compiled, in the dump's own spelling.
	Unit ir.Unit
	// Method is the name that tables show. It has nothing that differs between runs.
	Method string
	// Name is the class and method without the signature or OSR mark, or the guest function.
	Name string
	// Entry is "" for the method's normal entry. For OSR it is the bytecode index of the
	// loop, or "osr" if the dump does not tell the index.
	Entry string
	// ID is the VM's number for the compilation, or "" if no file tells it.
	ID string
	// Nth is 1 for the first compilation of the method by its VM. It counts those that are listed.
	Nth int
	// Path is the directory of the compilation's group, relative to dumps/.
	Path string
	// Graphs has every graph of the compilation. It is empty if only a log tells of the compilation.
	Graphs []Graph
	// Phases has the states of the compiled graph itself. It leaves out trees, and the
	// graphs of callees and snippets.
	Phases []Graph
	Fate

	// process and date are what the dump tells of who made the compilation, and when.
	process string
	date    date
	rank    rank
}

// Fate is what became of a compilation. Its dump tells some of it, and the files of its VM add the
// rest. It holds no pointer, so that [Compilation.Version] can print it.
type Fate struct {
	// Tier is Truffle's tier. It is 0 for a Java method, and if no file tells it.
	Tier int
	// Outcome is how the compilation ended, or "" if no file tells it.
	Outcome Outcome
	// Failure is the compiler's message for a failed compilation, or "".
	Failure string
	// Abandoned is the VM's reason if it will not compile the method again after this compilation, or "".
	Abandoned string
	// Compiler is [Graal] or [C2], or "" if no file tells it.
	Compiler string
	Took     Timing
	// Bytes is the size of the machine code as the logs tell it, or 0. See [Compilation.CodeBytes].
	Bytes int
	// Address is the entry of a guest function's code, or 0.
	Address uint64
	// IsLogged is set if the VM's own log tells of the compilation. Only then is Trapped complete.
	IsLogged bool
	// IsUninstalled is set if a log shows that the compilation gave the VM no code.
	IsUninstalled bool
	// Printed has the parts of [VM.Log] that hold the lines of the compilation's inliner.
	Printed []Extent
	// Trapped has the checks that failed, in the order of their first failure.
	Trapped []Trap
	// Events has what else ended the compilation or its code, in order.
	Events []Event
}

// The compilers of the highest tier.
const (
	Graal = "graal"
	C2    = "c2"
)

// Timing is how long a compilation took, by the clock.
type Timing struct {
	Milliseconds int
	IsKnown      bool
}

func (t Timing) text() string {
	if !t.IsKnown {
		return ""
	}
	return strconv.Itoa(t.Milliseconds)
}

// Extent is a part of a file's decompressed content.
type Extent struct{ Offset, Length int64 }

// Undumped returns a compilation of which only a log tells. osrEntry is the bytecode index of the
// loop if a Java method was compiled for OSR, and "" otherwise.
func Undumped(unit ir.Unit, osrEntry string) *Compilation {
	c := &Compilation{ID: unit.ID, Unit: unit, Method: unit.Method(ir.Empty), Name: unit.ShortName(), Entry: unit.Entry(ir.Empty)}
	if osrEntry != "" {
		c.Method = WithEntry(c.Method, osrEntry)
		c.Entry = osrEntry
	}
	return c
}

const osrMark = " OSR@"

// WithEntry adds to the name of a Java method the bytecode index at which it is entered for OSR, if there is one.
func WithEntry(method, osrEntry string) string { return plain.Join(osrMark, method, osrEntry) }

// WithoutEntry undoes [WithEntry].
func WithoutEntry(method string) string {
	method, _, _ = strings.Cut(method, osrMark)
	return method
}

// HasFinalGraph reports whether the dump has the graph from which the code was made.
func (c *Compilation) HasFinalGraph() bool { return c.hasPhase(EndOfLowTier) }

// IsDumped reports whether the compilation has graphs.
func (c *Compilation) IsDumped() bool { return len(c.Graphs) > 0 }

// isListed reports whether the compilation has a row in compilations.tsv.
func (c *Compilation) isListed() bool { return c.IsDumped() || !c.VM.HasDumps() }

// Last returns the last of the phases, or nil if no IR was dumped.
func (c *Compilation) Last() *Graph {
	if len(c.Phases) == 0 {
		return nil
	}
	return &c.Phases[len(c.Phases)-1]
}

// NodesAfter returns the number of nodes in the last phase with a title, or 0 if there is none.
func (c *Compilation) NodesAfter(title *regexp.Regexp) int {
	for _, g := range slices.Backward(c.Phases) {
		if title.MatchString(g.Title()) {
			return g.Nodes()
		}
	}
	return 0
}

// Sources returns the dumps that hold the compilation. There are several if Truffle has
// dumped the function's trees into a file of their own, or Graal has retried a failure.
func (c *Compilation) Sources() (sources []*Source) {
	for _, g := range c.Graphs {
		sources = lists.AppendNew(sources, g.Source)
	}
	return sources
}

// TierText returns the tier as tables and queries spell it.
func (c *Compilation) TierText() string { return cmp.Or(row.UnlessZero(c.Tier), row.None) }

// Version returns a number that changes when a view of the compilation may. It stays the same
// when the directory is joined anew for the sake of another compilation.
func (c *Compilation) Version() uint64 {
	text := fmt.Appendf(nil, "%q %d %#v %v", c.ID, len(c.Graphs), c.Fate, c.VM.PrintsInlining)
	if c.IsDumped() {
		text = fmt.Append(text, c.Graphs[0].Number)
	}
	return xxh3.Hash(text) + lists.Sum(c.Sources(), (*Source).Serial) + VersionOf(c.cfgs())
}

// rank orders the compilations of a VM. It goes by id and not by file, because a file name with
// the id 100 sorts before a name with the id 99.
type rank struct {
	id int
	// position is that of a dumped compilation in the dumps of its directory, as they may have no ids. A
	// compilation that a log puts next to a dumped one shares its id and position, and has an offset.
	position, offset int
}

func (r rank) compare(other rank) int {
	return cmp.Or(cmp.Compare(r.id, other.id), cmp.Compare(r.position, other.position), cmp.Compare(r.offset, other.offset))
}
