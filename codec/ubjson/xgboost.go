package ubjson

import (
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/internal/jsonio"
	"bgvfs/internal/ubjtype"
	"bgvfs/internal/xgboost/layout"
)

// This file encodes a model's JSON in XGBoost's dialect of UBJSON, which package
// layout describes. The type of an array is chosen by its key and not by how its
// numbers are written, because jq writes a whole float as an integer. An object's keys
// are sorted, as XGBoost sorts them.

// floatKey is the key of the only untyped array whose numbers must all be floats.
const floatKey = "weight_drop"

// integerKeys are the keys of the scalars and untyped arrays that must be integers.
var integerKeys = map[string]bool{"id": true, "boosted_rounds": true, "tree_info": true, "iteration_indptr": true, "version": true, "type": true}

func isUnsignedType(categoryType int64) bool {
	return categoryType == 12 || categoryType == 14 || categoryType == 16
}

// part is an encoded value. An array's count precedes its elements, and keys are
// sorted, so the whole encoding is held in memory before any of it is written.
type part struct {
	pieces [][]byte
	// An array of integers is encoded only once its object has been read, because another
	// member may decide its type.
	integers []int64
	element  byte
	number   int64 // of an integer, or of a string that holds one
	features int64 // the num_feature of an object
}

// modelReader reads a model's JSON.
type modelReader struct {
	*jsonio.Reader
	quoted func(path, text string) // may be nil
}

// ModelFromJSON encodes a model's JSON in XGBoost's dialect. XGBoost needs parameters
// and attributes to be strings. If quoted is not nil, a number in such a place is
// encoded as a string, and quoted is called with its jq path and its text.
func ModelFromJSON(w io.Writer, json io.Reader, quoted func(path, text string)) error {
	r := modelReader{jsonio.NewReader(json), quoted}
	model, err := modelValue(r, "")
	if err == nil {
		err = r.End()
	}
	for i := 0; i < len(model.pieces) && err == nil; i++ {
		_, err = w.Write(model.pieces[i])
		model.pieces[i] = nil // w may keep a copy
	}
	return err
}

func (p *part) add(pieces ...[]byte) {
	for _, piece := range pieces {
		if last := len(p.pieces) - 1; last >= 0 && len(piece)+len(p.pieces[last]) < pageSize {
			p.pieces[last] = append(p.pieces[last], piece...)
		} else {
			p.pieces = append(p.pieces, piece)
		}
	}
}

func typedArrayHead(element byte, n int) []byte {
	return layout.AppendLength([]byte{'[', '$', element, '#'}, n)
}

func modelValue(r modelReader, key string) (part, error) {
	switch kind, element := r.Peek(), layout.ArrayTypes[key]; {
	case kind == '{':
		return modelObject(r, key)
	case kind == '[' && element == 'd':
		return modelFloats(r)
	case kind == '[' && element != 0:
		return modelIntegers(r, element)
	case kind == '[':
		return modelArray(r, key)
	}
	return modelScalar(r, key)
}

func modelScalar(r modelReader, key string) (p part, err error) {
	t, err := r.Next()
	switch {
	case err != nil:
	case key == floatKey || t.Kind == '0' && !spelledAsInteger(t.Raw) && !integerKeys[key]:
		var payload []byte
		payload, err = appendFloat32([]byte{'d'}, r, t)
		p.add(payload)
	case t.Kind == '0':
		p.number, err = modelInteger(r, t)
		p.add(layout.AppendInteger(nil, p.number))
	case t.Kind == '"':
		text := string(jsonio.Unquote(t.Raw))
		p.number, _ = strconv.ParseInt(text, 10, 64) // most strings are not numbers
		p.add(layout.String(text))
	default:
		p.add(appendScalar(nil, t))
	}
	return p, err
}

func appendFloat32(dst []byte, r modelReader, t jsonio.Token) ([]byte, error) {
	f := jsonio.NaN // which jq writes as null
	if t.Kind != 'n' {
		if t.Kind != '0' {
			return nil, r.Errorf("XGBoost needs a number here")
		}
		var err error
		if f, err = jsonio.ParseFloat(t.Raw, 32); err != nil {
			// jq writes an infinity as the largest double.
			f, _ = jsonio.ParseFloat(t.Raw, 64)
			if math.Abs(f) != math.MaxFloat64 {
				return nil, r.Errorf("%w", err)
			}
			f = math.Inf(int(math.Copysign(1, f)))
		}
	}
	return ubjtype.AppendBits(dst, 'd', uint64(math.Float32bits(float32(f)))), nil
}

