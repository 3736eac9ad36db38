package summary

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/testdata"
)

func rows(g *bgv.Graph, kinds ...string) []string { return graaltest.Rows(Text(ir.New(g)), kinds...) }

func kindNames() (names []string) {
	for _, kind := range Kinds {
		names = append(names, string(kind))
	}
	return names
}

// column returns some fields of rows, counting from 1.
func column(rows []string, first, last int) (cut []string) {
	for _, r := range rows {
		cut = append(cut, strings.Join(strings.Split(r, " | ")[first-1:last], " | "))
	}
	return cut
}

func titled(t *testing.T, graphs []*bgv.Graph, title string) int {
	t.Helper()
	i := slices.IndexFunc(graphs, func(g *bgv.Graph) bool { return g.Title() == title })
	if i < 0 {
		t.Fatalf("no graph is titled %q", title)
	}
	return i
}

func TestEscapingObjectsAreListedInEveryLaterPhase(t *testing.T) {
	graphs := graaltest.Load(t, testdata.Path("shop.bgv"))
	for _, g := range graphs[titled(t, graphs, "After phase FinalPartialEscape"):] {
		graaltest.Want(t, slices.Sorted(slices.Values(column(rows(g, "alloc"), 3, 4))),
			"Shop$Receipt | Shop.checkout(Shop.java:29) bci=43", "java.lang.Integer | Shop.checkout(Shop.java:29) bci=52")
		graaltest.Want(t, column(rows(g, "box"), 3, 3), "java.lang.Integer")
		graaltest.Want(t, column(rows(g, "virtual"), 3, 3), "Shop$Total")
		graaltest.Want(t, column(rows(g, "call"), 3, 3), "Shop.audit(int)")
	}
}

func TestEachKindOfRow(t *testing.T) {
	g := graaltest.Parse(t,
		`{"id": 1, "class": "InvokeNode", "inputs": {"callTarget": 2}}`,
		`{"id": 2, "class": "MethodCallTargetNode", "props": {"targetMethod": "java.lang.Long.valueOf(long)", "invokeKind": "Static"}}`,
		`{"id": 3, "class": "InvokeNode", "props": {"targetMethod": "java.lang.Long.valueOf(java.lang.String)"}}`,
		`{"id": 4, "class": "ForeignCallNode", "props": {"descriptor": "Descriptor{monitorenter(Object)void}"}}`,
		`{"id": 5, "class": "ForeignCallNode", "props": {"descriptor": "slowPathNewArray(Class,int)Object"}, "inputs": {"arguments": [6]}}`,
		`{"id": 6, "class": "ConstantNode", "props": {"rawvalue": "class [I"}}`,
		`{"id": 7, "class": "DynamicNewArrayNode", "props": {"stamp": "a! java.lang.Object"}}`,
		`{"id": 8, "class": "NewInstanceNode", "props": {"category": "fixed", "instanceClass": "Unlinked"}}`,
		`{"id": 9, "class": "BoxNode", "props": {"boxingKind": "Boolean", "stamp": "a!# Ljava/lang/Boolean;"}}`,
		`{"id": 10, "class": "LoopBeginNode", "props": {"loopFrequency": 2.5}}`,
		`{"id": 11, "class": "IntegerSwitchNode", "inputs": {"value": 6}}`,
		`{"id": 12, "class": "FixedGuardNode", "props": {"reason": "Aliasing", "negated": true}, "inputs": {"condition": 6}}`,
		`{"id": 13, "class": "ReadNode", "props": {"deoptReasonAndAction": "int[-2059|0xfffffffffffff7f5]"}}`,
		`{"id": 14, "class": "ReadNode", "props": {"deoptReasonAndAction": null}}`,
		`{"id": 15, "class": "NewFrameNode"}`)
	graaltest.Want(t, rows(g, kindNames()...),
		"call | 1-Invoke | java.lang.Long.valueOf(long) | - | kind=Static",
		"call | 3-Invoke | java.lang.Long.valueOf(java.lang.String) | -",
		"runtime | 4-ForeignCall | monitorenter | -",
		"alloc | 5-ForeignCall | int[] | -",
		"alloc | 7-DynamicNewArray | ? | -",
		"box | 1-Invoke | java.lang.Long | -",
		"box | 9-Box | java.lang.Boolean | -",
		"loop | 10-LoopBegin | - | - | frequency=2.5",
		"branch | 11-IntegerSwitch | 6-Constant | - | test=<class [I>",
		"guard | 12-FixedGuard | Aliasing | - | condition=6-Constant | negated=true | test=!<class [I>",
		"deopt | 13-Read | NullCheckException | - | debugId=8 | action=InvalidateReprofile")
	graaltest.Want(t, rows(g, "class")[:4], "class | ForeignCall | 2", "class | Invoke | 2", "class | Read | 2", "class | Box | 1")
}

