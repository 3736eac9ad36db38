package bgv

import (
	"slices"
	"testing"

	"bgvfs/testdata"
)

// checkFollow goes through the graphs and back, and returns how many nodes were shared.
func checkFollow(t testing.TB, a *Archive, c *Catalogue) (shared int) {
	t.Helper()
	var f Follower
	var before *Graph
	for step := range c.NumGraphs() + min(c.NumGraphs(), 3) {
		n := min(step, 2*c.NumGraphs()-1-step)
		got, _, err := a.Follow(t.Context(), &f, c, n)
		testdata.Must(t, err)
		sameContent(t, []string{graphContent(got)}, []string{graphContent(alone(t, a, c, n))})
		for i := 0; before != nil && i < min(len(before.Nodes), len(got.Nodes)); i++ {
			old := before.Nodes[i].Props
			if now := got.Nodes[i].Props; len(old) > 0 && len(now) > 0 && &old[0] == &now[0] {
				shared++
			}
		}
		before = got
	}
	return shared
}

func TestUnchangedNodesAreShared(t *testing.T) {
	a, c := scan(t, samples(t)["shop.bgv"])
	if shared := checkFollow(t, a, c); shared < a.Summary().Nodes/4 {
		t.Errorf("only %d of %d nodes are shared", shared, a.Summary().Nodes)
	}
}

func TestTheSameBytesMayNameAnotherEntry(t *testing.T) {
	class := define(1, kindNodeClass, define(2, kindClass, "N", byte(0)), "", u16(0), u16(0))
	graph := func(value string, class []byte) []byte {
		props := wire(u16(1), defined(0, "key"), byte(tagPool), defined(3, value))
		node := wire(7, class, byte(0), u16(1), kindString, u16(3), byte(tagPool), kindString, u16(3))
		return wire(byte(tokenGraph), 0, "", 0, props, 1, node, 0)
	}
	known := wire(kindNodeClass, u16(1))
	a, c := scan(t, slices.Concat(header, graph("a", class), graph("b", known), graph("c", known)))
	testdata.Same(t, "graphs", c.NumGraphs(), 3)
	checkFollow(t, a, c)
}
