package library

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"bgvfs/codec"
	"bgvfs/fs/internal/mounts"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/index"
	"bgvfs/internal/format"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/guard"
)

// This file keeps the library up to date while it is mounted. A refresh does nothing if
// the file is unchanged. If a dump has only grown, the index resumes its scan, and the
// view is extended in place. Any other change gives a new Dump with a new Version, so that
// the kernel does not serve what it has cached of the old one.

// Expect says that bgvfs itself is about to write a file, which Refresh will
// then mount directly under dumps/. A file that grows is a BGV dump.
func (l *Library) Expect(path string, grows bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	earlier := l.files[path]
	if earlier != nil && earlier.root == nil {
		return // it is expected already
	}
	// A fixed source stays beside the new dump, as the kernel keeps its name for good.
	if earlier != nil && earlier.role == watched {
		for _, f := range earlier.withMembers() {
			l.withdraw(f)
		}
	}
	f := &file{File: index.File{Path: path, Hint: hintOf(format.Given, "")}, role: output}
	if grows {
		f.role = recording
		f.Hint = hintOf(format.Given, format.BGV)
	}
	l.files[path] = f
}

// Refresh mounts a file as it is now, or takes it away if it has gone. It
// passes over a file that is neither expected nor within a source. It returns
// why the file is not mounted as it is now.
func (l *Library) Refresh(path string) error {
	return guard.Run(func() error { return l.refresh(path) })
}

func (l *Library) refresh(path string) error {
	l.updates.RLock()
	defer l.updates.RUnlock()
	f := l.fileAt(path)
	if f == nil {
		return nil
	}
	f.update.Lock()
	defer f.update.Unlock()
	l.mu.RLock()
	earlier := f.state()
	current := l.files[path] == f
	toIndex := l.toIndex(f)
	l.mu.RUnlock()
	if !current || earlier.source != nil && earlier.Stale() == nil {
		return earlier.Err
	}
	var grower view.Grower
	if earlier.Dump != nil && f.role.grows() {
		grower, _ = earlier.Dump.View.(view.Grower)
	}
	resumed := earlier.source
	if grower == nil {
		resumed = nil // so that it is scanned whole
	}
	source, grew := l.index.Update(toIndex, resumed)
	if errors.Is(source.Err, index.ErrTemporaryIndex) {
		l.retrying.Do(func() { go l.retry() })
		if earlier.source != nil && earlier.Err == nil {
			l.mu.Lock()
			defer l.mu.Unlock()
			f.behind = source.Err
			return source.Err
		}
	}
	if grew {
		grew = grower.Grow(l.viewSource(earlier.Dump, source)) == nil
		l.noticeChangeIn(run.DirectoryOf(f.Path))
	}
	if !grew {
		l.mount(f, source)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	f.source = source
	f.behind = nil
	if errors.Is(f.err, fs.ErrNotExist) && f.root != nil && f.root.IsDir && l.files[path] == f {
		delete(l.files, path)
	}
	return f.err
}

// refreshingStore is the store of a file that may change. It starts a refresh when a read
// fails and the file has changed. A failed read is the only sign of a change for a reader
// that is already inside the dump or came through search/, and for a file that was
// rewritten but seemed only to have grown. refreshOutputs is needed as well, because a
// listing or a cached file reads nothing from the store.
type refreshingStore struct {
	*index.Source
	dump *Dump
}

var _ codec.Store = refreshingStore{}

func (h refreshingStore) ReadAt(p []byte, offset int64) (int, error) {
	n, err := h.Source.ReadAt(p, offset)
	if err == nil || err == io.EOF { //nolint:errorlint // an io.ReaderAt does not wrap it
		return n, err
	}
	return n, h.explain(err)
}

func (h refreshingStore) Get(key string) ([]byte, error) {
	value, err := h.Source.Get(key)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return value, err
	}
	return nil, h.explain(err)
}

func (h refreshingStore) explain(err error) error {
	if h.Stale() == nil {
		return err
	}
	go h.dump.hasGone() // the failed read does not wait for the scan
	return &tree.StaleError{Err: err, HasGone: h.dump.hasGone}
}

