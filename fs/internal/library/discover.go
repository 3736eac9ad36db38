package library

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"bgvfs/fs/internal/mounts"
	"bgvfs/index"
	"bgvfs/internal/defaults"
	"bgvfs/internal/format"
	"bgvfs/internal/spool"
	"bgvfs/internal/text/names"
)

// WorkDir is where the inbox keeps its own files, within the output directory.
const WorkDir = ".bgvfs"

// Root is a source as the user gave it.
type Root struct {
	Argument string
	Path     string // absolute, and with no links on the way
	// Shown is Path, followed by the member or folder if the argument leads into a
	// container.
	Shown  string
	IsDir  bool
	IsPipe bool   // it is read once, so there is nothing to watch
	Run    string // its name in runs/

	copy  string  // where a pipe's content is
	links *folder // what runs/ shows of it; the Library's mu guards that
}

// Holds reports whether a path is the root, or lies within it.
func (r *Root) Holds(path string) bool {
	return path == r.Path && !r.IsPipe || r.IsDir && mounts.Within(path, r.Path)
}

// top returns the directory that dumps/ stands for.
func (r *Root) top() string {
	if r.IsDir {
		return r.Path
	}
	return filepath.Dir(r.Shown)
}

// SplitMember splits a path that leads through a regular file, such as run.zip/a.bgv, into
// that file and the rest.
func SplitMember(path string) (file, member string, ok bool) {
	for i := 1; i < len(path); i++ {
		if path[i] != '/' {
			continue
		}
		if info, err := os.Stat(path[:i]); err == nil && info.Mode().IsRegular() {
			return path[:i], path[i+1:], true
		}
	}
	return "", "", false
}

func newRoot(argument string) (Root, error) {
	if spool.IsStdin(argument) {
		return Root{Argument: argument, Path: spool.StdinPath, Shown: spool.StdinPath, IsPipe: true}, nil
	}
	if file, member, ok := SplitMember(argument); ok {
		root, err := newRoot(file)
		root.Argument = argument
		root.Shown = filepath.Join(root.Path, filepath.Clean("/"+member))
		return root, err
	}
	info, err := os.Stat(argument)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Root{}, fmt.Errorf("%s: no such file or directory; check the path", argument)
	case err != nil:
		return Root{}, fmt.Errorf("%s: %w", argument, errors.Unwrap(err))
	case info.IsDir() && mounts.Inside(argument):
		return Root{}, fmt.Errorf("%s is within a bgvfs mount: give the dump's own file, which its info names, or use the mount's search/", argument)
	case info.IsDir():
		path := mounts.Real(argument)
		return Root{Argument: argument, Path: path, Shown: path, IsDir: true}, nil
	case !info.Mode().IsRegular() && info.Mode().Type() != fs.ModeNamedPipe:
		return Root{}, fmt.Errorf("%s is not a regular file: save its content to one first", argument)
	}
	dir, name := filepath.Split(argument) // a link keeps its own name
	path := filepath.Join(mounts.Real(dir), name)
	return Root{Argument: argument, Path: path, Shown: path, IsPipe: !info.Mode().IsRegular()}, nil
}

// discover makes the roots, and lists their files.
func (l *Library) discover(ctx context.Context) (files []*file, err error) {
	var runs names.Set
	for _, argument := range l.options.Sources {
		root, err := newRoot(argument)
		if err == nil && root.IsPipe {
			root.copy, err = l.drain(ctx, argument)
		}
		if err != nil {
			return nil, err
		}
		root.Run = runs.Claim(slugOf(filepath.Base(root.Shown)))
		root.links = &folder{run: root.Run}
		l.roots = append(l.roots, root)
		if root.Shown == root.Path || !slices.Contains(l.arguments, root.Path) { // members share their container's index
			l.arguments = append(l.arguments, root.Path)
		}
	}
	isNamed := map[string]bool{}
	for i, root := range l.roots {
		isNamed[root.Path] = !root.IsDir
		if !root.IsDir && l.named[root.Shown] == nil {
			l.named[root.Shown] = &l.roots[i]
		}
	}
	for i := range l.roots {
		root := &l.roots[i]
		add := func(path string) {
			// A file that is both named and in a directory counts as named.
			if l.files[path] == nil && isNamed[path] != root.IsDir {
				files = append(files, l.register(path, root))
			}
		}
		if !root.IsDir {
			add(root.Path)
		} else if err := l.Walk(root.Path, func(string) {}, add); err != nil {
			return nil, fmt.Errorf("%s: %w", root.Argument, errors.Unwrap(err))
		}
	}
	return files, nil
}

