package ir

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/testdata"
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
		"-51057": {Reason: "Reason14", Action: "None", DebugID: 199, number: 14},
		"1371":   {Reason: "ArithmeticException", Action: "InvalidateRecompile", Site: 5},
		"x":      {},
	} {
		if got := unpack(nil, code); !reflect.DeepEqual(got, want) {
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

func TestReasonsAreSettledByWhatAGraphShows(t *testing.T) {
	const (
		none, reprofile, recompile = 0, 2, 3
		old, current               = "org.graalvm.compiler.nodes", "jdk.graal.compiler.nodes"
	)
	for _, test := range []struct {
		inPackage, graphKey string
		codes               [][2]int // reason and action
		want                string
	}{
		{current, "", [][2]int{{15, none}}, "RuntimeConstraint"},
		{current, "", [][2]int{{15, recompile}}, "ArithmeticException|RuntimeConstraint"},
		{current, "", [][2]int{{15, recompile}, {14, none}}, "ArithmeticException RuntimeConstraint"},
		{current, "", [][2]int{{15, recompile}, {19, recompile}}, "RuntimeConstraint LoopLimitCheck"},
		{current, "", [][2]int{{27, reprofile}}, "TransferToInterpreter"},
		{current, "", [][2]int{{27, recompile}}, "NotCompiledExceptionHandler|TransferToInterpreter"},
		{current, "", [][2]int{{26, reprofile}}, "Aliasing|TransferToInterpreter"},
		{current, "", [][2]int{{13, none}}, "Reason13"},
		{old, "", [][2]int{{15, recompile}}, "ArithmeticException"},
		{old, "", [][2]int{{14, recompile}}, "ArithmeticException|RuntimeConstraint"},
		{old, "", [][2]int{{13, none}, {14, recompile}, {25, none}}, "RuntimeConstraint ArithmeticException TransferToInterpreter"},
		{old, "", [][2]int{{21, none}}, "TransferToInterpreter"},
		{old, "speculationLog", [][2]int{{25, reprofile}}, "TransferToInterpreter"},
		{old, "StageFlags", [][2]int{{25, reprofile}}, "Aliasing|TransferToInterpreter"},
	} {
		var nodes, got []string
		for id, code := range test.codes {
			nodes = append(nodes, fmt.Sprintf(`{"id": %d, "class": "%s.ReadNode", "props": {%q: "int[%d|0x]"}}`,
				id, test.inPackage, CodeKey, ^(code[0]<<3|code[1])))
		}
		g := graaltest.Parse(t, nodes...)
		g.Props = bgv.Props{{Key: test.graphKey, Value: bgv.Int(1)}}
		for _, d := range New(g).Deopts() {
			got = append(got, d.Reason)
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%+v gives %v", test, got)
		}
	}
}

func TestReasonOfGraal25(t *testing.T) {
	graphs := graaltest.Load(t, testdata.Cases(t, "graal/graal-25/tNew.bgv.gz")[0])
	var got []string
	for _, d := range New(graphs[len(graphs)-1]).Deopts() {
		got = append(got, d.Reason)
	}
	graaltest.Want(t, got, "RuntimeConstraint")
}

// The packed form must say what the Deoptimize node that it came from said.
func TestCorpusPackedDeoptsAgreeWithPlainOnes(t *testing.T) {
	compared := 0
	unsettled := map[string]int{}
	for _, path := range slices.Concat(graaltest.Corpus(t), graaltest.Cases(t)) {
		for _, group := range graaltest.Groups(t, path) {
			plain := map[int32]Deopt{}
			for _, g := range group {
				for _, d := range New(g).Deopts() {
					if strings.Contains(d.Reason, "|") {
						unsettled[d.Reason]++
					}
					earlier, known := plain[d.DebugID]
					switch {
					case d.Code != nil && d.Action == "", strings.HasPrefix(d.Reason, "Reason"):
						t.Errorf("%s: node %d is not decoded", path, d.Node.ID)
					case !goTogether(d.Reason, d.Action):
						t.Errorf("%s: %s does go with %s", path, d.Reason, d.Action)
					case d.DebugID == 0:
					case d.Node.ShortClass() == "Deoptimize":
						plain[d.DebugID] = d
					case known:
						compared++
						if !slices.Contains(strings.Split(d.Reason, "|"), earlier.Reason) || d.Action != earlier.Action {
							t.Errorf("%s: %+v was %+v", path, d, earlier)
						}
					}
				}
			}
		}
	}
	t.Logf("%d were compared; unsettled: %v", compared, unsettled)
	if compared < 1000 {
		t.Errorf("only %d were compared", compared)
	}
}
