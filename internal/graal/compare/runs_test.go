package compare

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
	"bgvfs/testdata"
)

func runs(t testing.TB, a, b *bgv.Graph, all bool, kinds ...string) []string {
	t.Helper()
	d := Runs(ir.New(a), ir.New(b), all)
	if !d.Differs() {
		return nil
	}
	return graaltest.Rows(RunsText(d, "a", "b"), kinds...)
}

// renumbered returns the same graph with its ids shuffled.
func renumbered(g *bgv.Graph, r *rand.Rand) *bgv.Graph {
	ids, order := map[int32]int32{}, r.Perm(len(g.Nodes))
	for i, n := range g.Nodes {
		ids[n.ID] = int32(order[i])
	}
	mapped := func(ports [][]int32) (out [][]int32) {
		for _, port := range ports {
			port = slices.Clone(port)
			for i, id := range port {
				if to, ok := ids[id]; ok && id >= 0 {
					port[i] = to
				} else if id >= 0 {
					port[i] = 1 << 30
				}
			}
			out = append(out, port)
		}
		return out
	}
	other := &bgv.Graph{Props: g.Props}
	for _, n := range g.Nodes {
		n.ID, n.Inputs, n.Successors = ids[n.ID], mapped(n.Inputs), mapped(n.Successors)
		other.Nodes = append(other.Nodes, n)
	}
	return other
}

func checkRenumbered(t *testing.T, r *rand.Rand, name string, graphs ...*bgv.Graph) {
	t.Helper()
	for _, g := range graphs {
		if rows := runs(t, g, renumbered(g, r), false); rows != nil {
			t.Fatalf("%s, %s:\n%s", name, g.Title(), strings.Join(rows, "\n"))
		}
	}
}

func hasOwnIDs(g *bgv.Graph) bool {
	for i, n := range g.Nodes {
		if int(n.ID) != i {
			return false
		}
	}
	return true
}

func TestIDsDoNotMatter(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for _, name := range []string{"shop.bgv", "truffle.bgv.gz"} {
		checkRenumbered(t, r, name, graaltest.Load(t, testdata.Path(name))...)
	}
	for i := range 1000 {
		g := graaltest.Odd(t, r)
		graaltest.Want(t, runs(t, g, g, true))
		if hasOwnIDs(g) {
			checkRenumbered(t, r, fmt.Sprint("odd graph ", i), g)
		}
	}
}

func TestCorpusIDsDoNotMatter(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for _, path := range graaltest.Corpus(t) {
		graphs := graaltest.Load(t, path)
		for i := len(graphs) - 1; i >= 0; i -= 5 {
			checkRenumbered(t, r, path, graphs[i])
		}
	}
}

func TestLongRunsOfLikeNodes(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	checkRenumbered(t, r, "chain", graaltest.Parse(t, graaltest.Many(0, 20_000, `"class": "A", "successors": {"next": %[2]d}`)...))
	checkRenumbered(t, r, "star", graaltest.Parse(t, graaltest.Many(0, 20_000, `"class": "A", "inputs": {"x": 0}, "props": {"nodeToBlock": %[2]d}`)...))
}

func TestOneEditIsOneRow(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	graphs := graaltest.Load(t, testdata.Path("shop.bgv"))
	for range 200 {
		g := graphs[r.IntN(len(graphs))]
		edited := renumbered(g, r)
		n := &edited.Nodes[r.IntN(len(edited.Nodes))]
		n.Props = append(slices.Clone(n.Props), bgv.Prop{Key: "edit", Value: bgv.Int(1)})
		rows := runs(t, g, edited, false, "added", "removed", "changed")
		if len(rows) != 1 || !strings.Contains(rows[0], fmt.Sprintf(" | edit | - | 1 | %d-", n.ID)) {
			t.Fatalf("%s, node %d: %q", g.Title(), n.ID, rows)
		}
	}
}

func TestOddGraphsAccountForEveryNode(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 7))
	for range 500 {
		a, b := graaltest.Odd(t, r), graaltest.Odd(t, r)
		if len(a.Nodes)-len(runs(t, a, b, false, "removed")) != len(b.Nodes)-len(runs(t, a, b, false, "added")) {
			t.Fatalf("from %d nodes to %d is not %q", len(a.Nodes), len(b.Nodes), runs(t, a, b, false))
		}
	}
}

