package compare

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/testdata"
)

func phaseOf(index int, title string, g *bgv.Graph) Phase {
	return Phase{index, title, func(context.Context) (*ir.Graph, error) { return ir.New(g), nil }}
}

func phases(graphs ...*bgv.Graph) (all []Phase) {
	for i, g := range graphs {
		all = append(all, phaseOf(i, g.Title(), g))
	}
	return all
}

func diff(before, after *bgv.Graph, kinds ...string) []string {
	earlier := Start
	if before != nil {
		earlier = phaseOf(3, "old", before)
	}
	text, _ := PhasesText(context.Background(), earlier, phaseOf(4, "new", after)) // These phases always load.
	return graaltest.Rows(text, kinds...)
}

func TestDiff(t *testing.T) {
	before := graaltest.Parse(t,
		`{"id": 1, "class": "AddNode", "props": {"stamp": "i32", "nodeToBlock": "B0", "gone": 1, "nan": {"double": "NaN"}}, "inputs": {"x": 2, "all": [2, 3]}}`,
		`{"id": 2, "class": "ConstantNode", "props": {"a": 1, "b": 2, "nodeCostSize": 1}}`,
		`{"id": 3, "class": "MulNode"}`,
		`{"id": 5, "class": "CallNode", "props": {"ir": {"graph": {"nodes": [{"id": 1, "class": "A"}]}}}}`)
	after := graaltest.Parse(t,
		`{"id": 3, "class": "ShiftNode"}`,
		`{"id": 2, "class": "ConstantNode", "props": {"b": 2, "a": 1}}`,
		`{"id": 1, "class": "AddNode", "props": {"stamp": "", "nodeToBlock": "B1", "nan": {"double": "NaN"}}, "inputs": {"x": 9, "all": [2]}}`,
		`{"id": 5, "class": "CallNode", "props": {"ir": {"graph": {"nodes": [{"id": 1, "class": "B"}]}}}}`)
	rows := diff(before, after)
	subgraph := strings.Split(rows[len(rows)-1], " | ")
	if subgraph[2] != "ir" || subgraph[3] == subgraph[4] {
		t.Errorf("the subgraph's change reads %q", subgraph)
	}
	graaltest.Want(t, rows[:len(rows)-1],
		"before | 3 | old", "after | 4 | new",
		"total | removed | 1", "total | added | 1", "total | changed | 2", "total | ignored | 2",
		"removed | 3-Mul | Mul | -",
		"added | 3-Shift | Shift | -",
		"changed | 1-Add | gone | 1 | -",
		`changed | 1-Add | stamp | i32 | ""`,
		"changed | 1-Add | <all[1] | 3-Mul | -",
		"changed | 1-Add | <x | 2-Constant | 9")
	graaltest.Want(t, diff(nil, before, "before", "total"),
		"before | - | -", "total | removed | 0", "total | added | 4", "total | changed | 0", "total | ignored | 0")
}

func TestOnlyEscapeAnalysisEliminatesAnAllocation(t *testing.T) {
	var got []string
	graphs := graaltest.Load(t, testdata.Path("shop.bgv"))
	for i, g := range graphs[1:] {
		for _, r := range diff(graphs[i], g, "eliminated") {
			got = append(got, g.Title()+": "+r)
		}
	}
	graaltest.Want(t, got, "After phase FinalPartialEscape: eliminated | 4-NewInstance | Shop$Total | Shop.checkout(Shop.java:24) bci=0 | virtual=65-VirtualInstance")
}

func TestCorpusLoweringIsNotElimination(t *testing.T) {
	for _, path := range graaltest.Corpus(t) {
		for _, group := range graaltest.Groups(t, path) {
			for i, g := range group[1:] {
				lowers := strings.HasPrefix(g.Title(), "After") && (strings.HasSuffix(g.Title(), "Lowering") || strings.HasSuffix(g.Title(), "low tier"))
				if rows := diff(group[i], g, "eliminated"); rows != nil && (lowers || strings.Contains(path, "FullEscape")) {
					t.Errorf("%s, %s: %q", path, g.Title(), rows)
				}
			}
		}
	}
}

