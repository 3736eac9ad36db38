// Package dump is one BGV file as the analyses see it: a catalogue of its groups
// and graphs, and a way to decode any graph alone.
//
// A [Dump] stands for the file as long as it is mounted. Its [Contents] are the
// groups and graphs that it holds at one time. [Contents.Graph] is the only way to
// get a graph, and it has one rule: the graph never changes, and stays valid for
// as long as anyone holds it, on any goroutine. This package keeps no graph in a
// cache, so a pass over a whole run pushes nothing else out. A caller that returns
// to the same graph often, as the directories of a mount do, keeps it itself.
package dump

import (
	"sync/atomic"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
)

// Dump is an indexed BGV file. It is safe for concurrent use.
type Dump struct {
	Path    string
	Archive *bgv.Archive

	contents   *cache.Table[int64, *Contents] // by generation
	treeKinds  *cache.Table[int, ir.Kind]
	generation atomic.Int64
}

// New returns the dump that a scan has put into a store. It reads nothing yet.
func New(path string, store codec.Store, scanned bgv.Summary, c *cache.Cache) *Dump {
	return &Dump{
		Path:      path,
		Archive:   bgv.NewArchive(store, scanned, c),
		contents:  cache.NewTable[int64, *Contents](c),
		treeKinds: cache.NewTable[int, ir.Kind](c),
	}
}

// Grow updates the dump with the result of scanning the bytes appended to its file.
func (d *Dump) Grow(store codec.Store, scanned bgv.Summary) {
	d.Archive.Grow(store, scanned)
	d.generation.Add(1)
}

// Contents returns what the dump holds now.
func (d *Dump) Contents() (*Contents, error) {
	generation := d.generation.Load()
	return d.contents.Get(generation, func() (*Contents, int, error) {
		catalogue, err := d.Archive.Catalogue()
		if err != nil {
			return nil, 0, err
		}
		const bytesPerEntry = 250
		return newContents(d, catalogue, generation), bytesPerEntry * (2 + catalogue.NumGraphs() + catalogue.NumGroups()), nil
	})
}
