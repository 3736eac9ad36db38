package ir

import (
	"slices"
	"strings"
	"testing"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/testdata"
)

var stagesByTitle = map[string]Stages{
	"After parsing": Parsed, "After TruffleTier": EscapesAnalysed, "After high tier": HighTierLowered,
	"After phase GuardLowering": GuardsLowered, "After mid tier": MidTierLowered, "After low tier": LowTierLowered,
}

func TestAGraphTellsItsStageWithoutItsTitleOrWithoutItsFlags(t *testing.T) {
	for _, dumped := range graaltest.Load(t, testdata.Path("shop.bgv")) {
		if want, ok := stagesByTitle[dumped.Title()]; ok {
			testdata.Same(t, "flags of "+dumped.Title(), New(&bgv.Graph{Props: dumped.Props}).Stage(), want)
			testdata.Same(t, dumped.Title(), New(&bgv.Graph{Format: dumped.Title()}).Stage(), want)
		}
	}
}

func TestFinalGraphsHaveNoClassThatLoweringReplaces(t *testing.T) {
	checkFinalGraphs(t, []string{testdata.Path("shop.bgv"), testdata.Path("till.bgv.gz"), testdata.Path("truffle.bgv.gz")})
	t.Run("corpus", func(t *testing.T) { checkFinalGraphs(t, graaltest.Corpus(t)) })
	t.Run("cases", func(t *testing.T) { checkFinalGraphs(t, graaltest.Cases(t)) })
}

func checkFinalGraphs(t *testing.T, paths []string) {
	var replaced []string
	for _, form := range Forms {
		if (form.Whole|form.Part)&LowTierLowered == 0 {
			replaced = append(replaced, strings.Fields(form.Classes)...)
		}
	}
	finals := 0
	for _, path := range paths {
		for _, dumped := range graaltest.Load(t, path) {
			if dumped.Title() != "After low tier" {
				continue
			}
			finals++
			nodes := New(dumped).Nodes
			if i := slices.IndexFunc(nodes, func(n *Node) bool { return n.Is(replaced...) }); i >= 0 {
				t.Errorf("%s ends with %s", path, nodes[i].Name())
			}
		}
	}
	if finals == 0 {
		t.Error("there is no final graph")
	}
}
