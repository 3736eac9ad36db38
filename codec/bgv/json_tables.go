package bgv

import (
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
)

// jsonTables collects the node classes, positions, methods and enum classes that a
// graph refers to. Each is written once, in a table at the end of the graph, and values
// refer to its row. Every graph has its own tables, so that jq can move graphs between
// dumps, and so that a conversion holds only one graph in memory.
type jsonTables struct {
	rowOf      map[xxh3.Uint128]int
	enums      []*Class
	methods    []*Method
	positions  []*Position
	classes    []*tabledClass
	classNames map[string]bool
}

type tabledClass struct {
	*NodeClass
	members                  []byte // the "class" and "shape" of its nodes
	inputKeys, successorKeys []string
}

// rowIndex returns the object's index in its table, and adds the object if it is new.
func rowIndex[T Object](t *jsonTables, table *[]T, object T) int {
	digest := object.pooled().digest
	i, known := t.rowOf[digest]
	if !known {
		if t.rowOf == nil {
			t.rowOf = map[xxh3.Uint128]int{}
		}
		i = len(*table)
		*table = append(*table, object)
		t.rowOf[digest] = i
	}
	return i
}

// positionIndex returns the row of a position. It adds the position's callers first, so
// that a row refers only to earlier rows.
func (t *jsonTables) positionIndex(p *Position) int {
	if i, known := t.rowOf[p.digest]; known {
		return i
	}
	if p.Caller != nil {
		t.positionIndex(p.Caller)
	}
	return rowIndex(t, &t.positions, p)
}

func (t *jsonTables) classIndex(c *NodeClass) int {
	if i, known := t.rowOf[c.digest]; known {
		return i
	}
	var members jsonWriter
	members.raw(`,"class":`)
	members.text(c.Name)
	if t.classNames[c.Name] {
		members.raw(`,"shape":`)
		members.int(len(t.classes))
	}
	if t.classNames == nil {
		t.classNames = map[string]bool{}
	}
	t.classNames[c.Name] = true
	return rowIndex(t, &t.classes, &tabledClass{c, members.out, portKeys(c.Inputs), portKeys(c.Successors)})
}

// portKeys returns the keys of ports in a node's "inputs" or "successors". Some classes
// have two ports of the same name, so a repeated name gets "~" and the port's index
// appended.
func portKeys(ports []Port) []string {
	keys := make([]string, len(ports))
	taken := map[string]bool{}
	for i, port := range ports {
		key := strings.ToValidUTF8(port.Name, "\uFFFD")
		for taken[key] {
			key += "~" + strconv.Itoa(i)
		}
		keys[i] = key
		taken[key] = true
	}
	return keys
}

func (w *jsonWriter) nodeClass(c *NodeClass) *tabledClass {
	i := w.tables.classIndex(c)
	w.out = append(w.out, w.tables.classes[i].members...)
	return w.tables.classes[i]
}

func (w *jsonWriter) taggedObject(object Object) {
	switch o := object.(type) {
	case *Enum:
		w.enum(o)
	case *Class:
		w.raw(`{"class":`)
		w.class(o)
	case *Method:
		w.raw(`{"method":`)
		w.method(o)
	case *Position:
		w.raw(`{"position":`)
		w.int(w.tables.positionIndex(o))
	case *Field:
		w.raw(`{"field":{`)
		w.fieldOrMethod(o.Class, o.Name, o.Modifiers)
		w.raw(`,"type":`)
		w.text(o.Type)
		w.raw("}")
	case *Signature:
		w.raw(`{"signature":{`)
		w.signature(o)
		w.raw("}")
	case *NodeClass:
		w.raw(`{"node_class":`)
		w.int(w.tables.classIndex(o))
	case *NodeRef:
		w.raw(`{"node":`)
		w.int32(o.ID)
		w.nodeClass(o.Class)
	}
}

