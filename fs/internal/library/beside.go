// This file finds the files beside the dumps, such as the VM's logs, and follows them under --watch.
// Nothing on disk is looked for until the compilations of a directory are needed. The directory is then
// listed once, and the first bytes of its other files tell their kinds. The index has labelled such
// files already if they are in an archive or a source directory. A change only replaces the file in its
// listing, and shelf.go has the file indexed when it is next read.

package library

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bgvfs/fs/internal/mounts"
	"bgvfs/index"
	"bgvfs/internal/format"
	"bgvfs/internal/graal/beside"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/source/container"
)

// listing has the files on disk for the directory of a VM, or for everyDirectory.
type listing struct {
	// folders were looked into, whether or not they exist.
	folders []string
	files   map[string]*run.File // by their paths
}

// labelled is the kind of a file in a source directory, for as long as the file has a Stamp.
type labelled struct {
	kind  *run.Kind
	stamp uint64
}

// neighbours holds the files that have been found beside the dumps.
type neighbours struct {
	// These do not change once Open has returned.
	given    []Root // from Options.With
	shelves  map[*run.Kind]*shelf
	labelled map[string]labelled // by their paths

	mu       sync.Mutex                      // guards the fields below; only the mu of a shelf is taken under it
	listed   map[string]*listing             // by their VM's directory
	archived map[string]map[string]*run.File // the members of archives, by their VM's directory and their paths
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
func (l *Library) FilesBeside() []*run.File {
	all := map[string]*run.File{}
	seen := map[string]bool{}
	for _, d := range l.Dumps() {
		if d.Graphs != nil && !d.IsOutput && !seen[d.Graphs.Directory] {
			seen[d.Graphs.Directory] = true
			l.collectBeside(all, d.Graphs.Directory)
		}
	}
	return slices.SortedFunc(maps.Values(all), byPath)
}

// FilesOffered is FilesBeside, with the files of Options.With even if there are only logs.
func (l *Library) FilesOffered() []*run.File {
	if files := l.FilesBeside(); len(files) > 0 {
		return files
	}
	return l.filesBeside(everyDirectory)
}

// RefusedGiven returns the files of Options.With that have been tried and refused, in the order of
// their paths. It looks for no file.
func (l *Library) RefusedGiven() (refused []*run.File) {
	n := &l.neighbours
	n.mu.Lock()
	defer n.mu.Unlock()
	if given := n.listed[everyDirectory]; given != nil {
		refused = lists.Where(slices.SortedFunc(maps.Values(given.files), byPath), (*run.File).IsRefused)
	}
	return refused
}

func byPath(a, b *run.File) int { return strings.Compare(a.Path, b.Path) }

// filesBeside returns the files in the directory of a VM and the files that the user gave, as a join takes them.
func (l *Library) filesBeside(directory string) []*run.File {
	all := map[string]*run.File{}
	l.collectBeside(all, directory)
	return slices.SortedFunc(maps.Values(all), beside.Compare)
}

func (l *Library) collectBeside(all map[string]*run.File, directory string) {
	n := &l.neighbours
	n.mu.Lock()
	defer n.mu.Unlock()
	// The directory of a pipe is /dev or /dev/fd, which no VM has written.
	holdsPipe := func(root Root) bool { return root.IsPipe && filepath.Dir(root.Path) == directory }
	if !slices.ContainsFunc(l.roots, holdsPipe) {
		maps.Copy(all, n.list(directory).files)
	}
	maps.Copy(all, n.archived[directory])
	maps.Copy(all, n.list(everyDirectory).files)
}

// list needs mu.
func (n *neighbours) list(directory string) *listing {
	if known := n.listed[directory]; known != nil {
		return known
	}
	made := &listing{files: map[string]*run.File{}}
	var paths []string
	if directory != everyDirectory {
		paths = made.lookInto(directory, map[string]bool{})
	} else {
		for _, root := range n.given {
			paths = append(paths, root.Path)
			paths = append(paths, made.lookInto(root.Path, map[string]bool{})...)
		}
	}
	for _, path := range paths {
		if f := n.examine(directory, path); f != nil {
			made.files[path] = f
		}
	}
	n.listed[directory] = made
	return made
}

// lookInto returns the paths in a directory, and in the folders that a VM makes in it. Links may
// lead back to a folder, so entered holds the real paths of those that have been looked into.
func (made *listing) lookInto(directory string, entered map[string]bool) (paths []string) {
	made.folders = append(made.folders, directory)
	entered[mounts.Real(directory)] = true
	for _, path := range entriesOf(directory) {
		paths = append(paths, path)
		if run.IsFolderOfVM(path) && !entered[mounts.Real(path)] {
			paths = append(paths, made.lookInto(path, entered)...)
		}
	}
	return paths
}

// entriesOf returns the paths in a directory, but for those of dumps. It returns none for a file, a folder in an
// archive or a directory that cannot be read. It leaves out the links into a mount, whose
// targets may be texts that wait for this listing.
func entriesOf(directory string) (paths []string) {
	entries, _ := os.ReadDir(directory)
	points := sync.OnceValue(mounts.All)
	for _, entry := range entries {
		if isNamedAsDump(entry.Name()) {
			continue
		}
		path := filepath.Join(directory, entry.Name())
		if entry.Type() != os.ModeSymlink || !linksInto(path, points()) {
			paths = append(paths, path)
		}
	}
	return paths
}

func isNamedAsDump(path string) bool { return filepath.Ext(container.Uncompressed(path)) == ".bgv" }

func linksInto(link string, points mounts.Table) bool {
	target, _ := os.Readlink(link)
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(link), target)
	}
	point, _ := points.Holding(target)
	return point != ""
}

