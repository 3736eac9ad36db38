package asm

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"bgvfs/internal/graal/cfg"
	"bgvfs/testdata"
)

// node writes a node as a .cfg file does. It has no position if its line is 0.
func node(id int, class, result string, line int, properties ...string) string {
	text := fmt.Sprintf("f <@#|@fixed>@ <|@\ntid i%d <|@\n", id)
	if result != "" {
		text += "result " + result + " <|@\n"
	}
	if line != 0 {
		properties = append(properties, fmt.Sprintf("nodeSourcePosition: at A.f(A.java:%d) [bci: 1]", line))
	}
	return text + "d <@d|@=== Debug Properties ===\n" + strings.Join(properties, "\n") +
		"\n=== Inputs ===\ninstruction <@X|@org.graalvm." + class + "Node>@ <|@  <|@\n"
}

// sourcesOf traces a block, and returns the node and the source of each final operation. Every
// operation with a state would resume on line 1.
func sourcesOf(t *testing.T, nodes, first, final []string) (sources []string) {
	t.Helper()
	text := "begin_compilation\n  name \"C\"\nend_compilation\nbegin_cfg\n  name \"After LIR generation\"\n  begin_block\n    name \"B0\"\n" +
		"    begin_IR\n      HIR\n" + node(0, "Start", "", 0) + strings.Join(nodes, "") + "    end_IR\n    begin_IR\n      LIR\n"
	for _, operation := range first {
		text += "nr -1 <|@"
		if strings.HasSuffix(operation, " state") {
			text += " st <@st|@A.f(A.java:1) [bci: 0]\n>@"
		}
		text += " <|@ instruction " + operation + " <|@ <|@\n"
	}
	text += "  end_block\nend_cfg\nbegin_nmethod\n  <<<HexCodeFile\n  Platform AMD64 64  <||@\n" +
		"  HexCode 0 " + strings.Repeat("90", len(final)-1) + "c3  <||@\n  Comment 0 block B0 null  <||@\n"
	for offset, operation := range final {
		text += fmt.Sprintf("  Comment %d 0 %s  <||@\n", offset, operation)
		if strings.HasSuffix(operation, " state") {
			text += fmt.Sprintf("  Comment %d []at A.f(A.java:1) [bci: 0, duringCall: false]  <||@\n", offset)
		}
	}
	c := cfg.Scan(strings.NewReader(text + "end_nmethod\n"))[0]
	c.File = strings.NewReader(text + "end_nmethod\n")
	l, err := Of(c, nil, nil)
	testdata.Must(t, err)
	for in := range l.All() {
		sources = append(sources, strings.TrimSpace(fmt.Sprintf("v%d %s", in.Source.Node, in.Source.Brief())))
	}
	return sources
}

const untraced = "v-1"