// hasGone refreshes the file of a dump that may go, and reports whether the dump has been
// removed or replaced.
func (d *Dump) hasGone() bool {
	if d.Lifetime.Err() == nil {
		_ = d.library.Refresh(d.file.outermost().Path) // status tells why a file is not mounted
	}
	return d.Lifetime.Err() != nil
}

// fileAt returns the file at a path, and registers it if it is new and within a root.
// Otherwise it returns nil.
func (l *Library) fileAt(path string) *file {
	l.mu.Lock()
	defer l.mu.Unlock()
	if f := l.files[path]; f != nil {
		return f
	}
	for i := range l.roots {
		if l.roots[i].Holds(path) && !l.isAmongOutputs(&l.roots[i], path) {
			return l.register(path, &l.roots[i])
		}
	}
	return nil
}

// Known returns the files that the library knows of at a path, or under it.
func (l *Library) Known(path string) (paths []string) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if l.files[path] != nil {
		return []string{path}
	}
	for known := range l.files {
		if mounts.Within(known, path) {
			paths = append(paths, known)
		}
	}
	return paths
}

// State is what has become of a source file.
type State struct {
	Path string
	Dump *Dump // nil if it is not mounted
	Err  error // why not
	// Damage is that of a container, whose whole members have states of their own.
	Damage *codec.Damage

	onDisk string
	behind error
	root   *Root
	source *index.Source
}

// state needs mu.
func (f *file) state() State {
	state := State{Path: f.Path, Dump: f.dump, Err: f.err, onDisk: f.outermost().Path, behind: f.outermost().behind, root: f.root, source: f.source}
	if f.source != nil && len(f.source.Members) > 0 {
		state.Damage = f.source.Damage
	}
	return state
}

// Stale says how a mounted file differs from what is shown of it, or returns nil.
func (s State) Stale() error {
	err := s.source.Stale()
	if err != nil && s.behind != nil {
		return fmt.Errorf("%w; %w", err, s.behind)
	}
	return err
}

// States returns the state of each file that is a dump, has failed to be read as one, or
// is a damaged container. They are sorted by path.
func (l *Library) States() (states []State) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	for _, outer := range l.files {
		for _, f := range outer.withMembers() {
			state := f.state()
			if state.Dump != nil || state.Damage != nil || state.Err != nil && !errors.Is(state.Err, index.ErrNotDump) {
				states = append(states, state)
			}
		}
	}
	slices.SortFunc(states, func(a, b State) int { return cmp.Compare(a.Path, b.Path) })
	return states
}

// leastPause is the time between two tries at a file that the index had no room for.
const leastPause = time.Second

// retry refreshes the files that the temporary index had no room for, until the library is closed.
// Nothing announces that there is room again.
func (l *Library) retry() {
	for pause := leastPause; ; {
		select {
		case <-l.lifetime.Done():
			return
		case <-time.After(pause):
		}
		start := time.Now()
		for _, path := range l.waitingForRoom() {
			_ = l.Refresh(path) // status tells if there is still no room
		}
		// A large file may be scanned for a long time before the room runs out, so the pause
		// grows with the time that the round took.
		pause = max(leastPause, 10*time.Since(start))
	}
}

func (l *Library) waitingForRoom() (paths []string) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	for path, f := range l.files {
		if f.behind != nil || errors.Is(f.err, index.ErrTemporaryIndex) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// rank orders the dumps of a watched mount as [Open] would meet their files. Their numbers
// cannot serve, because a watched file gets its number when it arrives.
type rank struct {
	root int // Outputs and recordings have no root, and come last.
	// path has NUL for each slash, so that it sorts as a walk of the directories does.
	path   string
	member int // the position in its container
}

// rankOf needs mu.
func (l *Library) rankOf(f *file) rank {
	outer := f.outermost()
	for i := range l.roots {
		if outer.root == &l.roots[i] {
			return rank{i, strings.ReplaceAll(outer.Path, "/", "\x00"), slices.Index(outer.members, f)}
		}
	}
	return rank{root: len(l.roots)}
}

func byRank(a, b *Dump) int {
	return cmp.Or(cmp.Compare(a.rank.root, b.rank.root), cmp.Compare(a.rank.path, b.rank.path), cmp.Compare(a.rank.member, b.rank.member))
}
