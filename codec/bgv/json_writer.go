package bgv

import (
	"encoding/base64"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"bgvfs/codec/internal/jsonio"
	"bgvfs/internal/text/plain"
)

// This file writes the JSON form of a dump, from which FromJSON restores every value
// with its type. Strings, ints, booleans and null are plain JSON. Any other value is an
// object whose key names its type, such as {"long":"5"} or {"double":0.5}. Large shared
// objects are written once, in tables (see jsonTables). The JSON is a stored format:
// what any release wrote must stay readable.

// jsonWriter appends the JSON of one graph, group or document header.
// docs/reference/json.md has the schema.
type jsonWriter struct {
	out    []byte
	tables jsonTables
}

func (w *jsonWriter) raw(s string) { w.out = append(w.out, s...) }
func (w *jsonWriter) int(n int)    { w.out = strconv.AppendInt(w.out, int64(n), 10) }

func (w *jsonWriter) comma(i int) {
	if i > 0 {
		w.out = append(w.out, ',')
	}
}

// text writes a string, or its bytes if it is not UTF-8.
func (w *jsonWriter) text(s string) {
	out, exact := plain.AppendJSONString(w.out, s)
	if exact {
		w.out = out
		return
	}
	w.raw(`{"bytes":`)
	w.base64([]byte(s))
	w.raw("}")
}

func (w *jsonWriter) base64(data []byte) {
	w.raw(`"`)
	w.out = base64.StdEncoding.AppendEncode(w.out, data)
	w.raw(`"`)
}

func writeJSONArray[E any](w *jsonWriter, elements []E, write func(E)) {
	w.raw("[")
	for i, element := range elements {
		w.comma(i)
		write(element)
	}
	w.raw("]")
}

func (w *jsonWriter) int32(n int32) { w.int(int(n)) }

func (w *jsonWriter) graph(g *Graph, group int) {
	w.raw(`{"title":`)
	w.text(g.Title())
	if len(g.Args) > 0 || len(g.Format) > maxTitle {
		w.raw(`,"title_format":`)
		w.text(g.Format)
		w.raw(`,"title_args":`)
		writeJSONArray(w, g.Args, w.value)
	}
	w.raw(`,"id":`)
	w.int32(g.ID)
	w.raw(`,"group":`)
	w.id(int32(group))
	w.raw(",")
	w.body(g)
	w.endWithTables()
}

func (w *jsonWriter) body(g *Graph) {
	w.raw(`"props":`)
	w.props(g.Props)
	w.raw(`,"nodes":[`)
	for i := range g.Nodes {
		w.comma(i)
		w.node(&g.Nodes[i])
	}
	w.raw(`],"blocks":`)
	writeJSONArray(w, g.Blocks, func(b Block) {
		w.raw(`{"id":`)
		w.int32(b.ID)
		w.raw(`,"nodes":`)
		writeJSONArray(w, b.Nodes, w.id)
		w.raw(`,"successors":`)
		writeJSONArray(w, b.Successors, w.id)
		w.raw("}")
	})
}

func (w *jsonWriter) node(n *Node) {
	w.raw("\n{\"id\":")
	w.int32(n.ID)
	class := w.nodeClass(n.Class)
	w.raw(`,"has_predecessor":`)
	w.out = strconv.AppendBool(w.out, n.HasPredecessor)
	w.raw(`,"props":`)
	w.props(n.Props)
	w.raw(`,"inputs":`)
	w.edges(n.Class.Inputs, class.inputKeys, n.Inputs)
	w.raw(`,"successors":`)
	w.edges(n.Class.Successors, class.successorKeys, n.Successors)
	w.raw("}")
}

func (w *jsonWriter) edges(ports []Port, keys []string, edges [][]int32) {
	w.raw("{")
	for i := range ports {
		w.comma(i)
		w.text(keys[i])
		w.raw(":")
		if ports[i].List {
			writeJSONArray(w, edges[i], w.id)
		} else {
			w.id(edges[i][0])
		}
	}
	w.raw("}")
}

func (w *jsonWriter) id(id int32) {
	if id == -1 {
		w.raw("null")
	} else {
		w.int32(id)
	}
}

// props writes properties as an object. If a key repeats or is not UTF-8, it writes an
// array of [key, value] pairs instead.
func (w *jsonWriter) props(props Props) {
	if !fitsObject(props) {
		writeJSONArray(w, props, func(prop Prop) {
			w.raw("[")
			w.text(prop.Key)
			w.raw(",")
			w.value(prop.Value)
			w.raw("]")
		})
		return
	}
	w.raw("{")
	for i := range props {
		w.comma(i)
		w.text(props[i].Key)
		w.raw(":")
		w.value(props[i].Value)
	}
	w.raw("}")
}

func fitsObject(props Props) bool {
	const few = 32
	var seen map[string]bool
	if len(props) > few {
		seen = make(map[string]bool, len(props))
	}
	for i := range props {
		key := props[i].Key
		if !utf8.ValidString(key) || seen[key] {
			return false
		}
		if seen != nil {
			seen[key] = true
			continue
		}
		for j := range i {
			if props[j].Key == key {
				return false
			}
		}
	}
	return true
}

func (w *jsonWriter) value(v Value) {
	switch v := v.(type) {
	case nil, Int, Bool:
		w.out = AppendText(w.out, v)
	case *String:
		w.text(v.text)
	default:
		w.tagged(v)
		w.raw("}")
	}
}

// tagged writes a value as an object that names its type, without the closing brace.
func (w *jsonWriter) tagged(v Value) {
	switch v := v.(type) {
	case Long:
		w.raw(`{"long":"`)
		w.out = v.appendText(w.out)
		w.raw(`"`)
	case Double:
		w.raw(`{"double":`)
		w.double(float64(v))
	case Float:
		w.raw(`{"float":`)
		w.float(float64(v), uint64(math.Float32bits(float32(v))), 32)
	case Ints:
		writeTaggedArray(w, `{"ints":`, v, w.int32)
	case Doubles:
		writeTaggedArray(w, `{"doubles":`, v, w.double)
	case List:
		writeTaggedArray(w, `{"list":`, v, w.value)
	case *Graph:
		w.raw(`{"graph":{`)
		w.body(v)
		w.raw("}")
	case Object:
		w.taggedObject(v)
	}
}

func writeTaggedArray[E any](w *jsonWriter, tag string, elements []E, write func(E)) {
	w.raw(tag)
	if elements == nil {
		w.raw("null")
	} else {
		writeJSONArray(w, elements, write)
	}
}

func (w *jsonWriter) double(f float64) { w.float(f, math.Float64bits(f), 64) }

// nanPrefix starts the hexadecimal bits of a NaN that is not the usual one.
const nanPrefix = "NaN:"

func (w *jsonWriter) float(f float64, bits uint64, width int) {
	if math.IsNaN(f) && bits != math.Float64bits(jsonio.NaN) && bits != uint64(math.Float32bits(float32(jsonio.NaN))) {
		w.text(nanPrefix + strconv.FormatUint(bits, 16))
	} else {
		w.out = jsonio.AppendFloat(w.out, f, width)
	}
}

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
	if first, _ := e.Class.ordinalOf(e.text); first != e.Ordinal {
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
