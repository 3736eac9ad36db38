package page

import (
	"math"
	"strings"

	"github.com/zeebo/xxh3"

	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/graal/summary"
	"bgvfs/internal/plain"
)

// builder fills a document, one graph after another.
type builder struct {
	document
	series map[seriesKey]*series
	known  knownRows
}

type seriesKey struct {
	group int
	kind  ir.Kind
}

// series is the graphs of one kind in a group, so far.
type series struct {
	number int
	latest *ir.Graph
	place  int // of latest, in Phases
}

func newBuilder(title string) *builder {
	return &builder{
		document: document{Title: shown(title)},
		series:   map[seriesKey]*series{},
		known:    knownRows{map[xxh3.Uint128]int{}, map[propertyKey]int{}, map[uint64]int{}},
	}
}

// shown bounds a text from the dump, and makes its control characters visible.
func shown(text string) string {
	const maxText = 2000
	return plain.Escape(plain.Cut(text, maxText))
}

func (b *builder) add(source Graph, g *ir.Graph) {
	key := seriesKey{source.Group, g.Kind()}
	s := b.series[key]
	p := phase{Index: source.Index, Title: shown(source.Title), Group: shown(source.GroupTitle), IsTree: key.kind != ir.IR}
	if s == nil {
		s = &series{number: len(b.series)}
		b.series[key] = s
	} else {
		p.Delta = deltaOf(s.latest, g)
		p.Delta.Before = s.place
	}
	p.Series = s.number
	for _, n := range g.Nodes {
		p.Nodes = append(p.Nodes, b.addNode(n))
	}
	code := listing.Of(g)
	for _, fault := range code.Faults {
		p.Faults = append(p.Faults, string(fault))
	}
	for _, listed := range code.Blocks {
		p.Blocks = append(p.Blocks, b.addBlock(listed))
	}
	if !p.IsTree {
		p.Facts = b.addFacts(g)
	}
	s.latest = g
	s.place = len(b.Phases)
	b.Phases = append(b.Phases, p)
}

// known returns nil for what JSON has no number for.
func known(number float64) *float64 {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return nil
	}
	return &number
}

func headerOf(loop *ir.Loop) string {
	if loop == nil {
		return ""
	}
	return loop.Header.Name()
}

func (b *builder) addBlock(listed *listing.Block) int {
	var made block
	if listed.Flow != nil {
		first := listed.Flow[0]
		made = block{
			Name: listed.Name(), Heading: listed.Heading(), Indent: listed.Depth(),
			Loop: headerOf(first.Loop), Frequency: known(first.Frequency),
		}
		if listed.IsLoopHeader() {
			made.Outer = headerOf(first.Loop.Parent)
		}
	}
	for _, e := range listed.Exits {
		made.Exits = append(made.Exits, exit{e.To.Name(), known(e.Probability)})
	}
	for _, l := range listed.Lines {
		comment := strings.TrimSpace(l.Type + "  " + shown(strings.Join(l.Remarks, ", ")))
		made.Lines = append(made.Lines, b.Lines.add(line{l.Node.ID, l.Depth, l.Code, l.More, comment, shown(listing.Source(l.Node))}))
	}
	return b.Blocks.add(made)
}

func (b *builder) addFacts(g *ir.Graph) (rows []int) {
	s := summary.Of(g)
	for _, kind := range summary.Kinds {
		for _, f := range s[kind] {
			made := fact{Kind: string(kind), Node: f.Node.ID, What: shown(f.What), Source: shown(listing.Source(f.Origin))}
			made.Frequency, _ = summary.Heat(g, f.Node)
			for _, d := range f.Details {
				if d.Value != "" {
					made.Details = append(made.Details, property{d.Key, shown(d.Value)})
				}
			}
			rows = append(rows, b.Facts.add(made))
		}
	}
	return rows
}

func deltaOf(before, after *ir.Graph) *delta {
	d := compare.Phases(before, after)
	made := &delta{Added: ids(d.Added), Removed: ids(d.Removed)}
	for _, c := range d.Changed {
		for _, difference := range c.Differences {
			made.Changed = append(made.Changed, change{c.New.ID, shown(difference.Key), shown(difference.Old(before)), shown(difference.New(after))})
		}
	}
	fates := compare.Fates(before, after)
	for _, r := range d.Replacements(fates) {
		made.Replacements = append(made.Replacements, replacement{r.Old.ID, r.New.ID})
	}
	for _, f := range fates {
		if f.Outcome != compare.Became {
			made.Ends = append(made.Ends, end{f.Node.ID, string(f.Outcome), shown(f.Type)})
		}
	}
	return made
}

func ids(nodes []*ir.Node) []int32 {
	all := make([]int32, len(nodes))
	for i, n := range nodes {
		all[i] = n.ID
	}
	return all
}
