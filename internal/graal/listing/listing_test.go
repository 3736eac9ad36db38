package listing

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/lines"
	"bgvfs/testdata"
)

// code returns the lines of a listing without their indents and comments.
func code(g *bgv.Graph) (all []string) {
	for line := range strings.Lines(string(Text(ir.New(g)))) {
		if text, _, _ := strings.Cut(line, ";"); strings.TrimSpace(text) != "" {
			all = append(all, strings.TrimSpace(text))
		}
	}
	return all
}

// straight returns a graph whose fixed nodes run one after another, from id 100 on.
func straight(t *testing.T, fixed []string, floating ...string) *bgv.Graph {
	t.Helper()
	nodes := append(slices.Clone(floating), `{"id": 0, "class": "StartNode", "successors": {"next": 100}}`,
		`{"id": 1, "class": "ParameterNode", "props": {"stamp": "a -"}}`,
		`{"id": 2, "class": "ConstantNode", "props": {"rawvalue": "-8", "stamp": "i64 [-8]"}}`,
		fmt.Sprintf(`{"id": %d, "class": "ReturnNode"}`, 100+len(fixed)))
	for i, node := range fixed {
		nodes = append(nodes, fmt.Sprintf(`{"id": %d, "successors": {"next": %d}, %s}`, 100+i, 101+i, node))
	}
	return graaltest.Parse(t, nodes...)
}

func TestGuardsReadAsWhatMustHold(t *testing.T) {
	const guard = `"class": "FixedGuardNode", "props": {"reason": "R", "negated": %v}, "inputs": {"condition": %d}`
	g := straight(t, []string{
		fmt.Sprintf(guard, true, 3), fmt.Sprintf(guard, false, 4), fmt.Sprintf(guard, true, 5), fmt.Sprintf(guard, true, 6), fmt.Sprintf(guard, true, 8),
	},
		`{"id": 3, "class": "IsNullNode", "inputs": {"value": 7}}`,
		`{"id": 4, "class": "InstanceOfNode", "props": {"checkedStamp": "a# Ljava/lang/Long;"}, "inputs": {"value": 1}}`,
		`{"id": 5, "class": "IntegerBelowNode", "inputs": {"x": 1, "y": 2}}`,
		`{"id": 6, "class": "FloatLessThanNode", "props": {"unorderedIsTrue": true}, "inputs": {"x": 1, "y": 1}}`,
		`{"id": 7, "class": "PiNode", "inputs": {"object": 1}}`,
		`{"id": 8, "class": "MysteryNode", "inputs": {"left": 7, "all": [1, 2]}}`)
	graaltest.Want(t, code(g)[2:8],
		"v100 Guard v1 != null else R", "v101 Guard v1 instanceof exactly Long or null else R", "v102 Guard v1 |>=| -8 else R",
		"v103 Guard !(v1 < v1 or NaN) else R", "v8 = Mystery(left: v1, all: [v1, -8])", "v104 Guard !v8 else R")
}

func TestAddressesAreBasePlusOffset(t *testing.T) {
	const read = `"class": "ReadNode", "props": {"location": "Array: int", "stamp": "i32"}, "inputs": {"address": %d}`
	g := straight(t, []string{fmt.Sprintf(read, 3), fmt.Sprintf(read, 4), fmt.Sprintf(read, 5)},
		`{"id": 3, "class": "OffsetAddressNode", "inputs": {"base": 1, "offset": 2}}`,
		`{"id": 4, "class": "AMD64AddressNode", "props": {"scale": "Times4", "displacement": 16}, "inputs": {"base": 1, "index": 100}}`,
		`{"id": 5, "class": "AArch64AddressNode", "props": {"scaleFactor": 4, "displacement": 12}, "inputs": {"base": 1, "index": null}}`)
	graaltest.Want(t, code(g)[2:5], "v100 = Read int[] [v1 - 8]", "v101 = Read int[] [v1 + v100*4 + 16]", "v102 = Read int[] [v1 + 12]")
}

func TestObjectsOfOneCommitAreNumbered(t *testing.T) {
	g := straight(t, []string{
		`"class": "CommitAllocationNode", "inputs": {"virtualObjects": [3, 4], "values": [4, 6, 3, 6]}`,
		`"class": "StoreFieldNode", "props": {"field": "p.A.all"}, "inputs": {"value": 5}`,
	},
		`{"id": 3, "class": "VirtualInstanceNode", "props": {"type": "p.A", "fields": ["p.A.list", "p.A.size"]}}`,
		`{"id": 4, "class": "VirtualArrayNode", "props": {"componentType": "p.A", "length": 2}}`,
		`{"id": 5, "class": "AllocatedObjectNode", "inputs": {"commit": 100, "virtualObject": 4}}`,
		`{"id": 6, "class": "ConstantNode", "props": {"rawvalue": "Object[null]", "stamp": "a -"}}`)
	graaltest.Want(t, code(g)[2:6], "v100 Alloc", "#1 = New A {list: #2}", "#2 = New A[2] {#1}", "v101 StoreField A.all <- v100#2")
}

