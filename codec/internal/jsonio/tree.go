package jsonio

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"bgvfs/internal/text/jq"
)

// Tree holds one JSON value in memory, for reading in any order. It keeps the first
// fault that an accessor finds, with its path, so that a caller can read many values
// and check [Tree.Err] once. An accessor that finds a fault returns a zero value.
type Tree struct {
	items []item
	text  []byte
	path  string
	err   error
}

// item is a token of a Tree. The items of a container's contents follow its own item,
// and in an object they alternate between keys and values.
type item struct {
	kind       Kind
	size       uint32 // items in the whole value
	start, end uint32 // of the token's text
	line       uint32
}

// maxTreeBytes bounds both the text and the items of a Tree.
const maxTreeBytes = 2 << 30

const itemSize = 20

// Value is a part of a Tree. A Value for an absent member has Kind 0.
type Value struct {
	tree  *Tree
	index int // of the object that lacks it, if it is absent
	lacks string
}

// Read replaces the tree with the next value of r. Errors give path as that value's jq path.
func (t *Tree) Read(r *Reader, path string) (Value, error) {
	*t = Tree{items: t.items[:0], text: t.text[:0], path: path}
	var open []int
	for {
		token, err := r.Next()
		if err != nil {
			return Value{}, err
		}
		if len(t.text)+itemSize*len(t.items) > maxTreeBytes {
			return Value{}, r.Errorf("one graph, message or exact document is over the limit of %d GiB of JSON", maxTreeBytes>>30)
		}
		if token.Kind == '}' || token.Kind == ']' {
			first := open[len(open)-1]
			open = open[:len(open)-1]
			t.items[first].size = uint32(len(t.items) - first)
		} else {
			if token.Kind == '{' || token.Kind == '[' {
				open = append(open, len(t.items))
			}
			line := r.input.lineAt(r.decoder.InputOffset() - 1)
			t.items = append(t.items, item{token.Kind, 1, uint32(len(t.text)), uint32(len(t.text) + len(token.Raw)), uint32(line)})
			t.text = append(t.text, token.Raw...)
		}
		if len(open) == 0 {
			return Value{tree: t}, nil
		}
	}
}

// Err returns the first fault.
func (t *Tree) Err() error { return t.err }

// Failed reports whether the value's tree has a fault.
func (v Value) Failed() bool { return v.tree.err != nil }

// Failf records a fault in the value.
func (v Value) Failf(format string, args ...any) {
	if t := v.tree; t.err == nil {
		t.err = &Error{Line: int(v.item().line), Path: v.path(), Err: fmt.Errorf(format, args...)}
	}
}

// Fail records err, unless it is nil, as a fault in the value.
func (v Value) Fail(err error) {
	if err != nil {
		v.Failf("%w", err)
	}
}

func (v Value) path() string {
	path := jq.Path(v.tree.path)
	holds := func(child Value) bool { return v.index < child.index+int(child.item().size) }
	for at := (Value{tree: v.tree}); at.index < v.index; {
		for i, child := range at.children() {
			if !holds(child) {
				continue
			}
			if at.Kind() == '[' {
				path = path.Index(i)
			} else if i%2 == 1 {
				path = path.KeyInMessage(at.keyBefore(child), maxKeyInPath)
			}
			at = child
			break
		}
	}
	if v.lacks != "" {
		path = path.KeyInMessage(v.lacks, maxKeyInPath)
	}
	return string(path)
}

func (v Value) keyBefore(member Value) string {
	return Value{tree: v.tree, index: member.index - 1}.Text()
}

func (v Value) item() *item { return &v.tree.items[v.index] }

// Kind returns the kind of the value, or 0 if it is absent.
func (v Value) Kind() Kind {
	if v.tree == nil || v.lacks != "" {
		return 0
	}
	return v.item().kind
}

// Null reports whether the value is null or absent.
func (v Value) Null() bool { return v.Kind() == 0 || v.Kind() == 'n' }

// Raw returns the token of a string or number.
func (v Value) Raw() []byte { return v.tree.text[v.item().start:v.item().end] }

