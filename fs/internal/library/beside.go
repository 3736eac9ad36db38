package library

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"bgvfs/fs/internal/mounts"
	"bgvfs/index"
	"bgvfs/internal/graal/beside"
)

// This file finds the files beside the dumps, such as the VM's logs. Nothing on disk is
// looked for until the compilations of a directory are needed. The directory is then listed
// once, and the first bytes of its other files tell their kinds. The scan of an archive has
// labelled such members already. shelf.go has the files indexed, and beside_watch.go follows
// their changes.

// listing has files beside the dumps by their paths.
type listing map[string]*beside.File

// givenFiles is the key of the listing of Options.With, whose files are offered to every directory.
const givenFiles = ""

// neighbours holds the files that have been found beside the dumps.
type neighbours struct {
	given []Root // from Options.With; it does not change once Open has returned

	mu       sync.Mutex         // guards the fields below; no other lock is taken under it
	listed   map[string]listing // the files on disk, by their VM's directory
	archived map[string]listing // the members of archives, by their VM's directory
	shelves  map[shelfKey]*shelf

	closing sync.WaitGroup // of the shelves that have been dropped
}

// acceptGiven checks the paths of Options.With. It reads only those that are pipes.
func (l *Library) acceptGiven(ctx context.Context) error {
	for _, argument := range l.options.With {
		root, err := newRoot(argument)
		switch {
		case err != nil && l.options.Watched && isYetToCome(argument):
			dir, name := filepath.Split(argument)
			root = Root{Argument: argument, Path: filepath.Join(mounts.Real(dir), name)}
			err = nil
		case err != nil:
		case root.Shown != root.Path:
			err = fmt.Errorf("%s is in an archive: unpack it first", argument)
		case root.IsPipe:
			root.copy, err = l.drain(ctx, argument)
		}
		if err != nil {
			return fmt.Errorf("--with %w", err)
		}
		l.neighbours.given = append(l.neighbours.given, root)
	}
	return nil
}

// isYetToCome reports whether a file is missing from a directory that exists.
func isYetToCome(path string) bool {
	_, err := os.Stat(path)
	_, dirErr := os.Stat(filepath.Dir(path))
	return os.IsNotExist(err) && dirErr == nil
}

// FilesBeside returns the files beside all dumps of compiler graphs, in the order of their paths.
func (l *Library) FilesBeside() []*beside.File {
	all := listing{}
	seen := map[string]bool{}
	for _, source := range l.Sources() {
		directory := beside.DirectoryOf(source.Path)
		if seen[directory] {
			continue
		}
		seen[directory] = true
		for _, f := range l.filesBeside(directory) {
			all[f.Path] = f
		}
	}
	return all.sorted()
}

// filesBeside returns the files that the VM with a directory wrote and the files that the
// user gave, in the order of their paths.
func (l *Library) filesBeside(directory string) []*beside.File {
	l.neighbours.mu.Lock()
	defer l.neighbours.mu.Unlock()
	all := listing{}
	// The directory of a pipe is /dev or /dev/fd, which no VM has written.
	holdsPipe := func(root Root) bool { return root.IsPipe && filepath.Dir(root.Path) == directory }
	if !slices.ContainsFunc(l.roots, holdsPipe) {
		maps.Copy(all, l.list(directory))
	}
	maps.Copy(all, l.neighbours.archived[directory])
	maps.Copy(all, l.list(givenFiles))
	return all.sorted()
}

func (files listing) sorted() (sorted []*beside.File) {
	for _, path := range slices.Sorted(maps.Keys(files)) {
		sorted = append(sorted, files[path])
	}
	return sorted
}

// list returns the files on disk for a VM's directory or for givenFiles. It needs the mu of neighbours.
func (l *Library) list(key string) listing {
	if files := l.neighbours.listed[key]; files != nil {
		return files
	}
	var paths []string
	if key == givenFiles {
		for _, root := range l.neighbours.given {
			paths = append(paths, root.Path)
			paths = append(paths, pathsOfVM(root.Path)...)
		}
	} else {
		paths = pathsOfVM(key)
	}
	files := listing{}
	for _, path := range paths {
		if f := l.examine(key, path); f != nil {
			files[path] = f
		}
	}
	l.neighbours.listed[key] = files
	return files
}

