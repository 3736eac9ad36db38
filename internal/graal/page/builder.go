package page

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/graal/profile"
	"bgvfs/internal/graal/sourcefile"
	"bgvfs/internal/graal/summary"
	"bgvfs/internal/lists"
	"bgvfs/internal/memo"
	"bgvfs/internal/parallel"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/text/row"
)

// builder fills a document, one graph after another.
type builder struct {
	document
	series memo.Map[seriesKey, *series]
	known  knownRows
}

type seriesKey struct {
	group int
	kind  ir.Kind
}

// series is the graphs of one kind within one group. Each is compared with the one before it.
type series struct {
	number   int
	latest   *ir.Graph
	position int // of latest, in Phases
}

// shown bounds a text from the dump, and makes its control characters visible.
func shown(text string) string {
	const maxText = 2000
	return plain.Escape(plain.Cut(text, maxText))
}

// analysedGraph is a graph with the results of analysing it, before they are added to the document.
type analysedGraph struct {
	source         Graph
	phase          phase
	graph, before  *ir.Graph // before is nil for the first of a series
	positionBefore int
	code           *listing.Listing
	facts          []fact
	shares         *profile.Shares // nil unless the graph is the last of a compilation with a profile
}

// add analyses some graphs on all cores, and then fills the tables in their order.
func (b *builder) add(ctx context.Context, sources []Graph) error {
	graphs, err := parallel.Map(ctx, sources, func(ctx context.Context, source Graph) (*ir.Graph, error) {
		return source.Load(ctx)
	})
	if err != nil {
		return err
	}
	steps := make([]*analysedGraph, len(sources))
	for i, source := range sources {
		steps[i] = b.stepOf(source, graphs[i], len(b.Phases)+i)
	}
	if _, err := parallel.Map(ctx, steps, analyse); err != nil {
		return err
	}
	for _, s := range steps {
		b.addPhase(s)
	}
	return nil
}

func (b *builder) stepOf(source Graph, g *ir.Graph, position int) *analysedGraph {
	key := seriesKey{source.Group, g.Kind()}
	s := b.series.Get(key, func() *series { return &series{number: len(b.series)} })
	made := &analysedGraph{source: source, graph: g, before: s.latest, positionBefore: s.position}
	made.phase = phase{Index: source.Index, Title: shown(source.Title), Group: shown(source.GroupTitle), IsTree: key.kind != ir.IR, Series: s.number}
	s.latest = g
	s.position = position
	return made
}

func analyse(ctx context.Context, s *analysedGraph) (_ *analysedGraph, err error) {
	if s.before != nil {
		s.phase.Delta = deltaOf(s.before, s.graph)
		s.phase.Delta.Before = s.positionBefore
	}
	s.code = listing.Of(s.graph)
	if s.source.Ends != nil {
		if s.shares, err = profile.SharesOf(ctx, s.source.Ends); err != nil {
			return nil, err
		}
		s.phase.Profile = measuredOf(s.shares)
		s.phase.Compiled, err = compiledOf(ctx, s.source.Ends, s.graph, s.shares)
	}
	if !s.phase.IsTree {
		s.facts = factsOf(s.graph, s.shares)
	}
	return s, err
}

func (b *builder) addPhase(s *analysedGraph) {
	p := s.phase
	p.Nodes = lists.Map(s.graph.Nodes, b.addNode)
	p.Faults = s.code.Faults
	likeliest := likeliestWay(s.code.Blocks, s.notableSamples)
	p.Blocks = lists.Map(s.code.Blocks, func(listed *listing.Block) int { return b.addBlock(listed, likeliest, s.shares) })
	p.Facts = lists.Map(s.facts, b.Facts.add)
	if s.source.Sources != nil {
		p.SourceLines = b.addSourceLines(s)
	}
	b.HasPanes = b.HasPanes || p.Compiled != nil || len(p.SourceLines) > 0
	b.Phases = append(b.Phases, p)
}

func (s *analysedGraph) notableSamples(b *listing.Block) int {
	if samples := s.shares.InBlock(b.Name()); s.phase.Profile.isNotable(samples) {
		return samples
	}
	return 0
}

// known returns a pointer to the number, or nil if JSON cannot express it.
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

func (b *builder) addBlock(listed *listing.Block, likeliest way, shares *profile.Shares) int {
	var made block
	if listed.Flow != nil {
		first := listed.Flow[0]
		made = block{
			Name: listed.Name(), Heading: listed.Heading(), Indent: listed.Depth(),
			Loop: headerOf(first.Loop), Frequency: known(first.Frequency), Guess: first.IsGuess, Likeliest: likeliest.blocks[listed],
			Samples: shares.InBlock(listed.Name()),
		}
		if listed.IsLoopHeader() {
			made.Outer = headerOf(first.Loop.Parent)
		}
	}
	for _, e := range listed.Exits {
		made.Exits = append(made.Exits, exit{e.To.Name(), known(e.Probability), likeliest.edges[blockEdge{listed, e.To}]})
	}
	for _, l := range listed.Lines {
		comment := strings.TrimSpace(l.Type + "  " + shown(strings.Join(l.Remarks, ", ")))
		made.Lines = append(made.Lines, b.Lines.add(line{l.Node.ID, l.Depth, l.Code, l.More, comment, shown(listing.Source(l.Node)), shares.InNode(l.Node.ID)}))
	}
	return b.Blocks.add(made)
}