// facts is the plain reading of a graph that a diff must agree with.
func facts(g *bgv.Graph) map[string]string {
	all := map[string]string{}
	for _, n := range ir.New(g).Nodes {
		var lines []string
		for _, p := range n.Props {
			if !ir.IsBookkeeping(p.Key) {
				lines = append(lines, p.Key+"="+string(bgv.AppendText(nil, p.Value)))
			}
		}
		for edge := range n.Edges() {
			lines = append(lines, fmt.Sprint(edge.Successor, edge.Port.Name, edge.Index, edge.To))
		}
		slices.Sort(lines)
		all[n.Name()] = strings.Join(lines, "\n")
	}
	return all
}

func checkAgainstFacts(t *testing.T, before, after *bgv.Graph) {
	t.Helper()
	old, now, want, got := facts(before), facts(after), map[string]string{}, map[string]string{}
	for node, was := range old {
		if is, ok := now[node]; !ok {
			want[node] = "removed"
		} else if is != was {
			want[node] = "changed"
		}
	}
	for node := range now {
		if _, ok := old[node]; !ok {
			want[node] = "added"
		}
	}
	for _, r := range diff(before, after, "added", "removed", "changed") {
		fields := strings.Split(r, " | ")
		got[fields[1]] = fields[0]
	}
	if !maps.Equal(got, want) {
		t.Fatalf("%s: got %v, want %v", after.Title(), got, want)
	}
}

func TestDiffAgreesWithAPlainComparison(t *testing.T) {
	for _, name := range []string{"shop.bgv", "truffle.bgv.gz"} {
		for _, group := range graaltest.Groups(t, testdata.Path(name)) {
			for i, g := range group[1:] {
				checkAgainstFacts(t, group[i], g)
			}
		}
	}
}

