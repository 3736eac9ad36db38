package pickle

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// This file summarizes Python objects. A summary has a bounded size and never points to
// another, so all that is kept is what the stack and the memo hold.

type kind int

const (
	unknown  kind = iota
	constant      // such as None, of which only the spelling is kept
	number
	float
	text
	class // or a function
	tuple
	list // or a set
	dictionary
	object
)

// span is the boosters with numbers from first up to, but not including, end.
type span struct{ first, end int }

func (s *span) isEmpty() bool { return s.first == s.end }

func (s *span) add(other span) {
	switch {
	case other.isEmpty():
	case s.isEmpty():
		*s = other
	default:
		*s = span{min(s.first, other.first), max(s.end, other.end)}
	}
}

func boostersOf(values []*value) (all span) {
	for _, v := range values {
		all.add(v.boosters)
	}
	return all
}

// passthrough is the class of a step that is None or has this text, and so does nothing.
const passthrough = "passthrough"

// attribute is an entry of an object's state.
type attribute struct {
	key, text string
	boosters  span
}

// step is a pair of a name and an object, as the list of a pipeline holds them.
type step struct {
	class    string
	boosters span
}

// value is the summary of a Python object.
type value struct {
	kind kind
	// text is a short string, or the full name of a class or of an object's class. A tuple has
	// the text of its first item.
	text string
	// second is the text of a tuple's second item.
	second string
	// repr spells a constant, or the first items of a container.
	repr string
	// number is an integer, the bits of a float, or the product of a tuple's items.
	number int64
	// length counts the items of a tuple or a list. A dictionary has the length of its "steps".
	length   int
	boosters span
	steps    []step // of a pair, a list of pairs, or a dictionary that has such a list as "steps"
	array    array
	// attributes are the entries of a dictionary that keepsAttributes.
	attributes      []attribute
	keepsAttributes bool
}

// These are shared, and are never changed.
var (
	opaque      = &value{}
	none        = &value{kind: constant, repr: "None"}
	pythonTrue  = &value{kind: constant, repr: "True"}
	pythonFalse = &value{kind: constant, repr: "False"}
)

const (
	maxSteps      = 64
	maxAttributes = 128
)

// attribute returns an entry of a state, which is empty if the state lacks it.
func (v *value) attribute(key string) attribute {
	for _, a := range slices.Backward(v.attributes) {
		if a.key == key {
			return a
		}
	}
	return attribute{}
}

// classNamed cuts both names. Either may be the name of another class, which could then double with each opcode.
func classNamed(module, name string) *value {
	return &value{kind: class, text: module[:min(len(module), maxText)] + "." + name[:min(len(name), maxText)]}
}

func tupleOf(items []*value) *value {
	v := &value{kind: tuple, number: 1, length: len(items), boosters: boostersOf(items)}
	for _, item := range items {
		v.number *= item.number
		v.spellItem(", ", item)
	}
	v.array = dtypeState(items)
	if len(items) > 0 {
		v.text = items[0].text
		v.array.code = items[0].array.code
	}
	if len(items) > 1 {
		v.second = items[1].text
	}
	switch {
	case len(items) > 0 && items[0].kind == tuple: // the steps may be a tuple, not a list
		v.collectSteps(items)
	case len(items) != 2:
	case items[1].kind == object:
		v.steps = []step{{items[1].text, items[1].boosters}}
	case items[1] == none || items[1].text == passthrough:
		v.steps = []step{{class: passthrough}}
	}
	return v
}

func (v *value) collectSteps(items []*value) {
	v.steps = slices.Clip(v.steps) // Another value may share them.
	for _, item := range items {
		if len(item.steps) == 1 && len(v.steps) < maxSteps {
			v.steps = append(v.steps, item.steps[0])
		}
	}
}

func (v *value) isMutable() bool { return v.kind == list || v.kind == dictionary || v.kind == object }

func (v *value) addItems(items []*value) *value {
	if !v.isMutable() {
		return v
	}
	v.boosters.add(boostersOf(items))
	v.length += len(items)
	for _, item := range items {
		v.spellItem(", ", item)
	}
	v.collectSteps(items)
	return v
}

// The keys of a dictionary whose values are summarized.
const (
	stepsKey     = "steps"
	shapeKey     = "shape"
	dtypeKey     = "dtype"
	alignmentKey = "numpy_array_alignment_bytes"
)

func (v *value) addPairs(items []*value) *value {
	for ; len(items) >= 2 && v.isMutable(); items = items[2:] {
		item := items[1]
		v.boosters.add(item.boosters)
		v.spellItem(", ", items[0])
		v.spellItem(": ", item)
		if v.keepsAttributes && len(v.attributes) < maxAttributes {
			v.attributes = append(v.attributes, attribute{items[0].text, item.spelled(), item.boosters})
		}
		switch items[0].text {
		case stepsKey:
			v.steps = item.steps
			v.length = item.length
		case shapeKey:
			v.array.count = item.number
		case dtypeKey:
			v.array.itemSize = item.array.itemSize
			v.array.holdsObjects = item.array.holdsObjects
		case alignmentKey:
			v.array.isPadded = item != none
		}
	}
	return v
}

// encodeFunction makes bytes of a text, in the protocols before 3.
const encodeFunction = "_codecs.encode"

