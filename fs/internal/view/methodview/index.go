package methodview

import (
	"context"
	"maps"
	"slices"
	"strings"

	"bgvfs/fs/internal/ahead"
	"bgvfs/fs/internal/library"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/text/names"
)

// index holds the compilations of a scope at one time, named and numbered.
type index struct {
	view    *View
	key     indexKey
	names   []string             // of the methods' directories, sorted
	methods map[string][]*member // by those names
	walk    []*member            // in the order in which a recursive tool meets them
	byID    map[identity]*member
	dumps   map[*run.Source]*library.Dump

	progress ahead.Progress // of a reader, along walk
}

type indexKey struct {
	scope   library.Scope
	changes uint64
}

// identity tells a compilation from all others for as long as the library lasts. It stays
// the same while the compilation's dump grows.
type identity struct {
	dump       int
	version    uint64
	firstGraph int
}

// member is a compilation in an index.
type member struct {
	*run.Compilation
	index    *index
	id       identity
	number   int // is the name of its directory
	position int // in the index's walk
}

func (p place) index(ctx context.Context) (*index, error) {
	key := indexKey{p.scope, p.library.Changes()}
	return p.indexes.GetContext(ctx, key, func(ctx context.Context) (*index, int, error) {
		all, err := p.find(ctx, p.scope)
		if err != nil {
			return nil, 0, err
		}
		return p.newIndex(key, all), run.Size(all), nil
	})
}

func (v *View) newIndex(key indexKey, all []*run.Compilation) *index {
	dumps := map[*run.Source]*library.Dump{}
	for _, dump := range v.library.Dumps() {
		dumps[dump.Graphs] = dump
	}
	// A dump may have gone since its compilations were found.
	hasGone := func(s *run.Source) bool { return dumps[s] == nil }
	x := &index{view: v, key: key, dumps: dumps, methods: map[string][]*member{}, byID: map[identity]*member{}}
	for _, c := range run.InOrder(all) {
		if slices.ContainsFunc(c.Sources(), hasGone) {
			continue
		}
		first := c.Graphs[0]
		dump := dumps[first.Source]
		name := dirName(c.Name)
		m := &member{Compilation: c, index: x, id: identity{dump.Number, dump.Version, first.Number}}
		m.number = len(x.methods[name]) + 1
		x.methods[name] = append(x.methods[name], m)
		x.byID[m.id] = m
	}
	x.names = slices.Sorted(maps.Keys(x.methods))
	for _, name := range x.names {
		for _, m := range x.methods[name] {
			m.position = len(x.walk)
			x.walk = append(x.walk, m)
		}
	}
	return x
}

// dirName returns the name of a method's directory. The name is never empty or hidden, cannot
// be taken for an option, and is not that of at/.
func dirName(method string) string {
	name := names.Slug(method)
	// A slug is cut at the end, so the methods of a class with a long name would all share one.
	if dot := strings.LastIndexByte(method, '.'); dot >= 0 {
		own := names.Slug(method[dot:])
		if !strings.HasSuffix(name, own) {
			name = names.Slug(method[:dot]) + own
		}
	}
	if name == "" || name[0] == '.' || name[0] == '-' || name == atName {
		return "_" + name
	}
	return name
}
