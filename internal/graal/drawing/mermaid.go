package drawing

import (
	"strconv"

	"bgvfs/internal/text/mermaid"
)

func (r role) class() string { return "r" + strconv.Itoa(int(r)) }

func newChart() *mermaid.Chart {
	var chart mermaid.Chart
	for r, look := range roleLooks {
		chart.Class(role(r).class(), look.fill, look.text)
	}
	return &chart
}

// mermaid writes the figure without its blocks, because Mermaid lays out many frames badly.
func (f *figure) mermaid() []byte {
	chart := newChart()
	for _, s := range f.shapes {
		if s.hidden || s.isLeaf() {
			continue
		}
		r, label := f.describe(s)
		chart.Node(s.name, label, r.class())
		if s.focus {
			chart.Outline(s.name, "stroke:#1246c9,stroke-width:4px")
		} else if s.fringe {
			chart.Outline(s.name, "stroke-dasharray:4")
		}
	}
	for i, a := range controlFirst(visible(f.arrows)) {
		from := a.from.name
		if a.from.isLeaf() {
			from += "_use" + strconv.Itoa(i)
			chart.Node(from, a.from.leafLabel(), leaf.class())
		}
		chart.Edge(from, a.to.name, meaningLooks[a.meaning].stroke, a.label)
	}
	return chart.Text()
}

func (o *outline) mermaid() []byte {
	chart := newChart()
	o.walk(chart.Begin, func(b box) { chart.Node(b.name, b.label, b.role.class()) }, chart.End)
	for _, j := range o.jumps {
		stroke := mermaid.Thin
		if j.hot {
			stroke = mermaid.Thick
		}
		chart.Edge(j.from, j.to, stroke, j.label)
	}
	return chart.Text()
}
