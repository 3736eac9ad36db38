package summary

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
	"bgvfs/testdata"
)

// placed parses nodes and gives them positions. A position is its frames, outermost first, each
// as "Class.method" with a space and the bci.
func placed(t *testing.T, positions map[int32]string, nodes ...string) *ir.Graph {
	t.Helper()
	var withPositions []string
	for _, node := range nodes {
		var id int32
		if _, err := fmt.Sscanf(node, `{"id": %d,`, &id); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(node, `"props"`) {
			node = strings.Replace(node, ",", `, "props": {"note": 0},`, 1)
		}
		if stack := positions[id]; stack != "" {
			node = strings.Replace(node, `"props": {`, `"props": {"nodeSourcePosition": {"position": `+positionJSON(stack)+`}, `, 1)
		}
		withPositions = append(withPositions, node)
	}
	return ir.New(graaltest.Parse(t, withPositions...))
}

func positionJSON(stack string) (position string) {
	for frame := range strings.SplitSeq(stack, " > ") {
		name, bci, _ := strings.Cut(frame, " ")
		dot := strings.LastIndexByte(name, '.')
		if position != "" {
			position = `, "caller": ` + position
		}
		position = fmt.Sprintf(`{"method": {"class": %q, "name": %q, "params": [], "returns": "V"}, "bci": %s%s}`, name[:dot], name[dot+1:], bci, position)
	}
	return position
}

// checks describes each deopt row by its reason, the bci of its source and its test.
func checks(g *ir.Graph) (all []string) {
	for i, f := range Of(g)[Deopt] {
		_, bci, _ := strings.Cut(f.Origin.Source(), "bci=")
		d := g.Deopts()[i]
		all = append(all, fmt.Sprintf("%s bci=%s %s negated=%t", f.What, bci, d.Test.Name(), d.Negated))
	}
	return all
}

func twoChecks(values string) []string {
	return []string{
		`{"id": 0, "class": "StartNode", "successors": {"next": 1}}`,
		`{"id": 1, "class": "IfNode", "successors": {"trueSuccessor": 2, "falseSuccessor": 3}}`,
		`{"id": 2, "class": "BeginNode", "successors": {"next": 4}}`,
		`{"id": 3, "class": "BeginNode", "successors": {"next": 7}}`,
		`{"id": 4, "class": "IfNode", "successors": {"trueSuccessor": 5, "falseSuccessor": 6}}`,
		`{"id": 5, "class": "LoopExitNode", "successors": {"next": 8}}`,
		`{"id": 6, "class": "BeginNode"}`,
		`{"id": 7, "class": "EndNode"}`,
		`{"id": 8, "class": "EndNode"}`,
		`{"id": 9, "class": "MergeNode", "inputs": {"ends": [7, 8]}, "successors": {"next": 11}}`,
		`{"id": 10, "class": "ValuePhiNode", "inputs": {"merge": 9, "values": ` + values + `}}`,
		`{"id": 11, "class": "DynamicDeoptimizeNode", "inputs": {"actionAndReason": 10}}`,
		`{"id": 12, "class": "ConstantNode", "props": {"rawvalue": "-2331"}}`,
		`{"id": 13, "class": "ConstantNode", "props": {"rawvalue": "-2595"}}`,
		`{"id": 14, "class": "ConstantNode", "props": {"rawvalue": "-2579"}}`,
	}
}

func TestEachMergedCauseHasTheSourceOfItsCheck(t *testing.T) {
	// All that Graal makes while it merges has the position of the first check.
	const first = "A.f 2"
	positions := map[int32]string{1: first, 3: first, 4: "A.f 6", 5: first, 7: first, 8: first, 11: first, 12: first, 13: first}
	g := placed(t, positions, twoChecks("[12, 13]")...)
	graaltest.Want(t, checks(g), "BoundsCheckException bci=2 1-If negated=false", "ClassCastException bci=6 4-If negated=true")
	graaltest.Want(t, NewIndex(g).Sources(g.Node(11)), g.Node(1).Source(), g.Node(4).Source())
	if source := listing.Source(g.Node(11)); source != "" {
		t.Errorf("the listing gives both checks the source %q", source)
	}

	graaltest.Want(t, checks(placed(t, positions, twoChecks("[12, 12]")...)), "BoundsCheckException bci=  negated=false")

	positions[1] = "A.f 2 > A.isB 1 > jdk.graal.InstanceOfSnippets.exact 0"
	g = placed(t, positions, twoChecks("[14, 13]")...)
	graaltest.Want(t, checks(g)[:1], "UnreachedCode bci= 1-If negated=false")
	graaltest.Want(t, NewIndex(g).Sources(g.Node(11)), g.Node(4).Source(), UnknownSource)
}

