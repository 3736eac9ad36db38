package ubjview

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"sync"

	"bgvfs/codec/ubjson"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/text/names"
	"bgvfs/internal/text/plain"
)

const dataName = "data"

func (d *dump) entry(name string, slot int, v ubjson.Value) tree.Entry {
	if v.IsLeaf() {
		return tree.Entry{Name: name, Slot: slot, File: func(context.Context) (tree.Content, error) { return d.openLeaf(v) }}
	}
	return tree.Entry{Name: name, Slot: slot, Dir: dataDir{d, v}}
}

// dataDir is an object, or an array that is not all scalars.
type dataDir struct {
	dump  *dump
	value ubjson.Value
}

var _ tree.Dir = dataDir{}

// listing is a container's members, and for an object their file names.
type listing struct {
	values    []ubjson.Value
	names     []string
	positions map[string]int
}

func (d dataDir) list() (*listing, error) {
	return d.dump.listings.Get(d.value, func() (*listing, int, error) {
		members, err := d.dump.doc.Members(d.value)
		if err != nil {
			return nil, 0, err
		}
		const valueSize, nameSize = 16, 64
		l := &listing{members.Values, make([]string, len(members.Keys)), make(map[string]int, len(members.Keys))}
		var taken names.Set
		size := valueSize * len(l.values)
		for i, key := range members.Keys {
			name := taken.Claim(names.Key(key))
			l.names[i] = name
			l.positions[name] = i
			size += nameSize + len(name)
		}
		return l, size, nil
	})
}

func (d dataDir) At(_ context.Context, position int) (tree.Entry, error) {
	l, err := d.list()
	switch {
	case err != nil:
		return tree.Entry{}, err
	case position >= len(l.values):
		return tree.Entry{}, io.EOF
	case d.value.IsObject():
		return d.dump.entry(l.names[position], position, l.values[position]), nil
	}
	return d.dump.entry(strconv.Itoa(position), position, l.values[position]), nil
}

func (d dataDir) Lookup(_ context.Context, name string) (tree.Entry, error) {
	l, err := d.list()
	if err != nil {
		return tree.Entry{}, err
	}
	position, found := l.positions[name]
	if !d.value.IsObject() {
		position, found = names.Number(name)
	}
	if !found || position >= len(l.values) {
		return tree.Entry{}, fs.ErrNotExist
	}
	return d.dump.entry(name, position, l.values[position]), nil
}

func (d *dump) openLeaf(v ubjson.Value) (tree.Content, error) {
	return d.leaves.Get(v, func() (tree.Content, int, error) {
		if pieces, known := d.largeLeaves.Load(v); known {
			return pieces.(tree.Content), 0, nil
		}
		first := linesPiece(d.doc.Read(v))
		data, next, err := first()
		if next == nil {
			return tree.Bytes(data), cap(data), err
		}
		pieces := tree.NewPieces(d.source.Cache, first)
		d.largeLeaves.Store(v, pieces)
		return pieces, 0, nil
	})
}

// linesPiece renders a scalar, or an array of scalars, with a line for each scalar.
func linesPiece(start *ubjson.Cursor) tree.Piece {
	return func() (out []byte, next tree.Piece, err error) {
		c := start.Clone()
		for len(out) < tree.PieceSize {
			t, err := c.Next()
			switch {
			case errors.Is(err, io.EOF):
				return out, nil, nil
			case err != nil:
				return nil, nil, err
			case !t.Opens() && !t.Closes():
				out = append(t.AppendText(out), '\n')
			}
		}
		return out, linesPiece(c.Clone()), nil
	}
}

// flattener renders a document as text, with a line for each file under data/: its
// path, a tab and its value. It reads the tokens in order and lists no directory. A
// copy of a flattener is the saved state from which the next piece resumes.
type flattener struct {
	cursor  *ubjson.Cursor
	open    []container
	path    []byte
	scratch []byte
}

type container struct {
	pathLength int
	members    int       // so far
	scalars    bool      // it is an array that takes one line
	keys       *keyNames // of an object
}

func (f flattener) clone() flattener {
	return flattener{cursor: f.cursor.Clone(), open: slices.Clone(f.open), path: slices.Clone(f.path)}
}

func (f flattener) piece() (out []byte, next tree.Piece, err error) {
	f = f.clone()
	for len(out) < tree.PieceSize {
		out, err = f.appendToken(out)
		if err != nil || len(f.open) == 0 {
			return out, nil, err
		}
	}
	return out, f.clone().piece, nil
}

func (f *flattener) appendToken(out []byte) ([]byte, error) {
	t, err := f.cursor.Next()
	if err != nil {
		return nil, err
	}
	if len(f.open) == 0 {
		f.path = append(f.path, dataName...)
		return f.appendMember(out, t)
	}
	in := &f.open[len(f.open)-1]
	position := in.members
	in.members++
	switch {
	case t.Closes():
		f.open = f.open[:len(f.open)-1]
		if in.scalars {
			out = append(out, '\n')
		} else if in.keys != nil {
			in.keys.close()
		}
		return out, nil
	case in.scalars:
		if position > 0 {
			out = append(out, ", "...)
		}
		return f.appendScalar(out, t), nil
	case in.keys != nil:
		f.path = append(f.path[:in.pathLength], '/')
		f.path = append(f.path, in.keys.name(position, t.Key)...)
	default:
		f.path = append(f.path[:in.pathLength], '/')
		f.path = strconv.AppendInt(f.path, int64(position), 10)
	}
	return f.appendMember(out, t)
}

func (f *flattener) appendMember(out []byte, t *ubjson.Token) (_ []byte, err error) {
	opened := container{pathLength: len(f.path)}
	switch t.Marker {
	case '{':
		opened.keys = &keyNames{}
	case '[':
		opened.scalars, err = f.cursor.AllScalars()
		if opened.scalars {
			out = f.startLine(out)
		}
	default:
		out = f.startLine(out)
		out = f.appendScalar(out, t)
		return append(out, '\n'), nil
	}
	f.open = append(f.open, opened)
	return out, err
}

func (f *flattener) startLine(out []byte) []byte {
	out = append(out, f.path...)
	return append(out, '\t')
}

func (f *flattener) appendScalar(out []byte, t *ubjson.Token) []byte {
	f.scratch = t.AppendText(f.scratch[:0])
	return plain.AppendEscaped(out, f.scratch)
}

// keyNames gives an object's members the names that they have in its directory. It is
// shared by all the pieces that the object spans, and remembers which members were
// renamed, so that a piece that is rendered again gets the same names.
type keyNames struct {
	mu      sync.Mutex // guards the rest
	met     int        // how many members have claimed a name
	taken   names.Set
	renamed map[int]string
}

func (k *keyNames) name(position int, key []byte) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	name := names.Key(string(key))
	if position == k.met {
		k.met++
		if unique := k.taken.Claim(name); unique != name {
			if k.renamed == nil {
				k.renamed = map[int]string{}
			}
			k.renamed[position] = unique
		}
	}
	return cmp.Or(k.renamed[position], name)
}

func (k *keyNames) close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.taken = names.Set{}
}
