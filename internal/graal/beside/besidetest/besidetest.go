// Package besidetest makes files beside a dump in memory, for tests that need no index.
package besidetest

import (
	"bytes"
	"context"
	"io/fs"
	"strings"

	"bgvfs/codec"
	"bgvfs/internal/graal/beside"
)

// File returns a file of a kind, which scans its content each time that it is opened.
func File(path string, kind *beside.Kind, content string) *beside.File {
	return &beside.File{Path: path, Kind: kind, Open: func(context.Context) (codec.Store, []byte, error) {
		scanned := store{strings.NewReader(content), map[string][]byte{}}
		summary, err := kind.Scan(strings.NewReader(content), scanned)
		return scanned, summary, err
	}}
}

type store struct {
	*strings.Reader
	records map[string][]byte
}

func (s store) Put(key string, value []byte) error {
	s.records[key] = bytes.Clone(value)
	return nil
}

func (s store) Get(key string) ([]byte, error) {
	value, ok := s.records[key]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return value, nil
}