// resultOf summarizes what a class or a function would return.
func resultOf(callable *value, arguments []*value) *value {
	given := opaque
	if len(arguments) > 0 {
		given = arguments[0]
	}
	v := &value{kind: object, text: callable.text, boosters: boostersOf(arguments)}
	switch name := callable.text; {
	case name == "copy_reg._reconstructor" || name == "copyreg._reconstructor": // protocols 0 and 1 make an object so
		v.text = given.text
	case !v.boosters.isEmpty():
	case name == dtypeClass:
		v.array = dtypeNamed(given.text)
	case name == stringDtypeFunction:
		v.array.holdsObjects = true
	case name == encodeFunction:
		bytes, _ := charmap.ISO8859_1.NewEncoder().String(given.text) // Python puts no other characters there.
		return &value{kind: text, text: bytes}
	case strings.HasPrefix(name, "numpy.") && strings.HasSuffix(name, ".multiarray.scalar"):
		return numpyScalar(given.array.code, given.second)
	case strings.HasSuffix(name, "._make_skeleton_class"): // cloudpickle saves a class of __main__ so
		return classNamed("__main__", given.second)
	}
	return v
}

// setState completes an object. It then skips any array that follows the object.
func (m *machine) setState(v, state *value) error {
	if v.kind != object {
		return m.noteHeld(v.text, state.boosters)
	}
	v.boosters.add(state.boosters)
	switch {
	case v.text == dtypeClass:
		v.array.itemSize = cmp.Or(state.array.itemSize, v.array.itemSize)
		v.array.holdsObjects = v.array.holdsObjects || state.array.holdsObjects
	case strings.HasSuffix(v.text, "numpy_pickle.NumpyArrayWrapper"):
		return m.skipArray(v, state.array)
	case slices.Contains(estimators, v.text):
		m.inEstimator = false
	}
	err := m.noteState(v.text, state)
	if state.keepsAttributes { // The memo may hold the state to the end.
		state.attributes = nil
	}
	return err
}

// memo holds the values that a pickle may refer to again. Python puts nearly every object
// there, so after memoSize values it keeps only as many again of those that the walk needs.
type memo struct {
	values map[int64]*value
	puts   int64
}

const memoSize = 1 << 16

// put takes any text for needed while inEstimator is set, as later estimators refer to the same keys.
func (m *memo) put(index int64, v *value, inEstimator bool) {
	m.puts++
	if m.values == nil {
		m.values = map[int64]*value{}
	}
	if len(m.values) < memoSize || len(m.values) < 2*memoSize && (v.isNeeded() || inEstimator && v.kind == text) {
		m.values[index] = v
	}
}

func (m *memo) get(index int64) *value { return cmp.Or(m.values[index], opaque) }

func (v *value) isNeeded() bool {
	if v.kind != text {
		return v.kind == class || v.kind == object && (v.text == dtypeClass || v.text == stringDtypeFunction)
	}
	library, _, _ := strings.Cut(v.text, ".")
	return slices.Contains(neededTexts, library)
}

// neededTexts are the keys that the walk looks for, and the libraries whose classes it knows.
var neededTexts = []string{
	stepsKey, shapeKey, dtypeKey, alignmentKey, missingKey, passthrough, "best_estimator_", "estimator",
	"numpy", "joblib", "sklearn", "imblearn", "xgboost",
}

// This part skips joblib's arrays. In place of a NumPy array joblib pickles a wrapper that
// has its shape and dtype. The elements follow the wrapper's BUILD as raw bytes, or as a
// pickle of their own if they are Python objects.

const (
	dtypeClass = "numpy.dtype"
	// stringDtypeFunction makes the dtype of NumPy 2's strings, which joblib treats as objects.
	stringDtypeFunction = "numpy._core._internal._convert_to_stringdtype_kwargs"
)

// array is what a dtype, or the state of a wrapper, tells of an array.
type array struct {
	code            string // of a dtype, or of a tuple that starts with one
	count, itemSize int64
	holdsObjects    bool
	isPadded        bool // a byte comes first, which counts the bytes of padding after it
}

// dtypeNamed reads a dtype's code, such as f8. The dtype's state corrects the size of a string.
func dtypeNamed(code string) array {
	if code == "" {
		return array{}
	}
	size, _ := strconv.ParseInt(code[1:], 10, 64) // an unknown size is 0
	return array{code: code, itemSize: size, holdsObjects: code[0] == 'O'}
}

// dtypeState reads a tuple as the state of a dtype. The size there is -1 if the code has it.
func dtypeState(items []*value) (a array) {
	const sizeAt, flagsAt, hasObjectFlag = 5, 7, 1
	if len(items) <= flagsAt {
		return a
	}
	if size := items[sizeAt].number; size > 0 && size <= math.MaxInt32 {
		a.itemSize = size
	}
	a.holdsObjects = items[flagsAt].number&hasObjectFlag != 0
	return a
}

func (m *machine) skipArray(wrapper *value, a array) error {
	if a.holdsObjects {
		first := len(m.boosters)
		err := m.walk(m.in)
		wrapper.boosters.add(span{first, len(m.boosters)})
		return err
	}
	if a.count < 0 || a.itemSize < 0 || a.count > math.MaxInt64/2/max(a.itemSize, 1) {
		return errors.New("an array of joblib has an impossible size")
	}
	size := a.count * a.itemSize
	if a.isPadded {
		padding, err := m.in.ReadByte()
		if err != nil {
			return err
		}
		size += int64(padding)
	}
	_, err := io.CopyN(io.Discard, m.in, size)
	return err
}
