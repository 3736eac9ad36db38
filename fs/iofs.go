package fs

import (
	"context"
	"io"
	iofs "io/fs"
	"path"
	"syscall"
	"time"

	"bgvfs/fs/internal/tree"
)

// FS returns dumps/, methods/, text/ and search/ as a mount shows them, until d is closed.
// It is safe for concurrent use, and is also an [iofs.ReadLinkFS]. Its files
// implement [io.Seeker] and [io.ReaderAt].
func (d *Dumps) FS() iofs.FS { return treeFS{d.views()} }

type treeFS struct{ root tree.Dir }

var (
	_ iofs.ReadLinkFS  = treeFS{}
	_ iofs.ReadDirFile = (*openDir)(nil)
)

func (t treeFS) find(op, name string, resolve func(context.Context, tree.Dir, string) ([]tree.Entry, error)) (dirEntry, error) {
	if !iofs.ValidPath(name) {
		return dirEntry{}, &iofs.PathError{Op: op, Path: name, Err: iofs.ErrInvalid}
	}
	trail, err := resolve(context.Background(), t.root, name)
	if err != nil {
		return dirEntry{}, &iofs.PathError{Op: op, Path: name, Err: err}
	}
	entry := trail[len(trail)-1]
	entry.Name = path.Base(name) // a link's own name, not its target's
	return dirEntry{entry}, nil
}

func (t treeFS) Open(name string) (iofs.File, error) {
	found, err := t.find("open", name, tree.Resolve)
	if err != nil {
		return nil, err
	}
	if found.IsDir() {
		return &openDir{fileInfo: fileInfo{dirEntry: found}}, nil
	}
	m, err := found.entry.Measure(context.Background())
	if err != nil {
		return nil, &iofs.PathError{Op: "open", Path: name, Err: err}
	}
	return openFile{fileInfo{found, m.Size}, tree.Reader(context.Background(), m.Content, m.Size)}, nil
}

func (t treeFS) Lstat(name string) (iofs.FileInfo, error) {
	found, err := t.find("lstat", name, tree.ResolveToLink)
	if err != nil {
		return nil, err
	}
	return found.Info()
}

func (t treeFS) ReadLink(name string) (string, error) {
	found, err := t.find("readlink", name, tree.ResolveToLink)
	if err == nil && found.entry.Link == "" {
		err = &iofs.PathError{Op: "readlink", Path: name, Err: iofs.ErrInvalid}
	}
	return found.entry.Link, err
}

// dirEntry leaves the size to Info, as a file must be rendered for it.
type dirEntry struct{ entry tree.Entry }

func (e dirEntry) Name() string        { return e.entry.Name }
func (e dirEntry) IsDir() bool         { return e.entry.Dir != nil }
func (e dirEntry) Type() iofs.FileMode { return e.entry.Mode().Type() }

func (e dirEntry) Info() (iofs.FileInfo, error) {
	m, err := e.entry.Measure(context.Background())
	if err != nil {
		return nil, &iofs.PathError{Op: "stat", Path: e.Name(), Err: err}
	}
	return fileInfo{e, m.Size}, nil
}

// fileInfo is also what open files and directories have in common.
type fileInfo struct {
	dirEntry
	size int64
}

func (i fileInfo) Size() int64                  { return i.size }
func (i fileInfo) Mode() iofs.FileMode          { return i.entry.Mode() }
func (i fileInfo) ModTime() time.Time           { return i.entry.ModTime }
func (i fileInfo) Sys() any                     { return nil }
func (i fileInfo) Stat() (iofs.FileInfo, error) { return i, nil }
func (i fileInfo) Close() error                 { return nil }

type openFile struct {
	fileInfo
	*io.SectionReader
}

type openDir struct {
	fileInfo
	listing  tree.Dir // nil before the first ReadDir
	position int
}

func (d *openDir) Read([]byte) (int, error) {
	return 0, &iofs.PathError{Op: "read", Path: d.Name(), Err: syscall.EISDIR}
}

func (d *openDir) ReadDir(n int) (entries []iofs.DirEntry, err error) {
	if d.listing == nil {
		d.listing = tree.Snapshot(d.entry.Dir)
	}
	for ; n <= 0 || len(entries) < n; d.position++ {
		child, err := d.listing.At(context.Background(), d.position)
		if err == io.EOF && (n <= 0 || len(entries) > 0) { //nolint:errorlint // a wrapped io.EOF means that a source ended too early
			break
		}
		if err != nil {
			return entries, err
		}
		if !child.Hidden {
			child.Inherit(d.ModTime())
			entries = append(entries, dirEntry{child})
		}
	}
	return entries, nil
}
