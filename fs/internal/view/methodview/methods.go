// Package methodview shows methods/: the compilations of some dumps, sorted by their method.
//
// A directory holds only names: its scope, its method, and which compilation it stands
// for. At each request it finds the rest in the present [Index] of the scope. So no
// directory is ever stale, not even one in which a shell stands. The entries of a compilation
// are the rows of a menu (compilation.go), and phases.go has the code of each of its graphs.
package methodview

import (
	"context"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/names"
)

// Name is the name of the directory.
const Name = "methods"

// Scope is the dumps that one methods/ covers.
type Scope struct {
	// Index returns the index of those dumps as they are now.
	Index func(context.Context) (*Index, error)
	// ToDumps is the relative path from the parent of methods/ to dumps/. It is empty or ends in a slash.
	ToDumps string
}

// Dir returns the methods/ of a scope. It reads nothing.
func Dir(scope Scope) tree.Dir { return methodsDir{scope: &scope} }

// mayGo is the Version of a name that may go away, but always means the same thing.
const mayGo = 1

// methodsDir has a directory for each method.
type methodsDir struct {
	scope *Scope
	// snapshot is set by Snapshot, and is filled by the first call of At.
	snapshot *[]string
}

var _ tree.Snapshotter = methodsDir{}

// Snapshot implements tree.Snapshotter, so that a new method shifts no listing.
func (d methodsDir) Snapshot() tree.Dir { return methodsDir{d.scope, new([]string)} }

// listIn returns a list of the scope's present index. If snapshot is not nil, it keeps the first such list.
func listIn[T any](ctx context.Context, scope *Scope, snapshot *[]T, list func(*Index) []T) ([]T, error) {
	if snapshot != nil && *snapshot != nil {
		return *snapshot, nil
	}
	x, err := scope.Index(ctx)
	if err != nil {
		return nil, err
	}
	if snapshot != nil {
		*snapshot = list(x)
	}
	return list(x), nil
}

func (d methodsDir) At(ctx context.Context, position int) (tree.Entry, error) {
	all, err := listIn(ctx, d.scope, d.snapshot, func(x *Index) []string { return x.names })
	if err != nil {
		return tree.Entry{}, err
	}
	if position >= len(all) {
		return tree.Entry{}, io.EOF
	}
	return d.entry(all[position]), nil
}

func (d methodsDir) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	if name == atName {
		return tree.Entry{Name: name, Slot: tree.NoSlot, Dir: atDir(d.scope.atAddress), Hidden: true}, nil
	}
	x, err := d.scope.Index(ctx)
	if err != nil {
		return tree.Entry{}, err
	}
	if x.methods[name] == nil {
		return tree.Entry{}, fs.ErrNotExist
	}
	return d.entry(name), nil
}

func (d methodsDir) entry(name string) tree.Entry {
	return tree.Entry{Name: name, Slot: tree.NoSlot, Dir: methodDir{scope: d.scope, name: name}, Changing: true, Version: mayGo}
}

// methodDir lists story.txt and last, and then the method's compilations by number. It is
// empty once the method has gone.
type methodDir struct {
	scope *Scope
	name  string
	// snapshot is set by Snapshot, and is filled by the first call of At.
	snapshot *[]*listed
}

var _ tree.Snapshotter = methodDir{}

// Snapshot implements tree.Snapshotter, so that a compilation which goes shifts no listing.
func (d methodDir) Snapshot() tree.Dir { return methodDir{d.scope, d.name, new([]*listed)} }

const (
	storyName = "story.txt"
	lastName  = "last"
)

var namedEntries = []string{storyName, lastName}

func (d methodDir) At(ctx context.Context, position int) (tree.Entry, error) {
	all, err := listIn(ctx, d.scope, d.snapshot, func(x *Index) []*listed { return x.methods[d.name] })
	if err != nil {
		return tree.Entry{}, err
	}
	if len(all) == 0 || position >= len(namedEntries)+len(all) {
		return tree.Entry{}, io.EOF
	}
	if position >= len(namedEntries) {
		return d.scope.compilationEntry(all[position-len(namedEntries)]), nil
	}
	if namedEntries[position] == lastName {
		last := lastDone(all).number
		return tree.Entry{Name: lastName, Slot: tree.NoSlot, Link: strconv.Itoa(last), Version: uint64(last)}, nil
	}
	d.snapshot = nil // The kernel may keep the entry for long, and a snapshot would keep all its dumps.
	return tree.Entry{
		Name: storyName, Slot: tree.NoSlot, File: tree.Rendered(d.story),
		Costly: true, Changing: true, Version: mayGo,
	}, nil
}

func (d methodDir) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	position := slices.Index(namedEntries, name)
	if number, ok := names.Number(name); ok && number > 0 {
		position = len(namedEntries) + number - 1
	}
	if position < 0 {
		return tree.Entry{}, fs.ErrNotExist
	}
	return entryNamed(ctx, d, position, name)
}

// lastDone returns the last compilation that is done, or else the last.
func lastDone(all []*listed) *listed {
	for _, m := range slices.Backward(all) {
		if m.Outcome == run.Done {
			return m
		}
	}
	return all[len(all)-1]
}

func (d methodDir) story(ctx context.Context) ([]byte, error) {
	return tree.WithoutGone(ctx, d.tryStory)
}

func (d methodDir) tryStory(ctx context.Context) ([]byte, error) {
	x, err := d.scope.Index(ctx)
	if err != nil {
		return nil, err
	}
	dumped := lists.Map(x.methods[d.name], func(m *listed) *run.Compilation { return m.Compilation })
	all := run.WithUndumped(dumped)
	return x.caches.files.Get(ctx, storyName, run.StoryVersion(all), func(ctx context.Context) ([]byte, error) {
		story, err := run.StoryOf(ctx, all)
		return story.Text(), err
	})
}

// These let a command or an edit name a group or a graph by its path in methods/.
var (
	_ view.Derived = methodDir{}
	_ view.Derived = phasesDir{}
)

// Original returns the group of a compilation.
func (d methodDir) Original(ctx context.Context, name string) (string, error) {
	x, err := d.scope.Index(ctx)
	if err != nil {
		return "", err
	}
	for _, m := range x.methods[d.name] {
		if strconv.Itoa(m.number) == name {
			return m.Path, nil
		}
	}
	return "", nil
}

// Original returns the graph of a listing or a diff.
func (d phasesDir) Original(ctx context.Context, name string) (string, error) {
	c, err := d.compilation.current(ctx)
	if err != nil {
		return "", err
	}
	for position, phase := range c.Phases {
		if suffix, ok := strings.CutPrefix(name, c.stem(position)); ok && (suffix == codeSuffix || suffix == diffSuffix) {
			return phase.Path(), nil
		}
	}
	return "", nil
}
