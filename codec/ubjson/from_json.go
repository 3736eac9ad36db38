package ubjson

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strconv"

	"bgvfs/codec"
	"bgvfs/codec/internal/jsonio"
	"bgvfs/internal/ubjtype"
)

// This file chooses among the three encodings of JSON, and implements the plain one.
// Plain encoding works token by token, with no counts or types on containers. An
// integer gets the narrowest type that holds it. Any other number becomes a float64 if
// that keeps its digits, and else is kept as text in an H.

// FromJSON encodes JSON as compact UBJSON, or in XGBoost's dialect if it is an
// XGBoost model. What an [ExactWriter] wrote is encoded as its tags say.
func FromJSON(w io.Writer, open codec.Opener) error {
	r, err := open()
	if err != nil {
		return err
	}
	kind := KindOfJSON(r)
	if r, err = open(); err != nil {
		return err
	}
	return kind.Encode(w, r)
}

// JSONKind is one of the ways in which [FromJSON] encodes.
type JSONKind int

// The kinds of JSON.
const (
	PlainJSON JSONKind = iota
	ModelJSON          // an XGBoost model
	ExactJSON          // what an [ExactWriter] wrote
)

// Encode is [FromJSON] for JSON whose kind is known.
func (k JSONKind) Encode(w io.Writer, r io.Reader) error {
	switch k {
	case ModelJSON:
		return ModelFromJSON(w, r, nil)
	case ExactJSON:
		return encodeExact(w, jsonio.NewReader(r))
	}
	return encodePlain(w, jsonio.NewReader(r))
}

var errFound = errors.New("the search is over")

// KindOfJSON reads only as much of the JSON as is needed to tell its kind. It ignores
// faults, which encoding the JSON will report.
func KindOfJSON(json io.Reader) JSONKind {
	r := jsonio.NewReader(json)
	kind := PlainJSON
	var search func(path []string) error
	search = func(path []string) error {
		return r.Members(func(key string) error {
			switch path := append(path, key); {
			case len(path) == 1 && key == exactField:
				kind = ExactJSON
				return errFound
			case r.Peek() != '{' || len(path) > 3:
				return r.Skip()
			case isBoosterPath(path):
				kind = kindOfBooster(r)
				return errFound
			default:
				return search(path)
			}
		})
	}
	_ = search(nil)
	return kind
}

func kindOfBooster(r *jsonio.Reader) JSONKind {
	kind := ModelJSON
	_ = r.Members(func(key string) error {
		switch {
		case key == "model":
			kind = ModelJSON
			return errFound
		case key == "gbtree" && kind == ModelJSON:
			return errFound
		case isConfigKey(key):
			kind = PlainJSON
		}
		return r.Skip()
	})
	return kind
}

// MirrorJSON encodes any JSON as plain UBJSON, whatever its kind, so that [Scan] can
// index it. If the JSON is faulty, MirrorJSON writes what precedes the fault and
// returns a [*codec.Damage], whose offset is in the JSON.
func MirrorJSON(w io.Writer, r io.Reader) error {
	err := encodePlain(w, jsonio.NewReader(r))
	if fault := new(jsonio.Error); errors.As(err, &fault) {
		return codec.NewDamage(fault.Offset, "", err)
	}
	return err
}

func encodePlain(w io.Writer, r *jsonio.Reader) error {
	var out []byte
	var objects []bool // whether each open container is one
	wantKey := false
	empty := true
	certain := 0 // how much of out stands if the next token is faulty
	for {
		t, err := r.Next()
		if err != nil {
			return finishPlain(w, out, certain, empty, err)
		}
		empty = false
		if len(out) >= pageSize {
			if _, err := w.Write(out); err != nil {
				return err
			}
			out = out[:0]
		}
		if len(t.Raw) > maxString {
			return r.Errorf("a string or number is over the limit of %d MiB", maxString>>20)
		}
		certain = len(out)
		switch {
		case t.Kind == '[' || t.Kind == '{':
			out = append(out, byte(t.Kind))
			objects = append(objects, t.Kind == '{')
		case t.Kind == ']' || t.Kind == '}':
			out = append(out, byte(t.Kind))
			objects = objects[:len(objects)-1]
		case wantKey:
			out = appendText(out, jsonio.Unquote(t.Raw))
			wantKey = false
			continue
		default:
			out = appendScalar(out, t)
		}
		if t.Kind != '0' {
			certain = len(out)
		}
		wantKey = len(objects) > 0 && objects[len(objects)-1]
	}
}

func finishPlain(w io.Writer, out []byte, certain int, empty bool, err error) error {
	switch {
	case errors.Is(err, io.EOF) && empty:
		return jsonio.ErrEmpty
	case errors.Is(err, io.EOF):
		err = nil
	default:
		out = out[:certain] // a number just before the fault may have lost digits
	}
	if _, writeErr := w.Write(out); writeErr != nil {
		return writeErr
	}
	return err
}

func appendScalar(dst []byte, t jsonio.Token) []byte {
	switch t.Kind {
	case '"':
		return appendText(append(dst, 'S'), jsonio.Unquote(t.Raw))
	case 't':
		return append(dst, 'T')
	case 'f':
		return append(dst, 'F')
	case 'n':
		return append(dst, 'Z')
	}
	return appendNumber(dst, t.Raw)
}

func appendText(dst, text []byte) []byte {
	dst = appendSmallest(dst, int64(len(text)))
	return append(dst, text...)
}

// appendSmallest appends n with the marker of the narrowest type that holds it.
func appendSmallest(dst []byte, n int64) []byte { return appendWidened(dst, 'i', n) }

func spelledAsInteger(raw []byte) bool {
	return !bytes.ContainsAny(raw, ".eENI") && string(raw) != "-0"
}

func appendNumber(dst, raw []byte) []byte {
	if spelledAsInteger(raw) {
		if n, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
			return appendSmallest(dst, n)
		}
	} else if f, err := jsonio.ParseFloat(raw, 64); err == nil && keepsValue(raw, f) {
		return ubjtype.AppendBits(append(dst, 'D'), 'D', math.Float64bits(f))
	}
	return appendText(append(dst, 'H'), raw)
}

// keepsValue reports whether f prints as the decimal value that raw spells.
// As f is the nearest double, it is enough that the digits agree.
func keepsValue(raw []byte, f float64) bool {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return true
	}
	var printed, a, b [32]byte
	return bytes.Equal(significantDigits(a[:0], raw), significantDigits(b[:0], strconv.AppendFloat(printed[:0], f, 'e', -1, 64)))
}

func significantDigits(dst, number []byte) []byte {
	for _, c := range number {
		if c == 'e' || c == 'E' {
			break
		}
		if c >= '0' && c <= '9' {
			dst = append(dst, c)
		}
	}
	return bytes.Trim(dst, "0")
}
