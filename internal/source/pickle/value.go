package pickle

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// This file summarizes Python objects. A summary has a bounded size and never points to
// another, so all that is kept is what the stack and the memo hold.

type kind int

const (
	unknown kind = iota
	number
	text
	class // or a function
	tuple
	container // a list, a set or a dictionary
	object
)

// span is the boosters with numbers from first up to, but not including, end.
type span struct{ first, end int }

func (s *span) add(other span) {
	switch {
	case other.first == other.end:
	case s.first == s.end:
		*s = other
	default:
		*s = span{min(s.first, other.first), max(s.end, other.end)}
	}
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
	// number is an integer, or the product of a tuple's items.
	number   int64
	boosters span
	steps    []step // of a pair, a list of pairs, or a dictionary that has such a list as "steps"
	array    array
}

// These two are shared, and are never changed.
var (
	opaque = &value{}
	none   = &value{}
)

const maxSteps = 64

// classNamed cuts both names. Either may be the name of another class, which could then double with each opcode.
func classNamed(module, name string) *value {
	return &value{kind: class, text: module[:min(len(module), maxText)] + "." + name[:min(len(name), maxText)]}
}

func tupleOf(items []*value) *value {
	v := &value{kind: tuple, number: 1}
	for _, item := range items {
		v.boosters.add(item.boosters)
		v.number *= item.number
	}
	if len(items) > 0 {
		v.text = items[0].text
	}
	if len(items) == 2 && items[1].kind == object {
		v.steps = []step{{items[1].text, items[1].boosters}}
	}
	if len(items) > 0 && items[0].kind == tuple { // the steps may be a tuple, not a list
		v.collectSteps(items)
	}
	v.array = dtypeState(items)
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

func (v *value) isMutable() bool { return v.kind == container || v.kind == object }

func (v *value) addItems(items []*value) *value {
	if !v.isMutable() {
		return v
	}
	for _, item := range items {
		v.boosters.add(item.boosters)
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
		switch items[0].text {
		case stepsKey:
			v.steps = item.steps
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

// resultOf summarizes what a class or a function would return.
func resultOf(callable *value, arguments []*value) *value {
	given := tupleOf(arguments)
	v := &value{kind: object, text: callable.text, boosters: given.boosters}
	switch callable.text {
	case "copy_reg._reconstructor", "copyreg._reconstructor": // protocols 0 and 1 make an object so
		v.text = given.text
	case dtypeClass:
		v.array = dtypeNamed(given.text)
	}
	return v
}

// setState completes an object. It then skips any array that follows the object.
func (m *machine) setState(v, state *value) error {
	if v.kind != object {
		return nil
	}
	v.boosters.add(state.boosters)
	switch {
	case v.text == dtypeClass:
		v.array.itemSize = cmp.Or(state.array.itemSize, v.array.itemSize)
		v.array.holdsObjects = v.array.holdsObjects || state.array.holdsObjects
	case strings.HasSuffix(v.text, "numpy_pickle.NumpyArrayWrapper"):
		return m.skipArray(v, state.array)
	case strings.HasSuffix(v.text, ".Pipeline"):
		return m.notePipeline(state.steps)
	}
	return nil
}

// notePipeline records the steps before each booster of a pipeline. An inner pipeline is
// completed first, so these steps go in front of any that are recorded.
func (f *findings) notePipeline(steps []step) error {
	var before []string
	beforeBytes := 0
	for _, s := range steps {
		for i := s.boosters.first; i < s.boosters.end && len(before) > 0; i++ {
			// Steps count even if the booster has no room for them, which bounds the time as well.
			if err := f.keep(beforeBytes); err != nil {
				return err
			}
			if len(f.stepsBefore[i]) < maxSteps {
				f.stepsBefore[i] = slices.Concat(before, f.stepsBefore[i])
			}
		}
		isSampler := strings.HasPrefix(s.class, "imblearn.") && !strings.HasSuffix(s.class, ".Pipeline")
		if !isSampler { // a sampler picks the rows to train on, and changes no value
			before = append(before, cmp.Or(s.class[strings.LastIndexByte(s.class, '.')+1:], "?"))
			beforeBytes += stringBytes + len(s.class)
		}
	}
	return nil
}

// memo holds the values that a pickle may refer to again. Python puts nearly every object
// there, so after memoSize values it keeps only as many again of those that the walk needs.
type memo struct {
	values map[int64]*value
	puts   int64
}

const memoSize = 1 << 16

func (m *memo) put(index int64, v *value) {
	m.puts++
	if m.values == nil {
		m.values = map[int64]*value{}
	}
	if len(m.values) < memoSize || len(m.values) < 2*memoSize && v.isNeeded() {
		m.values[index] = v
	}
}

func (m *memo) get(index int64) *value { return cmp.Or(m.values[index], opaque) }

func (v *value) isNeeded() bool {
	if v.kind != text {
		return v.kind == class || v.kind == object && v.text == dtypeClass
	}
	library, _, _ := strings.Cut(v.text, ".")
	return slices.Contains([]string{stepsKey, shapeKey, dtypeKey, alignmentKey, "numpy", "joblib", "sklearn", "imblearn"}, library)
}

// This part skips joblib's arrays. In place of a NumPy array joblib pickles a wrapper that
// has its shape and dtype. The elements follow the wrapper's BUILD as raw bytes, or as a
// pickle of their own if they are Python objects.

const dtypeClass = "numpy.dtype"

// array is what a dtype, or the state of a wrapper, tells of an array.
type array struct {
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
	return array{itemSize: size, holdsObjects: code[0] == 'O'}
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
		first := len(m.stepsBefore)
		err := m.walk(m.in)
		wrapper.boosters.add(span{first, len(m.stepsBefore)})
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
