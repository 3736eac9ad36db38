package drawing

import (
	"slices"
	"strings"
	"testing"

	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
)

func TestArgumentsAreFoldedOnlyForTruffle(t *testing.T) {
	for receiver, want := range map[string][]string{
		"OptimizedCallTarget": {"0 Start", "4 T(2)", `5 InstanceOf\nexactly Integer`, "6 Return"},
		"Shop":                {"0 Start", "2 Parameter", "3 Constant", "4 LoadIndexed", `5 InstanceOf\nexactly Integer`, "6 Return"},
	} {
		dot := draw(t, graaltest.Parse(t,
			`{"id": 0, "class": "StartNode", "successors": {"next": 4}}`,
			`{"id": 1, "class": "ParameterNode", "props": {"stamp": "a! `+receiver+`"}}`,
			`{"id": 2, "class": "ParameterNode"}`,
			`{"id": 3, "class": "ConstantNode", "props": {"rawvalue": "2", "stamp": "i32 [2]"}}`,
			`{"id": 4, "class": "LoadIndexedNode", "props": {"stamp": "a -"}, "inputs": {"array": 2, "index": 3}, "successors": {"next": 6}}`,
			`{"id": 5, "class": "InstanceOfNode", "props": {"checkedStamp": "a!# java.lang.Integer"}, "inputs": {"value": 4}}`,
			`{"id": 6, "class": "ReturnNode", "inputs": {"result": 5}}`,
			`{"id": 7, "class": "FrameState", "inputs": {"values": [1]}}`), Options{})
		graaltest.Want(t, labels(dot), want...)
		wantLine(t, dot, `n0 -> n[46] .*penwidth`)
		wantLine(t, dot, `n4\w* .*tooltip="a -"`)
	}
}

func TestBlocksAndLoops(t *testing.T) {
	g := afterEscapeAnalysis(t)
	loop := new(int32(9))
	shown := labels(draw(t, g, Options{Loop: loop}))
	if !slices.Contains(shown, "19 LoadIndexed") || slices.Contains(shown, "42 Return") {
		t.Errorf("the loop has %q", shown)
	}
	dot := draw(t, g, Options{Blocks: true})
	wantLine(t, dot, `label="loop 9"`)
	wantLine(t, dot, `k\d+ -> k\d+ .*penwidth.*dir=back`)
	wantLine(t, dot, `k\d+ .*Shop.audit`)
	chart, err := Mermaid(ir.New(g), Options{Blocks: true, Loop: loop})
	if text := string(chart); err != nil || !strings.Contains(text, `["loop 9"]`) || strings.Contains(text, "audit") {
		t.Errorf("got %v and\n%s", err, chart)
	}
	if _, err := DOT(ir.New(g), Options{Loop: new(int32(1))}); err == nil || !strings.HasSuffix(err.Error(), "its loops are 9") {
		t.Errorf("got %v for a wrong loop", err)
	}
}
