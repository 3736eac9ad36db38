package bgv

import (
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
)

// Each graph carries its own tables, so that jq can take graphs apart and put
// them together, and so that neither direction holds more than one in memory.
type jsonTables struct {
	places     map[xxh3.Uint128]int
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

// place returns the object's index in its table, adding it if it is new.
func place[T Object](t *jsonTables, table *[]T, object T) int {
	digest := object.pooled().digest
	i, known := t.places[digest]
	if !known {
		if t.places == nil {
			t.places = map[xxh3.Uint128]int{}
		}
		i = len(*table)
		*table = append(*table, object)
		t.places[digest] = i
	}
	return i
}

// positionIndex puts callers first.
func (t *jsonTables) positionIndex(p *Position) int {
	if i, known := t.places[p.digest]; known {
		return i
	}
	if p.Caller != nil {
		t.positionIndex(p.Caller)
	}
	return place(t, &t.positions, p)
}

func (t *jsonTables) classIndex(c *NodeClass) int {
	if i, known := t.places[c.digest]; known {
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
	return place(t, &t.classes, &tabledClass{c, members.out, portKeys(c.Inputs), portKeys(c.Successors)})
}

// portKeys names ports in a node's "inputs" or "successors". Classes do
// repeat a port's name, so later ones get their index added.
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
		w.member(o.Class, o.Name, o.Modifiers)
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
		w.int(place(&w.tables, &w.tables.enums, c))
	} else {
		w.text(c.Name)
	}
}

func (w *jsonWriter) method(m *Method) {
	if m == nil {
		w.raw("null")
	} else {
		w.int(place(&w.tables, &w.tables.methods, m))
	}
}

func (w *jsonWriter) member(class *Class, name string, modifiers int32) {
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

// endWithTables closes the object being written. Each table may add to those
// that come after it.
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
	w.member(m.Class, m.Name, m.Modifiers)
	w.raw(",")
	w.signature(m.Signature)
	if m.Code != nil {
		w.raw(`,"code":`)
		w.base64(m.Code)
	}
}