func TestASwitchShowsItsKeys(t *testing.T) {
	g := graaltest.Parse(t,
		`{"id": 0, "class": "StartNode", "successors": {"next": 2}}`, `{"id": 1, "class": "ParameterNode"}`,
		`{"id": 2, "class": "IntegerSwitchNode", "inputs": {"value": 1}, "successors": {"successors": [3, 4]}, "props": {"keys": {"ints": [1, 2, 3, 404]},
			"keySuccessors": {"ints": [1, 1, 1, 0, 0]}, "profileData": "PROFILED keyProbabilities: [0.25, 0.25, 0.25, 0.125, 0.125]"}}`,
		`{"id": 3, "class": "ReturnNode"}`, `{"id": 4, "class": "UnwindNode"}`)
	graaltest.Want(t, code(g)[2:], "v2 IntegerSwitch v1", "404, default -> b3 25%", "1..3 -> b4 75%", "b3  x0.25", "v3 Return", "b4  x0.75", "v4 Unwind")
	model := ir.New(g)
	testdata.Same(t, "test", NewTests(model).Of(model.Node(2)), "v1: 1 25%, 2 25%, 3 25%, 404 12%, default 12%")
}

func TestTextFromTheDumpIsNoOperandAndNoComment(t *testing.T) {
	g := straight(t, []string{`"class": "BlackholeNode", "inputs": {"value": 3}`},
		`{"id": 3, "class": "ConstantNode", "props": {"rawvalue": "v99;\n", "stamp": "a! java.lang.String"}}`)
	graaltest.Want(t, code(g)[2:3], `v100 Blackhole <\x7699\x3b\n>`)
}

func TestAnIrreducibleGraphSaysSo(t *testing.T) {
	text := string(Text(ir.New(graaltest.Parse(t,
		`{"id": 0, "class": "StartNode", "successors": {"next": 1}}`,
		`{"id": 1, "class": "IfNode", "successors": {"trueSuccessor": 2, "falseSuccessor": 3}}`,
		`{"id": 2, "class": "Ping", "successors": {"next": 3}}`, `{"id": 3, "class": "Pong", "successors": {"next": 2}}`))))
	for _, want := range []string{"; caution: " + string(ir.Irreducible), "v2 Ping", "v3 Pong"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

func TestAGraphWithNoControlFlowListsOperandsFirst(t *testing.T) {
	graaltest.Want(t, code(graaltest.Parse(t, `{"id": 1, "class": "Sum", "inputs": {"of": [2, 3]}}`, `{"id": 2, "class": "A"}`, `{"id": 3, "class": "B"}`)),
		"v2 = A", "v3 = B", "v1 = Sum(of: [v2, v3])")
}

var (
	definition = regexp.MustCompile(`^ *v(-?\d+) `)
	reference  = regexp.MustCompile(`\bv(-?\d+)`)
	// silent is a plain reading of which fixed nodes have no effect.
	silent = regexp.MustCompile(`^(OSR)?Start$|Begin$|^(Loop)?End$|^Merge$|^LoopExit$|^(Memory|Value|FixedValue)Anchor$|^StateSplitProxy$|^WordCast$`)
)

// check holds the text of a listing to its rules, and reports whether the graph is sound.
func check(t *testing.T, name string, g *ir.Graph) (sound bool) {
	t.Helper()
	text := string(Text(g))
	if !utf8.ValidString(text) {
		t.Fatalf("%s: %q", name, text)
	}
	sound = !slices.ContainsFunc(g.Schedule().Faults, func(f ir.Fault) bool { return f != ir.Unreachable && f != ir.Dangling })
	defined := map[string]int{}
	var forward []string
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, ";")
		own := definition.FindStringSubmatch(line)
		for _, operand := range reference.FindAllStringSubmatch(definition.ReplaceAllString(line, ""), -1) {
			if defined[operand[1]] == 0 && sound && !strings.Contains(line, "Phi") && g.Flow().Faults == nil {
				t.Fatalf("%s: %s is used before its line in %q", name, operand[0], line)
			}
			forward = append(forward, operand[1])
		}
		if own != nil {
			defined[own[1]]++
		}
	}
	for _, id := range forward {
		if defined[id] == 0 {
			t.Fatalf("%s: v%s has no line in\n%s", name, id, text)
		}
	}
	for _, n := range g.Nodes {
		count := defined[fmt.Sprint(n.ID)]
		hasEffect := (n.HasPredecessor || n.IsGuard() || n.Is("ExceptionObject")) && !silent.MatchString(n.ShortClass())
		if g.Kind() == ir.IR && n.Text("category") != "" && hasEffect && count != 1 && strings.Contains(name, ".bgv") {
			t.Fatalf("%s: %s has %d lines", name, n.Name(), count)
		}
	}
	return sound
}

func TestOddGraphs(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 11))
	for i := range 3000 {
		check(t, fmt.Sprint("odd graph ", i), ir.New(graaltest.Odd(t, r)))
	}
}

func checkDumps(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		var codeBytes, textBytes int
		for i, dumped := range graaltest.Load(t, path) {
			g := ir.New(dumped)
			name := fmt.Sprintf("%s:%d (%s)", path, i, dumped.Title())
			// Only a graph that is dumped from the middle of a phase may be unsound.
			if !check(t, name, g) && strings.HasPrefix(dumped.Title(), "After phase") {
				t.Errorf("%s: %q", name, g.Schedule().Faults)
			}
			if g.Kind() == ir.IR {
				codeBytes += len(Text(g))
				textBytes += len(lines.Graph("", g))
			}
		}
		if 10*codeBytes > textBytes {
			t.Errorf("%s: %d bytes of code for %d of text", path, codeBytes, textBytes)
		}
	}
}

func TestSamples(t *testing.T) {
	checkDumps(t, testdata.Path("shop.bgv"), testdata.Path("truffle.bgv.gz"))
}

func TestCorpus(t *testing.T) {
	checkDumps(t, append(graaltest.Corpus(t), graaltest.Cases(t)...)...)
}

func BenchmarkText(b *testing.B) {
	graphs := graaltest.Load(b, testdata.Path("shop.bgv"))
	for b.Loop() {
		Text(ir.New(graphs[len(graphs)-1]))
	}
}
