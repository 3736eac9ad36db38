package library

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"

	"bgvfs/codec"
	"bgvfs/fs/internal/mounts"
	"bgvfs/index"
	"bgvfs/internal/format"
	"bgvfs/internal/graal/beside"
	"bgvfs/internal/parallel"
)

// This file indexes the files beside the dumps. The dumps' own index is sealed once they
// are mounted, and these files must not delay that. So the files of one kind in one folder
// or archive, which are called a shelf, have a lasting index of their own. It is opened when
// one of them is first read. A file that comes or changes later is scanned into that
// index's temporary database.

// shelfKey has a folder, an archive or a given file as its place.
type shelfKey struct {
	place string
	kind  *beside.Kind
}

type shelf struct {
	shelfKey
	// The mu of neighbours guards these.
	files     map[string]index.File // the files on disk, by their paths
	hasShrunk bool                  // is set while sources may have a file that has been removed

	mu      sync.Mutex // is held during a scan, and guards the fields below
	index   *index.Index
	sources map[string]*index.Source // by the path on disk
}

// shelve sets the function that opens a file. onDisk is the file itself, or the
// archive that holds it. It needs the mu of neighbours.
func (l *Library) shelve(f *beside.File, place string, onDisk index.File) {
	onDisk.Hint = f.Kind.Name
	key := shelfKey{place, f.Kind}
	s := l.neighbours.shelves[key]
	if s == nil {
		s = &shelf{shelfKey: key, files: map[string]index.File{}, sources: map[string]*index.Source{}}
		l.neighbours.shelves[key] = s
	}
	s.files[onDisk.Path] = onDisk
	var source *index.Source // the shelf's mu guards it
	load := func() (err error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if source == nil {
			source, err = l.scanBeside(s, onDisk, f.Path)
		}
		return err
	}
	f.Open = func(ctx context.Context) (codec.Store, []byte, error) {
		// The scan goes on if the caller leaves, as the next caller will need it.
		err := parallel.Await(ctx, load)
		if err != nil {
			if ctx.Err() == nil {
				f.NoteUnjoined(err.Error())
			}
			return nil, nil, err
		}
		return source, source.Summary, nil
	}
}

// scanBeside returns the source at a path in its present state. It needs the shelf's mu.
func (l *Library) scanBeside(s *shelf, onDisk index.File, path string) (*index.Source, error) {
	if err := l.lifetime.Err(); err != nil {
		return nil, err
	}
	if s.index == nil {
		if err := l.openShelf(s); err != nil {
			return nil, err
		}
	}
	l.dropRemovedSources(s)
	if earlier := s.sources[onDisk.Path]; earlier == nil || earlier.Stale() != nil {
		s.sources[onDisk.Path], _ = s.index.Update(onDisk, nil)
	}
	source := memberAt(s.sources[onDisk.Path], onDisk.Path, path)
	if source == nil {
		return nil, fs.ErrNotExist
	}
	if source.Err != nil {
		return nil, source.Err
	}
	return source, nil
}

// unshelve forgets the files at or under a path that no longer exist, and closes each shelf that
// is then empty. It needs the mu of neighbours.
func (l *Library) unshelve(path string) {
	if l.lifetime.Err() != nil { // Close has the shelves now.
		return
	}
	for key, s := range l.neighbours.shelves {
		if mounts.Within(s.place, path) {
			for shelved := range s.files {
				s.dropIfRemoved(shelved)
			}
		} else {
			s.dropIfRemoved(path)
		}
		if len(s.files) == 0 {
			delete(l.neighbours.shelves, key)
			l.neighbours.closing.Go(func() { _ = s.close() }) // Nothing will read that index again.
		}
	}
}

// dropIfRemoved needs the mu of neighbours.
func (s *shelf) dropIfRemoved(path string) {
	file, isShelved := s.files[path]
	if !isShelved {
		return
	}
	if _, err := os.Stat(file.Location()); errors.Is(err, fs.ErrNotExist) {
		delete(s.files, path)
		s.hasShrunk = true
	}
}

// dropRemovedSources lets the index drop the records of the files that have left a shelf. It needs
// the shelf's mu.
func (l *Library) dropRemovedSources(s *shelf) {
	l.neighbours.mu.Lock()
	defer l.neighbours.mu.Unlock()
	if !s.hasShrunk {
		return
	}
	s.hasShrunk = false
	maps.DeleteFunc(s.sources, func(path string, _ *index.Source) bool {
		_, isShelved := s.files[path]
		return !isShelved
	})
}

// memberAt returns the source at a path, which is or leads through the path of outer.
func memberAt(outer *index.Source, outerPath, path string) *index.Source {
	if outerPath == path || outer.Err != nil {
		return outer
	}
	for _, m := range outer.Members {
		if inner := outerPath + "/" + m.Path; mounts.Within(path, inner) {
			return memberAt(m.Source, inner, path)
		}
	}
	return nil
}

// maxScannedTogether is the most files of a kind with OnePerDump that get a lasting index. If a
// shelf has more, each is scanned into the temporary database when it is first read.
const maxScannedTogether = 16

func (l *Library) openShelf(s *shelf) error {
	l.neighbours.mu.Lock()
	files := slices.Collect(maps.Values(s.files))
	l.neighbours.mu.Unlock()
	if len(files) == 0 { // The shelf has been dropped.
		return fs.ErrNotExist
	}
	root := l.options.IndexRoot
	if files[0].Copy != "" { // Nothing could use the index of a pipe again.
		root = ""
	}
	if s.kind.OnePerDump && len(files) > maxScannedTogether {
		root = ""
		files = nil
	}
	opened, sources, err := index.Open(l.lifetime, index.Options{
		Root: root, Arguments: []string{s.place}, Part: s.kind.Name, Cache: l.options.Cache,
		Choose: s.choose, Progress: func(int64, int64) {}, Warn: func(string) {},
	}, files)
	if err != nil {
		return err
	}
	s.index = opened
	for i, file := range files {
		s.sources[file.Path] = sources[i]
	}
	return nil
}

// choose takes the files of the shelf's kind, and the archives that may hold some.
func (s *shelf) choose(file index.File, head []byte) (index.Format, error) {
	if archive := format.ContainerShownBy(head); archive != nil && (!file.IsMember || format.HasContainerExtension(file.Path)) {
		return index.Format{Name: archive.Name, Container: archive}, nil
	}
	if file.IsMember && beside.Recognise(file.Path, head, false) != s.kind {
		return index.Format{}, index.ErrNotDump
	}
	return index.Format{Name: s.kind.Name, Scan: s.kind.Scan}, nil
}

// closeShelves waits for the scans that are under way, which the end of the lifetime cuts short.
func (l *Library) closeShelves() (err error) {
	l.end()
	l.neighbours.mu.Lock()
	shelves := slices.Collect(maps.Values(l.neighbours.shelves))
	l.neighbours.mu.Unlock()
	for _, s := range shelves {
		err = errors.Join(err, s.close())
	}
	l.neighbours.closing.Wait()
	return err
}

// close waits for a scan that is under way, and closes the shelf's index.
func (s *shelf) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	opened := s.index
	if opened == nil {
		return nil
	}
	s.index = nil
	return opened.Close()
}
