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
func listIn[T any](ctx context.Context, scope *Scope, snapshot *[]T, list func(*Index) ([]T, error)) ([]T, error) {
	if snapshot != nil && *snapshot != nil {
		return *snapshot, nil
	}
	x, err := scope.Index(ctx)
	if err != nil {
		return nil, err
	}
	all, err := list(x)
	if snapshot != nil {
		*snapshot = all
	}
	return all, err
}

func (d methodsDir) At(ctx context.Context, position int) (tree.Entry, error) {
	all, err := listIn(ctx, d.scope, d.snapshot, func(x *Index) ([]string, error) {
		x.progress.Announce() // A recursive tool lists the methods, and then reads the first.
		return x.names, nil
	})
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
	if _, err := x.named(name); err != nil {
		return tree.Entry{}, err
	}
	entry := d.entry(name)
	entry.Hidden = x.methods[name] == nil
	return entry, nil
}

func (d methodsDir) entry(name string) tree.Entry {
	return tree.Entry{Name: name, Slot: tree.NoSlot, Dir: methodDir{scope: d.scope, name: name}, Changing: true, Version: mayGo}
}

// methodDir lists story.txt, last, last.2 and so on, and then the compilations that its name stands
// for, by number. It has only story.txt if no VM of the method has dumps, and is empty once the method has gone.
type methodDir struct {
	scope *Scope
	name  string
	// snapshot is set by Snapshot, and is filled by the first call of At.
	snapshot *[]tree.Entry
}

var _ tree.Snapshotter = methodDir{}

// Snapshot implements tree.Snapshotter, so that a compilation which goes shifts no listing.
func (d methodDir) Snapshot() tree.Dir { return methodDir{d.scope, d.name, new([]tree.Entry)} }

const (
	storyName = "story.txt"
	lastName  = "last"
)

// told returns the compilations that the directory's name stands for in an index.
func (d methodDir) told(x *Index) []*listed {
	all, _ := x.named(d.name)
	return all
}

// in returns those of them that are in the directory.
func (d methodDir) in(x *Index) []*listed { return withDirectories(d.told(x)) }

func compilationsOf(all []*listed) []*run.Compilation {
	return lists.Map(all, func(m *listed) *run.Compilation { return m.Compilation })
}

func (d methodDir) At(ctx context.Context, position int) (tree.Entry, error) {
	entries, err := listIn(ctx, d.scope, d.snapshot, func(x *Index) ([]tree.Entry, error) { return d.entries(ctx, d.told(x)) })
	if err != nil {
		return tree.Entry{}, err
	}
	if position >= len(entries) {
		return tree.Entry{}, io.EOF
	}
	return entries[position], nil
}

func (d methodDir) entries(ctx context.Context, told []*listed) ([]tree.Entry, error) {
	if len(told) == 0 {
		return nil, nil
	}
	all := withDirectories(told)
	if len(all) == 0 {
		return []tree.Entry{d.storyEntry()}, nil
	}
	others, err := lastOfOtherMethods(ctx, all)
	if err != nil {
		return nil, err
	}
	entries := []tree.Entry{d.storyEntry(), linkTo(lastName, all, lastDone(all))}
	for i, last := range others {
		entries = append(entries, linkTo(lastName+"."+strconv.Itoa(i+2), all, last))
	}
	for i, m := range all {
		entries = append(entries, d.scope.compilationEntry(m, i+1))
	}
	return entries, nil
}

func (d methodDir) storyEntry() tree.Entry {
	d.snapshot = nil // The kernel may keep the entry for long, and a snapshot would keep all its dumps.
	return tree.Entry{
		Name: storyName, Slot: tree.NoSlot, File: tree.Rendered(d.story),
		Costly: true, Changing: true, Version: mayGo,
	}
}

func linkTo(name string, all []*listed, target *listed) tree.Entry {
	position, _ := slices.BinarySearchFunc(all, target, func(a, b *listed) int { return a.number - b.number })
	return tree.Entry{Name: name, Slot: tree.NoSlot, Link: strconv.Itoa(position + 1), Version: uint64(position + 1)}
}

func (d methodDir) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	x, err := d.scope.Index(ctx)
	if err != nil {
		return tree.Entry{}, err
	}
	all := d.in(x)
	digits, isLink := strings.CutPrefix(name, lastName+".")
	switch number, isNumber := names.Number(digits); {
	case name == storyName && len(d.told(x)) > 0:
		return d.storyEntry(), nil
	case len(all) > 0 && name == lastName:
		return linkTo(name, all, lastDone(all)), nil
	case !isNumber || number < 1 || number > len(all):
		return tree.Entry{}, fs.ErrNotExist
	case isLink:
		return entryNamed(ctx, d, number, name)
	default:
		return d.scope.compilationEntry(all[number-1], number), nil
	}
}

// lastOfOtherMethods returns the targets of last.2, last.3 and so on. The methods are numbered in the order
// of their first compilations, and the first takes the number of the one that last leads to. So when
// last moves to another method, at most two other links change.
func lastOfOtherMethods(ctx context.Context, all []*listed) ([]*listed, error) {
	keys, err := run.Methods(ctx, compilationsOf(all))
	if err != nil {
		return nil, err
	}
	methodOf := func(m *listed) run.MethodKey { return keys[m.Compilation] }
	byMethod := lists.Group(all, methodOf)
	lasts := lists.Map(lists.DistinctBy(all, methodOf), func(first *listed) *listed { return lastDone(byMethod[methodOf(first)]) })
	lasts[slices.Index(lasts, lastDone(all))] = lasts[0]
	return lasts[1:], nil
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
	all := run.WithUndumped(compilationsOf(d.told(x)))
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
	for i, m := range d.in(x) {
		if strconv.Itoa(i+1) == name {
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