func TestMasks(t *testing.T) {
	for _, c := range []struct {
		a, b   string
		masked bool
	}{
		{`"value": "Object[Shape@1344717414]"`, `"value": "Object[Shape@93941938]"`, true},
		{`"rawvalue": "RubyClass@4ecc9cc8"`, `"rawvalue": "RubyClass@5026c266"`, true},
		{`"type": "A$$Lambda$23/0x800000023"`, `"type": "A$$Lambda$45/0x80000004c"`, true},
		{`"speculation": "{0x0000000000000294[index: 20, len: 20]}"`, `"speculation": "{0x0000000000000014[index: 0, len: 20]}"`, true},
		{`"speculation": "[index: 32, len: 16, hash: 0x1327a]"`, `"speculation": "[index: 32, len: 16, hash: 0x1795d5a0]"`, true},
		{`"rawvalue": "140304554393600"`, `"rawvalue": "140093765451776"`, true},
		{`"stamp": "i64 [140304554393600 - 36169101573357567]"`, `"stamp": "i64 [140093765451776 - 36168890784415743]"`, true},
		{`"object(15)": "A[3]", "debugId": 4`, `"object(16)": "A[5]", "debugId": 9`, true},
		{`"info": "fib fib.rb:3-9", "sourceLine": 3`, `"info": "fib fib.rb:4-10", "sourceLine": 4`, true},
		{`"nodeSourcePosition": {"position": {"bci": 1}}`, `"nodeSourcePosition": {"position": {"bci": 2}}`, true},
		{`"deoptReasonAndAction": "int[-2059|0x0]"`, `"deoptReasonAndAction": "int[-2315|0x0]"`, true},
		{`"deoptReasonAndAction": "int[-2059|0x0]"`, `"deoptReasonAndAction": "int[-2075|0x0]"`, false},
		{`"rawvalue": "RubyClass@4ecc9cc8"`, `"rawvalue": "RubyArray@4ecc9cc8"`, false},
		{`"rawvalue": "500"`, `"rawvalue": "501"`, false},
		{`"rawvalue": "140737488355327"`, `"rawvalue": "140737488355328"`, false},
		{`"rawvalue": "0.140304554393600"`, `"rawvalue": "0.140093765451776"`, false},
		{`"stamp": "i64 [0 - 140304554393600]"`, `"stamp": "i64 [0 - 5]"`, false},
		{`"p": 0.5`, `"p": 0.25`, false},
	} {
		a := graaltest.Parse(t, `{"id": 1, "class": "ConstantNode", "props": {`+c.a+`}}`)
		b := graaltest.Parse(t, `{"id": 2, "class": "ConstantNode", "props": {`+c.b+`}}`)
		if rows := runs(t, a, b, false); (rows == nil) != c.masked {
			t.Errorf("%s against %s gives %q", c.a, c.b, rows)
		}
		if runs(t, a, b, true, "changed") == nil {
			t.Errorf("%s against %s is hidden with all", c.a, c.b)
		}
	}
}

// speculating returns a graph that adds a number, and whose deoptimization chooses between two
// speculations. As in Graal's graphs, equal numbers share one constant.
func speculating(t *testing.T, added, first, second int) *bgv.Graph {
	t.Helper()
	nodes := []string{
		fmt.Sprintf(`{"id": 1, "class": "AddNode", "inputs": {"y": %d}}`, 10+added),
		fmt.Sprintf(`{"id": 2, "class": "ValuePhiNode", "inputs": {"values": [%d, %d]}}`, 10+first, 10+second),
		`{"id": 3, "class": "DynamicDeoptimizeNode", "inputs": {"speculation": 2}}`,
	}
	for _, number := range lists.DistinctBy([]int{added, first, second}, func(n int) int { return n }) {
		nodes = append(nodes, fmt.Sprintf(`{"id": %d, "class": "ConstantNode", "props": {"rawvalue": "%d"}}`, 10+number, number))
	}
	return graaltest.Parse(t, nodes...)
}

