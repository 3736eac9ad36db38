// Package view is what the mount asks of a format's views.
package view

import (
	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/format"
)

// Opener makes the views of a source. It must be quick, as it is called for
// every source at every mount: it reads nothing from the store.
type Opener func(Source) (Dump, error)

// OpenerOf returns an Opener that decodes the summary for newDump.
func OpenerOf[S any, D Dump](newDump func(Source, S) D) Opener {
	return func(source Source) (Dump, error) {
		summary, err := format.Summary[S](source.Summary)
		if err != nil {
			return nil, err
		}
		return newDump(source, summary), nil
	}
}

// Source is an indexed dump.
type Source struct {
	Path    string
	Format  string
	Store   codec.Store
	Summary []byte
	// Damage is that of the compression or the mirror, if any. It is the
	// cause of whatever damage the summary has.
	Damage *codec.Damage
	Cache  *cache.Cache
	// Growing is set if Grow may be called.
	Growing bool
	// Following, if set, returns the dump that a walk meets next, or nil.
	Following func() Dump
}

// Dump is the views of one source. It is safe for concurrent use.
type Dump interface {
	// Dir is its directory in dumps/.
	Dir() tree.Dir
	// Text is its file or directory in text/, without a name.
	Text() tree.Entry
	Overview() Overview
}

// Grower is the Dump of a format whose scan can be resumed. Grow takes in the result.
type Grower interface {
	Grow(Source) error
}

// NodeLister is a Dump that may have a second file in text/.
type NodeLister interface {
	// NodesText returns NAME.nodes.txt, or nil. It reads nothing.
	NodesText() tree.File
}

// Overview is what messages and the status file say of a dump.
type Overview struct {
	Contents string // such as "12 graphs"
	Problem  string // empty if the dump is complete
	IsModel  bool   // of XGBoost
	Entries  int64  // about how many a walk of Dir meets
}

// Problem describes the first damage that is not nil, if there is one.
func Problem(damages ...*codec.Damage) string {
	for _, damage := range damages {
		if damage != nil {
			return damage.Error()
		}
	}
	return ""
}

// LazyDir is a small directory whose entries are found when they are asked for.
type LazyDir func() (tree.Fixed, error)

var _ tree.Dir = LazyDir(nil)

// At implements tree.Dir.
func (list LazyDir) At(position int) (tree.Entry, error) {
	entries, err := list()
	if err != nil {
		return tree.Entry{}, err
	}
	return entries.At(position)
}

// Lookup implements tree.Dir.
func (list LazyDir) Lookup(name string) (tree.Entry, error) {
	entries, err := list()
	if err != nil {
		return tree.Entry{}, err
	}
	return entries.Lookup(name)
}
