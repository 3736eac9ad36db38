package bgv

import (
	"bytes"
	"encoding/base64"
	"math"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/internal/jsonio"
)

// jsonReader reads the values of one graph, group or document header. Errors are
// recorded in the jsonio.Tree and not returned, so the caller must check the tree
// before it uses any result.
type jsonReader struct {
	sealer      sealer
	charged     int64
	strings     map[string]*String
	constants   map[enumConstant]*Enum
	enums       []*Class
	methods     []*Method
	positions   []*Position
	classes     []*readClass
	classByName map[string]*readClass
	inferred    map[string]*readClass
	depth       int // of subgraphs
}

type enumConstant struct {
	class *Class
	name  *String
}

func newJSONReader(owner jsonio.Fields) *jsonReader {
	r := &jsonReader{strings: map[string]*String{}, constants: map[enumConstant]*Enum{}, classByName: map[string]*readClass{}}
	r.enums = readElements(owner.Get("enums"), r.enumRow)
	r.methods = readElements(owner.Get("methods"), r.methodRow)
	for _, v := range owner.Get("positions").Elements() {
		r.positions = append(r.positions, r.positionRow(v))
	}
	r.classes = readElements(owner.Get("classes"), r.classRow)
	for _, class := range slices.Backward(r.classes) {
		r.classByName[class.Name] = class
	}
	return r
}

func readElements[E any](v jsonio.Value, read func(jsonio.Value) E) []E {
	elements := []E{}
	for _, element := range v.Elements() {
		elements = append(elements, read(element))
	}
	return elements
}

func tableRow[T any](v jsonio.Value, table []*T, name string) *T {
	i := int(v.Int(32))
	if i < 0 || i >= len(table) {
		v.Failf("there is no row %d in .%s here", i, name)
		return nil
	}
	return table[i]
}

func sealed[T Object](r *jsonReader, at jsonio.Value, object T) T {
	if at.Failed() {
		return object
	}
	at.Fail(r.sealer.seal(object))
	r.charged += int64(object.pooled().weight)
	r.charge(at, object.pooled())
	return object
}

// charge counts a use of e against the expansion limit (see limits.go), because a short
// reference in the JSON can stand for a long row of a table.
func (r *jsonReader) charge(at jsonio.Value, e *entry) {
	r.charged += int64(e.cost)
	if r.charged > min(maxRecordExpansion, expansionFloor+expansionRatio*int64(at.TreeSize())) {
		at.Fail(errExpansion)
	}
}

func (r *jsonReader) shared(v jsonio.Value) *String {
	if v.Kind() == '{' {
		return r.intern(readBase64(v.Fields("bytes").Get("bytes")))
	}
	text := v.Bytes()
	if len(text) > maxString {
		v.Failf("a string is over the limit of %d MiB", maxString>>20)
	}
	return r.intern(text)
}

func (r *jsonReader) intern(text []byte) *String {
	s := r.strings[string(text)]
	if s == nil {
		s = newString(string(text))
		r.strings[s.text] = s
	}
	return s
}

func (r *jsonReader) text(v jsonio.Value) string { return r.shared(v).text }

func (r *jsonReader) textOr(v jsonio.Value, absent string) string {
	if v.Null() {
		return absent
	}
	return r.text(v)
}

func readBase64(v jsonio.Value) []byte {
	data, err := base64.StdEncoding.AppendDecode([]byte{}, v.Bytes())
	v.Fail(err)
	return data
}

func (r *jsonReader) enumRow(v jsonio.Value) *Class {
	f := v.Fields("name", "values")
	return sealed(r, v, &Class{Name: r.text(f.Get("name")), IsEnum: true, Constants: readElements(f.Get("values"), r.text)})
}

// class reads a class's name, or the row of an enum class.
func (r *jsonReader) class(v jsonio.Value) *Class {
	if v.Kind() == '0' {
		return tableRow(v, r.enums, "enums")
	}
	return sealed(r, v, &Class{Name: r.text(v)})
}

