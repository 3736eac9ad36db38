package library

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"bgvfs/fs/internal/mounts"
	"bgvfs/index"
)

// WorkDir is where the inbox keeps its own files, within the output directory.
const WorkDir = ".bgvfs"

// Root is a source as the user gave it.
type Root struct {
	Argument string
	Path     string // absolute, and with no links on the way
	IsDir    bool
	Run      string // its name in runs/

	links *folder // what runs/ shows of it; the Library's mu guards that
}

// Holds reports whether a path is the root, or lies within it.
func (r *Root) Holds(path string) bool {
	return path == r.Path || r.IsDir && mounts.Within(path, r.Path)
}

func newRoot(argument string) (Root, error) {
	info, err := os.Stat(argument)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Root{}, fmt.Errorf("%s: no such file or directory; check the path", argument)
	case err != nil:
		return Root{}, fmt.Errorf("%s: %w", argument, errors.Unwrap(err))
	case info.IsDir() && mounts.Inside(argument):
		return Root{}, fmt.Errorf("%s is within a bgvfs mount: give the dump's own file, which its info names, or use the mount's search/", argument)
	case info.IsDir():
		return Root{Argument: argument, Path: mounts.Real(argument), IsDir: true}, nil
	case !info.Mode().IsRegular():
		return Root{}, fmt.Errorf("%s is not a regular file: save its content to one first", argument)
	}
	dir, name := filepath.Split(argument) // a link keeps its own name
	return Root{Argument: argument, Path: filepath.Join(mounts.Real(dir), name)}, nil
}

// discover lists the source files, and the arguments that choose their index.
func (l *Library) discover() (files []*file, arguments []string, err error) {
	for _, argument := range l.options.Sources {
		root, err := newRoot(argument)
		if err != nil {
			return nil, nil, err
		}
		l.roots = append(l.roots, root)
		arguments = append(arguments, root.Path)
	}
	l.nameRuns()
	isNamed := map[string]bool{}
	for _, root := range l.roots {
		isNamed[root.Path] = !root.IsDir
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
			return nil, nil, fmt.Errorf("%s: %w", root.Argument, errors.Unwrap(err))
		}
	}
	return files, arguments, nil
}

// register notes a file within a root. It needs mu, once Open has returned.
func (l *Library) register(path string, root *Root) *file {
	request := request{named, l.options.Format}
	if root.IsDir {
		request.origin = found
	}
	f := &file{File: index.File{Path: path, Hint: request.hint()}, root: root}
	if l.options.Watched {
		f.role = watched
	}
	l.files[path] = f
	return f
}

// Walk visits the directories and files under a directory that may hold or be
// dumps. It follows links to files only, and stays out of bgvfs mounts.
func (l *Library) Walk(top string, visitDir, visitFile func(path string)) error {
	foreign := mounts.Points()
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && path == top:
			return err
		case err != nil:
			l.options.Warn(fmt.Sprintf("%s is left out: %v", path, errors.Unwrap(err)))
		case entry.IsDir() && (entry.Name() == WorkDir || path == l.options.IndexRoot && path != top || foreign[path] != ""):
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
