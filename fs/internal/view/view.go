// Package view says what the mount needs from each format. A format's view turns an indexed
// [Source] into a [Dump], which gives the directories of that file in dumps/ and text/. The
// optional interfaces let search and the tables reach the data without importing a view.
package view

import (
	"context"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/format"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/source/booster"
	"bgvfs/internal/xgboost"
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
	// Damage is set if the file could not be decompressed, or converted for the index, to its
	// end. Any damage that the summary reports is then only a result of this damage.
	Damage *codec.Damage
	Cache  *cache.Cache
	// Files has the dump's rendered files.
	Files Files
	// IsOutput is set if the inbox has written the dump.
	IsOutput bool
	// Saved is what a pickle or a file of R keeps around a model.
	Saved booster.Saved
	// Boosters is above 1 for the first model of a file that holds several.
	Boosters int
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

// Mounted is a Dump with what the mount knows of it.
type Mounted struct {
	Name string // under dumps/
	Run  string // the name in runs/ of its source; empty for an output or a recording
	View Dump
	// Graphs is nil unless the dump holds compiler graphs.
	Graphs *run.Source
	// Lifetime ends when the dump is removed or replaced. It is nil if the dump stays as long as the mount.
	Lifetime context.Context
}

// Grower is the Dump of a format whose scan can be resumed. Grow takes in the result.
type Grower interface {
	Grow(Source) error
}

// GraphHolder is a Dump that holds compiler graphs.
type GraphHolder interface {
	Graphs() *dump.Dump
}

// ModelHolder is a Dump that may be an XGBoost model, which its Overview tells.
type ModelHolder interface {
	Model() (*xgboost.Model, error)
}

// NodeLister is a Dump that may have a second file in text/.
type NodeLister interface {
	// NodesText returns NAME.nodes.txt, or nil. It reads nothing.
	NodesText() tree.File
}

// Derived is a directory whose entries may show a group or a graph that lies elsewhere.
type Derived interface {
	// Original returns the path in dumps/ of what an entry shows, or "".
	Original(ctx context.Context, name string) (string, error)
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
type LazyDir func(context.Context) (tree.Fixed, error)

var _ tree.Dir = LazyDir(nil)

// At implements tree.Dir.
func (list LazyDir) At(ctx context.Context, position int) (tree.Entry, error) {
	entries, err := list(ctx)
	if err != nil {
		return tree.Entry{}, err
	}
	return entries.At(ctx, position)
}

// Lookup implements tree.Dir.
func (list LazyDir) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	entries, err := list(ctx)
	if err != nil {
		return tree.Entry{}, err
	}
	return entries.Lookup(ctx, name)
}