func TestTheNumbersOfSpeculationsDoNotMatter(t *testing.T) {
	g := speculating(t, 16, 528, 1040)
	for name, c := range map[string]struct {
		other  *bgv.Graph
		isSame bool
	}{
		"other numbers":                     {speculating(t, 16, 2064, 528), true},
		"a number that the program has too": {speculating(t, 16, 16, 1040), true},
		"no speculation":                    {speculating(t, 16, 0, 1040), false},
		"the program adds another number":   {speculating(t, 528, 528, 1040), false},
	} {
		for _, pair := range [][2]*bgv.Graph{{g, c.other}, {c.other, g}} {
			if rows := runs(t, pair[0], pair[1], false); (rows == nil) != c.isSame {
				t.Errorf("%s: %q", name, rows)
			}
			if runs(t, pair[0], pair[1], true) == nil {
				t.Errorf("%s: it is hidden with all", name)
			}
		}
	}
}

func TestAllShowsPackagesAndGraphProperties(t *testing.T) {
	a := graaltest.Parse(t, `{"id": 1, "class": "org.graalvm.AddNode"}`)
	b := graaltest.Parse(t, `{"id": 2, "class": "jdk.graal.AddNode"}`)
	b.Props = bgv.Props{{Key: "size", Value: bgv.Int(1)}}
	graaltest.Want(t, runs(t, a, b, false))
	graaltest.Want(t, runs(t, a, b, true, "changed"),
		"changed | graph | size | - | 1 | graph", "changed | 1-Add | class | org.graalvm.AddNode | jdk.graal.AddNode | 2-Add")
}

func TestPositionsBreakTies(t *testing.T) {
	const node = `{"id": %d, "class": "A", "props": {"nodeSourcePosition": {"position": {"bci": %d}}}}`
	a := graaltest.Parse(t, fmt.Sprintf(node, 1, 10), fmt.Sprintf(node, 2, 20), fmt.Sprintf(node, 3, 30))
	b := graaltest.Parse(t, fmt.Sprintf(node, 1, 30), fmt.Sprintf(node, 2, 20))
	if rows := runs(t, a, b, false, "added", "removed", "changed"); len(rows) != 1 || !strings.HasPrefix(rows[0], "removed | 1-A") {
		t.Errorf("got %q", rows)
	}
}

func TestACallThatWasNotInlined(t *testing.T) {
	good, bad := graaltest.Load(t, testdata.Path("shop.bgv"))[17], graaltest.Load(t, testdata.Path("shop-slow.bgv.gz"))[17]
	graaltest.Want(t, runs(t, good, bad, false, "added"),
		"added | 20-MethodCallTarget | MethodCallTarget | Shop.checkout(Shop.java:26) bci=23",
		"added | 21-Invoke | Invoke#Shop.discounted | Shop.checkout(Shop.java:26) bci=23")
	for _, r := range runs(t, good, bad, false, "removed") {
		if !strings.Contains(r, "Shop.discounted") {
			t.Errorf("%s is not from the inlined method", r)
		}
	}
}

func TestCorpusAddedProfiles(t *testing.T) {
	pair := testdata.Corpus(t, "bgv/seafoam/diff-pair/*")
	withProfiles, without := graaltest.Load(t, pair[0]), graaltest.Load(t, pair[1])
	if len(without[4].Nodes) < len(withProfiles[4].Nodes) {
		withProfiles, without = without, withProfiles
	}
	added := runs(t, without[4], withProfiles[4], false, "added")
	if len(added) != 2 || strings.Count(strings.Join(added, "\n"), "-FixedGuard |") != 2 {
		t.Errorf("want the guards of the two profiles, got %q", added)
	}
}

func BenchmarkRuns(b *testing.B) {
	good, bad := graaltest.Load(b, testdata.Path("shop.bgv")), graaltest.Load(b, testdata.Path("shop-slow.bgv.gz"))
	for b.Loop() {
		Runs(ir.New(good[len(good)-1]), ir.New(bad[len(bad)-1]), false)
	}
}
