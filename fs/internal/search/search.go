// Package search runs queries over the mounted dumps: for the directory in which
// a path is a query, and for the query command.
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

func (root) At(int) (tree.Entry, error) { return tree.Entry{}, io.EOF }

func (r root) Lookup(name string) (tree.Entry, error) { return r.narrow(nil, name) }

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
		matchers: cache.NewTable[struct{}, *query.Matcher](r.cache), hits: cache.NewTable[place, *hits](r.cache),
		covered: cache.NewTable[extent, []bool](r.cache),
	}
	return tree.Entry{Name: name, Slot: tree.NoSlot, Dir: d, Hidden: true, Changing: true}, nil
}

// dir lists the matches of some terms.
type dir struct {
	root
	terms    []query.Term
	matchers *cache.Table[struct{}, *query.Matcher]
	hits     *cache.Table[place, *hits]
	covered  *cache.Table[extent, []bool]
	slots    slots
}

func (d *dir) matcher() *query.Matcher {
	m, _ := d.matchers.Get(struct{}{}, func() (*query.Matcher, int, error) {
		return query.NewMatcher(d.terms), len(d.terms) << 16, nil
	})
	return m
}

// At implements tree.Dir, for the matches that have been met.
func (d *dir) At(slot int) (tree.Entry, error) { return d.AtContext(context.Background(), slot) }

// AtContext implements tree.SlowDir.
func (d *dir) AtContext(ctx context.Context, slot int) (tree.Entry, error) {
	r, ok := d.slots.holding(slot)
	if !ok {
		return tree.Entry{}, io.EOF
	}
	h, err := d.hitsIn(ctx, r.place)
	if err != nil {
		return tree.Entry{}, err
	}
	return h.entry(r, slot-r.first), nil
}

var resultName = regexp.MustCompile(`^(\d+):[^:=~]*:(\d+):[^=~]*$`)

// Lookup implements tree.Dir.
func (d *dir) Lookup(name string) (tree.Entry, error) {
	return d.LookupContext(context.Background(), name)
}

// LookupContext implements tree.SlowDir.
func (d *dir) LookupContext(ctx context.Context, name string) (tree.Entry, error) {
	parts := resultName.FindStringSubmatch(name)
	if parts == nil {
		return d.narrow(d.terms, name)
	}
	dump, _ := strconv.Atoi(parts[1])
	graph, _ := strconv.Atoi(parts[2])
	p := place{d.library.Numbered(dump), graph}
	if err := d.checkCovered(p); err != nil {
		return tree.Entry{}, err
	}
	h, err := d.hitsIn(ctx, p)
	if err != nil {
		return tree.Entry{}, err
	}
	n, ok := h.numbers[name]
	if !ok {
		return tree.Entry{}, fs.ErrNotExist
	}
	return h.entry(d.slots.claim(p, len(h.names)), n), nil
}

var (
	_ tree.SlowDir     = (*dir)(nil)
	_ tree.Snapshotter = (*dir)(nil)
)

// Snapshot implements tree.Snapshotter.
func (d *dir) Snapshot() tree.Dir {
	return &listing{dir: d, stream: newStream(d.matcher(), d.library.Dumps(), func(ctx context.Context, p place) (run, error) {
		h, err := d.hitsIn(ctx, p)
		if err != nil {
			return run{}, err
		}
		return run{place: p, count: len(h.names)}, nil
	})}
}

// listing searches as far as its reader has asked.
type listing struct {
	*dir
	stream    *stream[run]
	positions runs
}

func (l *listing) At(position int) (tree.Entry, error) {
	return l.AtContext(context.Background(), position)
}

func (l *listing) AtContext(ctx context.Context, position int) (tree.Entry, error) {
	for position >= l.positions.end() {
		found, err := l.stream.next(ctx)
		if err != nil {
			return tree.Entry{}, err
		}
		if found.count > 0 {
			l.positions.add(found.place, found.count)
		}
	}
	r := l.positions.find(position)
	return l.dir.AtContext(ctx, l.slots.claim(r.place, r.count).first+position-r.first)
}
