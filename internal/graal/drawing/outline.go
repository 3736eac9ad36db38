package drawing

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/graphviz"
	"bgvfs/internal/text/plain"
)

const (
	// maxNotable is how many calls and allocations a box spells out.
	maxNotable = 3
	// An edge is hot if this share of the method's runs takes it, and of its loop's rounds.
	hotShare = 0.5
)

// outline is a picture of the control flow alone, with the blocks of code.txt.
type outline struct {
	boxes []box // a loop's are together
	jumps []jump
}

type box struct {
	name, label, source string
	role                role
	block               *ir.Block // nil if the box only shows where a loop exits to
}

type jump struct {
	from, to, label string
	hot, back       bool
}

// newOutline returns the outline of all blocks. If only is not nil, it has the blocks of that
// loop and the blocks that the loop exits to.
func newOutline(g *ir.Graph, only *ir.Loop) (*outline, error) {
	if g.Kind() != ir.IR || len(g.Flow().Blocks) == 0 {
		return nil, errors.New("the graph has no control flow: leave out --blocks")
	}
	var o outline
	blocks := listing.Of(g).Blocks
	shown := func(b *listing.Block) bool { return only == nil || only.Holds(b.Flow[0]) }
	for _, b := range blocks {
		if shown(b) {
			o.boxes = append(o.boxes, boxOf(b))
			for _, exit := range b.Exits {
				o.jumps = append(o.jumps, jumpOf(b, exit))
			}
		}
	}
	for _, b := range blocks {
		if !shown(b) && slices.ContainsFunc(b.From, shown) {
			o.boxes = append(o.boxes, box{name: boxName(b), label: b.Name(), role: state})
		}
	}
	return &o, nil
}

// boxName returns a name for a block that is unique even if node ids repeat.
func boxName(b *listing.Block) string { return fmt.Sprint("k", b.Flow[0].Index) }

// boxOf shows a block's calls and allocations, and how it ends.
func boxOf(b *listing.Block) box {
	last := b.Last().Last()
	result := box{name: boxName(b), role: effect, block: b.Flow[0], source: last.SourceNode().Source()}
	text := []string{strings.TrimSpace(b.Name() + "  " + b.Times())}
	notable := lists.Where(b.Lines, func(l listing.Line) bool { return l.Node != last && (l.Node.IsCall() || l.Node.Allocates()) })
	for _, line := range notable[:min(len(notable), maxNotable)] {
		text = append(text, plain.Cut(line.Code, maxLabel))
	}
	if len(notable) > maxNotable {
		text = append(text, fmt.Sprintf("(%d more)", len(notable)-maxNotable))
	}
	ending := lists.Find(b.Lines, func(l listing.Line) bool { return l.Node == last })
	if last.IsDeopt() {
		result.role = check
	} else if b.IsLoopHeader() {
		result.role = control
	}
	result.label = plain.Join("\n", append(text, plain.Cut(ending.Code, maxLabel))...)
	return result
}

func jumpOf(b *listing.Block, exit listing.Exit) jump {
	from := b.Last()
	to := exit.To.Flow[0]
	j := jump{from: boxName(b), to: boxName(exit.To), back: to.Index <= from.Index}
	frequency := from.Frequency
	if len(b.Exits) > 1 {
		frequency *= exit.Probability
		j.label = listing.Percent(exit.Probability)
	}
	loop := from.Loop
	if to.Depth() < from.Depth() {
		loop = to.Loop
	}
	j.hot = frequency >= hotShare && (loop == nil || frequency >= hotShare*loop.Header.Frequency)
	return j
}

// walk visits the boxes, and begins and ends a frame around those of each loop.
func (o *outline) walk(begin func(name, label string), visit func(box), end func()) {
	var open []*ir.Loop
	for _, b := range o.boxes {
		for len(open) > 0 && !open[len(open)-1].Holds(b.block) {
			open = open[:len(open)-1]
			end()
		}
		if b.block != nil && b.block.IsHeader() {
			open = append(open, b.block.Loop)
			begin("cluster_"+b.name, fmt.Sprint("loop ", b.block.First().ID))
		}
		visit(b)
	}
	for range open {
		end()
	}
}

func (o *outline) dot() []byte {
	dst := []byte(preamble)
	labelKey := " label="
	if len(o.jumps) > manyArrows {
		dst = append(dst, quickLayout...)
		labelKey = " taillabel="
	}
	o.walk(func(name, label string) {
		dst = fmt.Appendf(dst, "subgraph %s {\nlabel=%q style=rounded color=\"#1246c9\" fontcolor=\"#1246c9\"\n", name, label)
	}, func(b box) {
		dst = appendAttributes(append(dst, b.name+" "...), b.role, b.label)
		dst = append(appendTooltip(dst, b.source), "]\n"...)
	}, func() {
		dst = append(dst, "}\n"...)
	})
	for _, j := range o.jumps {
		look := `color="#777777"`
		if j.hot {
			look = meaningLooks[flow].attributes
		}
		if j.back { // reversed, so that the loop's head stays on top
			dst = fmt.Appendf(dst, "%s -> %s [%s dir=back weight=1", j.to, j.from, look)
		} else {
			dst = fmt.Appendf(dst, "%s -> %s [%s", j.from, j.to, look)
		}
		if j.label != "" {
			dst = graphviz.AppendQuoted(append(dst, labelKey...), " "+j.label)
		}
		dst = append(dst, "]\n"...)
	}
	return append(dst, "}\n"...)
}