func TestDeoptimizeThatIsLeftOfAMergeHasTheSourceOfItsCheck(t *testing.T) {
	// Only a Deoptimize that is older than its Begin still has a position of its own.
	for id, want := range map[int32]string{2: "4", 9: "1"} {
		g := placed(t, map[int32]string{1: "A.f 1", id: "A.f 4"},
			`{"id": 1, "class": "IfNode", "successors": {"trueSuccessor": 4, "falseSuccessor": 3}}`,
			fmt.Sprintf(`{"id": 3, "class": "BeginNode", "successors": {"next": %d}}`, id),
			`{"id": 4, "class": "BeginNode"}`,
			fmt.Sprintf(`{"id": %d, "class": "DeoptimizeNode", "props": {"reason": "ClassCastException", "debugId": 19}}`, id))
		graaltest.Want(t, checks(g), "ClassCastException bci="+want+" 1-If negated=false")
	}
}

func TestViaNamesTheCallerOfTheJDK(t *testing.T) {
	g := placed(t, map[int32]string{1: "A.f 2", 2: "A.f 2 > A.g 5 > A$$Lambda$1.apply 4 > java.util.ArrayList.grow 7", 3: "java.util.ArrayList.grow 7"},
		`{"id": 1, "class": "NewArrayNode"}`, `{"id": 2, "class": "NewArrayNode"}`, `{"id": 3, "class": "NewArrayNode"}`)
	via := g.Node(2).Position().Caller.Caller.Text()
	rows := graaltest.Rows(Text(g), "alloc")
	if len(rows) != 3 || !strings.HasSuffix(rows[1], " | via="+via) || strings.Contains(rows[0]+rows[2], "via=") {
		t.Errorf("only the second row should end in via=%s: %q", via, rows)
	}
	graaltest.Want(t, NewIndex(g).Sources(g.Node(2))[:2], g.Node(2).Source(), via)
}

func TestUnreachedCodeHasTheSourceOfItsTest(t *testing.T) {
	// The parser's Begin has the position of the branch's target, and the Deoptimize that of a branch which unrolling has removed.
	positions := map[int32]string{1: "A.f 2", 3: "A.f 30", 4: "A.f 6"}
	graaltest.Want(t, checks(placed(t, positions, twoChecks("[14, 13]")...))[:1], "UnreachedCode bci=2 1-If negated=false")
	g := placed(t, positions,
		`{"id": 1, "class": "IfNode", "successors": {"trueSuccessor": 2, "falseSuccessor": 3}}`,
		`{"id": 2, "class": "BeginNode"}`,
		`{"id": 3, "class": "BeginNode", "successors": {"next": 4}}`,
		`{"id": 4, "class": "DeoptimizeNode", "props": {"reason": "UnreachedCode", "debugId": 0}}`)
	graaltest.Want(t, checks(g), "UnreachedCode bci=2 1-If negated=false")
}

func after(earlier, g *ir.Graph) *ir.Graph {
	g.Earlier = earlier.CheckPositions
	return g
}

func TestTrappingReadHasTheSourceOfItsGuard(t *testing.T) {
	read := func() *ir.Graph {
		return placed(t, map[int32]string{3: "A.f 6"},
			`{"id": 1, "class": "ParameterNode"}`,
			`{"id": 2, "class": "AMD64AddressNode", "inputs": {"index": 1}}`,
			`{"id": 3, "class": "ReadNode", "inputs": {"address": 2}, "props": {"deoptReasonAndAction": "int[-2059|0x]"}}`)
	}
	guard := func(reason string) *ir.Graph {
		return placed(t, map[int32]string{8: "A.f 2"}, `{"id": 8, "class": "GuardNode", "props": {"reason": "`+reason+`"}}`)
	}
	g := after(guard("NullCheckException"), read())
	graaltest.Want(t, checks(g), "NullCheckException bci=2 3-Read negated=false")
	testdata.Same(t, "the test", listing.NewTests(g).Required(g.Deopts()[0].Check), "v1 != null")

	const blank = "NullCheckException bci= 3-Read negated=false"
	graaltest.Want(t, checks(read()), blank)
	graaltest.Want(t, checks(after(guard("BoundsCheckException"), read())), blank)
	ofCallee := guard("NullCheckException")
	ofCallee.Dumped.Props = bgv.Props{{Key: "graph", Value: bgv.Int(7)}}
	graaltest.Want(t, checks(after(ofCallee, read())), blank)
}

