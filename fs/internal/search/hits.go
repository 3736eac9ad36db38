package search

import (
	"context"
	"fmt"
	"path"
	"strings"

	"bgvfs/fs/internal/tree"
	"bgvfs/internal/text/names"
	"bgvfs/internal/text/plain"
)

// hits are the links to the matches in one graph.
type hits struct {
	graphDir     string
	names, paths []string
	numbers      map[string]int
}

func (d *dir) hitsIn(ctx context.Context, p graphRef) (*hits, error) {
	return d.hits.GetContext(ctx, p.id(), func(ctx context.Context) (h *hits, size int, err error) {
		graphPath, links, err := searchableOf(p.dump).links(ctx, d.matcher(), p.graph)
		h = &hits{numbers: map[string]int{}}
		h.graphDir = strings.Repeat("../", len(d.terms)+1) + "dumps/" + p.dump.Name + "/" + graphPath + "/"
		start := fmt.Sprintf("%d:%s:%d:", p.dump.Number, path.Base(p.dump.Name), p.graph)
		var taken names.Set
		for n, link := range links {
			name := resultNamed(start+link.name, &taken)
			h.names = append(h.names, name)
			h.paths = append(h.paths, link.path)
			h.numbers[name] = n
			size += 100 + len(name) + len(link.path)
		}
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