func TestTruffleTrees(t *testing.T) {
	graphs := graaltest.Load(t, testdata.Path("truffle.bgv.gz"))
	calls := rows(graphs[titled(t, graphs, "After Inline")])
	graaltest.Want(t, column(calls, 1, 6),
		"callee | 0-Call | price | - | depth=0 | state=Inlined",
		"callee |   1-Call | twice | - | depth=1 | state=Inlined",
		"callee |   2-Call | tax | - | depth=1 | state=Expanded")
	graaltest.Want(t, rows(graphs[titled(t, graphs, "price")])[:4],
		"ast | 0-Function | Guest$Function | - | depth=0 | function=price | cost=MONOMORPHIC",
		"ast |   1-Plus | Guest$Plus | - | depth=1 | slot=body | cost=MONOMORPHIC",
		"ast |     2-Apply | Guest$Apply | - | depth=2 | slot=left | cost=MONOMORPHIC",
		"ast |       3-OptimizedDirectCall | OptimizedDirectCall | - | depth=3 | slot=call | callee=twice | cost=MONOMORPHIC")
}

func TestDeepTreeIsNotQuadratic(t *testing.T) {
	const depth = 20_000
	text := Text(ir.New(graaltest.Parse(t, graaltest.Many(0, depth, `"class": "A", "props": {"label": "a"}, "successors": {"body": %[2]d}`)...)))
	if len(text) > 300*depth || !bytes.Contains(text, []byte("depth=19999\t")) {
		t.Errorf("%d bytes, ending in %q", len(text), text[len(text)-100:])
	}
}

// check holds a summary to its format, and to the size of the graph.
func check(t *testing.T, g *bgv.Graph) {
	t.Helper()
	counts, totals := map[string]int{}, map[string]int{}
	for line := range strings.Lines(string(Text(ir.New(g)))) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if slices.Contains(fields, "") || len(fields) < 3 {
			t.Fatalf("malformed row %q", line)
		}
		switch number, _ := strconv.Atoi(fields[2]); fields[0] {
		case "total":
			totals[fields[1]] = number
		case "class":
			counts["node"] += number
		case "ast", "callee":
			counts["node"]++
		default:
			counts[fields[0]]++
		}
	}
	totals["node"] = len(g.Nodes)
	for _, kind := range append([]string{"node"}, kindNames()...) {
		if counts[kind] != totals[kind] {
			t.Fatalf("%s: %d of %s, want %d", g.Title(), counts[kind], kind, totals[kind])
		}
	}
}

func TestOddGraphs(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		check(t, graaltest.Odd(t, r))
	}
	check(t, &bgv.Graph{})
}

func TestCorpus(t *testing.T) {
	checkAll(t, graaltest.Corpus(t))
}

func TestCases(t *testing.T) {
	checkAll(t, graaltest.Cases(t))
}

func checkAll(t *testing.T, paths []string) {
	t.Helper()
	for _, path := range paths {
		for _, g := range graaltest.Load(t, path) {
			check(t, g)
		}
	}
}

func TestCorpusEscapesAreKnownByTheirPrograms(t *testing.T) {
	for name, want := range map[string][]string{
		"exampleNoEscape": nil, "exampleFullEscape": {"int[]"}, "examplePartialEscape": {"int[]"},
		"exampleObjectAllocation": {"JavaExamples$ExampleObject"},
	} {
		for _, path := range testdata.Corpus(t, "bgv/seafoam/*/java/"+name+".bgv.gz") {
			graphs := graaltest.Load(t, path)
			graaltest.Want(t, column(rows(graphs[len(graphs)-1], "alloc"), 3, 3), want...)
		}
	}
}

func TestCorpusCallTreesOfEveryRelease(t *testing.T) {
	for _, path := range testdata.Corpus(t, "bgv/seafoam/*/fib-ruby.bgv.gz") {
		var callees []string
		for _, g := range graaltest.Load(t, path) {
			callees = append(callees, column(rows(g, "callee"), 3, 3)...)
		}
		if len(callees) < 3 || slices.ContainsFunc(callees, func(name string) bool { return !strings.HasPrefix(name, "Object#fib") }) {
			t.Errorf("%s calls %q", path, callees)
		}
	}
}

func BenchmarkText(b *testing.B) {
	graphs := graaltest.Load(b, testdata.Path("shop.bgv"))
	for b.Loop() {
		Text(ir.New(graphs[len(graphs)-1]))
	}
}
