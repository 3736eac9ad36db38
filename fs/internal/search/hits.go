package search

import (
	"fmt"
	"path"
	"strings"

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

func (d *dir) hitsIn(p place) (*hits, error) {
	return d.hits.Get(p, func() (h *hits, size int, err error) {
		h = &hits{numbers: map[string]int{}}
		err = p.search(d.matcher(), func(c *bgvview.Contents, matches []match) {
			h.graphDir = strings.Repeat("../", len(d.terms)+1) + "dumps/" + p.dump.Name + "/" + c.GraphPath(p.graph) + "/"
			start := fmt.Sprintf("%d:%s:%d:", p.dump.Number, path.Base(p.dump.Name), p.graph)
			var taken names.Set
			for n, match := range matches {
				name := nameOf(start, match, &taken)
				h.names = append(h.names, name)
				h.paths = append(h.paths, match.path)
				h.numbers[name] = n
				size += 100 + len(name) + len(match.path)
			}
		})
		return h, size + len(h.graphDir), err
	})
}

// notTerm keeps a result from reading as a term.
var notTerm = strings.NewReplacer("=", "_", "~", "_")

func nameOf(start string, match match, taken *names.Set) string {
	name := start + names.Slug(strings.ReplaceAll(match.prefix, "/", ",")) + match.node.Name()
	const longest = 240
	name = notTerm.Replace(plain.Prefix(name, longest))
	return strings.ReplaceAll(taken.Claim(name), "~", ":")
}

func (h *hits) entry(r run, n int) tree.Entry {
	return tree.Entry{Name: h.names[n], Slot: r.first + n, Link: h.graphDir + h.paths[n], Version: r.place.dump.Version}
}
