package search

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"bgvfs/fs/internal/query"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view/bgvview"
	"bgvfs/internal/names"
	"bgvfs/internal/plain"
)

// hits are the links to the matches in one graph.
type hits struct {
	graphDir     string
	names, paths []string
	numbers      map[string]int
}

func (d *dir) hitsIn(p query.Place) (*hits, error) {
	return d.hits.Get(p, func() (h *hits, size int, err error) {
		h = &hits{numbers: map[string]int{}}
		err = d.matcher().Visit(p, func(c *bgvview.Contents, matches []query.Match) {
			h.graphDir = strings.Repeat("../", len(d.terms)+1) + "dumps/" + p.Dump.Name + "/" + c.GraphPath(p.Graph) + "/"
			start := fmt.Sprintf("%d:%s:%d:", p.Dump.Number, path.Base(p.Dump.Name), p.Graph)
			var taken names.Set
			for n, match := range matches {
				name := nameOf(start, match, &taken)
				h.names, h.paths, h.numbers[name] = append(h.names, name), append(h.paths, match.Path), n
				size += 100 + len(name) + len(match.Path)
			}
		})
		return h, size + len(h.graphDir), err
	})
}

// notTerm keeps a result from reading as a term.
var notTerm = strings.NewReplacer("=", "_", "~", "_")

func nameOf(start string, match query.Match, taken *names.Set) string {
	name := start + names.Slug(strings.ReplaceAll(match.Prefix, "/", ",")) + strconv.Itoa(int(match.Node.ID)) + "-" + names.Slug(match.Node.ShortClass())
	const longest = 240
	name = notTerm.Replace(plain.Prefix(name, longest))
	return strings.ReplaceAll(taken.Claim(name), "~", ":")
}

func (h *hits) entry(r run, n int) tree.Entry {
	return tree.Entry{Name: h.names[n], Slot: r.first + n, Link: h.graphDir + h.paths[n], Version: r.place.Dump.Version}
}
