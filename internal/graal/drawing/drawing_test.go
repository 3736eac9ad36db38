package drawing

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/testdata"
)

var (
	nodeLine = regexp.MustCompile(`(?m)^(n\w+) \[label="(.*?)" fillcolor`)
	edgeLine = regexp.MustCompile(`(?m)^(n\w+) -> (n\w+) `)
)

func draw(t testing.TB, g *bgv.Graph, o Options) string {
	t.Helper()
	dot, err := DOT(ir.New(g), o)
	if err != nil {
		t.Fatal(err)
	}
	declared := map[string]bool{}
	for _, node := range nodeLine.FindAllSubmatch(dot, -1) {
		if declared[string(node[1])] {
			t.Fatalf("%s is declared twice in\n%s", node[1], dot)
		}
		declared[string(node[1])] = true
	}
	for _, edge := range edgeLine.FindAllSubmatch(dot, -1) {
		if !declared[string(edge[1])] || !declared[string(edge[2])] {
			t.Fatalf("%s has an undeclared end in\n%s", edge[0], dot)
		}
	}
	return string(dot)
}

func labels(dot string) (all []string) {
	for _, node := range nodeLine.FindAllStringSubmatch(dot, -1) {
		all = append(all, node[2])
	}
	slices.Sort(all)
	return all
}

func wantLine(t *testing.T, dot, pattern string) {
	t.Helper()
	if !regexp.MustCompile(`(?m)^` + pattern).MatchString(dot) {
		t.Errorf("no line matches %s in\n%s", pattern, dot)
	}
}

func afterEscapeAnalysis(t testing.TB) *bgv.Graph {
	return graaltest.Load(t, testdata.Path("shop.bgv"))[14]
}

func TestALoopWithACall(t *testing.T) {
	dot := draw(t, afterEscapeAnalysis(t), Options{})
	graaltest.Want(t, labels(dot), "0 Start", "1 P(0)", "10 Phi", "12 <", "14 LoopExit", "17 If", "19 LoadIndexed", "2 P(1)", "2 P(1)",
		"23 +", "26 C(1)", "27 +", "28 LoopEnd", "31 Invoke#Shop.audit", "39 StoreField#Shop.last", "42 Return", "50 C(501)", "51 <",
		"54 If", "55 C(-50)", "56 +", "58 Merge", "59 End", "6 C(0)", "6 C(0)", "60 Phi", "66 Phi", "68 ValueProxy(66)",
		`72 AllocatingBox\nInteger`, `73 Alloc 70\nShop$Receipt`, "9 LoopBegin")
	wantLine(t, dot, `n0 -> n9 .*penwidth`)
	wantLine(t, dot, `n17 -> n19 .*penwidth.*label=" T \d`)
	wantLine(t, dot, `n9 -> n28 .*penwidth.*dir=back`)
	wantLine(t, dot, `n68 -> n31 .*label=" arg\[0\]"`)
	wantLine(t, dot, `n73 -> n39 \[color="#1d8f84"`)
	wantLine(t, dot, `subgraph cluster_\d+ \{\nlabel="B0".*\nn0 `)
}

func TestAllDrawsEveryNodeAndEdge(t *testing.T) {
	for _, name := range []string{"shop.bgv", "truffle.bgv.gz"} {
		for _, g := range graaltest.Load(t, testdata.Path(name)) {
			dot, edges := draw(t, g, Options{All: true}), 0
			for i := range g.Nodes {
				if !strings.Contains(dot, fmt.Sprintf(`[label="%d `, g.Nodes[i].ID)) {
					t.Fatalf("%s lacks node %d", g.Title(), g.Nodes[i].ID)
				}
				edges += len(slices.Collect(g.Nodes[i].Edges()))
			}
			if got := len(edgeLine.FindAllString(dot, -1)); got != edges {
				t.Fatalf("%s has %d edges, want %d", g.Title(), got, edges)
			}
		}
	}
}