func modelInteger(r modelReader, t jsonio.Token) (int64, error) {
	switch t.Kind {
	case 'f':
		return 0, nil
	case 't':
		return 1, nil
	case '0':
		n, err := jsonio.ParseInt(t.Raw, 64)
		if err != nil {
			unsigned, unsignedErr := strconv.ParseUint(string(t.Raw), 10, 64)
			if unsignedErr != nil {
				return 0, r.Errorf("%w", err)
			}
			n = int64(unsigned)
		}
		return n, nil
	}
	return 0, r.Errorf("XGBoost needs an integer here")
}

// fits reports whether n can be stored under marker. It allows the unsigned range too,
// because XGBoost stores unsigned values in signed types of the same width.
func fits(n int64, marker byte) bool {
	bits := 8 * ubjtype.Width(marker)
	return bits == 64 || n < 1<<bits && (n >= 0 || marker != 'U' && n >= -1<<(bits-1))
}

func eachToken(r modelReader, use func(jsonio.Token) error) error {
	return r.Elements(func() error {
		t, err := r.Next()
		if err != nil {
			return err
		}
		return use(t)
	})
}

func modelFloats(r modelReader) (p part, err error) {
	var payload []byte
	err = eachToken(r, func(t jsonio.Token) (err error) {
		payload, err = appendFloat32(payload, r, t)
		return err
	})
	p.add(typedArrayHead('d', len(payload)/ubjtype.Width('d')), payload)
	return p, err
}

func modelIntegers(r modelReader, element byte) (part, error) {
	p := part{element: element}
	err := eachToken(r, func(t jsonio.Token) error {
		n, err := modelInteger(r, t)
		p.integers = append(p.integers, n)
		return err
	})
	return p, err
}

func modelArray(r modelReader, key string) (p part, err error) {
	if key != floatKey && !integerKeys[key] {
		key = ""
	}
	var elements part
	n := 0
	err = r.Elements(func() error {
		element, err := modelValue(r, key)
		elements.add(element.pieces...)
		n++
		return err
	})
	p.add(layout.AppendLength([]byte("[#"), n))
	p.add(elements.pieces...)
	return p, err
}

// modelSetting reads a parameter or an attribute. Its type is not chosen by its key,
// since an attribute may have any name.
func modelSetting(r modelReader, key string) (p part, err error) {
	var numbers []string
	number := func(t jsonio.Token) error {
		if t.Kind != '0' {
			return r.Errorf("XGBoost needs a number here")
		}
		numbers = append(numbers, strings.TrimSuffix(string(t.Raw), ".0"))
		return nil
	}
	var text string
	switch kind := r.Peek(); {
	case r.quoted != nil && kind == '0':
		t, err := r.Next()
		if err != nil {
			return p, err
		}
		text = strings.TrimSuffix(string(t.Raw), ".0")
	case r.quoted != nil && kind == '[' && key == "base_score":
		if err := eachToken(r, number); err != nil {
			return p, err
		}
		text = "[" + strings.Join(numbers, ",") + "]"
	default:
		return modelValue(r, "")
	}
	r.quoted(r.Path(), text)
	p.number, _ = strconv.ParseInt(text, 10, 64) // it need not be an integer
	p.add(layout.String(text))
	return p, nil
}

func modelObject(r modelReader, name string) (part, error) {
	read := modelValue
	if name == "attributes" || strings.HasSuffix(name, "_param") {
		read = modelSetting
	}
	members := map[string]part{}
	err := r.Members(func(key string) (err error) {
		if _, repeated := members[key]; repeated {
			return r.Errorf("the key is given twice")
		}
		members[key], err = read(r, key)
		return err
	})
	p := part{features: members["num_feature"].number}
	p.add([]byte{'{'})
	for _, key := range slices.Sorted(maps.Keys(members)) {
		member := members[key]
		p.add(layout.AppendKey(nil, key))
		if member.element != 0 && err == nil {
			err = member.encodeIntegers(r, key, elementType(key, members))
		}
		p.add(member.pieces...)
	}
	p.add([]byte{'}'})
	return p, err
}

func elementType(key string, siblings map[string]part) byte {
	switch {
	case key == "split_indices" && siblings["tree_param"].features > math.MaxInt32:
		return 'L'
	case key != "values":
		return layout.ArrayTypes[key]
	}
	if marker, typed := layout.CategoryTypes[siblings["type"].number]; typed {
		return marker
	}
	return 'i' // the bytes of category names
}

func (p *part) encodeIntegers(r modelReader, key string, element byte) error {
	encoded := slices.Grow(typedArrayHead(element, len(p.integers)), len(p.integers)*ubjtype.Width(element))
	for i, n := range p.integers {
		signed := key != "values" && element == 'l'
		if !fits(n, element) || signed && n > math.MaxInt32 {
			return r.Errorf("%s[%d]: %d is out of range for a %d-bit integer", key, i, n, 8*ubjtype.Width(element))
		}
		encoded = ubjtype.AppendBits(encoded, element, uint64(n))
	}
	p.add(encoded)
	return nil
}
