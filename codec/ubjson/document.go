package ubjson

import (
	"errors"
	"io"
	"io/fs"
	"slices"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/codec/internal/pack"
	"bgvfs/internal/ubjtype"
)

// This file gives random access to a scanned file. A Value is little more than an
// offset and a marker, from which a Cursor can start. The file's bytes are cached in
// pages of 64 KiB, and the members of containers come from the tables that scan.go
// describes.

// topLevel is the marker of the imaginary array that holds a file's top-level values.
// It never occurs in a file.
const topLevel = '^'

// Value identifies a value in a [Document], by its position and type.
type Value struct {
	offset   int64
	marker   byte
	scalars  bool
	unsigned bool
}

// IsObject reports whether the value is an object.
func (v Value) IsObject() bool { return v.marker == '{' }

// IsLeaf reports whether the value is a scalar or an array of scalars.
func (v Value) IsLeaf() bool {
	return v.scalars || !ubjtype.IsContainer(v.marker) && v.marker != topLevel
}

// Members lists the members of an object, or of an array that holds a container.
type Members struct {
	Keys   []string // of an object, in order and with any repeats
	Values []Value
}

// Get returns the member with the key. If the key repeats, the last member wins, as in
// other readers of JSON.
func (m *Members) Get(key string) (Value, bool) {
	for i, k := range slices.Backward(m.Keys) {
		if k == key {
			return m.Values[i], true
		}
	}
	return Value{}, false
}

// Document reads any value of a scanned file alone. It is safe for concurrent use.
type Document struct {
	store   codec.Store
	summary Summary
	pages   *cache.Table[int64, []byte]
	members *cache.Table[Value, *Members]
}

// NewDocument opens what [Scan] stored. It reads nothing yet.
func NewDocument(store codec.Store, summary Summary, c *cache.Cache) *Document {
	return &Document{store, summary, cache.NewTable[int64, []byte](c), cache.NewTable[Value, *Members](c)}
}

func (d *Document) fetch(offset int64) ([]byte, error) {
	page, err := d.pages.Get(offset/pageSize, func() ([]byte, int, error) {
		page := make([]byte, pageSize)
		n, err := d.store.ReadAt(page, offset-offset%pageSize)
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return page[:n], pageSize, err
	})
	if err == nil && offset%pageSize >= int64(len(page)) {
		err = io.EOF
	}
	if err != nil {
		return nil, err
	}
	return page[offset%pageSize:], nil
}

// Read returns a cursor at the start of v.
func (d *Document) Read(v Value) *Cursor {
	return d.summary.cursor(input{offset: v.offset, fetch: d.fetch}, v)
}

func (s Summary) cursor(in input, v Value) *Cursor {
	c := &Cursor{in: in, first: v, end: noEnd, xgboost: s.XGBoost}
	if s.Damage != nil {
		c.end = s.End
	}
	return c
}

// Root returns the file's value, or an array of them if it has several.
func (d *Document) Root() (Value, error) {
	root := Value{marker: topLevel}
	c := d.Read(root)
	t, err := c.Next()
	if err == nil && d.summary.TopLevel == 1 {
		t, err = c.Next()
		root = Value{offset: t.offset, marker: t.Marker}
	}
	if err == nil && t.Marker == '[' {
		root.scalars, err = c.AllScalars()
	}
	return root, err
}

// Members lists a value that is not a leaf. A large one is listed from the
// table that the scan stored, without reading it.
func (d *Document) Members(v Value) (*Members, error) {
	return d.members.Get(v, func() (*Members, int, error) {
		table, err := d.store.Get(tableKey(v))
		if errors.Is(err, fs.ErrNotExist) {
			table, err = d.scanSmall(v)
		}
		if err != nil {
			return nil, 0, err
		}
		members, err := d.readTable(v, table)
		return members, len(table) + 32*len(members.Values), err
	})
}

// scanSmall builds the table of a container that was too small for the scan to store
// one.
func (d *Document) scanSmall(v Value) (table []byte, err error) {
	s := scanner{Cursor: d.Read(v), pathBytes: -noEnd}
	s.onTable = func(_ Value, _ int64, latest []byte) error {
		table = latest // the outermost comes last
		return nil
	}
	_, err = s.Next()
	if err == nil {
		_, _, err = s.container(v, 0)
	}
	return table, err
}

func (d *Document) readTable(v Value, table []byte) (*Members, error) {
	m := &Members{}
	r := pack.Reader{Data: table}
	if leading := r.Int(); leading > 0 {
		c := d.Read(v)
		for i := range leading + 1 {
			t, err := c.Next()
			if err != nil {
				return m, err
			}
			if i > 0 {
				m.Values = append(m.Values, Value{offset: t.offset, marker: t.Marker})
			}
		}
	}
	for offset := v.offset; r.More(); {
		distance := r.Int()
		key := r.Text()
		marker := r.Int()
		if marker == copiesMarker && len(m.Values) > 0 {
			m.appendCopies(r.Int(), distance)
			offset = m.Values[len(m.Values)-1].offset
			continue
		}
		offset += int64(distance)
		if v.IsObject() {
			m.Keys = append(m.Keys, string(key))
		}
		flags := r.Int()
		m.Values = append(m.Values, Value{offset, byte(marker), flags&flagScalars != 0, flags&flagUnsigned != 0})
	}
	return m, r.Err
}
