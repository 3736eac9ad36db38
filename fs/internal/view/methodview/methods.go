// Package methodview shows methods/: the compilations of some dumps, sorted by their method.
//
// A directory holds only names: its scope, its method, and which compilation it stands
// for. At each request it finds the rest in an index of the scope, which is made anew
// whenever a dump comes, goes or grows. So no directory is ever stale, not even one in
// which a shell stands. The entries of a compilation are the rows of a menu
// (compilation.go), and phases.go has the code of each of its graphs.
package methodview

import (
	"context"
	"io"
	"io/fs"
	"slices"
	"strconv"

	"bgvfs/cache"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/text/names"
)

// Name is the name of the directory.
const Name = "methods"

// Finder returns the compilations that a scope holds now.
type Finder func(context.Context, library.Scope) ([]*run.Compilation, error)

// View makes the methods/ of any scope of a library, and holds the caches behind them.
type View struct {
	library *library.Library
	find    Finder
	cache   *cache.Cache

	indexes       *cache.Table[indexKey, *index]
	stories       *cache.Table[storyKey, []byte]
	surveys       *cache.Table[phasesKey, *survey]
	lirs          *cache.Table[lirKey, []byte]
	installations *cache.Table[indexKey, []installed]
	texts         *cache.Table[textKey, []byte]
	pages         *cache.Table[compilationKey, []byte]
	inlinings     *cache.Table[compilationKey, []byte]
}

// New returns the view of a library. It reads nothing.
func New(l *library.Library, find Finder, c *cache.Cache) *View {
	return &View{
		library: l, find: find, cache: c,
		indexes:       library.NewTable[indexKey, *index](l),
		stories:       cache.NewTable[storyKey, []byte](c),
		surveys:       cache.NewTable[phasesKey, *survey](c),
		pages:         cache.NewTable[compilationKey, []byte](c),
		inlinings:     cache.NewTable[compilationKey, []byte](c),
		lirs:          library.NewTable[lirKey, []byte](l),
		installations: library.NewTable[indexKey, []installed](l),
		texts:         cache.NewTable[textKey, []byte](c),
	}
}

// Dir returns the methods/ of a scope. toDumps is the relative path from the parent of that
// directory to dumps/, and is empty or ends in a slash.
func (v *View) Dir(scope library.Scope, toDumps string) tree.Dir {
	return methodsDir{place: place{v, scope, toDumps}}
}

// place says where a methods/ stands.
type place struct {
	*View
	scope   library.Scope
	toDumps string
}

// mayGo is the Version of a name that may go away, but always means the same thing.
const mayGo = 1

// methodsDir has a directory for each method.
type methodsDir struct {
	place
	// listed is set in a snapshot. It is filled by the first call of At.
	listed *[]string
}

var _ tree.Snapshotter = methodsDir{}

// Snapshot implements tree.Snapshotter, so that a new method shifts no listing.
func (d methodsDir) Snapshot() tree.Dir { return methodsDir{d.place, new([]string)} }

func (d methodsDir) names(ctx context.Context) ([]string, error) {
	if d.listed != nil && *d.listed != nil {
		return *d.listed, nil
	}
	x, err := d.index(ctx)
	if err != nil {
		return nil, err
	}
	if d.listed != nil {
		*d.listed = x.names
	}
	return x.names, nil
}

func (d methodsDir) At(ctx context.Context, position int) (tree.Entry, error) {
	all, err := d.names(ctx)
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
		return tree.Entry{Name: name, Slot: tree.NoSlot, Dir: atDir(d.atAddress), Hidden: true}, nil
	}
	x, err := d.index(ctx)
	if err != nil {
		return tree.Entry{}, err
	}
	if x.methods[name] == nil {
		return tree.Entry{}, fs.ErrNotExist
	}
	return d.entry(name), nil
}

func (d methodsDir) entry(name string) tree.Entry {
	return tree.Entry{Name: name, Slot: tree.NoSlot, Dir: methodDir{place: d.place, name: name}, Changing: true, Version: mayGo}
}

// methodDir lists story.txt and last, and then the method's compilations by number. It is
// empty once the method has gone.
type methodDir struct {
	place
	name string
	// listed is set in a snapshot. It is filled by the first call of At.
	listed *[]*member
}

var _ tree.Snapshotter = methodDir{}

// Snapshot implements tree.Snapshotter, so that a compilation which goes shifts no listing.
func (d methodDir) Snapshot() tree.Dir { return methodDir{d.place, d.name, new([]*member)} }

func (d methodDir) members(ctx context.Context) ([]*member, error) {
	if d.listed != nil && *d.listed != nil {
		return *d.listed, nil
	}
	x, err := d.index(ctx)
	if err != nil {
		return nil, err
	}
	if d.listed != nil {
		*d.listed = x.methods[d.name]
	}
	return x.methods[d.name], nil
}

const (
	storyName = "story.txt"
	lastName  = "last"
)

var namedEntries = []string{storyName, lastName}

func (d methodDir) At(ctx context.Context, position int) (tree.Entry, error) {
	all, err := d.members(ctx)
	if err != nil {
		return tree.Entry{}, err
	}
	if len(all) == 0 || position >= len(namedEntries)+len(all) {
		return tree.Entry{}, io.EOF
	}
	if position >= len(namedEntries) {
		return d.compilationEntry(all[position-len(namedEntries)]), nil
	}
	if namedEntries[position] == lastName {
		last := lastDone(all).number
		return tree.Entry{Name: lastName, Slot: tree.NoSlot, Link: strconv.Itoa(last), Version: uint64(last)}, nil
	}
	d.listed = nil // The kernel may keep the entry for long, and a snapshot would keep all its dumps.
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
	entry, err := d.At(ctx, position)
	if err == io.EOF { //nolint:errorlint // a wrapped io.EOF means that a source ended too early
		err = fs.ErrNotExist
	}
	return entry, err
}

// lastDone returns the last compilation that is done, or else the last.
func lastDone(all []*member) *member {
	for _, m := range slices.Backward(all) {
		if m.Outcome == run.Done {
			return m
		}
	}
	return all[len(all)-1]
}

type storyKey struct {
	indexKey
	method string
}

func (d methodDir) story(ctx context.Context) ([]byte, error) {
	return tree.WithoutGone(ctx, d.tryStory)
}

func (d methodDir) tryStory(ctx context.Context) ([]byte, error) {
	x, err := d.index(ctx)
	if err != nil {
		return nil, err
	}
	var all []*run.Compilation
	for _, m := range x.methods[d.name] {
		all = append(all, m.Compilation)
	}
	return d.stories.GetContext(ctx, storyKey{x.key, d.name}, func(ctx context.Context) ([]byte, int, error) {
		story, err := run.StoryOf(ctx, all)
		text := story.Text()
		return text, cap(text), err
	})
}
