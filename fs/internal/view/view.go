// Package view is what the mount asks of a format's views.
package view

import (
	"io"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/fs/internal/tree"
)

// Format is a kind of dump.
type Format struct {
	Name       string   // as --format takes it
	Extensions []string // in lower case, with the dot
	// Mirror is for a format that is indexed as another. It writes the stream
	// that Scan reads and the Store holds, and may return a *codec.Damage.
	Mirror func(w io.Writer, r io.Reader) error
	// Scan indexes a stream, and returns the summary that Open needs. It fails
	// if the stream is not of this format, but not if it is merely damaged.
	Scan func(r io.Reader, sink codec.Sink) (summary []byte, err error)
	// Resume, if the format has it, indexes what a stream has gained since a
	// scan. It calls from for the stream from an offset on.
	Resume func(from func(offset int64) io.Reader, sink codec.Sink, earlier []byte, store codec.Store) (summary []byte, err error)
	// Open must be quick, as it is called for every source at every mount: it
	// decodes the summary, and reads nothing from the store.
	Open func(Source) (Dump, error)
}

// Source is an indexed dump.
type Source struct {
	Path    string
	Store   codec.Store
	Summary []byte
	// Damage is that of the container, compression or Mirror, if any. It is the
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

// Grower is the Dump of a format with a Resume, and takes in its result.
type Grower interface {
	Grow(Source) error
}

// Overview is what messages and the status file say of a dump.
type Overview struct {
	Contents string // such as "12 graphs"
	Problem  string // empty if the dump is complete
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
