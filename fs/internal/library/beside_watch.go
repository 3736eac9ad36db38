package library

import (
	"path/filepath"
	"slices"

	"bgvfs/fs/internal/mounts"
	"bgvfs/internal/graal/beside"
)

// This file follows the files beside the dumps under --watch. A change only replaces the
// file in its listing and outdates the tables. The file is scanned again when it is next read.

// FoldersBeside returns the folders outside the sources that may hold files beside their
// dumps. Some of the folders may not exist yet.
func (l *Library) FoldersBeside() (folders []string) {
	for _, root := range l.roots {
		if !root.IsDir && !root.IsPipe {
			directory := beside.DirectoryOf(root.Path)
			folders = append(folders, directory, filepath.Join(directory, beside.OptimizationFolder))
		}
	}
	for _, root := range l.neighbours.given {
		if !root.IsPipe {
			folders = append(folders, filepath.Dir(root.Path))
		}
		if root.IsDir {
			folders = append(folders, root.Path, filepath.Join(root.Path, beside.OptimizationFolder))
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// NoticeBeside tells the library that the file or folder at a path has come, changed or gone.
func (l *Library) NoticeBeside(path string) {
	n := &l.neighbours
	n.mu.Lock()
	defer n.mu.Unlock()
	l.unshelve(path)
	for key, files := range n.listed {
		switch {
		case n.isFolderOf(key, path):
			delete(n.listed, key)
			l.changes.Add(1)
		case n.isFileOf(key, path):
			if f := l.examine(key, path); f != nil {
				files[path] = f
				l.changes.Add(1)
			} else if files[path] != nil {
				delete(files, path)
				l.changes.Add(1)
			}
		}
	}
}

// isFolderOf reports whether a path is a folder on which the listing with a key depends.
func (n *neighbours) isFolderOf(key, path string) bool {
	if key != givenFiles {
		return isFolderOfVM(key, path)
	}
	return slices.ContainsFunc(n.given, func(root Root) bool {
		return root.IsDir && isFolderOfVM(root.Path, path) || mounts.Within(filepath.Dir(root.Path), path)
	})
}

func isFolderOfVM(directory, path string) bool {
	if mounts.Within(directory, path) {
		return true
	}
	parent := filepath.Dir(path)
	if beside.IsDiagnostics(parent) {
		return filepath.Dir(parent) == directory
	}
	return parent == directory && (filepath.Base(path) == beside.OptimizationFolder || beside.IsDiagnostics(path))
}

// isFileOf reports whether a file at a path would belong in the listing with a key.
func (n *neighbours) isFileOf(key, path string) bool {
	directory := beside.DirectoryOf(path)
	if key != givenFiles {
		return key == directory
	}
	return slices.ContainsFunc(n.given, func(root Root) bool {
		return root.Path == path || root.Path == directory || root.Path == filepath.Dir(path)
	})
}
