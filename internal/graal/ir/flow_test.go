package ir

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/testdata"
)

func describe(f *Flow) (blocks []string) {
	for _, b := range f.Blocks {
		dominator := "-"
		if b.Dominator != nil {
			dominator = b.Dominator.Name()
		}
		blocks = append(blocks, fmt.Sprintf("%s under %s depth %d x%.3g", b.Name(), dominator, b.Depth(), b.Frequency))
	}
	return blocks
}

func TestALoopWithABranch(t *testing.T) {
	g := New(graaltest.Load(t, testdata.Path("shop.bgv"))[14])
	graaltest.Want(t, describe(g.Flow()),
		"b0 under - depth 0 x1", "b9 under b0 depth 1 x5.63", "b16 under b9 depth 1 x4.63", "b53 under b16 depth 1 x2.83",
		"b52 under b16 depth 1 x1.79", "b58 under b16 depth 1 x4.63", "b14 under b9 depth 0 x1")
	for id, want := range map[int32]string{56: "b52", 23: "b58", 12: "b9", 1: "b0", 68: "b14"} {
		testdata.Same(t, fmt.Sprint("the block of ", id), g.Node(id).Block().Name(), want)
	}
}

// randomFlow returns a graph of blocks that each branch to two others at random.
func randomFlow(t *testing.T, r *rand.Rand) *Graph {
	size := 2 + r.IntN(10)
	nodes := []string{`{"id": 0, "class": "StartNode", "successors": {"next": 1}}`}
	for id := 1; id < size; id++ {
		target := func() int {
			if r.IntN(4) == 0 {
				return 1 + r.IntN(size)
			}
			return id + 1 + r.IntN(size-id)
		}
		nodes = append(nodes, fmt.Sprintf(`{"id": %d, "class": "IfNode", "props": {"trueSuccessorProbability": %.2f},
			"successors": {"trueSuccessor": %d, "falseSuccessor": %d}}`, id, 0.1+0.8*r.Float64(), target(), target()))
	}
	return New(graaltest.Parse(t, append(nodes, fmt.Sprintf(`{"id": %d, "class": "ReturnNode"}`, size))...))
}

// reaches reports whether a way leads from one block to another that avoids a third.
func reaches(from, to, without *Block, seen map[*Block]bool) bool {
	if from == without || seen[from] {
		return false
	}
	seen[from] = true
	return from == to || slices.ContainsFunc(from.Exits, func(e Exit) bool { return reaches(e.To, to, without, seen) })
}

func TestDominatorsAndFrequenciesMeetTheirDefinitions(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 9))
	var irreducible, nested int
	for range 2000 {
		f := randomFlow(t, r).Flow()
		if slices.Contains(f.Faults, Irreducible) {
			irreducible++
			continue
		}
		blocks := slices.DeleteFunc(slices.Clone(f.Blocks), func(b *Block) bool { return !b.Reachable })
		inflow := map[*Block]float64{blocks[0]: 1}
		for _, a := range blocks {
			for _, b := range blocks {
				if want := !reaches(blocks[0], b, a, map[*Block]bool{}); a.Dominates(b) != want {
					t.Fatalf("%s dominates %s: want %v in %q", a.Name(), b.Name(), want, describe(f))
				}
			}
			for _, exit := range a.Exits {
				inflow[exit.To] += a.Frequency * exit.Probability
			}
			if a.Depth() > 1 {
				nested++
			}
		}
		for _, b := range blocks {
			if math.Abs(inflow[b]-b.Frequency) > 1e-6*b.Frequency {
				t.Fatalf("%v flows into %s in %q", inflow[b], b.Name(), describe(f))
			}
		}
	}
	if irreducible < 50 || nested < 50 {
		t.Errorf("only %d graphs were irreducible, and %d blocks in nested loops", irreducible, nested)
	}
}

func TestOddGraphsPlaceEachNodeOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(10, 10))
	for range 3000 {
		g := New(graaltest.Odd(t, r))
		placed := slices.SortedFunc(slices.Values(slices.Concat(g.Schedule().Nodes...)), func(a, b *Node) int { return a.Place - b.Place })
		if !slices.Equal(placed, g.Nodes) {
			t.Fatalf("%d places for %d nodes in %q", len(placed), len(g.Nodes), describe(g.Flow()))
		}
	}
}

