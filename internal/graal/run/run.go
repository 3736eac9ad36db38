// Package run knows the compilations in a set of dumps, which is how people think of a
// run of the compiler. The files themselves hold only groups and graphs.
//
// Each dump is a [Source], which finds its own compilations (find.go). [Of] then joins
// the parts that lie in separate files, which are Truffle's trees and the retry of a
// failure, and numbers the compilations of each method. It also adds what the VM's logs
// tell (beside.go).
//
// The tables of a run and the comparison of two runs ([Compare]) are made of
// those compilations. They decode each graph when they need it, and keep only figures.
package run

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/graal/beside"
	"bgvfs/internal/graal/hotspot"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/parallel"
	"bgvfs/internal/text/row"
)

// Compilation is one compilation of one method.
type Compilation struct {
	Run, Method string
	// Name is the class and method without the signature or OSR mark, or the guest function.
	Name string
	// Tier is Truffle's tier. It is 0 for a Java method, and if the dump does not tell.
	Tier int
	// Entry is "" for the method's normal entry. For OSR it is the bytecode index of the
	// loop, or "osr" if the dump does not tell the index.
	Entry string
	// Outcome is how the compilation ended, or "" if the dump cannot tell.
	Outcome Outcome
	// Failure is the message of a failed compilation, if the dump has it.
	Failure string
	// ID is the VM's number for the compilation, or "" if the dump does not tell.
	ID string
	// Nth is 1 for the first compilation of the method in its run and directory.
	Nth int
	// Path is the directory of the compilation's group, relative to dumps/.
	Path string
	// Graphs has every graph of the compilation, and is never empty.
	Graphs []Graph
	// Phases has the states of the compiled graph itself. It leaves out trees, and the
	// graphs of callees and snippets.
	Phases []Graph
	// Events has what the logs beside the dumps tell of the compilation, in order.
	Events []Event
	// Bytes is the size of the machine code as the logs tell it, or 0. See [Compilation.CodeBytes].
	Bytes int

	vm     *vmLog               // nil if no log of HotSpot was joined
	logged *hotspot.Compilation // nil if that log does not tell how the compilation ended
	traced tracedRows
	unit   ir.Unit
	// beside has the files in the directory of the VM, and those that the user gave.
	beside []*beside.File
	// cfgs has those of the files that are named as the dump, and may hold its back end.
	cfgs []*beside.File
}

// IsGuest reports whether the compilation is of a guest function.
func (c *Compilation) IsGuest() bool { return c.unit.Guest }

// Last returns the last of the phases, or nil if no IR was dumped.
func (c *Compilation) Last() *Graph {
	if len(c.Phases) == 0 {
		return nil
	}
	return &c.Phases[len(c.Phases)-1]
}

// Sources returns the dumps that hold the compilation. There are several if Truffle has
// dumped the function's trees into a file of their own, or Graal has retried a failure.
func (c *Compilation) Sources() (sources []*Source) {
	for _, g := range c.Graphs {
		if !slices.Contains(sources, g.Source) {
			sources = append(sources, g.Source)
		}
	}
	return sources
}

// Spellings returns the method, and for a guest function also the spelling of its group's
// title with "_" for each space, which released queries use.
func (c *Compilation) Spellings() []string {
	if !c.unit.Guest {
		return []string{c.Method}
	}
	return []string{c.Method, strings.ReplaceAll(c.unit.Method(ir.Empty), " ", "_")}
}

// TierText returns the tier as tables and queries spell it.
func (c *Compilation) TierText() string {
	if c.Tier == 0 {
		return row.None
	}
	return strconv.Itoa(c.Tier)
}

// Of returns the compilations in some dumps, in the order of the dumps.
func Of(ctx context.Context, sources []*Source) ([]*Compilation, error) {
	found, err := parallel.Map(ctx, sources, func(ctx context.Context, s *Source) ([]Compilation, error) {
		inSource, err := s.Compilations(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.Path, err)
		}
		return inSource, nil
	})
	if err != nil {
		return nil, err
	}
	copies := slices.Concat(found...)
	all := make([]*Compilation, len(copies))
	for i := range copies {
		all[i] = &copies[i]
	}
	all = joinASTs(joinRetries(all))
	count(all)
	if err := joinBeside(ctx, all); err != nil {
		return nil, err
	}
	return all, nil
}

// Size estimates the memory that some compilations keep alive.
func Size(all []*Compilation) (bytes int) {
	for _, c := range all {
		bytes += bytesPerGraph * len(c.Graphs)
		if c.vm != nil {
			const bytesPerLogged = 400
			bytes += bytesPerLogged * len(c.vm.Compilations) / c.vm.dumped
		}
	}
	return bytes
}

// peers is a key that the compilations of one method by one VM have in common. The
// directory stands for the VM, as each VM dumps into a single directory.
type peers struct{ run, directory, name, id string }

func (c *Compilation) peers(name, id string) peers {
	return peers{c.Run, c.Graphs[0].Source.dumpDirectory(), name, id}
}

// joinASTs adds each part that holds only a guest function's trees to a compilation of
// that function. A part with an id goes to the compilation with the same id. Otherwise
// the first such part goes to the first compilation, the second to the second, and so on.
func joinASTs(parts []*Compilation) []*Compilation {
	waiting := map[peers][]*Compilation{}
	for _, part := range parts {
		if !part.unit.Guest || part.Last() == nil {
			continue
		}
		for _, id := range slices.Compact([]string{"", part.ID}) {
			key := part.peers(part.unit.Key(), id)
			waiting[key] = append(waiting[key], part)
		}
	}
	return slices.DeleteFunc(parts, func(part *Compilation) bool {
		key := part.peers(part.unit.Key(), part.ID)
		if !part.unit.Guest || part.Last() != nil || len(waiting[key]) == 0 {
			return false
		}
		owner := waiting[key][0]
		owner.Graphs = slices.Concat(owner.Graphs, part.Graphs)
		waiting[key] = waiting[key][1:]
		return true
	})
}

// count sets Nth in each compilation. It orders a method's compilations by id and not
// by file, because a file name with the id 100 sorts before a name with the id 99.
func count(all []*Compilation) {
	byID := slices.Clone(all)
	slices.SortStableFunc(byID, byNumber)
	seen := map[peers]int{}
	for _, c := range byID {
		key := c.peers(c.Method, "")
		seen[key]++
		c.Nth = seen[key]
	}
}

// number returns the id, or 0 if there is none.
func (c *Compilation) number() int {
	n, _ := strconv.Atoi(c.ID)
	return n
}