// register adds a file within a root to the library, not yet indexed. It needs mu, once
// Open has returned.
func (l *Library) register(path string, root *Root) *file {
	origin := format.Given
	if root.IsDir {
		origin = format.InDirectory
	}
	if root.IsDir && l.options.Format == "" && mayBeSavedModel(path) {
		origin = format.InContainer
	}
	f := &file{File: index.File{Path: path, Hint: hintOf(origin, l.options.Format), Copy: root.copy}, root: root}
	if l.options.Watched && !root.IsPipe {
		f.role = watched
	}
	l.files[path] = f
	return f
}

// isOutputDir reports whether a directory is for the outputs of this or another mount, and is not
// itself a source.
func (l *Library) isOutputDir(dir string) bool {
	if slices.ContainsFunc(l.roots, func(root Root) bool { return root.Path == dir }) {
		return false
	}
	_, err := os.Lstat(filepath.Join(dir, WorkDir))
	return err == nil || dir == l.options.Out || filepath.Base(dir) == defaults.Out
}

// isAmongOutputs reports whether an output directory lies between a root and a path within it.
func (l *Library) isAmongOutputs(root *Root, path string) bool {
	for dir := filepath.Dir(path); len(dir) > len(root.Path); dir = filepath.Dir(dir) {
		if l.isOutputDir(dir) {
			return true
		}
	}
	return false
}

// Walk visits the directories and files under a directory that may hold or be
// dumps. It follows links to files only, and stays out of bgvfs mounts and output directories.
func (l *Library) Walk(top string, visitDir, visitFile func(path string)) error {
	foreign := mounts.All()
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && path == top:
			return err
		case err != nil:
			l.options.Warn(fmt.Sprintf("%s is left out: %v", path, errors.Unwrap(err)))
		case entry.IsDir() && (entry.Name() == WorkDir || path == l.options.IndexRoot && path != top || foreign[path].Point != ""):
			return fs.SkipDir
		case entry.IsDir() && l.isOutputDir(path):
			if path != l.options.Out && entry.Name() != defaults.Out { // It may hold the user's own dumps too.
				l.options.Warn(path + " is left out, as an inbox has written to it; name it as a source to read it")
			}
			return fs.SkipDir
		case entry.IsDir():
			visitDir(path)
		case entry.Type().IsRegular():
			visitFile(path)
		case entry.Type() == fs.ModeSymlink:
			if target, err := os.Stat(path); err == nil && target.Mode().IsRegular() {
				visitFile(path)
			}
		}
		return nil
	})
}

// drain reads a pipe to its end, and returns a path by which this process can open the copy.
func (l *Library) drain(ctx context.Context, argument string) (string, error) {
	if l.options.Copy != "" {
		return l.options.Copy, nil
	}
	if info, err := os.Stdin.Stat(); err == nil && info.Mode()&fs.ModeCharDevice != 0 && spool.IsStdin(argument) {
		return "", fmt.Errorf("%s: nothing is piped in: pipe a dump into the command, or give its file", argument)
	}
	copied, err := spool.Drain(ctx, argument)
	if err != nil {
		return "", err
	}
	l.copies = append(l.copies, copied)
	return spool.PathOf(copied), nil
}
