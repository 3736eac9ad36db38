package summary

import (
	"fmt"
	"strings"
	"testing"

	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/listing"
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

	positions[3] = "A.f 2 > A.isB 1 > jdk.graal.InstanceOfSnippets.exact 0"
	graaltest.Want(t, checks(placed(t, positions, twoChecks("[14, 13]")...))[:1], "UnreachedCode bci= 1-If negated=false")
}

func TestDeoptimizeThatIsLeftOfAMergeHasTheSourceOfItsCheck(t *testing.T) {
	// Only a Deoptimize that is older than its Begin still has a position of its own.
	for id, want := range map[int32]string{2: "4", 9: "1"} {
		g := placed(t, map[int32]string{3: "A.f 1", id: "A.f 4"},
			`{"id": 1, "class": "IfNode", "successors": {"trueSuccessor": 4, "falseSuccessor": 3}}`,
			fmt.Sprintf(`{"id": 3, "class": "BeginNode", "successors": {"next": %d}}`, id),
			`{"id": 4, "class": "BeginNode"}`,
			fmt.Sprintf(`{"id": %d, "class": "DeoptimizeNode", "props": {"reason": "ClassCastException", "debugId": 19}}`, id))
		graaltest.Want(t, checks(g), "ClassCastException bci="+want+" 1-If negated=false")
	}
}

func TestTrappingReadHasASourceOnlyIfItIsTheFirstUse(t *testing.T) {
	for _, c := range []struct{ trapping, next, want string }{
		{"A.f 2", "A.f 6", "2"},
		{"A.f 6", "A.f 2", ""},
		{"A.f 2 > B.getter 1", "A.f 6", ""},
	} {
		g := placed(t, map[int32]string{3: c.trapping, 4: c.next},
			`{"id": 0, "class": "StartNode", "successors": {"next": 3}}`,
			`{"id": 1, "class": "ParameterNode"}`,
			`{"id": 2, "class": "AMD64AddressNode", "inputs": {"base": 1}}`,
			`{"id": 3, "class": "ReadNode", "inputs": {"address": 2}, "successors": {"next": 4}, "props": {"deoptReasonAndAction": "int[-2059|0x]"}}`,
			`{"id": 4, "class": "ReadNode", "inputs": {"address": 2}}`)
		graaltest.Want(t, checks(g), "NullCheckException bci="+c.want+" 3-Read negated=false")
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
