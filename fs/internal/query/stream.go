package query

import (
	"io"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/view/bgvview"
	"bgvfs/internal/guard"
)

// Place is a graph of a mounted dump.
type Place struct {
	Dump  *library.Dump
	Graph int
}

// Contents returns those of the dump, which must be BGV.
func (p Place) Contents() (*bgvview.Contents, error) { return p.Dump.View.(*bgvview.Dump).Contents() }

func (m *Matcher) covers(d *library.Dump) bool {
	_, hasGraphs := d.View.(*bgvview.Dump)
	return hasGraphs && m.passes(fieldDump, d.Name, path.Base(d.Name), filepath.Base(d.Path))
}

// Covers reports whether there is such a graph, and the terms on dumps and titles let it pass.
func (m *Matcher) Covers(p Place) bool {
	if !m.covers(p.Dump) {
		return false
	}
	c, err := p.Contents()
	return err == nil && p.Graph < c.NumGraphs() && m.passes(fieldTitle, c.Graph(p.Graph).Title)
}

// Visit decodes a graph, and gives its matches to use. They are valid until that returns.
func (m *Matcher) Visit(p Place, use func(*bgvview.Contents, []Match)) error {
	c, err := p.Contents()
	if err != nil {
		return err
	}
	return c.Archive.Visit(c.Catalogue, p.Graph, func(g *bgv.Graph) { use(c, m.Matches(g)) })
}

// Stream goes through the graphs that may hold a match, in dump order. It
// works on all cores, a few graphs ahead of its reader, and only within Next.
type Stream[R any] struct {
	matcher  *Matcher
	evaluate func(Place) (R, error)

	dumps   []*library.Dump
	places  []Place
	results []R
}

// NewStream returns a stream of what evaluate makes of each such graph.
func NewStream[R any](m *Matcher, dumps []*library.Dump, evaluate func(Place) (R, error)) *Stream[R] {
	dumps = slices.DeleteFunc(slices.Clone(dumps), func(d *library.Dump) bool { return !m.covers(d) })
	return &Stream[R]{matcher: m, evaluate: evaluate, dumps: dumps}
}

// Next returns the next result, or io.EOF.
func (s *Stream[R]) Next() (result R, err error) {
	for len(s.results) == 0 && err == nil {
		switch {
		case len(s.places) > 0:
			s.results, err = takeSome(&s.places, s.evaluate)
		case len(s.dumps) > 0:
			var places [][]Place
			places, err = takeSome(&s.dumps, s.sieve)
			s.places = slices.Concat(places...)
		default:
			err = io.EOF
		}
	}
	if err == nil {
		result, s.results = s.results[0], s.results[1:]
	}
	return result, err
}

func (s *Stream[R]) sieve(d *library.Dump) (places []Place, err error) {
	c, err := Place{Dump: d}.Contents()
	if err != nil {
		return nil, err
	}
	graphs, err := s.matcher.candidates(c)
	for _, n := range graphs {
		places = append(places, Place{d, n})
	}
	return places, err
}

// takeSome maps the head of a queue in parallel. If that fails, the queue stays as it is.
func takeSome[In, Out any](queue *[]In, each func(In) (Out, error)) ([]Out, error) {
	cores := runtime.GOMAXPROCS(0)
	out := make([]Out, min(len(*queue), 16*cores))
	var workers errgroup.Group
	workers.SetLimit(cores)
	for i := range out {
		workers.Go(func() error {
			return guard.Run(func() (err error) {
				out[i], err = each((*queue)[i])
				return err
			})
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	*queue = (*queue)[len(out):]
	return out, nil
}
