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
	"maps"
	"path"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"

	"bgvfs/cache"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/query"
	"bgvfs/internal/text/names"
	"bgvfs/internal/text/plain"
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

// hits are the links to the matches in one graph.
type hits struct {
	graphDir     string
	names, paths []string
	numbers      map[string]int
}

func (d *dir) hitsIn(ctx context.Context, p graphRef) (*hits, error) {
	return d.hits.GetContext(ctx, p.id(), func(ctx context.Context) (h *hits, size int, err error) {
		source := searchableOf(p.dump)
		_, graphPath, err := source.locate(p.graph)
		if err != nil {
			return nil, 0, err
		}
		h = &hits{numbers: map[string]int{}}
		h.graphDir = strings.Repeat("../", len(d.terms)+1) + "dumps/" + p.dump.Name + "/" + graphPath + "/"
		start := fmt.Sprintf("%d:%s:%d:", p.dump.Number, path.Base(p.dump.Name), p.graph)
		var taken names.Set
		err = source.search(ctx, d.matcher(), p.graph, func(found match) {
			name, dir := found.link()
			name = resultNamed(start+name, &taken)
			h.numbers[name] = len(h.names)
			h.names = append(h.names, name)
			h.paths = append(h.paths, dir)
			size += 100 + len(name) + len(dir)
		})
		return h, size + len(h.graphDir), err
	})
}

// notTerm replaces the characters that would make the name of a match parse as a term.
var notTerm = strings.NewReplacer("=", "_", "~", "_")

func resultNamed(name string, taken *names.Set) string {
	const longest = 240
	name = notTerm.Replace(plain.Prefix(name, longest))
	return strings.ReplaceAll(taken.Claim(name), "~", ":")
}

func (h *hits) entry(r span, n int) tree.Entry {
	return tree.Entry{Name: h.names[n], Slot: r.first + n, Link: h.graphDir + h.paths[n], Version: r.dump.version}
}

// dumpID names a dump without keeping it alive. The kernel may remember a query's directory for as
// long as the mount lasts, so that directory must not point to a dump that may be removed.
type dumpID struct {
	number  int
	version uint64
}

func idOf(d *library.Dump) dumpID { return dumpID{d.Number, d.Version} }

// in returns the dump, or nil if it has gone.
func (id dumpID) in(l *library.Library) *library.Dump {
	d := l.Numbered(id.number)
	if d == nil || d.Version != id.version {
		return nil
	}
	return d
}

// graphID is a graphRef that does not keep its dump alive.
type graphID struct {
	dump  dumpID
	graph int
}

func (p graphRef) id() graphID { return graphID{idOf(p.dump), p.graph} }

// span is the range of consecutive slots that the matches in one graph have.
type span struct {
	graphID
	first, count int
}

// spans are sorted by their first slots.
type spans []span

func (rs spans) end() int {
	if len(rs) == 0 {
		return 0
	}
	return rs[len(rs)-1].first + rs[len(rs)-1].count
}

func (rs *spans) add(p graphID, count int) {
	*rs = append(*rs, span{p, rs.end(), count})
}

// find returns the span that holds a number, if there is one.
func (rs spans) find(number int) (span, bool) {
	i := sort.Search(len(rs), func(i int) bool { return number < rs[i].first+rs[i].count })
	if i == len(rs) || number < rs[i].first {
		return span{}, false
	}
	return rs[i], true
}

// slots gives each match of a query a slot that never changes, which the FUSE adapter needs.
// The matches of a graph get consecutive slots when the graph is first met, so memory grows
// with the number of graphs, and not with the number of matches.
type slots struct {
	library *library.Library

	mu      sync.Mutex // guards the rest
	spans   spans
	claimed map[graphID]span
	next    int // the first slot that has never been given out
	pruneAt int // the number of spans at which those of removed dumps are dropped
}

func (s *slots) claim(p graphID, count int) span {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r, ok := s.claimed[p]; ok {
		return r
	}
	if len(s.spans) >= s.pruneAt {
		s.prune()
	}
	if s.claimed == nil {
		s.claimed = map[graphID]span{}
	}
	r := span{p, s.next, count}
	s.next += count
	s.spans = append(s.spans, r)
	s.claimed[p] = r
	return r
}

// prune drops the spans of the dumps that have gone. It is next due when the number of spans has
// doubled, so its cost for each claim is constant. It needs mu.
func (s *slots) prune() {
	hasGone := func(r span) bool { return r.dump.in(s.library) == nil }
	s.spans = slices.DeleteFunc(s.spans, hasGone)
	maps.DeleteFunc(s.claimed, func(_ graphID, r span) bool { return hasGone(r) })
	s.pruneAt = 2 * len(s.spans)
}

// holding returns the span of a slot. It returns io.EOF for a slot that has not been given out yet.
func (s *slots) holding(slot int) (span, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slot >= s.next {
		return span{}, io.EOF
	}
	r, ok := s.spans.find(slot)
	if !ok {
		return span{}, tree.ErrGone
	}
	return r, nil
}
