// Package locate says what a path in the tree names: a run, a dump, or a part of a dump.
//
// A path is followed through every link. An entry of text/ or methods/ that shows a group or a graph
// stands for that group or graph. The arguments of commands and the paths of edits (edits.go) are
// both read in this way, and so is a path about which another process asks a mount.
package locate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/fs/internal/view/bgvview"
	"bgvfs/fs/internal/view/methodview"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	textnames "bgvfs/internal/text/names"
	"bgvfs/internal/text/plain"
)

// Kind is the kind of thing that a path names.
type Kind int

// The kinds.
const (
	Other       Kind = iota // such as a property, or search/
	Run                     // the root, dumps/, one of its folders, or runs/NAME
	Dump                    // of any format
	Group                   // of a BGV dump
	Compilation             // a directory in methods/, which stands for its group
	Graph                   // or a subgraph
	Node                    // of a graph
	Tree                    // of a model
)

// Part describes a thing in terms that hold in any process that has opened its dump.
type Part struct {
	Kind Kind
	// Names lead from the dump's directory to the thing. For a run they lead from the root.
	Names []string
	// Number is that of the group, the graph or the tree. For a dump it is bgv.NoGroup.
	Number int
	NodeID int32
	// These are set for a methods/ and the directories in it. Scope is the path from the root to the
	// directory that has the methods/, and InMethods is the rest, as in methods/M/1.
	Scope, InMethods string
}

// Thing is what a path names.
type Thing struct {
	Part
	Dump *library.Dump // nil for what lies in no dump
	// Load decodes the graph of a Graph or a Node.
	Load func(context.Context) (*ir.Graph, error)
}

// Path returns the thing's own path from the root, which has no links but those to unlisted names.
func (t Thing) Path() string {
	if t.Dump == nil {
		return path.Join(t.Names...)
	}
	return path.Join("dumps", t.Dump.Name, path.Join(t.Names...))
}

// Finder follows paths in the tree of a library.
type Finder struct {
	Library *library.Library
	Root    tree.Dir
}

// Find returns what a path from the root names.
func (f Finder) Find(ctx context.Context, path string) (Thing, error) {
	trail, err := tree.Resolve(ctx, f.Root, path)
	if err != nil {
		return Thing{}, err
	}
	return f.thingAt(ctx, trail)
}

func (f Finder) thingAt(ctx context.Context, given []tree.Entry) (Thing, error) {
	shown, err := f.original(ctx, given)
	if err != nil {
		return Thing{}, err
	}
	var t Thing
	trail := given
	if shown != nil {
		trail = shown
	}
	t.Dump, t.Names = f.dumpOf(trail)
	part, isPart := bgvview.PartOf(trail[len(trail)-1].Dir)
	switch {
	case t.Dump == nil && isRun(trail):
		t.Kind = Run
	case t.Dump == nil:
	case len(t.Names) == 0:
		t.Kind = Dump
		t.Number = bgv.NoGroup
	case isPart:
		t.Kind = kindOf(part, shown != nil && namesOf(given)[0] != "text")
		t.Number = part.Number
		t.NodeID = part.NodeID
		t.Load = part.Load
	case t.Dump.View.Overview().IsModel:
		if number, ok := treeNamed(t.Names); ok {
			t.Kind = Tree
			t.Number = number
		}
	}
	names := namesOf(given)
	isOwnKind := t.Kind == Compilation || t.Kind == Other
	if at := slices.Index(names, methodview.Name); at >= 0 && isOwnKind && given[len(given)-1].Dir != nil {
		t.Scope = path.Join(names[:at]...)
		t.InMethods = path.Join(names[at:]...)
	}
	return t, nil
}

func kindOf(part bgvview.Part, isInMethods bool) Kind {
	switch {
	case part.IsNode:
		return Node
	case part.Load != nil:
		return Graph
	case isInMethods:
		return Compilation
	}
	return Group
}

// treeNamed returns the number of the tree for nodes/N, and for a file such as trees/N.txt.
func treeNamed(names []string) (number int, ok bool) {
	if len(names) != 2 || names[0] != "nodes" && names[0] != "trees" {
		return 0, false
	}
	digits, _, _ := strings.Cut(names[1], ".")
	return textnames.Number(digits)
}

// isRun takes a trail that leads into no dump. The unlisted entries of a folder, such as its
// methods/, are no folders.
func isRun(trail []tree.Entry) bool {
	names := namesOf(trail)
	if len(names) == 0 {
		return true
	}
	isUnlisted := func(entry tree.Entry) bool { return entry.Hidden }
	return (names[0] == "dumps" || names[0] == "runs") && !slices.ContainsFunc(trail[2:], isUnlisted)
}

