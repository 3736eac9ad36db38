package ir

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"bgvfs/internal/graal/graaltest"
)

func TestJavaName(t *testing.T) {
	for descriptor, want := range map[string]string{
		"[[I": "int[][]", "[Ljava/lang/Object;": "java.lang.Object[]", "[Ljava.lang.Object;": "java.lang.Object[]",
		"Ljava/lang/Integer;": "java.lang.Integer", "int[]": "int[]", "Lexer": "Lexer", "I": "I", "": "",
	} {
		if got := javaName(descriptor); got != want {
			t.Errorf("%q gives %q, want %q", descriptor, got, want)
		}
	}
}

func TestUnpack(t *testing.T) {
	for code, want := range map[string]Deopt{
		"-2059":  {Reason: "NullCheckException", Action: "InvalidateReprofile", DebugID: 8},
		"-51057": {Reason: "Reason14", Action: "None", DebugID: 199},
		"1371":   {Reason: "ArithmeticException", Action: "InvalidateRecompile", Site: 5},
		"x":      {},
	} {
		if got := unpack(nil, code); got != want {
			t.Errorf("%s gives %+v, want %+v", code, got, want)
		}
	}
}

func TestMergedDeoptsFollowCyclesAndConditionals(t *testing.T) {
	g := New(graaltest.Parse(t,
		`{"id": 1, "class": "DynamicDeoptimizeNode", "inputs": {"actionAndReason": 2}}`,
		`{"id": 2, "class": "ValuePhiNode", "inputs": {"values": [2, 3, 4, 99]}}`,
		`{"id": 3, "class": "ConditionalNode", "inputs": {"condition": 6, "trueValue": 4, "falseValue": 5}}`,
		`{"id": 4, "class": "ConstantNode", "props": {"rawvalue": "-2059"}}`,
		`{"id": 5, "class": "ConstantNode", "props": {"rawvalue": "-2331"}}`,
		`{"id": 6, "class": "ConstantNode", "props": {"rawvalue": "1"}}`))
	var got []string
	for _, d := range g.Deopts() {
		got = append(got, fmt.Sprint(d.DebugID, " ", d.Reason))
	}
	graaltest.Want(t, got, "8 NullCheckException", "9 BoundsCheckException")
}

func TestDeoptsThatShareAPhiStayLinear(t *testing.T) {
	const count = 2000
	ids := make([]string, count)
	for i := range ids {
		ids[i] = fmt.Sprint(1 + i)
	}
	g := New(graaltest.Parse(t, slices.Concat(
		[]string{`{"id": 0, "class": "ValuePhiNode", "inputs": {"values": [` + strings.Join(ids, ",") + `]}}`},
		graaltest.Many(1, count, `"class": "ConstantNode", "props": {"rawvalue": "-%[2]d"}`),
		graaltest.Many(1+count, count, `"class": "DynamicDeoptimizeNode", "inputs": {"actionAndReason": 0}, "props": {"n": %[2]d}`))...))
	if n := len(g.Deopts()); n < 2*count-1 || n > 20*len(g.Nodes) {
		t.Errorf("%d deopts for %d nodes", n, len(g.Nodes))
	}
}

// The packed form must say what the Deoptimize node that it came from said.
func TestCorpusPackedDeoptsAgreeWithPlainOnes(t *testing.T) {
	compared := 0
	for _, path := range graaltest.Corpus(t) {
		for _, group := range graaltest.Groups(t, path) {
			plain := map[int32]Deopt{}
			for _, g := range group {
				for _, d := range New(g).Deopts() {
					earlier, known := plain[d.DebugID]
					switch {
					case d.Code != nil && d.Action == "":
						t.Errorf("%s: node %d is not decoded", path, d.Node.ID)
					case d.DebugID == 0 || strings.HasPrefix(d.Reason, "Reason"):
					case d.Node.ShortClass() == "Deoptimize":
						plain[d.DebugID] = d
					case known:
						if compared++; d.Reason != earlier.Reason || d.Action != earlier.Action {
							t.Errorf("%s: %+v was %+v", path, d, earlier)
						}
					}
				}
			}
		}
	}
	if compared < 1000 {
		t.Errorf("only %d were compared", compared)
	}
}