// Expect records a fault unless the value is of the kind.
func (v Value) Expect(kind Kind, name string) bool {
	switch v.Kind() {
	case kind:
		return true
	case 0:
		v.Failf("missing: expected %s", name)
	default:
		v.Failf("expected %s", name)
	}
	return false
}

func (v Value) children() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		items := v.tree.items
		for i, at := 0, v.index+1; at < v.index+int(items[v.index].size); i, at = i+1, at+int(items[at].size) {
			if v.Failed() || !yield(i, Value{tree: v.tree, index: at}) {
				return
			}
		}
	}
}

// Elements yields the elements of an array. Null and absent count as empty.
func (v Value) Elements() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		if !v.Null() && v.Expect('[', "an array") {
			v.children()(yield)
		}
	}
}

// Members yields the members of an object. Null and absent count as empty.
func (v Value) Members() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		if v.Null() || !v.Expect('{', "an object") {
			return
		}
		var key []byte
		for i, child := range v.children() {
			if i%2 == 0 {
				key = Unquote(child.Raw())
			} else if !yield(key, child) {
				return
			}
		}
	}
}

// Fields is an object whose keys have been checked.
type Fields struct{ Value }

// Fields checks that the value is an object with only known keys, each at most once.
func (v Value) Fields(known ...string) Fields {
	if !v.Expect('{', "an object") {
		return Fields{v}
	}
	var seen uint64
	for key, member := range v.Members() {
		i := slices.IndexFunc(known, func(name string) bool { return name == string(key) })
		if i < 0 {
			member.Failf("unknown field %.80q: expected one of %s", key, strings.Join(known, ", "))
			break
		}
		if seen>>i&1 != 0 {
			member.Failf("the field is given twice")
		}
		seen |= 1 << i
	}
	return Fields{v}
}

// Get returns a field, which may be absent.
func (f Fields) Get(name string) Value {
	if f.Kind() == '{' {
		for key, member := range f.Members() {
			if string(key) == name {
				return member
			}
		}
	}
	return Value{f.tree, f.index, name}
}

// Bytes returns the content of a string, valid until the tree is read again.
func (v Value) Bytes() []byte {
	if !v.Expect('"', "a string") {
		return nil
	}
	return Unquote(v.Raw())
}

// Text returns the content of a string.
func (v Value) Text() string { return string(v.Bytes()) }

// Bool returns a boolean. Absent counts as false.
func (v Value) Bool() bool {
	return v.Kind() != 0 && v.Kind() != 'f' && v.Expect('t', "true or false")
}

// Int returns a number that must be an integer of the given width.
func (v Value) Int(bits int) int64 {
	if !v.Expect('0', "an integer") {
		return 0
	}
	n, err := ParseInt(v.Raw(), bits)
	v.Fail(err)
	return n
}

// IntOr is Int, with a default for an absent value.
func (v Value) IntOr(bits int, absent int64) int64 {
	if v.Kind() == 0 {
		return absent
	}
	return v.Int(bits)
}

// Long returns a 64-bit integer, given as a number or as a string, which jq
// does not round.
func (v Value) Long() int64 {
	if v.Kind() != '"' {
		return v.Int(64)
	}
	n, err := ParseInt(v.Bytes(), 64)
	v.Fail(err)
	return n
}

// Float returns a number of the given width, which may be given as the string
// "NaN", "Infinity" or "-Infinity".
func (v Value) Float(bits int) float64 {
	if v.Kind() == '"' {
		switch string(v.Bytes()) {
		case "NaN":
			return NaN
		case "Infinity":
			return math.Inf(1)
		case "-Infinity":
			return math.Inf(-1)
		}
	}
	if !v.Expect('0', `a number, "NaN", "Infinity" or "-Infinity"`) {
		return 0
	}
	f, err := ParseFloat(v.Raw(), bits)
	v.Fail(err)
	return f
}

// TreeSize returns the bytes of text in the value's whole tree.
func (v Value) TreeSize() int { return len(v.tree.text) }