// original follows a trail that ends in text/ or methods/ to what it shows in dumps/. It returns
// nil for any other trail.
func (f Finder) original(ctx context.Context, trail []tree.Entry) ([]tree.Entry, error) {
	names := namesOf(trail)
	if len(names) == 0 {
		return nil, nil
	}
	last := len(names) - 1
	if names[0] == "text" {
		names[0] = "dumps"
		if trail[last+1].File != nil {
			names[last] = strings.TrimSuffix(names[last], ".txt")
		}
		shown, _ := tree.Resolve(ctx, f.Root, strings.Join(names, "/")) // A file such as props.txt may have none.
		return shown, nil
	}
	parent, ok := trail[last].Dir.(view.Derived)
	if !ok {
		return nil, nil
	}
	shown, err := parent.Original(ctx, names[last])
	if shown == "" || err != nil {
		return nil, err
	}
	return tree.Resolve(ctx, f.Root, "dumps/"+shown)
}

// namesOf returns the names of a trail below the root. The unlisted target of a link, such as
// .nodes, gets the name of its link.
func namesOf(trail []tree.Entry) (names []string) {
	for i, entry := range trail {
		switch {
		case i == 0:
		case entry.Hidden && strings.HasPrefix(entry.Name, "."):
			names = append(names, entry.Name[1:])
		default:
			names = append(names, entry.Name)
		}
	}
	return names
}

// dumpOf returns the dump that a trail leads into, and the names below that dump. For any other
// trail it returns nil, and the names below the root.
func (f Finder) dumpOf(trail []tree.Entry) (*library.Dump, []string) {
	names := namesOf(trail)
	if len(names) > 0 && names[0] == "dumps" {
		if dump, below := f.Library.DumpAt(names[1:]); dump != nil {
			return dump, below
		}
	}
	return nil, names
}

// DumpsOf returns the dumps that a thing is made of, in the library's order. Truffle writes the trees
// of a compilation into a file of their own, and a compilation is numbered and found in a log by
// its position among those of its method. So a compilation needs the dumps of all of those.
func (f Finder) DumpsOf(ctx context.Context, t Thing) ([]*library.Dump, error) {
	switch {
	case t.Kind == Run:
		return f.Library.DumpsBelow(t.Path()), nil
	case t.Dump == nil:
		return nil, nil
	case t.Kind != Compilation:
		return []*library.Dump{t.Dump}, nil
	}
	own, err := f.Library.Run(ctx, library.Scope{Path: t.Dump.Name})
	if err != nil {
		return nil, err
	}
	isNeeded := map[*run.Source]bool{}
	for _, c := range t.Among(own.Compilations) {
		for _, other := range c.VM.Dumped() {
			for _, g := range other.Graphs {
				isNeeded[g.Source] = isNeeded[g.Source] || other.Name == c.Name
			}
		}
	}
	dumps := slices.DeleteFunc(f.Library.Dumps(), func(d *library.Dump) bool { return d != t.Dump && !isNeeded[d.Graphs] })
	if !slices.Contains(dumps, t.Dump) {
		return nil, tree.ErrGone
	}
	return dumps, nil
}

// Among returns the compilations that have a graph within the thing.
func (t Thing) Among(all []*run.Compilation) []*run.Compilation {
	prefix := t.Path() + "/"
	isInside := func(g run.Graph) bool { return strings.HasPrefix("dumps/"+g.Path(), prefix) }
	isOutside := func(c *run.Compilation) bool { return !slices.ContainsFunc(c.Graphs, isInside) }
	return slices.DeleteFunc(slices.Clone(all), isOutside)
}

// Explain returns the error of a lookup as the user is told it, with the path as it was written.
// If the path leads nowhere, the error is an [fs.ErrNotExist].
func Explain(path string, err error) error {
	isExplained := errors.As(err, new(*tree.MissingError))
	if errors.Is(err, fs.ErrNotExist) && !isExplained || errors.Is(err, syscall.ENOTDIR) {
		return missingError(path)
	}
	return fmt.Errorf("%s: %w", quotable(path), err)
}

// missingError is the error for a path that leads nowhere.
type missingError string

func (path missingError) Error() string { return quotable(string(path)) + ": no such path" }
func (missingError) Unwrap() error      { return fs.ErrNotExist }

// quotable cuts a path for a message. A line of edits may have megabytes.
func quotable(path string) string { return plain.Cut(path, 500) }
