package bgv

import (
	"encoding/base64"
	"math"
	"strconv"
	"unicode/utf8"

	"bgvfs/codec/internal/jsonio"
	"bgvfs/internal/text/plain"
)

// This file writes the JSON form of a dump, from which FromJSON restores every value
// with its type. Strings, ints, booleans and null are plain JSON. Any other value is an
// object whose key names its type, such as {"long":"5"} or {"double":0.5}. Large shared
// objects are written once, in tables (json_tables.go). The JSON is a stored format:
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
