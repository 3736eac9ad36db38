package ir_test

import (
	"fmt"
	"testing"

	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
)

func obstacles(t *testing.T, stages string, nodes ...string) []string {
	t.Helper()
	g := graaltest.Parse(t, nodes...)
	g.Props = graaltest.Parse(t, fmt.Sprintf(`{"id": 0, "class": "A", "props": {"StageFlags": %q}}`, stages)).Nodes[0].Props
	return lists.Map(ir.New(g).Allocations(), ir.Allocation.Obstacle)
}

func phi(id int, values string) string {
	return fmt.Sprintf(`{"id": %d, "class": "ValuePhiNode", "props": {"stamp": "a A"}, "inputs": {"values": [%s]}}`, id, values)
}

func constant(id int, value string) string {
	return fmt.Sprintf(`{"id": %d, "class": "ConstantNode", "props": {"rawvalue": %q}}`, id, value)
}

const (
	instance  = `{"id": 1, "class": "NewInstanceNode", "props": {"instanceClass": "A"}}`
	array     = `{"id": 2, "class": "NewArrayNode", "inputs": {"length": 3}}`
	parameter = `{"id": 3, "class": "ParameterNode"}`
)

func TestObstacle(t *testing.T) {
	const fastPath = `{"id": 5, "class": "WordCastNode", "props": {"stamp": "a A"}, "inputs": {"input": 3}}`
	slowPath := func(id int, routine, arguments string) string {
		return fmt.Sprintf(`{"id": %d, "class": "ForeignCallNode", "props": {"descriptorName": %q}, "inputs": {"arguments": [%s]}}`, id, routine, arguments)
	}
	lowered := slowPath(1, "new_instance", "4")
	for name, c := range map[string]struct{ nodes, want []string }{
		"another value":      {[]string{instance, parameter, phi(9, "1, 3")}, []string{"phi 9-ValuePhi"}},
		"only itself":        {[]string{instance, phi(9, "1, 9, 1")}, []string{""}},
		"it escapes":         {[]string{instance, parameter, phi(9, "1, 3"), `{"id": 10, "class": "ReturnNode", "inputs": {"result": 9}}`}, []string{""}},
		"an unknown length":  {[]string{array, parameter}, []string{"variable length"}},
		"the longest length": {[]string{array, constant(3, "128")}, []string{""}},
		"one element more":   {[]string{array, constant(3, "129")}, []string{"too long"}},
		"its holder meets another value": {
			[]string{instance, array, constant(3, "2"), `{"id": 4, "class": "StoreFieldNode", "inputs": {"object": 1, "value": 2}}`, constant(5, "null"), phi(9, "1, 5")},
			[]string{"phi 9-ValuePhi", "phi 9-ValuePhi"},
		},
		"a lowered array":         {[]string{slowPath(1, "new_array_or_null", "4, 3"), parameter, constant(4, "class [I")}, []string{"variable length"}},
		"the phi of a snippet":    {[]string{lowered, parameter, fastPath, phi(9, "1, 5")}, []string{""}},
		"two slow paths":          {[]string{lowered, slowPath(2, "dynamic_new_instance", "3"), parameter, fastPath, phi(9, "1, 2, 5")}, []string{""}},
		"Native Image's snippet":  {[]string{lowered, parameter, fastPath, constant(6, "null"), phi(8, "5, 6"), phi(9, "1, 8")}, []string{""}},
		"a snippet's phi is used": {[]string{lowered, parameter, fastPath, constant(6, "null"), phi(8, "1, 5"), phi(9, "8, 6")}, []string{"phi 9-ValuePhi"}},
		"a box or a cached one":   {[]string{lowered, parameter, constant(4, "class java.lang.Integer"), phi(9, "1, 3")}, []string{""}},
	} {
		t.Run(name, func(t *testing.T) { graaltest.Want(t, obstacles(t, "[FINAL_PARTIAL_ESCAPE]", c.nodes...), c.want...) })
	}
}

func TestNothingIsAnObstacleBeforeEscapeAnalysis(t *testing.T) {
	graaltest.Want(t, obstacles(t, "[]", instance, array, parameter, phi(9, "1, 3")), "", "")
}