func TestOddGraphsDifferSymmetrically(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 500 {
		a, b := graaltest.Odd(t, r), graaltest.Odd(t, r)
		graaltest.Want(t, diff(a, a, "added", "removed", "changed", "eliminated"))
		if len(diff(a, b, "added")) != len(diff(b, a, "removed")) || len(diff(a, b, "changed")) != len(diff(b, a, "changed")) {
			t.Fatalf("%q is not the reverse of %q", diff(a, b), diff(b, a))
		}
		if growth := len(diff(a, b, "added")) - len(diff(a, b, "removed")); growth != len(b.Nodes)-len(a.Nodes) {
			t.Fatalf("from %d nodes to %d is not %q", len(a.Nodes), len(b.Nodes), diff(a, b))
		}
		if _, err := History(t.Context(), a.Nodes[0].ID, phases(a, b, a)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTimeline(t *testing.T) {
	const start = `{"id": 0, "class": "StartNode", "successors": {"next": %d}}`
	steps, err := Timeline(t.Context(), phases(
		graaltest.Parse(t, fmt.Sprintf(start, 1), `{"id": 1, "class": "InvokeNode"}`, `{"id": 2, "class": "InvokeNode"}`),
		graaltest.Parse(t, fmt.Sprintf(start, 3), `{"id": 3, "class": "NewArrayNode"}`)), nil)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, r := range graaltest.Rows(TimelineText(steps)) {
		got = append(got, r[:strings.LastIndex(r, " | ")])
	}
	graaltest.Want(t, got, "index | nodes | growth | added | removed | changed | calls | allocs",
		"0 | 3 | 3 | 3 | 0 | 0 | 2 | 0", "1 | 2 | -1 | 1 | 2 | 1 | 0 | 1")
}

func TestAStepThatChangesNothingKeepsTheOriginOfItsKind(t *testing.T) {
	const call = `{"id": 0, "class": "InvokeNode", "props": {"stamp": %q, "nodeToBlock": %q, "relativeFrequency": %d}}`
	graph := func(stamp, block string, frequency int) *bgv.Graph {
		return graaltest.Parse(t, fmt.Sprintf(call, stamp, block, frequency))
	}
	tree := graaltest.Parse(t, `{"id": 0, "class": "Root", "props": {"label": "root"}}`)
	all := phases(graph("i32", "B0", 1), tree, graph("i32", "B1", 1), graph("i32", "B1", 2), graph("i64", "B1", 2), tree)
	var found, origins, calls []int
	steps, err := Timeline(t.Context(), all, func(position int, _ *ir.Graph) { found = append(found, position) })
	testdata.Must(t, err)
	for _, step := range steps {
		origins = append(origins, step.Origin)
		calls = append(calls, step.Calls)
	}
	testdata.Same(t, "origins", origins, []int{0, 1, 0, 3, 4, 1})
	testdata.Same(t, "found", found, []int{0, 1, 3, 4})
	testdata.Same(t, "calls", calls, []int{1, 0, 1, 1, 1, 0})
}

// events returns a history without titles, and without the graphs that have no news.
func events(t *testing.T, id int32, graphs ...*bgv.Graph) (rows []string) {
	t.Helper()
	history, err := History(t.Context(), id, phases(graphs...))
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, r := range graaltest.Rows(HistoryText(history)) {
		fields := strings.Split(r, " | ")
		if seen[fields[0]] = true; fields[2] != "same" && fields[2] != "absent" {
			rows = append(rows, strings.Join(append(fields[:1], fields[2:5]...), " | "))
		}
	}
	if len(seen) != len(graphs) {
		t.Errorf("rows for %d of %d graphs", len(seen), len(graphs))
	}
	return rows
}

func TestHistoryFollowsAGuardIntoItsDeopts(t *testing.T) {
	graaltest.Want(t, events(t, 76, graaltest.Load(t, testdata.Path("shop.bgv"))...),
		"18 | added | 76-Guard | Guard(!=true) NullCheckException",
		"25 | changed | 76-Guard | speculation",
		"25 | changed | 76-Guard | <anchor",
		"26 | removed | 76-Guard | Guard(!=true) NullCheckException",
		"26 | became | 116-Begin | Begin",
		"26 | deopt | 117-Deoptimize | NullCheckException",
		"35 | deopt | 174-DynamicDeoptimize | NullCheckException",
		"44 | deopt | 407-NullCheck | NullCheckException")
}

func TestHistoryOfAllocations(t *testing.T) {
	graphs := graaltest.Load(t, testdata.Path("shop.bgv"))[13:15]
	graaltest.Want(t, events(t, 4, graphs...)[2:], "1 | eliminated | 4-NewInstance | Shop$Total")
	graaltest.Want(t, events(t, 33, graphs...)[2:], "1 | became | 73-CommitAllocation | Shop$Receipt")
	graaltest.Want(t, events(t, 73, graphs...)[1:], "1 | replaces | 33-NewInstance | New Shop$Receipt")
}

func TestHistoryOfADebugIDWhoseNodeWasNeverDumped(t *testing.T) {
	g := graaltest.Parse(t, `{"id": 1, "class": "DeoptimizeNode", "props": {"debugId": 7, "reason": "Aliasing"}}`)
	graaltest.Want(t, events(t, 7, g), "0 | deopt | 1-Deoptimize | Aliasing")
	if _, err := History(t.Context(), 8, phases(g)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for an unknown id", err)
	}
}

func TestTheDebugIDOfASnippetIsNoNodeOfTheGraph(t *testing.T) {
	lowered := graaltest.Parse(t, `{"id": 50, "class": "DeoptimizeNode", "props": {"debugId": 21, "reason": "RuntimeConstraint",
		"nodeSourcePosition": {"position": {"method": {"class": "jdk.graal.AllocationSnippets", "name": "check", "params": [], "returns": "V"}, "bci": 2}}}}`)
	guard := func(reason string) *bgv.Graph {
		return graaltest.Parse(t, `{"id": 21, "class": "GuardNode", "props": {"reason": "`+reason+`"}}`)
	}
	const row = "1 | deopt | 50-Deoptimize | RuntimeConstraint"
	if got := events(t, 21, guard("UnreachedCode"), lowered); slices.Contains(got, row) {
		t.Errorf("another check has the snippet's deoptimization: %q", got)
	}
	if got := events(t, 21, guard("RuntimeConstraint"), lowered); !slices.Contains(got, row) {
		t.Errorf("a guard from a snippet lacks its deoptimization: %q", got)
	}
	if _, err := History(t.Context(), 21, phases(lowered)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for an id that only the snippet has", err)
	}
}

func TestErrorsOfTheSourceArePassedOn(t *testing.T) {
	broken := []Phase{{Load: func(context.Context) (*ir.Graph, error) { return nil, io.ErrUnexpectedEOF }}}
	if _, err := PhasesText(t.Context(), Start, broken[0]); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("PhasesText: %v", err)
	}
	if _, err := Timeline(t.Context(), broken, nil); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("Timeline: %v", err)
	}
	if _, err := History(t.Context(), 1, broken); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("History: %v", err)
	}
}

func BenchmarkTimeline(b *testing.B) {
	graphs := graaltest.Load(b, testdata.Path("shop.bgv"))
	for b.Loop() {
		if _, err := Timeline(b.Context(), phases(graphs...), nil); err != nil {
			b.Fatal(err)
		}
	}
}
