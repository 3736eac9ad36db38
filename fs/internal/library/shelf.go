// This file indexes the files beside the dumps. The dumps' own index is sealed once they are
// mounted, and these files must not delay that. Nor must a reader of one kind wait for the others.
// So the files of each kind, which are called a shelf, have a lasting index that is opened when one
// of them is first read. A file that comes or changes later goes into its temporary database.
//
// A run has a .cfg file for each dump, and a reader of one must not wait for thousands. So the first few
// of such a kind are scanned singly, into a temporary index. Whoever reads more is likely to read them all.

package library

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"bgvfs/codec"
	"bgvfs/fs/internal/mounts"
	"bgvfs/index"
	"bgvfs/internal/format"
	"bgvfs/internal/graal/beside"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/parallel"
)

type shelf struct {
	library *Library
	kind    *run.Kind

	opening           sync.Mutex // is held while an index is opened, and guards singles
	index, forSingles atomic.Pointer[index.Index]
	singles           int // counts the scans that forSingles was given

	mu    sync.Mutex          // guards files; no other lock is taken under it
	files map[string]*shelved // by their paths
}

// shelved is a file on disk, which is of the shelf's kind or is an archive that holds such files.
type shelved struct {
	stamped

	mu     sync.Mutex // is held during a scan, and guards the fields below
	source *index.Source
	// scanner has read all of source. It is kept only for a log that may grow.
	scanner run.Scanner
}

func newShelves(l *Library) map[*run.Kind]*shelf {
	shelves := map[*run.Kind]*shelf{}
	for _, kind := range beside.Kinds {
		shelves[kind] = &shelf{library: l, kind: kind, files: map[string]*shelved{}}
	}
	return shelves
}

// add returns a new version of the file at a path. onDisk is the file itself, or the archive that holds it.
func (s *shelf) add(path string, onDisk stamped) *run.File {
	onDisk.Hint = s.kind.Name
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files[onDisk.Path] == nil {
		s.files[onDisk.Path] = &shelved{stamped: onDisk}
	}
	v := &version{shelf: s, holder: s.files[onDisk.Path], path: path}
	return run.NewFile(path, s.kind, v.read)
}

func (s *shelf) holderAt(path string) *shelved {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.files[path]
}

// version is one version of a file. It stays as it was at its first read.
type version struct {
	shelf  *shelf
	holder *shelved
	path   string
	known  atomic.Pointer[scanned]
}

type scanned struct {
	// facts is nil for a kind with OnePerDump. Its files are many and seldom read twice, so the index alone has theirs.
	facts   run.Facts
	content *index.Source
}

func (v *version) read(ctx context.Context) (run.Facts, io.ReaderAt, error) {
	if v.known.Load() == nil {
		// The scan goes on if the caller leaves, and its result is kept for the next caller.
		if err := parallel.Await(ctx, v.learn); err != nil {
			return nil, nil, err
		}
	}
	known := v.known.Load()
	if known.facts != nil {
		return known.facts, known.content, nil
	}
	facts, err := v.shelf.kind.Stored(known.content)
	return facts, known.content, err
}

func (v *version) learn() (err error) {
	l := v.shelf.library
	defer func() {
		if err != nil {
			l.noteFailedRead()
		}
	}()
	l.updates.RLock()
	defer l.updates.RUnlock()
	opened, err := v.shelf.indexForScan()
	if err != nil {
		return err
	}
	v.holder.mu.Lock()
	defer v.holder.mu.Unlock()
	if v.known.Load() != nil {
		return nil
	}
	known, err := v.shelf.scan(opened, v.holder, v.path)
	if err == nil {
		v.known.Store(&known)
	}
	return err
}

