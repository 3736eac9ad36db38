package page

import (
	"context"
	"strings"
	"testing"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/testdata"
)

// graphsOf gives each list of graphs a group of its own.
func graphsOf(groups ...[]*bgv.Graph) (all []Graph) {
	for group, graphs := range groups {
		for _, g := range graphs {
			load := func(context.Context) (*ir.Graph, error) { return ir.New(g), nil }
			all = append(all, Graph{Index: len(all), Title: g.Title(), Group: group, Nodes: len(g.Nodes), Load: load})
		}
	}
	return all
}

func shop(t testing.TB) []Graph { return graphsOf(graaltest.Load(t, testdata.Path("shop.bgv"))) }

func TestPastALimitThePhasesThatMatterMostStay(t *testing.T) {
	for _, c := range []struct {
		limits limits
		want   []int
	}{
		{limits{graphs: 4, nodes: 1000, nodesOfOne: 1000}, []int{0, 3, 20, 52}},
		{limits{graphs: 100, nodes: 290, nodesOfOne: 1000}, []int{0, 52}},
		{limits{graphs: 100, nodes: 1000, nodesOfOne: 40}, []int{4}},
	} {
		d, err := documentOf(t.Context(), "", shop(t), c.limits)
		testdata.Must(t, err)
		var shown []int
		for _, p := range d.Phases {
			shown = append(shown, p.Index)
		}
		testdata.Same(t, "phases", shown, c.want)
		testdata.Same(t, "says so", strings.Contains(d.LeftOut, "of 53 graphs are left out"), true)
	}
}

func TestAFullPageKeepsTheTiersAndNoGraphOfUnchangedSize(t *testing.T) {
	graphs := []Graph{
		{Nodes: 10}, {Nodes: 10}, {Nodes: 10}, {Nodes: 900}, {Nodes: 300}, {Nodes: 300, Title: "After mid tier"}, {Nodes: 20},
	}
	_, gaps := limits{graphs: 100, nodes: 400, nodesOfOne: 1000}.choose(graphs)
	testdata.Same(t, "gaps", gaps, []int{0, 4, 0, 0})
	_, gaps = limits{graphs: 100, nodes: 1000, nodesOfOne: 500}.choose(graphs)
	testdata.Same(t, "gaps of a page with room", gaps, []int{0, 0, 0, 1, 0, 0, 0})
}

func TestAnUnchangedPhaseAddsNoRows(t *testing.T) {
	first := shop(t)[0]
	once, err := documentOf(t.Context(), "", []Graph{first}, usualLimits)
	testdata.Must(t, err)
	twice, err := documentOf(t.Context(), "", []Graph{first, first}, usualLimits)
	testdata.Must(t, err)
	testdata.Same(t, "nodes", len(twice.Nodes.numbers), first.Nodes)
	testdata.Same(t, "lines", twice.Lines.rows, once.Lines.rows)
	testdata.Same(t, "left out", twice.LeftOut, "")
}

func BenchmarkHTML(b *testing.B) {
	graphs := shop(b)
	for b.Loop() {
		_, err := HTML(b.Context(), "shop", graphs)
		testdata.Must(b, err)
	}
}