func TestNullCheckWithNoIDIsFoundByItsStateAndObject(t *testing.T) {
	earlier := placed(t, map[int32]string{1: "A.f 2", 4: "A.f 6"}, slices.Concat(twoChecks("[12, 13]")[2:], []string{
		`{"id": 1, "class": "IfNode", "inputs": {"condition": 22}, "successors": {"trueSuccessor": 3, "falseSuccessor": 2}}`,
		`{"id": 20, "class": "ParameterNode"}`, `{"id": 21, "class": "ParameterNode"}`,
		`{"id": 22, "class": "IsNullNode", "inputs": {"value": 20}}`,
	})...)
	g := after(earlier, placed(t, nil,
		`{"id": 20, "class": "ParameterNode"}`, `{"id": 21, "class": "ParameterNode"}`,
		`{"id": 30, "class": "AMD64AddressNode", "inputs": {"base": 20}}`,
		`{"id": 31, "class": "NullCheckNode", "inputs": {"object": 30}}`,
		`{"id": 32, "class": "NullCheckNode", "inputs": {"object": 21}}`,
		`{"id": 33, "class": "NullCheckNode", "inputs": {"object": 20, "stateBefore": 34}}`,
		`{"id": 34, "class": "FrameState"}`))
	graaltest.Want(t, checks(g), "NullCheckException bci=2 31-NullCheck negated=false",
		"NullCheckException bci= 32-NullCheck negated=false", "NullCheckException bci= 33-NullCheck negated=false")
}

func TestCheckOfAnAllocationHasItsSource(t *testing.T) {
	g := placed(t, map[int32]string{1: "A.f 4 > jdk.graal.AllocationSnippets.allocate 9"},
		`{"id": 1, "class": "ForeignCallNode", "props": {"descriptorName": "new_array_or_null"}}`,
		`{"id": 2, "class": "NullCheckNode", "inputs": {"object": 1}}`)
	graaltest.Want(t, checks(g), "NullCheckException bci=4 2-NullCheck negated=false")
	testdata.Same(t, "the test", listing.NewTests(g).Required(g.Deopts()[0].Check), "v1 != null")
}

func TestSwitchOnAReceiverHasTheSourceOfItsCall(t *testing.T) {
	const fallback = `"class": "DeoptimizeNode", "props": {"reason": "TypeCheckedInliningViolated", "speculation": "FallbackDeopt@8[HotSpotMethod<A.g(int)>, 5, FALSE]"}`
	dispatch := func(inlined, otherwise string) *ir.Graph {
		return placed(t, map[int32]string{4: inlined, 6: "p.A.g 7"},
			`{"id": 0, "class": "StartNode", "successors": {"next": 1}}`,
			`{"id": 1, "class": "TypeSwitchNode", "props": {"keySuccessors": {"ints": [0, 1]}}, "successors": {"successors": [2, 3]}}`,
			`{"id": 2, "class": "BeginNode", "successors": {"next": 4}}`,
			`{"id": 3, "class": "BeginNode", "successors": {"next": `+otherwise+`}}`,
			`{"id": 4, "class": "InvokeNode"}`, `{"id": 5, `+fallback+`}`, `{"id": 6, "class": "InvokeNode"}`)
	}
	bciOf := func(g *ir.Graph) string {
		_, bci, _ := strings.Cut(Of(g)["branch"][0].Origin.Source(), "bci=")
		return bci
	}
	testdata.Same(t, "by the inlined nodes", bciOf(dispatch("p.A.f 1 > p.A.g 5 > p.B.area 3", "5")), "5")
	testdata.Same(t, "by the call that remains", bciOf(dispatch("p.A.f 1 > p.A.g 5 > p.B.area 3", "6")), "7")
	testdata.Same(t, "with nothing left of the call", bciOf(dispatch("p.A.f 9", "5")), "")
	parsed := placed(t, map[int32]string{1: "p.A.g 5"}, `{"id": 1, "class": "InvokeNode"}`)
	testdata.Same(t, "by the parsed call", bciOf(after(parsed, dispatch("p.A.f 9", "5"))), "5")
}

