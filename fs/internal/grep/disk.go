package grep

import (
	"context"
	"os"
	"slices"
	"sync"

	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
)

// OnDisk returns a file or a directory that is read through the kernel.
func OnDisk(path string, isDir bool) tree.Entry {
	if !isDir {
		return tree.Entry{File: tree.Rendered(func(context.Context) ([]byte, error) { return os.ReadFile(path) })}
	}
	list := sync.OnceValues(func() (entries tree.Fixed, err error) {
		children, err := Children(path)
		for _, child := range children {
			entry := OnDisk(Join(path, child.Name()), child.IsDir())
			entry.Name = child.Name()
			entries = append(entries, entry)
		}
		return entries, err
	})
	return tree.Entry{Dir: view.LazyDir(func(context.Context) (tree.Fixed, error) { return list() })}
}

// Children returns what grep -r visits in a directory, in the order of its listing.
func Children(path string) ([]os.DirEntry, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	children, err := dir.ReadDir(-1)
	return slices.DeleteFunc(children, func(e os.DirEntry) bool { return !e.IsDir() && !e.Type().IsRegular() }), err
}
