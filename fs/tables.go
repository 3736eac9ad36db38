package fs

import (
	"context"
	"io/fs"
	"slices"

	"bgvfs/cache"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/fs/internal/view/methodview"
	"bgvfs/fs/internal/view/mixview"
	"bgvfs/internal/graal/run"
)

// The names of the tables that cover the compilations of a folder or a run.
const (
	compilationsTable = "compilations.tsv"
	phasesTable       = "phases.tsv"
	deoptsTable       = "deopts.tsv"
)

// tables makes the files, and the methods/, that cover a folder or a run. Every cache key holds the
// library's count of changes, so the files follow the dumps under --watch.
type tables struct {
	library      *library.Library
	compilations *cache.Table[uint64, []*run.Compilation]
	texts        *cache.Table[tableKey, []byte]
	methods      *methodview.View
}

type tableKey struct {
	scope   library.Scope
	name    string
	changes uint64
}

func newTables(l *library.Library, c *cache.Cache) *tables {
	t := &tables{library: l, compilations: library.NewTable[uint64, []*run.Compilation](l), texts: cache.NewTable[tableKey, []byte](c)}
	t.methods = methodview.New(l, t.compilationsIn, c)
	return t
}

// renderer makes the text of a table.
type renderer func(*tables, context.Context, library.Scope) ([]byte, error)

var renderers = map[string]renderer{
	compilationsTable:    ofCompilations(run.CompilationsTable),
	phasesTable:          ofCompilations(run.PhasesTable),
	deoptsTable:          ofCompilations(run.DeoptsTable),
	mixview.WeightsTable: (*tables).weights,
}

// entry is a library.Tables.
func (t *tables) entry(scope library.Scope, name string) (tree.Entry, error) {
	if name == methodview.Name {
		return tree.Entry{Dir: t.methods.Dir(scope, scope.ToDumps())}, nil
	}
	render := renderers[name]
	if render == nil {
		return tree.Entry{}, fs.ErrNotExist
	}
	cached := func(ctx context.Context) ([]byte, error) {
		return t.texts.GetContext(ctx, tableKey{scope, name, t.library.Changes()}, func(ctx context.Context) ([]byte, int, error) {
			text, err := render(t, ctx, scope)
			return text, cap(text), err
		})
	}
	return tree.Entry{File: tree.Rendered(func(ctx context.Context) ([]byte, error) { return tree.WithoutGone(ctx, cached) })}, nil
}

func ofCompilations(render func(context.Context, []*run.Compilation) ([]byte, error)) renderer {
	return func(t *tables, ctx context.Context, scope library.Scope) ([]byte, error) {
		covered, err := t.compilationsIn(ctx, scope)
		if err != nil {
			return nil, err
		}
		return render(ctx, covered)
	}
}

// compilationsIn picks a scope's compilations out of those of the whole library, so that
// a compilation has the same row in every table. An output is in no table but its own.
func (t *tables) compilationsIn(ctx context.Context, scope library.Scope) (covered []*run.Compilation, err error) {
	if output := t.library.OutputOf(scope); output != nil && output.Graphs != nil {
		return run.Of(ctx, []*run.Source{output.Graphs})
	}
	all, err := t.compilations.GetContext(ctx, t.library.Changes(), func(ctx context.Context) ([]*run.Compilation, int, error) {
		all, err := t.library.Compilations(ctx)
		return all, run.Size(all), err
	})
	if err != nil {
		return nil, err
	}
	isHeld := func(s *run.Source) bool { return scope.Holds(s.Run, s.Name) }
	for _, c := range all {
		if slices.ContainsFunc(c.Sources(), isHeld) {
			covered = append(covered, c)
		}
	}
	return covered, nil
}

func (t *tables) weights(ctx context.Context, scope library.Scope) ([]byte, error) {
	var views []view.Dump
	for _, dump := range t.library.Dumps() {
		if scope.Holds(dump.Run, dump.Name) && !dump.IsOutput {
			views = append(views, dump.View)
		}
	}
	return mixview.Weights(ctx, views)
}