func (w *jsonWriter) enum(e *Enum) {
	w.raw(`{"enum":`)
	w.text(e.text)
	w.raw(`,"type":`)
	w.class(e.Class)
	if e.Class.ordinals[e.text] != e.Ordinal {
		w.raw(`,"ordinal":`)
		w.int32(e.Ordinal)
	}
}

func (w *jsonWriter) class(c *Class) {
	if c.IsEnum {
		w.int(rowIndex(&w.tables, &w.tables.enums, c))
	} else {
		w.text(c.Name)
	}
}

func (w *jsonWriter) method(m *Method) {
	if m == nil {
		w.raw("null")
	} else {
		w.int(rowIndex(&w.tables, &w.tables.methods, m))
	}
}

func (w *jsonWriter) fieldOrMethod(class *Class, name string, modifiers int32) {
	w.raw(`"class":`)
	w.class(class)
	w.raw(`,"name":`)
	w.text(name)
	w.raw(`,"modifiers":`)
	w.int32(modifiers)
}

func (w *jsonWriter) signature(s *Signature) {
	w.raw(`"params":`)
	writeJSONArray(w, s.Params, w.text)
	w.raw(`,"returns":`)
	w.text(s.Returns)
}

// endWithTables writes the tables and closes the current object. The order matters,
// because writing one table may add rows to the tables after it.
func (w *jsonWriter) endWithTables() {
	writeTable(w, "classes", w.tables.classes, w.classRow)
	writeTable(w, "positions", w.tables.positions, w.positionRow)
	writeTable(w, "methods", w.tables.methods, w.methodRow)
	writeTable(w, "enums", w.tables.enums, func(c *Class) {
		w.raw(`"name":`)
		w.text(c.Name)
		w.raw(`,"values":`)
		writeJSONArray(w, c.Constants, w.text)
	})
	w.raw("}")
	w.tables = jsonTables{}
}

func writeTable[T any](w *jsonWriter, name string, rows []T, write func(T)) {
	if len(rows) == 0 {
		return
	}
	w.raw(`,"` + name + `":`)
	writeJSONArray(w, rows, func(row T) {
		w.raw("\n{")
		write(row)
		w.raw("}")
	})
}

func (w *jsonWriter) classRow(c *tabledClass) {
	port := func(p Port) {
		w.raw(`{"name":`)
		w.text(p.Name)
		if p.List {
			w.raw(`,"list":true`)
		}
		if p.Type != nil {
			w.raw(`,"type":`)
			w.value(p.Type)
		}
		w.raw("}")
	}
	w.raw(`"name":`)
	w.text(c.Name)
	w.raw(`,"template":`)
	w.text(c.Template)
	w.raw(`,"inputs":`)
	writeJSONArray(w, c.Inputs, port)
	w.raw(`,"successors":`)
	writeJSONArray(w, c.Successors, port)
}

func (w *jsonWriter) positionRow(p *Position) {
	w.raw(`"method":`)
	w.method(p.Method)
	w.raw(`,"bci":`)
	w.int32(p.BCI)
	w.raw(`,"locations":`)
	writeJSONArray(w, p.Locations, func(l Location) {
		w.raw(`{"uri":`)
		w.text(l.URI)
		w.raw(`,"language":`)
		w.text(l.Language)
		w.raw(`,"line":`)
		w.int32(l.Line)
		if l.Start != -1 || l.End != -1 {
			w.raw(`,"start":`)
			w.int32(l.Start)
			w.raw(`,"end":`)
			w.int32(l.End)
		}
		w.raw("}")
	})
	if p.Caller != nil {
		w.raw(`,"caller":`)
		w.int(w.tables.positionIndex(p.Caller))
	}
}

func (w *jsonWriter) methodRow(m *Method) {
	w.fieldOrMethod(m.Class, m.Name, m.Modifiers)
	w.raw(",")
	w.signature(m.Signature)
	if m.Code != nil {
		w.raw(`,"code":`)
		w.base64(m.Code)
	}
}
