package bgv

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/internal/jsonio"
)

func (r *jsonReader) props(v jsonio.Value) (props Props) {
	if v.Kind() != '[' {
		for key, member := range v.Members() {
			props = append(props, Prop{r.intern(key).text, r.value(member)})
		}
		return props
	}
	return readElements(v, func(pair jsonio.Value) Prop {
		parts := readElements(pair, func(part jsonio.Value) jsonio.Value { return part })
		if len(parts) != 2 {
			pair.Failf("expected a pair of a key and a value")
			return Prop{}
		}
		return Prop{r.text(parts[0]), r.value(parts[1])}
	})
}

func (r *jsonReader) value(v jsonio.Value) Value {
	switch v.Kind() {
	case '"':
		return r.shared(v)
	case 't', 'f':
		return Bool(v.Bool())
	case '0':
		return plainNumber(v)
	case '[':
		return r.plainArray(v)
	case '{':
		value := r.tagged(v)
		if v.Failed() {
			return nil
		}
		if object, pooled := value.(Object); pooled {
			r.charge(v, object.pooled())
		}
		return value
	}
	return nil
}

func isInteger(v jsonio.Value) bool { return v.Kind() == '0' && !bytes.ContainsAny(v.Raw(), ".eENI") }

func plainNumber(v jsonio.Value) Value {
	if !isInteger(v) {
		return Double(v.Float(64))
	}
	n, err := jsonio.ParseInt(v.Raw(), 32)
	if err != nil {
		v.Failf(`%w: write {"long": "%.40s"}`, err, v.Raw())
	}
	return Int(n)
}

// plainArray gives an untagged array the narrowest type that holds its elements.
func (r *jsonReader) plainArray(v jsonio.Value) Value {
	integers, numbers := true, true
	for _, element := range v.Elements() {
		integers = integers && isInteger(element)
		numbers = numbers && element.Kind() == '0'
	}
	switch {
	case integers:
		return Ints(readElements(v, readInt))
	case numbers:
		return Doubles(readElements(v, readDouble))
	}
	return List(readElements(v, r.listElement))
}

func (r *jsonReader) listElement(v jsonio.Value) Value {
	element := r.value(v)
	if _, pooled := element.(Object); element != nil && !pooled {
		v.Failf("a BGV array holds integers, or numbers, or strings, nulls and other pool objects, and nothing else")
	}
	return element
}

func readInt(v jsonio.Value) int32 { return int32(v.Int(32)) }

func readDouble(v jsonio.Value) float64 {
	if bits, unusual := nanBits(v, 64); unusual {
		return math.Float64frombits(bits)
	}
	return v.Float(64)
}

func readFloat(v jsonio.Value) float32 {
	if bits, unusual := nanBits(v, 32); unusual {
		return math.Float32frombits(uint32(bits))
	}
	return float32(v.Float(32))
}

func nanBits(v jsonio.Value, width int) (bits uint64, found bool) {
	if v.Kind() != '"' {
		return 0, false
	}
	digits, found := strings.CutPrefix(v.Text(), nanPrefix)
	bits, err := strconv.ParseUint(digits, 16, width)
	return bits, found && err == nil
}

func nullableArray[E any](v jsonio.Value, read func(jsonio.Value) E) []E {
	if v.Null() {
		return nil
	}
	return readElements(v, read)
}

// valueTags are the keys that name a value's type. "class" is last, because a "node"
// value also has a field of that name.
var valueTags = []string{
	"double", "enum", "position", "long", "float", "ints", "doubles", "list", "method", "field",
	"signature", "node", "node_class", "graph", "bytes", "class",
}

func (r *jsonReader) tagged(v jsonio.Value) Value {
	rank := len(valueTags)
	var first []byte
	var content jsonio.Value
	for key, member := range v.Members() {
		if i := slices.IndexFunc(valueTags, func(tag string) bool { return tag == string(key) }); i >= 0 && i < rank {
			rank, content = i, member
		}
		if first == nil {
			first = key
		}
	}
	if rank == len(valueTags) {
		v.Failf("unknown tag %.80q: expected one of %s", first, strings.Join(valueTags, ", "))
		return nil
	}
	switch tag := valueTags[rank]; tag {
	case "enum":
		return r.enum(v)
	case "bytes":
		return r.shared(v)
	case "node":
		if class := r.classOfNode(v.Fields("node", "class", "shape")); !v.Failed() {
			return sealed(r, v, &NodeRef{ID: readInt(content), Class: class.NodeClass})
		}
		return nil
	default:
		v.Fields(tag)
		return r.content(tag, content)
	}
}

func (r *jsonReader) content(tag string, v jsonio.Value) Value {
	switch tag {
	case "ints":
		return Ints(nullableArray(v, readInt))
	case "doubles":
		return Doubles(nullableArray(v, readDouble))
	case "list":
		return List(nullableArray(v, r.listElement))
	}
	if v.Null() {
		v.Failf("expected a %s: null is written without a tag", tag)
	}
	switch tag {
	case "long":
		return Long(v.Long())
	case "double":
		return Double(readDouble(v))
	case "float":
		return Float(readFloat(v))
	case "class":
		return r.class(v)
	case "method":
		return r.method(v)
	case "position":
		return r.position(v)
	case "field":
		return r.field(v)
	case "signature":
		return r.signature(v.Fields("params", "returns"))
	case "graph":
		return r.subgraph(v)
	}
	if class := rowOrInline(v, r.classes, "classes", r.classRow); class != nil {
		return class.NodeClass
	}
	return nil
}