func TestAround(t *testing.T) {
	g := afterEscapeAnalysis(t)
	dot := draw(t, g, Options{Around: []int32{42}})
	graaltest.Want(t, labels(dot), "14 LoopExit", "31 Invoke#Shop.audit", "39 StoreField#Shop.last", "42 Return", "6 C(0)", "66 Phi",
		"68 ValueProxy(66)", `73 Alloc 70\nShop$Receipt`)
	wantLine(t, dot, `n42 .*penwidth`)
	wantLine(t, dot, `n66 .*dashed`)
	for _, n := range g.Nodes {
		dot := draw(t, g, Options{Around: []int32{n.ID}})
		wantLine(t, dot, fmt.Sprintf(`n%d \[.*penwidth`, n.ID))
		wantLine(t, dot, fmt.Sprintf(`(n%d -> |\w+ -> n%[1]d )`, n.ID))
	}
	if _, err := DOT(ir.New(g), Options{Around: []int32{42, 4}}); err == nil || !strings.HasSuffix(err.Error(), "node 4") {
		t.Errorf("got %v for a removed node", err)
	}
}

func TestCallTree(t *testing.T) {
	dot := draw(t, graaltest.Load(t, testdata.Path("truffle.bgv.gz"))[1], Options{})
	graaltest.Want(t, labels(dot), `0 price\nInlined`, `1 twice\nInlined`, `2 tax\nExpanded`)
}

func TestLongChainsOfHiddenNodes(t *testing.T) {
	const length = 20_000
	begins := graaltest.Many(1, length, `"class": "BeginNode", "successors": {"next": %[2]d}`)
	pis := graaltest.Many(length+2, length, `"class": "PiNode", "inputs": {"object": %[2]d}`)
	dot := draw(t, graaltest.Parse(t, slices.Concat(begins, pis, []string{
		`{"id": 0, "class": "StartNode", "successors": {"next": 1}}`,
		fmt.Sprintf(`{"id": %d, "class": "ReturnNode", "inputs": {"result": %d}}`, length+1, length+2),
	})...), Options{})
	graaltest.Want(t, labels(dot), "0 Start", "20001 Return", "40002 (not in the graph)")
	wantLine(t, dot, `n0 -> n20001 `)
	wantLine(t, dot, `n40002 -> n20001 `)
}

// layOut has dot take several graphs at once, and fails on any complaint.
func layOut(t *testing.T, graphs []string) {
	t.Helper()
	if _, err := exec.LookPath("dot"); err != nil && os.Getenv("CI") == "" {
		t.Skip("Graphviz is not installed")
	}
	var complaints bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "dot", "-Tsvg")
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(graphs, "")), &complaints
	svg, err := cmd.Output()
	if drawn := bytes.Count(svg, []byte("<svg")); err != nil || complaints.Len() > 0 || drawn != len(graphs) {
		t.Errorf("dot drew %d of %d graphs (%v): %s", drawn, len(graphs), err, &complaints)
	}
}

func TestOddGraphs(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 8))
	graphs := []string{draw(t, &bgv.Graph{}, Options{})}
	for range 500 {
		g := graaltest.Odd(t, r)
		graphs = append(graphs, draw(t, g, Options{}), draw(t, g, Options{All: true}), draw(t, g, Options{Around: []int32{g.Nodes[0].ID}}))
	}
	layOut(t, graphs[:300])
}

func TestCorpus(t *testing.T) {
	var small []string
	for _, path := range graaltest.Corpus(t) {
		graphs := graaltest.Load(t, path)
		for i := len(graphs) - 1; i >= 0; i -= 7 {
			if dot := draw(t, graphs[i], Options{}); len(graphs[i].Nodes) < 100 && i < 7 {
				small = append(small, dot)
			}
		}
	}
	layOut(t, small)
}

func BenchmarkDOT(b *testing.B) {
	graphs := graaltest.Load(b, testdata.Path("shop.bgv"))
	for b.Loop() {
		if _, err := DOT(ir.New(graphs[len(graphs)-1]), Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
