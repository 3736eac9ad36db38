package ubjview

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strconv"

	"bgvfs/codec/ubjson"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/text/names"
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
