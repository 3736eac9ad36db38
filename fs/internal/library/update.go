package library

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"bgvfs/fs/internal/mounts"
	"bgvfs/fs/internal/view"
	"bgvfs/index"
	"bgvfs/internal/guard"
)

// Expect says that bgvfs itself is about to write a file, which Refresh will
// then mount directly under dumps/.
func (l *Library) Expect(path string, grows bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if f := l.files[path]; f == nil || f.root != nil {
		if f != nil && f.live { // the kernel keeps the others' names for good
			l.withdraw(f)
		}
		l.register(path, nil).grows = grows
	}
}

// Refresh mounts a file as it is now, or takes it away if it has gone. It
// passes over a file that is neither expected nor within a source. It returns
// why the file is not mounted.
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
	earlier, dump, err, current := f.source, f.dump, f.err, l.files[path] == f
	l.mu.RUnlock()
	if !current || earlier != nil && earlier.Stale() == nil {
		return err
	}
	var grower view.Grower
	if dump != nil && f.grows {
		grower, _ = dump.View.(view.Grower)
	}
	if grower == nil {
		earlier = nil
	}
	source, grew := l.index.Update(f.File, earlier)
	if !grew || grower.Grow(l.viewSource(f, source)) != nil {
		l.mount(f, source)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	f.source = source
	if errors.Is(f.err, fs.ErrNotExist) && f.root != nil && f.root.IsDir && l.files[path] == f {
		delete(l.files, path)
	}
	return f.err
}

// healing is a live file's store. A failed read may be the only sign that the
// file has changed, as when it was rewritten and taken to have grown.
type healing struct {
	*index.Source
	refresh func()
}

func (h healing) ReadAt(p []byte, offset int64) (int, error) {
	n, err := h.Source.ReadAt(p, offset)
	if err != nil && h.Stale() != nil {
		go h.refresh()
	}
	return n, err
}

func (l *Library) fileAt(path string) *file {
	l.mu.Lock()
	defer l.mu.Unlock()
	if f := l.files[path]; f != nil {
		return f
	}
	for i := range l.roots {
		if l.roots[i].Holds(path) {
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

	file   *file
	source *index.Source
}

// Stale says how a mounted file differs from what is shown of it, or returns nil.
func (s State) Stale() error { return s.source.Stale() }

// States returns those of the files that are dumps or look like one, by path.
func (l *Library) States() (states []State) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	for path, f := range l.files {
		if f.source != nil && !errors.Is(f.err, index.ErrNotDump) {
			states = append(states, State{path, f.dump, f.err, f, f.source})
		}
	}
	slices.SortFunc(states, func(a, b State) int { return cmp.Compare(a.Path, b.Path) })
	return states
}
