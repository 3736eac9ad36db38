package view

import (
	"context"
	"math/rand/v2"

	"bgvfs/cache"
)

// Files is the one table of a mount's rendered files, as one owner sees it.
//
// Nothing is ever taken out for being stale. A key says all that its file was made of, so a change
// gives new keys to the files that it touches, and the old bytes leave as any unused item does.
// A key holds only names and numbers, so the table keeps no dump alive.
type Files struct {
	table *cache.Table[fileKey, []byte]
	owner uint64
}

type fileKey struct {
	owner, version uint64
	name           string
}

// NewFiles returns an empty table.
func NewFiles(c *cache.Cache) Files { return Files{table: cache.NewTable[fileKey, []byte](c)} }

// ForNewOwner returns the same table for an owner whose names are apart from all others.
func (f Files) ForNewOwner() Files { return Files{f.table, rand.Uint64()} }

// Get returns a file, and renders it if need be. The version must change whenever the file may.
func (f Files) Get(ctx context.Context, name string, version uint64, render func(context.Context) ([]byte, error)) ([]byte, error) {
	return f.table.GetContext(ctx, fileKey{f.owner, version, name}, func(ctx context.Context) ([]byte, int, error) {
		text, err := render(ctx)
		return text, cap(text), err
	})
}
