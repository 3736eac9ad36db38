package report

import (
	"context"

	"bgvfs/internal/graal/profile"
	"bgvfs/internal/graal/run"
)

// Subject is a run as one directory of the tree shows it.
type Subject struct {
	*run.Run
	// MethodDir returns the directory in methods/ of a method's Name, or "". CompilationDir returns
	// that of a compilation, or "". Both are the shortest paths that lead there.
	MethodDir      func(name string) string
	CompilationDir func(*run.Compilation) string
}

// Table is a file that covers the compilations of a run.
type Table struct {
	Name   string
	Render func(context.Context, Subject) ([]byte, error)
}

// AsText is the report.
var AsText = Table{"report.txt", Text}

// Tables is the menu of a run. A row gives its file to the root, to each folder, run and dump,
// and to the hint in a dump's info.
var Tables = []Table{
	{"compilations.tsv", ofRun(run.CompilationsTable)},
	{"phases.tsv", ofRun(run.PhasesTable)},
	{"deopts.tsv", ofRun(run.DeoptsTable)},
	{"hot.tsv", ofRun(profile.HotTable)},
	{"allocations.tsv", ofRun(profile.AllocationsTable)},
	{"hot.folded", ofRun(profile.Folded)},
	AsText,
}

func ofRun(render func(context.Context, *run.Run) ([]byte, error)) func(context.Context, Subject) ([]byte, error) {
	return func(ctx context.Context, s Subject) ([]byte, error) { return render(ctx, s.Run) }
}
