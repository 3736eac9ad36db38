// Package search runs queries over the mounted dumps, for the directory search/ and for
// the query command.
//
// A query goes through three steps, each of which spares the next most of its work. Terms
// on dumps, titles and compilations choose graphs from the catalogue (covered.go). The
// index's postings then rule out the graphs that lack a class, key or value that the query
// needs. The remaining graphs are decoded on all cores, a few at a time and in order
// (stream.go), and each node is tested. The trees of an XGBoost model count as graphs.
//
// In search/, each component of a path is a term, and a directory lists a link for each
// match. If a query finds nothing, hints.go finds the term that is to blame. count.go
// counts the matches, once it has ruled out what could make their number mislead.
package search

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bgvfs/cache"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/query"
)

// Root returns search/, which lists nothing.
func Root(l *library.Library, c *cache.Cache) tree.Dir { return root{l, c} }

type root struct {
	library *library.Library
	cache   *cache.Cache
}

func (root) At(context.Context, int) (tree.Entry, error) { return tree.Entry{}, io.EOF }

func (r root) Lookup(_ context.Context, name string) (tree.Entry, error) {
	return r.narrow(nil, name)
}

func (r root) narrow(terms []query.Term, name string) (tree.Entry, error) {
	term, err := query.Parse(name)
	if err != nil && strings.HasPrefix(name, ".") {
		return tree.Entry{}, fs.ErrNotExist // tools look for .git and .ignore everywhere
	}
	if err != nil {
		return tree.Entry{}, fmt.Errorf("%w (%w)", err, fs.ErrInvalid)
	}
	d := &dir{
		root: r, terms: append(slices.Clip(terms), term),
		matchers: cache.NewTable[struct{}, *query.Matcher](r.cache), hits: cache.NewTable[graphID, *hits](r.cache),
		covered: cache.NewTable[extent, []bool](r.cache), slots: slots{library: r.library},
	}
	return tree.Entry{Name: name, Slot: tree.NoSlot, Dir: d, Hidden: true, Changing: true}, nil
}

// dir lists the matches of some terms.
type dir struct {
	root
	terms    []query.Term
	matchers *cache.Table[struct{}, *query.Matcher]
	hits     *cache.Table[graphID, *hits]
	covered  *cache.Table[extent, []bool]
	slots    slots
}

func (d *dir) matcher() *query.Matcher {
	m, _ := d.matchers.Get(struct{}{}, func() (*query.Matcher, int, error) {
		return query.NewMatcher(d.terms), len(d.terms) << 16, nil
	})
	return m
}

// At implements tree.Dir. It returns io.EOF for a slot that no match has been given
// yet.
func (d *dir) At(ctx context.Context, slot int) (tree.Entry, error) {
	r, err := d.slots.holding(slot)
	if err != nil {
		return tree.Entry{}, err
	}
	dump := r.dump.in(d.library)
	if dump == nil {
		return tree.Entry{}, tree.ErrGone
	}
	h, err := d.hitsIn(ctx, graphRef{dump, r.graph})
	if err != nil {
		return tree.Entry{}, asGone(err)
	}
	return h.entry(r, slot-r.first), nil
}

// asGone returns tree.ErrGone in place of an error about a dump that has gone.
func asGone(err error) error {
	if tree.IsGone(err) {
		return tree.ErrGone
	}
	return err
}

var resultName = regexp.MustCompile(`^(\d+):[^:=~]*:(\d+):[^=~]*$`)

// Lookup implements tree.Dir.
func (d *dir) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	parts := resultName.FindStringSubmatch(name)
	if parts == nil {
		return d.narrow(d.terms, name)
	}
	dump, _ := strconv.Atoi(parts[1])
	graph, _ := strconv.Atoi(parts[2])
	p := graphRef{d.library.Numbered(dump), graph}
	if err := d.checkCovered(ctx, p); err != nil {
		return tree.Entry{}, asGone(err)
	}
	h, err := d.hitsIn(ctx, p)
	if err != nil {
		return tree.Entry{}, asGone(err)
	}
	n, ok := h.numbers[name]
	if !ok {
		return tree.Entry{}, fs.ErrNotExist
	}
	return h.entry(d.slots.claim(p.id(), len(h.names)), n), nil
}

var (
	_ tree.Dir         = (*dir)(nil)
	_ tree.Snapshotter = (*dir)(nil)
)

// Snapshot implements tree.Snapshotter.
func (d *dir) Snapshot() tree.Dir {
	return &results{dir: d, stream: newStream(d.matcher(), d.library.Dumps(), func(ctx context.Context, p graphRef) (span, error) {
		h, err := d.hitsIn(ctx, p)
		if err != nil {
			return span{}, err
		}
		return span{graphID: p.id(), count: len(h.names)}, nil
	})}
}

// results is one listing of a query. It searches only as far as its reader has asked.
type results struct {
	*dir
	stream    *stream[span]
	positions spans
}

func (l *results) At(ctx context.Context, position int) (tree.Entry, error) {
	for position >= l.positions.end() {
		found, err := l.stream.next(ctx)
		if err != nil {
			return tree.Entry{}, err
		}
		if found.count > 0 {
			l.positions.add(found.graphID, found.count)
		}
	}
	r, _ := l.positions.find(position) // The positions of a listing have no gaps.
	entry, err := l.dir.At(ctx, l.slots.claim(r.graphID, r.count).first+position-r.first)
	if tree.IsGone(err) { // The position stays taken, so that the later matches keep theirs.
		return tree.Entry{Slot: tree.NoSlot, Hidden: true}, nil
	}
	return entry, err
}
