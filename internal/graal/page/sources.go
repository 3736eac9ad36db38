// This file joins the nodes of a graph to the lines of source files. A node belongs to each line
// on its inlining stack, so a line with a call also has the nodes of what was inlined there.

package page

import (
	"cmp"
	"math"
	"slices"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/graal/sourcefile"
	"bgvfs/internal/graal/summary"
)

type sourceFile struct {
	Path    string   `json:"path"`
	Lines   []string `json:"lines"`
	Refusal string   `json:"refusal"`
}

// sourceLine is a line of a file, as one graph has it.
type sourceLine struct {
	File   int   `json:"file"`
	Number int32 `json:"number"`
	// Frequency is that of the most frequent of the line's nodes.
	Frequency *float64 `json:"frequency,omitzero"`
	Guess     bool     `json:"guess,omitzero"`
	// Own has the nodes for which this is the innermost line that the page has, and Inlined the others.
	Own     []int32 `json:"own"`
	Inlined []int32 `json:"inlined"`
}

type lineKey struct {
	file   *sourcefile.File
	number int32
}

// lineFinder collects the lines of one graph.
type lineFinder struct {
	*builder
	dir   *sourcefile.Dir
	lines []*sourceLine
	byKey map[lineKey]*sourceLine
	// stacks has the lines on the stack of each frame, innermost first.
	stacks map[*bgv.Position][]*sourceLine
}

// addSourceLines returns the rows of the lines that a graph names.
func (b *builder) addSourceLines(s *analysedGraph) (rows []int) {
	f := lineFinder{builder: b, dir: s.source.Sources, byKey: map[lineKey]*sourceLine{}, stacks: map[*bgv.Position][]*sourceLine{}}
	// A constant or a frame state has a position too, but does no work that could heat a line.
	isListed := map[*ir.Node]bool{}
	for _, listed := range s.code.Blocks {
		for _, l := range listed.Lines {
			isListed[l.Node] = true
		}
	}
	for _, n := range s.graph.Nodes {
		for i, l := range f.linesOf(listing.SourceNode(n).Position()) {
			if i == 0 {
				l.Own = append(l.Own, n.ID)
			} else {
				l.Inlined = append(l.Inlined, n.ID)
			}
			if isListed[n] {
				l.heatBy(s.graph, n)
			}
		}
	}
	slices.SortFunc(f.lines, func(a, b *sourceLine) int { return cmp.Or(a.File-b.File, cmp.Compare(a.Number, b.Number)) })
	for _, l := range f.lines {
		rows = append(rows, b.SourceLines.add(*l))
	}
	return rows
}

func (l *sourceLine) heatBy(g *ir.Graph, n *ir.Node) {
	frequency, _ := summary.Heat(g, n)
	if !math.IsNaN(frequency) && (l.Frequency == nil || frequency > *l.Frequency) {
		l.Frequency = &frequency
		l.Guess = summary.IsGuess(g, n)
	}
}

func (f *lineFinder) linesOf(frame *bgv.Position) []*sourceLine {
	if frame == nil {
		return nil
	}
	if lines, known := f.stacks[frame]; known {
		return lines
	}
	var own []*sourceLine
	add := func(file *sourcefile.File, number int32) {
		if file != nil && number > 0 {
			if l := f.line(file, number); !slices.Contains(own, l) {
				own = append(own, l)
			}
		}
	}
	for guest := range frame.Guests() {
		add(f.dir.Guest(guest.URI), guest.Line)
	}
	if java := ir.JavaLineOf(frame); java != nil && frame.Method != nil && frame.Method.Class != nil {
		add(f.dir.Java(frame.Method.Class.Name, java.URI), java.Line)
	}
	lines := f.linesOf(frame.Caller)
	if len(own) > 0 {
		outer := slices.DeleteFunc(slices.Clone(lines), func(l *sourceLine) bool { return slices.Contains(own, l) })
		lines = slices.Concat(own, outer)
	}
	f.stacks[frame] = lines
	return lines
}

func (f *lineFinder) line(file *sourcefile.File, number int32) *sourceLine {
	key := lineKey{file, number}
	if f.byKey[key] == nil {
		f.byKey[key] = &sourceLine{File: f.addFile(file), Number: number}
		f.lines = append(f.lines, f.byKey[key])
	}
	return f.byKey[key]
}

func (b *builder) addFile(file *sourcefile.File) int {
	row, known := b.known.files[file]
	if !known {
		row = len(b.Files)
		b.Files = append(b.Files, sourceFile{shown(file.Path), file.Lines, shown(file.Refusal)})
		b.known.files[file] = row
	}
	return row
}
