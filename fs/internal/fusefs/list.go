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

// openDir is a directory that a process has open. A directory that changes is listed from
// a snapshot, so that its positions hold from one request to the next.
type openDir struct {
	node
	// In an openless mount one request at a time has the openDir, and uses these fields.
	offset  uint64       // of the last request
	toStore []listedFile // the small files of the last reply

	mu       sync.Mutex // guards the fields below
	snapshot tree.Dir   // of a tree.Snapshotter
	inbox    []string   // the names, if this is the inbox
}

func (f *fileSystem) OpenDir(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	if f.openless {
		return fuse.ENOSYS
	}
	l := &openDir{node: node{id: in.NodeId}}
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
	out.Fh = f.openDirs.add(l)
	return fuse.OK
}

func (f *fileSystem) ReleaseDir(in *fuse.ReleaseIn) { f.openDirs.remove(in.Fh) }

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

// An adder adds an entry to a reply, if it fits. For READDIRPLUS it also returns the
// entry's details to fill in. If they are left empty, the kernel looks the name up when it
// needs them.
type adder func(fuse.DirEntry) (details *fuse.EntryOut, fits bool)

// list answers READDIR and READDIRPLUS. An offset is a position in the directory, plus
// dots.
func (f *fileSystem) list(cancel <-chan struct{}, in *fuse.ReadIn, add adder) fuse.Status {
	if in.Offset >= 1<<40 { // a seek far past any end
		return fuse.OK
	}
	ctx := newRequest(in.Pid, cancel)
	defer ctx.end()
	if f.openless {
		return f.status(f.listWithoutHandle(ctx, in, add))
	}
	_, err := f.fill(ctx, f.openDirs.get(in.Fh), in, add)
	return f.status(err)
}

// fill adds as many entries as fit into a reply, and reports whether it added any from the tree.
func (f *fileSystem) fill(ctx context.Context, l *openDir, in *fuse.ReadIn, add adder) (added bool, err error) {
	if in.Offset == 0 {
		add(fuse.DirEntry{Name: ".", Mode: syscall.S_IFDIR, Ino: f.nodes.inode(l.id), Off: 1})
	}
	if in.Offset <= 1 {
		add(fuse.DirEntry{Name: "..", Mode: syscall.S_IFDIR, Ino: f.nodes.inode(f.nodes.parent(l.id)), Off: 2})
	}
	first := max(0, int(in.Offset)-dots)
	if inInbox(l.id) {
		f.inboxList(l, first, in.Offset == 0, add)
		return false, nil
	}
	if err := l.prepare(ctx, first+int(in.Size)/smallestEntry, in.Offset == 0); err != nil {
		return false, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	dir := l.Dir
	if l.snapshot != nil {
		dir = l.snapshot
	}
	for position := first; ; position++ {
		entry, err := dir.At(ctx, position)
		if errors.Is(err, io.EOF) || err != nil && added { // the next request meets the error again
			return added, nil
		}
		if err != nil {
			return false, err
		}
		if entry.Hidden {
			continue
		}
		if !f.addEntry(ctx, l, &entry, position, add) {
			return true, nil
		}
		added = true
	}
}

// addEntry adds an entry to a reply, and reports whether it fitted. It leaves out the
// details of an entry whose size is costly to find, or which a lookup must pin.
func (f *fileSystem) addEntry(ctx context.Context, l *openDir, entry *tree.Entry, position int, add adder) bool {
	brief := fuse.DirEntry{Name: entry.Name, Mode: modeOf(entry), Off: uint64(dots + position + 1)}
	brief.Ino = childInode(l.id, entry)
	details, fits := add(brief)
	if details == nil || entry.Costly {
		return fits
	}
	m, err := measure(ctx, entry)
	if err != nil || f.openless && entry.File != nil && mayChange(entry, m.content) {
		return true // a lookup will report the error, or pin the file
	}
	if f.introduce(&l.node, entry, m.size, details) != nil {
		return true
	}
	if whole, ok := m.content.(tree.Bytes); ok && f.openless && 0 < len(whole) && len(whole) <= maxStored {
		l.toStore = append(l.toStore, listedFile{details.NodeId, whole})
	}
	return true
}
