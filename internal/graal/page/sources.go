// This file joins the nodes of a graph to the lines of source files. A node belongs to each line
// on its inlining stack, so a line with a call also has the nodes of what was inlined there.

package page

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/graal/profile"
	"bgvfs/internal/graal/sourcefile"
	"bgvfs/internal/lists"
	"bgvfs/internal/memo"
	"bgvfs/internal/text/java"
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
	// OwnSamples are those that hot.tsv gives the line, and InlinedSamples those of what was inlined there.
	OwnSamples     int `json:"ownSamples,omitzero"`
	InlinedSamples int `json:"inlinedSamples,omitzero"`
}

type lineKey struct {
	file   *sourcefile.File
	number int32
}

// lineFinder collects the lines of one graph.
type lineFinder struct {
	*builder
	dir   *sourcefile.Dir
	lines memo.Map[lineKey, *sourceLine]
	// stacks has the lines on the stack of each frame, innermost first.
	stacks memo.Map[*bgv.Position, []*sourceLine]
	// files has the file of each class, and of each guest file as a profile names it. JFR names no files.
	files map[string]*sourcefile.File
}

// addSourceLines returns the rows of the lines that a graph names.
func (b *builder) addSourceLines(s *analysedGraph) []int {
	f := lineFinder{builder: b, dir: s.source.Sources, files: map[string]*sourcefile.File{}}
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
				l.addHeat(n.Heat())
			}
		}
	}
	if s.shares != nil {
		for _, place := range s.shares.Places {
			f.addSamples(place)
		}
	}
	lines := slices.SortedFunc(maps.Values(f.lines), func(a, b *sourceLine) int { return cmp.Or(a.File-b.File, cmp.Compare(a.Number, b.Number)) })
	return lists.Map(lines, func(l *sourceLine) int { return b.SourceLines.add(*l) })
}

func (l *sourceLine) addHeat(heat ir.Heat) {
	if !math.IsNaN(heat.Frequency) && (l.Frequency == nil || heat.Frequency > *l.Frequency) {
		l.Frequency = &heat.Frequency
		l.Guess = heat.IsGuess
	}
}

// addSamples counts a sample once on each line, also on one that a recursion has inlined several times.
func (f *lineFinder) addSamples(place profile.Sampled) {
	var counted []*sourceLine
	for depth, frame := range place.Lines {
		file := f.files[cmp.Or(java.Qualifier(frame.Method), frame.File)]
		if file == nil || frame.Number == 0 {
			continue
		}
		l := f.line(file, int32(frame.Number))
		switch {
		case depth == 0:
			l.OwnSamples += place.Samples
		case !slices.Contains(counted, l):
			l.InlinedSamples += place.Samples
		}
		counted = append(counted, l)
	}
}

func (f *lineFinder) linesOf(frame *bgv.Position) []*sourceLine {
	if frame == nil {
		return nil
	}
	return f.stacks.Get(frame, func() []*sourceLine {
		own := f.ownLines(frame)
		outer := f.linesOf(frame.Caller)
		if own == nil {
			return outer
		}
		return append(own, lists.Without(outer, func(l *sourceLine) bool { return slices.Contains(own, l) })...)
	})
}

// ownLines returns the lines that a frame itself names.
func (f *lineFinder) ownLines(frame *bgv.Position) (own []*sourceLine) {
	add := func(name string, file *sourcefile.File, number int32) {
		if file != nil && number > 0 {
			f.files[name] = file
			own = lists.AppendNew(own, f.line(file, number))
		}
	}
	for guest := range frame.Guests() {
		add(profile.ParseLine(string(guest.AppendText(nil))).File, f.dir.Guest(guest.URI), guest.Line)
	}
	if location := ir.JavaLineOf(frame); location != nil && frame.Method != nil && frame.Method.Class != nil {
		class := frame.Method.Class.Name
		add(class, f.dir.Java(class, location.Path()), location.Line)
	}
	return own
}

func (f *lineFinder) line(file *sourcefile.File, number int32) *sourceLine {
	return f.lines.Get(lineKey{file, number}, func() *sourceLine { return &sourceLine{File: f.addFile(file), Number: number} })
}

func (b *builder) addFile(file *sourcefile.File) int {
	return b.known.files.Get(file, func() int {
		b.Files = append(b.Files, sourceFile{shown(file.Path), file.Lines, shown(file.Refusal)})
		return len(b.Files) - 1
	})
}