func factsOf(g *ir.Graph, shares *profile.Shares) (facts []fact) {
	s := summary.Of(g)
	for _, kind := range summary.Kinds {
		for _, f := range s[kind] {
			heat := f.Node.Heat()
			made := fact{
				Kind: string(kind), Node: f.Node.ID, What: shown(f.What), Source: shown(listing.Source(f.Origin)),
				Frequency: row.Figure(heat.Frequency), Guess: heat.IsGuess,
				Details: propertiesOf(slices.Concat(f.Details, []row.Detail{{Key: "via", Value: f.Origin.Via()}}, f.Last)),
			}
			if shares != nil {
				made.Samples = shares.InFact(kind, f)
			}
			if shares != nil && kind == summary.Call {
				made.Within = shares.Within(f.Node.ID).Percent()
			}
			facts = append(facts, made)
		}
	}
	return facts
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
	for _, r := range compare.Replacements(before, after, fates) {
		made.Replacements = append(made.Replacements, replacement{r.Old.ID, r.New.ID})
	}
	for _, f := range fates {
		if f.Outcome != compare.Became {
			made.Ends = append(made.Ends, endedAllocation{f.Node.ID, string(f.Outcome), shown(f.Type)})
		}
	}
	return made
}

func ids(nodes []*ir.Node) []int32 { return lists.Map(nodes, func(n *ir.Node) int32 { return n.ID }) }

// knownRows finds the row of a node, property or frame that an earlier graph had too, without
// encoding it as JSON again.
type knownRows struct {
	nodes      memo.Map[xxh3.Uint128, int]
	properties memo.Map[propertyKey, int]
	frames     memo.Map[uint64, int] // by hash
	files      memo.Map[*sourcefile.File, int]
}

// propertyKey holds a pool object by its hash, a Double by its bits, and other single values as they are.
type propertyKey struct {
	key   string
	value bgv.Value
	bits  uint64
}

func (b *builder) addNode(n *ir.Node) int {
	made := node{ID: n.ID, Frame: b.addFrame(n.Position()), Properties: make([]int, 0, len(n.Props))}
	for _, p := range n.Props {
		if _, isStack := p.Value.(*bgv.Position); !isStack || p.Key != ir.PositionKey {
			made.Properties = append(made.Properties, b.addProperty(p))
		}
	}
	return b.known.nodes.Get(nodeKey(n, &made), func() int {
		made.describe(n)
		return b.Nodes.add(made)
	})
}

// nodeKey returns a hash of everything that a node's row is made from.
func nodeKey(n *ir.Node, made *node) xxh3.Uint128 {
	key := binary.AppendUvarint(make([]byte, 0, 512), n.Class.Hash())
	for _, number := range append([]int{int(n.ID), made.Frame, len(made.Properties)}, made.Properties...) {
		key = binary.AppendVarint(key, int64(number))
	}
	for e := range n.Edges() {
		key = append(key, e.Port.Name...)
		key = binary.AppendVarint(key, int64(e.Index))
		key = binary.AppendVarint(key, int64(e.To))
	}
	return xxh3.Hash128(key)
}

func (made *node) describe(n *ir.Node) {
	made.Class = shown(n.ShortClass())
	made.Label = shown(n.Label())
	made.Source = shown(n.Source())
	for e := range n.Edges() {
		if e.Successor {
			made.Successors = append(made.Successors, edge{shown(ir.Slot(e)), e.To})
		} else {
			made.Inputs = append(made.Inputs, edge{shown(ir.Slot(e)), e.To})
		}
	}
}

func (b *builder) addProperty(p bgv.Prop) int {
	key := propertyKey{key: p.Key}
	switch value := p.Value.(type) {
	case bgv.Object:
		key.bits = value.Hash()
	case bgv.Double:
		key.value = bgv.Double(0)
		key.bits = math.Float64bits(float64(value))
	case nil, bgv.Int, bgv.Long, bgv.Bool:
		key.value = value
	default:
		return b.Properties.add(propertyOf(p))
	}
	return b.known.properties.Get(key, func() int { return b.Properties.add(propertyOf(p)) })
}

func propertyOf(p bgv.Prop) property {
	return property{shown(p.Key), shown(string(bgv.AppendText(nil, p.Value)))}
}

func (b *builder) addFrame(position *bgv.Position) int {
	if position == nil {
		return none
	}
	return b.known.frames.Get(position.Hash(), func() int {
		made := frame{Text: shown(position.Text()), Caller: b.addFrame(position.Caller)}
		for guest := range position.Guests() {
			made.Guests = append(made.Guests, shown(string(guest.AppendText(nil))))
		}
		return b.Frames.add(made)
	})
}
