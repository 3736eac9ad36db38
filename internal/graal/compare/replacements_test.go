package compare

import (
	"fmt"
	"testing"

	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
)

// fixed returns a linked node at a bytecode index, or with no position if that index is 0.
func fixed(id int, class, location string, bci, next int) string {
	position := ""
	if bci != 0 {
		position = fmt.Sprintf(`, "nodeSourcePosition": {"position": {"bci": %d}}`, bci)
	}
	return fmt.Sprintf(`{"id": %d, "class": "%sNode", "has_predecessor": true, "props": {"category": "fixed", "location": %q%s},
		"successors": {"next": %d}}`, id, class, location, position, next)
}

func plainNode(id int, class, inputs string) string {
	return fmt.Sprintf(`{"id": %d, "class": "%sNode", "inputs": {%s}}`, id, class, inputs)
}

func startAt(next int) string {
	return fmt.Sprintf(`{"id": 0, "class": "StartNode", "successors": {"next": %d}}`, next)
}

func TestReplacements(t *testing.T) {
	branch := func(condition, yes, no int) string {
		return fmt.Sprintf(`{"id": 9, "class": "IfNode", "inputs": {"condition": %d}, "successors": {"trueSuccessor": %d, "falseSuccessor": %d}}`, condition, yes, no)
	}
	for name, c := range map[string]struct{ before, after, want []string }{
		"a store behind the read of a length": {
			[]string{startAt(1), fixed(1, "StoreIndexed", "Array: int", 5, 99)},
			[]string{startAt(2), fixed(2, "Read", "[].length:final", 5, 3), fixed(3, "Write", "Array: int", 5, 99)},
			[]string{"1-StoreIndexed 3-Write"}},
		"stores without positions": {
			[]string{startAt(1), fixed(1, "StoreField", "A.x", 0, 2), fixed(2, "StoreField", "A.x", 0, 99)},
			[]string{startAt(4), fixed(4, "Write", "A.x", 0, 3), fixed(3, "Write", "A.x", 0, 99)},
			[]string{"1-StoreField 4-Write", "2-StoreField 3-Write"}},
		"one of two stores is left": {
			[]string{startAt(1), fixed(1, "StoreField", "A.x", 0, 2), fixed(2, "StoreField", "A.x", 0, 99)},
			[]string{startAt(3), fixed(3, "Write", "A.x", 0, 99)}, nil},
		"a changed successor": {
			[]string{startAt(1), fixed(1, "If", "", 5, 99)},
			[]string{startAt(2), fixed(2, "Read", "A.x", 5, 99)}, nil},
		"a load behind its decompression": {
			[]string{fixed(1, "LoadField", "A.x", 0, 99), plainNode(9, "Return", `"result": 1`)},
			[]string{fixed(2, "Read", "A.x", 0, 99), plainNode(3, "HotSpotCompression", `"value": 2`), plainNode(9, "Return", `"result": 3`)},
			[]string{"1-LoadField 2-Read"}},
		"swapped operands": {
			[]string{plainNode(1, "Mul", ""), plainNode(2, "Parameter", ""), plainNode(9, "Add", `"x": 1, "y": 2`)},
			[]string{plainNode(3, "LeftShift", ""), plainNode(2, "Parameter", ""), plainNode(9, "Add", `"x": 2, "y": 3`)},
			[]string{"1-Mul 3-LeftShift"}},
		"an inverted branch": {
			[]string{plainNode(1, "IntegerLessThan", ""), branch(1, 7, 8)},
			[]string{plainNode(2, "IntegerLessThan", ""), branch(2, 8, 7)}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			before := graaltest.Parse(t, c.before...)
			after := graaltest.Parse(t, c.after...)
			var got []string
			for _, r := range Replacements(ir.New(before), ir.New(after), nil) {
				got = append(got, r.Old.Name()+" "+r.New.Name())
				graaltest.Want(t, events(t, r.Old.ID, before, after)[2:], "1 | became | "+r.New.Name()+" | "+r.New.Label())
				graaltest.Want(t, events(t, r.New.ID, before, after)[1:], "1 | replaces | "+r.Old.Name()+" | "+r.Old.Label())
			}
			graaltest.Want(t, got, c.want...)
		})
	}
}

func TestAnAllocationInTheMiddleOfLowering(t *testing.T) {
	allocation := func(isLinked bool) string {
		return fmt.Sprintf(`{"id": 1, "class": "NewInstanceNode", "has_predecessor": %t, "props": {"category": "fixed", "instanceClass": "A"}}`, isLinked)
	}
	anchor := func(isLinked bool) string {
		return fmt.Sprintf(`{"id": 2, "class": "MemoryAnchorNode", "has_predecessor": %t, "props": {"category": "fixed"}, "successors": {"next": 3}}`, isLinked)
	}
	const slowPath = `{"id": 3, "class": "ForeignCallNode", "has_predecessor": true, "props": {"descriptorName": "new_instance"}}`
	added := graaltest.Parse(t, startAt(1), allocation(true), anchor(false), slowPath)
	linked := graaltest.Parse(t, startAt(2), allocation(false), anchor(true), slowPath)
	if got := len(ir.New(added).Allocations()); got != 1 {
		t.Errorf("%d allocations before the snippet is linked", got)
	}
	graaltest.Want(t, diff(added, linked, "eliminated", "merged", "untraced"))
	graaltest.Want(t, events(t, 1, added, linked)[1:], "1 | became | 3-ForeignCall | ?")
}

func TestARepeatedStoreBecomesItsTwin(t *testing.T) {
	before := graaltest.Parse(t, startAt(1), fixed(1, "StoreField", "A.x", 5, 2), fixed(2, "StoreField", "A.x", 5, 99))
	after := graaltest.Parse(t, startAt(1), fixed(1, "StoreField", "A.x", 5, 99))
	graaltest.Want(t, events(t, 2, before, after)[2:], "1 | became | 1-StoreField | StoreField")
}