// agreement counts what was compared with Graal's own schedules.
type agreement struct{ graphs, fresh, frequencies int }

// check compares a graph that was dumped right after it was scheduled.
func (a *agreement) check(t *testing.T, path string, dumped *bgv.Graph) {
	t.Helper()
	g := New(dumped)
	a.graphs++
	if g.Schedule().Dumped {
		a.fresh++
	}
	title := dumped.Title()
	if len(dumped.Blocks) == 0 || !strings.HasSuffix(title, "Schedule") && !strings.HasSuffix(title, "low tier") || !strings.HasPrefix(title, "After") {
		return
	}
	isFinal := strings.HasSuffix(title, "low tier")
	if len(g.Flow().Blocks) != len(dumped.Blocks) || isFinal && !g.Schedule().Dumped || len(g.Schedule().Faults) > 0 {
		t.Errorf("%s, %s: %d blocks do not agree with Graal's %d; faults %q", path, title, len(g.Flow().Blocks), len(dumped.Blocks), g.Schedule().Faults)
		return
	}
	// Up to 21.2 Graal multiplies by a loop frequency that it noted when it parsed.
	hasStaleLoop := slices.ContainsFunc(g.Nodes, func(n *Node) bool { return n.Is("LoopBegin") && n.Props.Get("localLoopFrequency") == nil })
	home := map[int32]*Block{}
	for _, block := range dumped.Blocks {
		home[block.ID] = g.Node(block.Nodes[slices.IndexFunc(block.Nodes, func(id int32) bool { return g.Node(id).IsFixed() })]).Block()
	}
	for _, block := range dumped.Blocks {
		b := home[block.ID]
		if slices.ContainsFunc(b.Fixed, func(n *Node) bool { return !slices.Contains(block.Nodes, n.ID) }) {
			t.Errorf("%s, %s: %s has other nodes than %v", path, title, b.Name(), block.Nodes)
		}
		for _, successor := range block.Successors {
			if !slices.Contains(home[successor].Predecessors, b) || len(block.Successors) != len(b.Exits) {
				t.Errorf("%s, %s: %s lacks an edge to %s", path, title, b.Name(), home[successor].Name())
			}
		}
		want := b.First().Number("relativeFrequency")
		if hasStaleLoop && b.Loop != nil && len(g.Flow().Loops) == 1 {
			want *= b.Loop.Header.Frequency / b.Loop.Header.First().Number("relativeFrequency")
		} else if hasStaleLoop {
			continue
		}
		if math.IsNaN(want) {
			continue
		}
		a.frequencies++
		if !(math.Abs(b.Frequency-want) <= 0.01*want+1e-12) {
			t.Errorf("%s, %s: %s runs %v times, Graal says %v", path, title, b.Name(), b.Frequency, want)
			return
		}
	}
}

func checkAgainstGraal(t *testing.T, leastFrequencies int, paths ...string) {
	t.Helper()
	var a agreement
	for _, path := range paths {
		for _, g := range graaltest.Load(t, path) {
			a.check(t, path, g)
		}
	}
	t.Logf("%+v", a)
	if a.frequencies < leastFrequencies {
		t.Errorf("only %d frequencies were compared", a.frequencies)
	}
}

func TestBlocksAndFrequenciesAreGraals(t *testing.T) {
	checkAgainstGraal(t, 50, testdata.Path("shop.bgv"), testdata.Path("truffle.bgv.gz"))
}

func TestCorpusBlocksAndFrequenciesAreGraals(t *testing.T) {
	checkAgainstGraal(t, 1000, append(graaltest.Corpus(t), graaltest.Cases(t)...)...)
}

// BenchmarkSchedule has many branches that join at one merge, which makes a naive
// search for dominators quadratic.
func BenchmarkSchedule(b *testing.B) {
	for _, size := range []int{10_000, 100_000} {
		nodes := graaltest.Many(1, size, fmt.Sprintf(`"class": "IfNode", "successors": {"trueSuccessor": %%[2]d, "falseSuccessor": %d}`, size+1))
		dumped := graaltest.Parse(b, append(nodes, fmt.Sprintf(`{"id": %d, "class": "ReturnNode"}`, size+1))...)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				New(dumped).Schedule()
			}
		})
	}
}
