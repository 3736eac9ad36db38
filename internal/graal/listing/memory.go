package listing

import (
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/java"
)

// access writes a load or a store, before or after lowering.
func (w *writer) access(n *ir.Node, line *Line) (string, bool) {
	class := n.ShortClass()
	var place string
	switch class {
	case "LoadField", "StoreField":
		place = member(n.Text("field"))
		if n.Input("object") != nil {
			place = w.input(n, "object") + "." + java.WithoutPackage(place)
		}
	case "LoadIndexed", "StoreIndexed":
		place = w.input(n, "array") + "[" + w.input(n, "index") + "]"
	case "RawLoad", "RawStore", "GuardedUnsafeLoad":
		place = "[" + w.input(n, "object") + " + " + w.input(n, "offset") + "]"
	case "FloatingRead":
		class = "Read"
		line.Remarks = append(line.Remarks, w.memoryState(n.Input("lastLocationAccess"))...)
		fallthrough
	case "Read", "JavaRead", "VolatileRead", "CInterfaceRead", "Write", "JavaWrite", "VolatileWrite", "CInterfaceWrite":
		place = location(n) + w.address(n.Input("address"))
	default:
		return "", false
	}
	if order := n.Text("memoryOrder"); order != "" && order != "PLAIN" {
		line.Remarks = append(line.Remarks, strings.ToLower(order))
	} else if n.Text("volatileAccess") == "true" {
		line.Remarks = append(line.Remarks, "volatile")
	}
	if n.Props.Get(ir.CodeKey) != nil {
		line.Remarks = append(line.Remarks, "checks for null")
	}
	if n.Input("value") != nil {
		place += " <- " + w.input(n, "value")
	}
	return class + " " + place, true
}

// memoryState says which write a floating read sees, as its line may come after a later one.
func (w *writer) memoryState(last *ir.Node) []string {
	switch {
	case last == nil || last.Block() == nil:
		return nil
	case last.HasEffect():
		return []string{"as of " + id(last)}
	}
	return []string{"as of " + w.blockName(last.Block())}
}

func (w *writer) allocation(n *ir.Node, line *Line) (string, bool) {
	if n.Is("CommitAllocation") {
		objects := w.commit(n)
		if len(objects) == 1 {
			return objects[0], true
		}
		for i, object := range objects {
			line.More = append(line.More, "#"+strconv.Itoa(i+1)+" = "+object)
		}
		return "Alloc", true
	}
	if !n.Allocates() || n.RuntimeCall() != "" || n.Type() == ir.UnknownType || strings.Contains(n.ShortClass(), "Clone") {
		return "", false
	}
	var lengths []string
	for _, length := range slices.Concat(n.InputList("length"), n.InputList("dimensions")) {
		lengths = append(lengths, w.operand(length))
	}
	return "New " + withLengths(typeName(n.Type()), lengths...), true
}

// withLengths turns "int[][]" into "int[3][]".
func withLengths(javaType string, lengths ...string) string {
	for _, length := range lengths {
		javaType = strings.Replace(javaType, "[]", "["+length+"]", 1)
	}
	return javaType
}

// commit writes each object that a CommitAllocation makes real, with the entries that it sets.
func (w *writer) commit(n *ir.Node) (objects []string) {
	values := n.InputList("values")
	for _, object := range n.InputList("virtualObjects") {
		if object == nil {
			return append(objects, "?")
		}
		fields, count := object.Entries()
		var entries []string
		for i, value := range values[:min(count, len(values))] {
			text := w.objectNumber(n, value)
			if text == "" {
				text = w.operand(value)
			}
			switch {
			case fields == nil:
				entries = append(entries, text)
			case !isDefault(text):
				entries = append(entries, literal(fields[i], maxName)+": "+text)
			}
		}
		values = values[min(count, len(values)):]
		for len(entries) > 0 && isDefault(entries[len(entries)-1]) {
			entries = entries[:len(entries)-1]
		}
		text := "New " + withLengths(typeName(object.Type()), strconv.Itoa(count))
		objects = append(objects, text+prefixed(" {", suffixed(strings.Join(entries, ", "), "}")))
	}
	return objects
}

func isDefault(constant string) bool {
	return constant == "0" || constant == "null" || constant == "0.0"
}

// objectNumber returns such as "#2" for one of several objects of a commit, and else "".
func (w *writer) objectNumber(commit, object *ir.Node) string {
	if w.numbers[commit] == nil {
		w.numbers[commit] = map[*ir.Node]int{}
		for i, each := range commit.InputList("virtualObjects") {
			w.numbers[commit][each] = i + 1
		}
	}
	if number := w.numbers[commit][object]; number > 0 && len(w.numbers[commit]) > 1 {
		return "#" + strconv.Itoa(number)
	}
	return ""
}