func TestIntrinsicHasTheSourceOfItsCall(t *testing.T) {
	const aload0, getstatic, native, synchronized = 0x2a, 0xb2, 0x100, 0x20
	for _, c := range []struct {
		class  string
		method bgv.Method
		want   string
	}{
		{"java.lang.String", bgv.Method{Code: []byte{aload0}}, "A.f"},
		{"java.lang.Object", bgv.Method{Modifiers: native}, "A.f"},
		{"java.lang.String", bgv.Method{Code: []byte{getstatic}}, "java.lang.String.g"},
		{"java.util.Vector", bgv.Method{Code: []byte{aload0}, Modifiers: synchronized}, "java.util.Vector.g"},
		{"B", bgv.Method{Code: []byte{aload0}}, "B.g"},
	} {
		g := placed(t, map[int32]string{1: "A.f 2 > " + c.class + ".g 0"}, `{"id": 1, "class": "IfNode"}`)
		method := g.Node(1).Position().Method
		method.Code = c.method.Code
		method.Modifiers = c.method.Modifiers
		if source := g.Node(1).Source(); !strings.HasPrefix(source, c.want) {
			t.Errorf("%+v has the source %s", c, source)
		}
	}
}

func TestTrapIsOfTheCallInTheReportedMethod(t *testing.T) {
	g := placed(t, map[int32]string{1: "p.A.check 17", 2: "p.B.check 17"},
		`{"id": 1, "class": "InvokeNode", "inputs": {"stateDuring": 3}}`,
		`{"id": 2, "class": "InvokeNode", "inputs": {"stateDuring": 4}}`,
		`{"id": 3, "class": "FrameState", "props": {"bci": 17, "code": "p.A.check(int)"}}`,
		`{"id": 4, "class": "FrameState", "props": {"bci": 17, "code": "p.B.check(int)"}}`)
	found := g.ChecksOfTrap("NotCompiledExceptionHandler", 0, []ir.Frame{{Method: "p.B.check", BCI: 17}})
	testdata.Same(t, "the call", ir.CommonOrigin(found).Name(), "2-Invoke")
}

func TestReadWithNoPositionHasThatOfTheCheckThatItMakes(t *testing.T) {
	earlier := placed(t, map[int32]string{8: "A.f 2"}, `{"id": 8, "class": "GuardNode", "props": {"reason": "NullCheckException"}}`)
	g := after(earlier, placed(t, nil, `{"id": 3, "class": "ReadNode", "props": {"deoptReasonAndAction": "int[-2059|0x]"}}`))
	testdata.Same(t, "the source", g.Node(3).SourceNode().Source(), earlier.Node(8).Source())
}

func TestSnippetOfTruffleHasTheSourceOfItsCaller(t *testing.T) {
	g := placed(t, map[int32]string{1: "A.f 2 > jdk.graal.SafepointSnippet.poll 4", 2: "A.f 2 > my.CodeSnippets.run 4"},
		`{"id": 1, "class": "IfNode"}`, `{"id": 2, "class": "IfNode"}`)
	testdata.Same(t, "the compiler's snippet", g.Node(1).Origin().Java.BCI, int32(2))
	testdata.Same(t, "the program's class", g.Node(2).Origin().Java.BCI, int32(4))
}

func TestSwitchThatWasMadeAnewKeepsItsSource(t *testing.T) {
	cases := []string{`{"id": 2, "class": "BeginNode"}`, `{"id": 3, "class": "BeginNode"}`}
	withSwitch := func(id int, positions map[int32]string) *ir.Graph {
		start := fmt.Sprintf(`{"id": 0, "class": "StartNode", "successors": {"next": %d}}`, id)
		choice := fmt.Sprintf(`{"id": %d, "class": "IntegerSwitchNode", "successors": {"successors": [2, 3]}}`, id)
		return placed(t, positions, append(cases, start, choice)...)
	}
	earlier := withSwitch(1, map[int32]string{1: "A.f 2"})
	testdata.Same(t, "the source", after(earlier, withSwitch(9, nil)).Node(9).SourceNode().Source(), earlier.Node(1).Source())
}