func TestOperationsAreTracedToTheirNodes(t *testing.T) {
	for name, test := range map[string]struct{ nodes, first, final, want []string }{
		"a division has its own line, and not that of its state": {
			[]string{node(1, "SignedDiv", "v2|DWORD", 3), node(2, "Return", "", 8)},
			[]string{"rax|DWORD = MOVE v0|DWORD", "(rdx|DWORD, rax|DWORD) = IDIV v1|DWORD state", "v2|DWORD = MOVE rax|DWORD", "RETURN v2|DWORD"},
			[]string{"stack:8|DWORD = MOVE rbx|DWORD", "rax|DWORD = MOVE rsi|DWORD", "(rdx|DWORD, rax|DWORD) = IDIV rcx|DWORD state", "rbx|DWORD = MOVE rax|DWORD", "RETURN rbx|DWORD"},
			[]string{untraced, "v1 A.java:3", "v1 A.java:3", "v1 A.java:3", "v2 A.java:8"},
		},
		"only a Java call with no position has the line of its state": {
			[]string{node(1, "ForeignCall", "", 0), node(2, "NullCheck", "", 0), node(3, "Invoke", "", 0), node(4, "ForeignCall", "", 5), node(5, "Return", "", 6)},
			[]string{"- = NEAR_FOREIGN_CALL state", "NULLCHECK state", "- = CALL_DIRECT state", "- = NEAR_FOREIGN_CALL state", "RETURN"},
			nil,
			[]string{"v1", "v2", "v3 A.java:1", "v4 A.java:5", "v5 A.java:6"},
		},
		"a read is folded into a branch, and a comparison serves what follows": {
			[]string{node(1, "Conditional", "v1|DWORD", 2), node(2, "Read", "", 3), node(3, "If", "", 4)},
			[]string{"CMP v0|DWORD", "v1|DWORD = CMOVE", "CMPBRANCH [v0|QWORD + 8]"},
			nil,
			[]string{"v1 A.java:2", "v1 A.java:2", "v3 A.java:4"},
		},
		"a volatile write has a fence, and an intrinsic calls a stub": {
			[]string{node(1, "Write", "", 2, "memoryOrder: VOLATILE"), node(2, "Inflate", "", 3, "runtimeCheckedCPUFeatures: [null]"), node(3, "Return", "", 4)},
			[]string{"MOV [v0|QWORD]", "MEMBAR", "- = NEAR_FOREIGN_CALL", "RETURN"},
			nil,
			[]string{"v1 A.java:2", "v1 A.java:2", "v2 A.java:3", "v3 A.java:4"},
		},
		"nothing is paired if a pass has removed an operation of that name": {
			[]string{node(1, "NullCheck", "", 2), node(2, "NullCheck", "", 3), node(3, "Return", "", 4)},
			[]string{"NULLCHECK", "NULLCHECK", "RETURN"},
			[]string{"NULLCHECK", "RETURN"},
			[]string{untraced, "v3 A.java:4"},
		},
		"a move may take one call's result or pass the next call's argument": {
			[]string{node(1, "Invoke", "v1|QWORD", 2), node(2, "Invoke", "", 3), node(3, "Return", "", 4)},
			[]string{"rax|QWORD = CALL_DIRECT", "v1|QWORD = MOVE rax|QWORD", "rsi|QWORD = MOVE input: v1|QWORD", "rdx|QWORD = MOVE input: v0|QWORD", "- = CALL_DIRECT", "RETURN"},
			[]string{"rax|QWORD = CALL_DIRECT", "rsi|QWORD = MOVE input: rax|QWORD", "rdx|QWORD = MOVE input: rbx|QWORD", "- = CALL_DIRECT", "RETURN"},
			[]string{"v1 A.java:2", untraced, "v2 A.java:3", "v2 A.java:3", "v3 A.java:4"},
		},
		"a constant and a deoptimization may have the positions of others": {
			[]string{node(1, "Constant", "v1|DWORD", 2), node(2, "Write", "", 3), node(3, "Deoptimize", "", 4)},
			[]string{"v1|DWORD = MOVE input: int[1|0x1]", "MOV [v0|QWORD]", "MOV [r15|QWORD]", "MOV [r15|QWORD + 8]", "DEOPT state"},
			nil,
			[]string{"v1", "v2 A.java:3", "v3", "v3", "v3"},
		},
	} {
		if test.final == nil {
			test.final = test.first
		}
		testdata.Same(t, name, sourcesOf(t, test.nodes, test.first, test.final), test.want)
	}
}

// Graal writes the state of a call for the VM, apart from the positions of the nodes. So the node
// that tracing finds for a call must have the position of that state.
func TestCallsAreTracedToTheirStates(t *testing.T) {
	calls := 0
	eachCompilation(t, sampleRun(t), func(c *cfg.Compilation, _ *cfg.Code) {
		// Higher dump levels start with such a pass, which has no nodes.
		c.Passes = slices.Insert(c.Passes, 0, cfg.Section{Title: "After LIRGeneration"})
		generated, err := c.FirstPass()
		testdata.Must(t, err)
		for _, b := range generated.Blocks {
			for _, s := range traceFirst(b) {
				if s.Name == "CALL_DIRECT" {
					calls++
					testdata.Same(t, c.Title, s.node.Stack(), s.State)
				}
			}
		}
	})
	testdata.Same(t, "some call was traced", calls > 0, true)
}