// pathsOfVM lists a directory, and the folders that a VM makes in it.
func pathsOfVM(directory string) (paths []string) {
	for _, path := range entriesOf(directory) {
		switch {
		case filepath.Base(path) == beside.OptimizationFolder:
			paths = append(paths, entriesOf(path)...)
		case beside.IsDiagnostics(path):
			for _, method := range entriesOf(path) {
				paths = append(paths, entriesOf(method)...)
			}
		default:
			paths = append(paths, path)
		}
	}
	return paths
}

// entriesOf returns the paths in a directory. It returns none for a file, a folder in an
// archive or a directory that cannot be read. It leaves out the links into a mount, whose
// targets may be texts that wait for this listing.
func entriesOf(directory string) (paths []string) {
	entries, _ := os.ReadDir(directory)
	points := sync.OnceValue(mounts.All)
	for _, entry := range entries {
		path := filepath.Join(directory, entry.Name())
		if entry.Type() != os.ModeSymlink || !linksInto(path, points()) {
			paths = append(paths, path)
		}
	}
	return paths
}

func linksInto(link string, points map[string]mounts.Mount) bool {
	target, _ := os.Readlink(link)
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(link), target)
	}
	for point := range points {
		if mounts.Within(target, point) {
			return true
		}
	}
	return false
}

// examine returns the file at a path on disk for the listing with a key, or nil if the file
// is of no known kind. It needs the mu of neighbours.
func (l *Library) examine(key, path string) *beside.File {
	if filepath.Ext(beside.Uncompressed(path)) == ".bgv" {
		return nil
	}
	onDisk := index.File{Path: path}
	place := filepath.Dir(path)
	named := slices.IndexFunc(l.neighbours.given, func(root Root) bool { return root.Path == path })
	if named >= 0 {
		onDisk.Copy = l.neighbours.given[named].copy
		place = path
	}
	head := headOf(onDisk.Location())
	if len(head) == 0 {
		return nil
	}
	kind := beside.Recognise(path, head, named >= 0)
	if kind == nil {
		return nil
	}
	f := &beside.File{Path: path, Kind: kind, Given: key == givenFiles}
	l.shelve(f, place, onDisk)
	return f
}

// headOf returns the first bytes of a regular file, decompressed, as far as they can be read.
func headOf(path string) []byte {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	// The copy of a pipe may share its offset with another descriptor, so it is read by position.
	content, err := index.Decompress(io.NewSectionReader(file, 0, info.Size()))
	if err != nil {
		return nil
	}
	defer content.Close()
	head, _ := io.ReadAll(io.LimitReader(content, index.HeadSize))
	return head
}

// labelMember returns the name of the kind of an archive's member that is no dump, or "".
func labelMember(member index.File, head []byte) string {
	if kind := beside.Recognise(member.Path, head, false); kind != nil && len(head) > 0 {
		return kind.Name
	}
	return ""
}

// noteArchived replaces the files that an archive holds beside its dumps. A source that is
// no archive holds none.
func (l *Library) noteArchived(archive *file, s *index.Source) {
	if len(archive.beside) == 0 && len(s.Members) == 0 {
		return
	}
	n := &l.neighbours
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, path := range archive.beside {
		directory := beside.DirectoryOf(path)
		delete(n.archived[directory], path)
		if len(n.archived[directory]) == 0 {
			delete(n.archived, directory)
		}
	}
	archive.beside = nil
	var collect func(path string, s *index.Source)
	collect = func(path string, s *index.Source) {
		for _, other := range s.Others {
			f := &beside.File{Path: path + "/" + other.Path, Kind: beside.Named(other.Label)}
			if f.Kind == nil {
				continue
			}
			l.shelve(f, archive.Path, archive.File)
			directory := beside.DirectoryOf(f.Path)
			if n.archived[directory] == nil {
				n.archived[directory] = listing{}
			}
			n.archived[directory][f.Path] = f
			archive.beside = append(archive.beside, f.Path)
		}
		for _, m := range s.Members {
			collect(path+"/"+m.Path, m.Source)
		}
	}
	collect(archive.Path, s)
}
