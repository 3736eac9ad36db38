package fusefs

import (
	"context"
	"errors"
	"io"
	"sync"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"bgvfs/fs/internal/tree"
)

// dots is how many entries come before a directory's own: "." and "..".
const dots = 2

// listing is an open directory.
type listing struct {
	node
	mu       sync.Mutex // guards the fields below
	snapshot tree.Dir   // of a tree.Snapshotter
	inbox    []string   // the names, if this is the inbox
}

func (f *fileSystem) OpenDir(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	l := &listing{node: node{id: in.NodeId}}
	if !inInbox(in.NodeId) {
		ctx := newRequest(in.Pid, cancel)
		defer ctx.end()
		var err error
		if l.node, err = f.nodes.resolve(ctx, in.NodeId); err != nil {
			return f.status(err)
		}
		if !l.Changing {
			out.OpenFlags = fuse.FOPEN_CACHE_DIR | fuse.FOPEN_KEEP_CACHE
		}
	}
	out.Fh = f.listings.add(l)
	return fuse.OK
}

func (f *fileSystem) ReleaseDir(in *fuse.ReleaseIn) { f.listings.remove(in.Fh) }

func (f *fileSystem) FsyncDir(<-chan struct{}, *fuse.FsyncIn) fuse.Status { return fuse.OK }

func (f *fileSystem) ReadDir(cancel <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return f.list(cancel, in, func(entry fuse.DirEntry) (*fuse.EntryOut, bool) { return nil, out.AddDirEntry(entry) })
}

func (f *fileSystem) ReadDirPlus(cancel <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return f.list(cancel, in, func(entry fuse.DirEntry) (*fuse.EntryOut, bool) {
		details := out.AddDirLookupEntry(entry)
		return details, details != nil
	})
}

// adder adds an entry to a reply if it fits. Details that are left empty make
// the kernel look the name up when it needs them.
type adder func(fuse.DirEntry) (details *fuse.EntryOut, fits bool)

func (f *fileSystem) list(cancel <-chan struct{}, in *fuse.ReadIn, add adder) fuse.Status {
	ctx := newRequest(in.Pid, cancel)
	defer ctx.end()
	l := f.listings.get(in.Fh)
	if in.Offset >= 1<<40 { // a seek far past any end
		return fuse.OK
	}
	if in.Offset == 0 {
		add(fuse.DirEntry{Name: ".", Mode: syscall.S_IFDIR, Ino: f.nodes.inode(l.id), Off: 1})
	}
	if in.Offset <= 1 {
		add(fuse.DirEntry{Name: "..", Mode: syscall.S_IFDIR, Ino: f.nodes.inode(f.nodes.parent(l.id)), Off: 2})
	}
	first := max(0, int(in.Offset)-dots)
	if inInbox(l.id) {
		f.inboxList(l, first, in.Offset == 0, add)
		return fuse.OK
	}
	if err := l.prepare(ctx, first+int(in.Size)/smallestEntry, in.Offset == 0); err != nil {
		return f.status(err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	dir := l.Dir
	if l.snapshot != nil {
		dir = l.snapshot
	}
	added := false
	for position := first; ; position++ {
		entry, err := tree.At(ctx, dir, position)
		if errors.Is(err, io.EOF) || err != nil && added { // the next request meets the error again
			return fuse.OK
		}
		if err != nil {
			return f.status(err)
		}
		if entry.Hidden {
			continue
		}
		added = f.addEntry(ctx, &l.node, &entry, position, add)
		if !added {
			return fuse.OK
		}
	}
}

func (f *fileSystem) addEntry(ctx context.Context, parent *node, entry *tree.Entry, position int, add adder) bool {
	brief := fuse.DirEntry{Name: entry.Name, Mode: modeOf(entry), Off: uint64(dots + position + 1)}
	brief.Ino = childInode(parent.id, entry)
	details, fits := add(brief)
	if details != nil && !entry.Costly {
		if size, err := entry.SizeContext(ctx); err == nil { // a lookup will report the error
			_ = f.introduce(parent, entry, size, details)
		}
	}
	return fits
}