// examine returns the file at a path on disk for the listing of a directory, or nil if the file
// is of no known kind. It needs mu.
func (n *neighbours) examine(directory, path string) *run.File {
	if isNamedAsDump(path) {
		return nil
	}
	onDisk := index.File{Path: path}
	named := n.givenAt(path)
	if named != nil {
		onDisk.Copy = named.copy
	}
	found := stamp(onDisk)
	known := n.labelled[path]
	if known.kind == nil || known.stamp != found.stamp || named != nil {
		known.kind = kindOnDisk(path, headOf(onDisk.Location()), named != nil)
	}
	if known.kind == nil {
		return nil
	}
	f := n.shelves[known.kind].add(path, found)
	f.Given = directory == everyDirectory
	return f
}

// kindOnDisk is [beside.Recognise] for a file that is in no archive.
func kindOnDisk(path string, head []byte, isNamed bool) *run.Kind {
	if format.ContainerShownBy(head) != nil && !isNamed { // The first bytes of a tar may show a log within it.
		return nil
	}
	return beside.Recognise(path, head, isNamed)
}

// givenAt returns the root of Options.With that has a path, or nil.
func (n *neighbours) givenAt(path string) *Root {
	if i := slices.IndexFunc(n.given, func(root Root) bool { return root.Path == path }); i >= 0 {
		return &n.given[i]
	}
	return nil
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
	head, _ := index.ReadHead(content)
	return head
}

// label returns the name of the kind of a file that is no dump, or "".
func label(file index.File, head []byte) string {
	recognise := kindOnDisk
	if file.IsMember {
		recognise = beside.Recognise
	}
	if kind := recognise(file.Path, head, false); kind != nil {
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
		directory := run.DirectoryOf(path)
		delete(n.archived[directory], path)
		if len(n.archived[directory]) == 0 {
			delete(n.archived, directory)
		}
	}
	archive.beside = nil
	archiveStamp := s.Stamp()
	var collect func(path string, s *index.Source)
	collect = func(path string, s *index.Source) {
		for _, other := range s.Others {
			kind := beside.Named(other.Label)
			if kind == nil {
				continue
			}
			f := n.shelves[kind].add(path+"/"+other.Path, stamped{archive.File, archiveStamp})
			directory := run.DirectoryOf(f.Path)
			if n.archived[directory] == nil {
				n.archived[directory] = map[string]*run.File{}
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

// FoldersBeside returns the folders outside the sources that may hold files beside their
// dumps. Some of the folders may not exist yet.
func (l *Library) FoldersBeside() (folders []string) {
	for _, root := range l.roots {
		if !root.IsDir && !root.IsPipe {
			directory := run.DirectoryOf(root.Path)
			folders = append(folders, directory, filepath.Join(directory, run.OptimizationFolder))
		}
	}
	for _, root := range l.neighbours.given {
		if !root.IsPipe {
			folders = append(folders, filepath.Dir(root.Path))
		}
		if root.IsDir {
			folders = append(folders, root.Path, filepath.Join(root.Path, run.OptimizationFolder))
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// NoticeBeside tells the library that the file or folder at a path has come, changed or gone.
func (l *Library) NoticeBeside(path string) {
	for _, directory := range l.neighbours.notice(path) {
		l.noticeChangeIn(directory)
	}
	for _, s := range l.neighbours.shelves {
		s.dropRemoved(path)
	}
}

// notice brings the listings up to date with a path, and returns the directories of those that changed.
func (n *neighbours) notice(path string) (changed []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	holdsFolder := func(folder string) bool { return mounts.Within(folder, path) }
	for directory, known := range n.listed {
		isInFolder := slices.Contains(known.folders, filepath.Dir(path))
		switch {
		case known.files[path] != nil, isInFolder && !run.IsFolderOfVM(path):
			f := n.examine(directory, path)
			if f != nil || known.files[path] != nil {
				changed = append(changed, directory)
			}
			known.files[path] = f
			if f == nil {
				delete(known.files, path)
			}
		case isInFolder, slices.ContainsFunc(known.folders, holdsFolder):
			delete(n.listed, directory)
			changed = append(changed, directory)
		}
	}
	return changed
}
