// This file has runs/, and the views that cover many dumps: methods/ and the tables.

package library

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"bgvfs/fs/internal/mounts"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/fs/internal/view/methodview"
	"bgvfs/fs/internal/view/mixview"
	"bgvfs/internal/graal/report"
)

// Scope is some of the dumps: those of a run, or those at or below a path in dumps/.
// The zero Scope is all of them.
type Scope struct {
	Run  string
	Path string
}

// Holds reports whether the scope covers the dump that has a run and a path in dumps/.
func (s Scope) Holds(run, path string) bool {
	inRun := s.Run == "" || run == s.Run
	inFolder := s.Path == "" || mounts.Within(path, s.Path)
	return inRun && inFolder
}

// nameOf returns a name for a file of the scope that no other scope has.
func (s Scope) nameOf(file string) string { return fmt.Sprintf("%s of %q", file, s) }

// toDumps returns the relative path from the scope's directory to dumps/. It is empty or
// ends in a slash.
func (s Scope) toDumps() string {
	switch {
	case s.Run != "":
		return "../../dumps/"
	case s.Path != "":
		return strings.Repeat("../", 1+strings.Count(s.Path, "/"))
	}
	return ""
}

// view returns methods/ or a table of a scope. Such an entry is found by name only.
func (l *Library) view(scope Scope, name string) (tree.Entry, error) {
	// Outputs join any mount, and may later take the name.
	entry := tree.Entry{Name: name, Slot: tree.NoSlot, Hidden: true, Changing: true, Version: viewVersion}
	table := slices.IndexFunc(report.Tables, func(t report.Table) bool { return t.Name == name })
	switch {
	case name == methodview.Name:
		entry.Dir = l.MethodsDir(scope, scope.toDumps())
	case name == mixview.WeightsTable:
		entry.File = tree.Rendered(func(ctx context.Context) ([]byte, error) { return l.weights(ctx, scope) })
	case table >= 0:
		entry.File = tree.Rendered(func(ctx context.Context) ([]byte, error) { return l.Table(ctx, scope, report.Tables[table]) })
	default:
		return tree.Entry{}, fs.ErrNotExist
	}
	return entry, nil
}

// ScopeOf returns the scope of a directory that has the tables of a run.
func ScopeOf(dir tree.Dir) (scope Scope, hasTables bool) {
	switch d := dir.(type) {
	case folderDir:
		return d.folder.scope(), !d.text
	case withViews:
		return Scope{Path: d.path}, true
	}
	return Scope{}, false
}

// Subject returns what the tables of a scope tell of.
func (l *Library) Subject(ctx context.Context, scope Scope) (report.Subject, error) {
	x, err := l.indexOf(ctx, scope)
	if err != nil {
		return report.Subject{}, err
	}
	return x.Subject(), nil
}

// MethodsDir returns the methods/ of a scope. toDumps is as in [methodview.Scope].
func (l *Library) MethodsDir(scope Scope, toDumps string) tree.Dir {
	index := func(ctx context.Context) (*methodview.Index, error) { return l.indexOf(ctx, scope) }
	return methodview.Dir(methodview.Scope{Index: index, ToDumps: toDumps})
}

// untilChange returns a file that is rendered again after any change, and if a dump goes meanwhile.
func (l *Library) untilChange(ctx context.Context, name string, render func(context.Context) ([]byte, error)) ([]byte, error) {
	return tree.WithoutGone(ctx, func(ctx context.Context) ([]byte, error) { return l.rendered.Get(ctx, name, l.Changes(), render) })
}

func (l *Library) weights(ctx context.Context, scope Scope) ([]byte, error) {
	return l.untilChange(ctx, scope.nameOf(mixview.WeightsTable), func(ctx context.Context) ([]byte, error) {
		var captures []view.Dump
		for _, dump := range l.Dumps() {
			if scope.Holds(dump.Run, dump.Name) && !dump.IsOutput {
				captures = append(captures, dump.View)
			}
		}
		return mixview.Weights(ctx, captures)
	})
}

// viewVersion is one that no dump is given.
const viewVersion = 1 << 62

// withViews is the directory of a BGV dump or of a log.
type withViews struct {
	tree.Dir
	library *Library
	path    string
}

func (d withViews) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	if entry, err := d.library.view(Scope{Path: d.path}, name); err == nil {
		return entry, nil
	}
	return d.Dir.Lookup(ctx, name)
}

// RunsDir returns runs/, which must be beside dumps/.
func (l *Library) RunsDir() tree.Dir {
	entries := make(tree.Fixed, len(l.roots))
	for i, root := range l.roots {
		entries[i] = tree.Entry{Name: root.Run, Dir: folderDir{l, root.links, false}, Changing: l.options.Watched}
	}
	return entries
}
