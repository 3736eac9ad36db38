package listing

import (
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/java"
	"bgvfs/internal/text/plain"
)

// access writes a load or a store, before or after lowering.
func (w *writer) access(n *ir.Node, line *Line) (string, bool) {
	class := n.ShortClass()
	var target string
	switch notationOf(n).form {
	case fieldAccess:
		field := n.Text("field")
		target = withClassOnly(field)
		if n.Input("object") != nil {
			if w.hasNamesake(field) {
				line.Remarks = append(line.Remarks, java.WithoutPackages(plain.Prefix(field, 4*maxName)))
			}
			target = w.input(n, "object") + "." + java.WithoutPackage(target)
		}
	case elementAccess:
		target = w.input(n, "array") + "[" + w.input(n, "index") + "]"
	case rawAccess:
		target = "[" + w.input(n, "object") + " + " + w.input(n, "offset") + "]"
	case floatingRead:
		class = strings.TrimPrefix(class, "Floating")
		line.Remarks = append(line.Remarks, w.memoryState(n.Input("lastLocationAccess"))...)
		fallthrough
	case loweredAccess:
		target = location(n) + w.address(n.Input("address"))
	default:
		return "", false
	}
	if width := accessWidth(n, target); width != "" {
		line.Remarks = append(line.Remarks, width)
	}
	if order := n.MemoryOrder(); order != "" {
		line.Remarks = append(line.Remarks, order)
	}
	if n.Props.Get(ir.CodeKey) != nil {
		line.Remarks = append(line.Remarks, "checks for null")
	}
	if n.Input("value") != nil {
		target += " <- " + w.input(n, "value")
	}
	return class + " " + target, true
}

// accessWidth returns a remark on how much memory an access covers, if neither its target nor the
// type of its value tells.
func accessWidth(n *ir.Node, target string) string {
	switch notationOf(n).form {
	case elementAccess:
		return narrowKind(n)
	case rawAccess:
		return strings.ToLower(n.Text("accessKind"))
	case fieldAccess:
		return ""
	}
	if value := n.Input("value"); value != nil {
		location, _, _ := strings.Cut(target, "[")
		isField := strings.Contains(location, ".")
		if stamp := value.Text("stamp"); value.IsConstant() && !isField && isNumeric(stamp) {
			return ir.ParseStamp(stamp).Type
		}
		return ""
	}
	// The extension is named as in SIGN_32 or ZERO_64.
	if extension, _, extends := strings.Cut(n.Text("extendKind"), "_"); extends {
		return words(strings.ToLower(extension)+"-extends", ir.ParseStamp(n.Text("accessStamp")).Type)
	}
	return ""
}

func isNumeric(stamp string) bool {
	return strings.HasPrefix(stamp, "i") || strings.HasPrefix(stamp, "f")
}

// memoryState returns a remark that names the write that a floating read sees. It is needed
// because the read's line may stand after a later write.
func (w *writer) memoryState(last *ir.Node) []string {
	switch {
	case last == nil || last.Block() == nil:
		return nil
	case last.HasEffect():
		return []string{"as of " + id(last)}
	}
	return []string{"as of " + w.blockName(last.Block())}
}

// allocation writes a node that allocates an object of a known type. Its second result is
// false for any other node.
func (w *writer) allocation(n *ir.Node, line *Line) (string, bool) {
	if n.IsCommit() {
		objects := w.commit(n)
		if len(objects) == 1 {
			return objects[0], true
		}
		for i, object := range objects {
			line.More = append(line.More, "#"+strconv.Itoa(i+1)+" = "+object)
		}
		return "Alloc", true
	}
	if !n.Allocates() || n.RuntimeCall() != "" || n.Type() == ir.UnknownType || n.IsClone() {
		return "", false
	}
	lengths := lists.Map(slices.Concat(n.InputList("length"), n.InputList("dimensions")), w.operand)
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
		own := values[:min(count, len(values))]
		for i := 0; i < len(own); {
			text := w.objectNumber(n, own[i])
			if text == "" {
				text = w.operand(own[i])
			}
			width := 1
			for i+width < len(own) && own[i+width].IsFiller() {
				width++
			}
			if width > 1 {
				text += " over " + strconv.Itoa(width) + " entries"
			}
			switch {
			case fields == nil:
				entries = append(entries, text)
			case !isDefault(text):
				entries = append(entries, literal(fields[i], maxName)+": "+text)
			}
			i += width
		}
		values = values[len(own):]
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

// objectNumber returns a suffix such as "#2" if the commit allocates several objects, and
// otherwise "".
func (w *writer) objectNumber(commit, object *ir.Node) string {
	numbers := w.numbers.Get(commit, func() map[*ir.Node]int {
		numbers := map[*ir.Node]int{}
		for i, each := range commit.InputList("virtualObjects") {
			numbers[each] = i + 1
		}
		return numbers
	})
	if number := numbers[object]; number > 0 && len(numbers) > 1 {
		return "#" + strconv.Itoa(number)
	}
	return ""
}
