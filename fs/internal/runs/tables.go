package runs

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"bgvfs/cache"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/tree"
)

// The names of the tables.
const (
	CompilationsTable = "compilations.tsv"
	PhasesTable       = "phases.tsv"
)

var renderers = map[string]func(context.Context, []*Compilation) ([]byte, error){
	CompilationsTable: compilationsText,
	PhasesTable:       phasesText,
}

type tables struct {
	library *library.Library
	// Both are by the library's Changes.
	compilations *cache.Table[uint64, []*Compilation]
	texts        *cache.Table[tableKey, []byte]
}

type tableKey struct {
	scope   library.Scope
	name    string
	changes uint64
}

// Tables returns the tables of a library's compilations, which follow its changes.
func Tables(l *library.Library, c *cache.Cache) library.Tables {
	t := &tables{l, cache.NewTable[uint64, []*Compilation](c), cache.NewTable[tableKey, []byte](c)}
	return func(scope library.Scope, name string) (tree.File, error) {
		if renderers[name] == nil {
			return nil, fs.ErrNotExist
		}
		return tree.RenderedSlowly(func(ctx context.Context) ([]byte, error) { return t.text(ctx, tableKey{scope, name, l.Changes()}) }), nil
	}
}

func (t *tables) text(ctx context.Context, key tableKey) ([]byte, error) {
	return t.texts.GetContext(ctx, key, func(ctx context.Context) ([]byte, int, error) {
		all, err := t.all(ctx, key.changes)
		if err != nil {
			return nil, 0, err
		}
		var covered []*Compilation
		for _, c := range all {
			if c.isWithin(key.scope) {
				covered = append(covered, c)
			}
		}
		text, err := renderers[key.name](ctx, covered)
		return text, cap(text), err
	})
}

// all is what any table starts from, so that a compilation has the same row in each.
func (t *tables) all(ctx context.Context, changes uint64) ([]*Compilation, error) {
	return t.compilations.GetContext(ctx, changes, func(ctx context.Context) (all []*Compilation, size int, err error) {
		all, err = Of(ctx, t.library.Dumps())
		const perGraph = 300 // with its row in the catalogue, which it keeps alive
		for _, c := range all {
			size += perGraph * len(c.Graphs)
		}
		return all, size, err
	})
}

// isWithin looks at the first and the last graph, as a compilation is in two dumps at most.
func (c *Compilation) isWithin(scope library.Scope) bool {
	if scope.Run != "" && c.Run != scope.Run {
		return false
	}
	ends := [...]Graph{c.Graphs[0], c.Graphs[len(c.Graphs)-1]}
	return scope.Path == "" || slices.ContainsFunc(ends[:], func(g Graph) bool {
		below, ok := strings.CutPrefix(g.Dump.Name, scope.Path)
		return ok && (below == "" || below[0] == '/')
	})
}