func (r *jsonReader) enum(v jsonio.Value) *Enum {
	f := v.Fields("enum", "type", "ordinal")
	name, ordinal := r.shared(f.Get("enum")), f.Get("ordinal")
	var class *Class
	if of := f.Get("type"); of.Kind() == '0' {
		class = r.class(of)
	} else {
		class = sealed(r, v, &Class{Name: r.textOr(of, "Enum"), IsEnum: true, Constants: []string{name.text}})
	}
	if v.Failed() {
		return nil
	}
	if i := int(ordinal.IntOr(32, -1)); i >= 0 && i < len(class.Constants) && class.Constants[i] == name.text {
		return sealed(r, v, &Enum{Class: class, Ordinal: int32(i)})
	}
	key := enumConstant{class, name}
	if r.constants[key] == nil {
		i, known := class.ordinalOf(name.text)
		if !known {
			v.Failf("enum %.80s has no constant %.80q", class.Name, name.text)
		}
		r.constants[key] = sealed(r, v, &Enum{Class: class, Ordinal: i})
	}
	return r.constants[key]
}

func (r *jsonReader) signature(f jsonio.Fields) *Signature {
	return sealed(r, f.Value, &Signature{Params: readElements(f.Get("params"), r.text), Returns: r.textOr(f.Get("returns"), "V")})
}

func (r *jsonReader) methodRow(v jsonio.Value) *Method {
	f := v.Fields("class", "name", "modifiers", "params", "returns", "code")
	m := &Method{Class: r.class(f.Get("class")), Name: r.text(f.Get("name")), Signature: r.signature(f), Modifiers: int32(f.Get("modifiers").IntOr(32, 0))}
	if code := f.Get("code"); !code.Null() {
		m.Code = readBase64(code)
	}
	return sealed(r, v, m)
}

// rowOrInline reads null, the index of a table's row, or a row in place.
func rowOrInline[T any](v jsonio.Value, table []*T, name string, inline func(jsonio.Value) *T) *T {
	switch {
	case v.Null() || v.Failed():
		return nil
	case v.Kind() == '{':
		return inline(v)
	}
	return tableRow(v, table, name)
}

func (r *jsonReader) method(v jsonio.Value) *Method {
	return rowOrInline(v, r.methods, "methods", r.methodRow)
}

func (r *jsonReader) position(v jsonio.Value) *Position {
	return rowOrInline(v, r.positions, "positions", r.positionRow)
}

func (r *jsonReader) field(v jsonio.Value) *Field {
	f := v.Fields("class", "name", "modifiers", "type")
	return sealed(r, v, &Field{
		Class: r.class(f.Get("class")), Name: r.text(f.Get("name")),
		Type: r.textOr(f.Get("type"), "Ljava/lang/Object;"), Modifiers: int32(f.Get("modifiers").IntOr(32, 0)),
	})
}

func (r *jsonReader) positionRow(v jsonio.Value) *Position {
	f := v.Fields("method", "bci", "locations", "caller")
	return sealed(r, v, &Position{
		Method: r.method(f.Get("method")), BCI: int32(f.Get("bci").IntOr(32, -1)),
		Locations: readElements(f.Get("locations"), r.location), Caller: r.position(f.Get("caller")),
	})
}

func (r *jsonReader) location(v jsonio.Value) Location {
	f := v.Fields("uri", "language", "line", "start", "end")
	number := func(name string) int32 { return int32(f.Get(name).IntOr(32, -1)) }
	return Location{r.text(f.Get("uri")), r.textOr(f.Get("language"), javaLanguage), number("line"), number("start"), number("end")}
}

func (r *jsonReader) classRow(v jsonio.Value) *readClass {
	f := v.Fields("name", "template", "inputs", "successors")
	port := func(known ...string) func(jsonio.Value) Port {
		return func(v jsonio.Value) Port {
			f := v.Fields(known...)
			p := Port{Name: r.text(f.Get("name")), List: f.Get("list").Bool()}
			if !f.Get("type").Null() {
				p.Type = r.enum(f.Get("type"))
			}
			return p
		}
	}
	return newReadClass(sealed(r, v, &NodeClass{
		Name: r.text(f.Get("name")), Template: r.textOr(f.Get("template"), ""),
		Inputs: readElements(f.Get("inputs"), port("name", "list", "type")), Successors: readElements(f.Get("successors"), port("name", "list")),
	}))
}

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