// scan returns the present state of the file at a path. It needs the holder's mu.
func (s *shelf) scan(opened *index.Index, holder *shelved, path string) (scanned, error) {
	if holder.source == nil || holder.source.Stale() != nil {
		holder.source, _ = opened.Update(holder.File, holder.source)
	}
	source := memberAt(holder.source, holder.Path, path)
	switch {
	case source == nil:
		return scanned{}, fs.ErrNotExist
	case source.Err != nil:
		return scanned{}, source.Err
	case len(source.Members) > 0:
		return scanned{}, errors.New("it is an archive: unpack it first")
	case s.kind.OnePerDump:
		return scanned{content: source}, nil
	case holder.scanner != nil && source == holder.source:
		return scanned{holder.scanner.Facts(), source}, nil
	}
	facts, err := s.kind.Stored(source)
	return scanned{facts, source}, err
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

// maxSingles is the most files of a kind with OnePerDump that are scanned singly.
const maxSingles = 16

// indexForScan returns the index in which to look for a file, and opens it if need be.
func (s *shelf) indexForScan() (*index.Index, error) {
	l := s.library
	s.opening.Lock()
	defer s.opening.Unlock()
	if err := l.lifetime.Err(); err != nil || s.index.Load() != nil {
		return s.index.Load(), err
	}
	if s.singles == 0 {
		l.FilesBeside() // With every directory listed, each command finds the same files in the lasting index.
	}
	s.mu.Lock()
	holders := slices.Collect(maps.Values(s.files))
	s.mu.Unlock()
	options := index.Options{
		Part: s.kind.Name, Cache: l.options.Cache, Choose: s.choose,
		Progress: func(int64, int64) {}, Warn: func(string) {}, ReadFailed: l.noteFailedRead,
	}
	if s.kind.OnePerDump && len(holders) > maxSingles && s.singles < maxSingles {
		s.singles++
		return s.open(&s.forSingles, options, nil)
	}
	options.Root = l.options.IndexRoot
	options.Arguments = l.directoriesOf(holders)
	return s.open(&s.index, options, holders)
}

// open fills a slot with the index of some files, unless it is filled. It needs opening.
func (s *shelf) open(slot *atomic.Pointer[index.Index], options index.Options, holders []*shelved) (*index.Index, error) {
	if opened := slot.Load(); opened != nil {
		return opened, nil
	}
	opened, sources, err := openIndex(s.library.lifetime, options, lists.Map(holders, func(holder *shelved) index.File { return holder.File }))
	if err != nil {
		return nil, err
	}
	for i, holder := range holders {
		holder.mu.Lock()
		holder.source = sources[i]
		holder.mu.Unlock()
	}
	slot.Store(opened)
	return opened, nil
}

// directoriesOf returns the paths by which the lasting index of some files is found. A single dump
// counts as its directory, so that commands on the dumps of one run share the index of its logs.
func (l *Library) directoriesOf(holders []*shelved) (paths []string) {
	for _, root := range slices.Concat(l.roots, l.neighbours.given) {
		isShelved := slices.ContainsFunc(holders, func(holder *shelved) bool { return holder.Path == root.Path })
		if root.IsDir || isShelved {
			paths = append(paths, root.Path)
		} else {
			paths = append(paths, filepath.Dir(root.Path))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// choose takes the files of the shelf's kind, and the archives that may hold some.
func (s *shelf) choose(file index.File, head []byte) (index.Format, error) {
	if archive := format.ContainerShownBy(head); archive != nil && (!file.IsMember || format.HasContainerExtension(file.Path)) {
		return index.Format{Name: archive.Name, Container: archive}, nil
	}
	if file.IsMember && beside.Recognise(file.Path, head, false) != s.kind {
		return index.Format{}, index.ErrNotDump
	}
	holder := s.holderAt(file.Path)
	if holder == nil || !s.library.options.Watched || s.kind.OnePerDump || s.kind.IsProfile {
		return index.Format{Name: s.kind.Name, Scan: s.kind.Scan}, nil
	}
	return holder.growingFormat(s.kind), nil
}

// growingFormat keeps the scanner, and gives it only what the file gains. It stores no facts then, as
// writing all of them for each new line would cost more than reading that line.
func (f *shelved) growingFormat(kind *run.Kind) index.Format {
	format := index.Format{Name: kind.Name}
	format.Scan = func(r io.Reader, sink codec.Sink) ([]byte, error) {
		f.scanner = kind.NewScanner()
		return nil, run.ScanWith(f.scanner, r, sink)
	}
	if f.scanner != nil { // A file that the lasting index had has no scanner yet.
		format.Resume = func(from func(int64) io.Reader, _ codec.Sink, _ []byte, _ codec.Store) ([]byte, error) {
			f.scanner.ReadOn(from(f.source.Size()))
			return nil, nil
		}
	}
	return format
}

// dropRemoved forgets the files at or under a path that no longer exist.
func (s *shelf) dropRemoved(path string) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return
	}
	for _, file := range s.takeRemoved(path) {
		for _, opened := range [...]*index.Index{s.index.Load(), s.forSingles.Load()} {
			if opened != nil {
				opened.Forget(file)
			}
		}
	}
}

func (s *shelf) takeRemoved(path string) (removed []index.File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, holder := range s.files {
		if !mounts.Within(holder.Path, path) {
			continue
		}
		if _, err := os.Stat(holder.Location()); errors.Is(err, fs.ErrNotExist) {
			delete(s.files, holder.Path)
			removed = append(removed, holder.File)
		}
	}
	return removed
}
