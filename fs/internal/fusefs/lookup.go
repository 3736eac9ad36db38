package fusefs

import (
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"bgvfs/fs/internal/tree"
)

// This file answers the requests for the tree's names and attributes.

// forGood is how long the kernel may keep what cannot change.
const forGood = 365 * 24 * time.Hour

func modeOf(entry *tree.Entry) uint32 {
	mode := entry.Mode()
	kind := uint32(syscall.S_IFLNK)
	if mode.IsDir() {
		kind = syscall.S_IFDIR
	} else if mode.IsRegular() {
		kind = syscall.S_IFREG
	}
	return kind | uint32(mode.Perm())
}

func (f *treeFS) attributesOf(id uint64, entry *tree.Entry, size int64) fuse.Attr {
	return f.attributes(f.nodes.inode(id), modeOf(entry), size, entry.ModTime)
}

// introduce fills in the reply that tells the kernel of a child that needs no pin: its id, its
// attributes, and how long each may be cached.
func (f *treeFS) introduce(parent *node, child *tree.Entry, size int64, out *fuse.EntryOut) (err error) {
	child.Inherit(parent.ModTime)
	if out.NodeId, err = f.nodes.remember(parent.id, child); err != nil {
		return err
	}
	out.Attr = f.attributesOf(out.NodeId, child, size)
	out.SetAttrTimeout(forGood)
	if child.Version == 0 {
		out.SetEntryTimeout(forGood)
	}
	return nil
}

func (f *treeFS) Lookup(cancel <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	requests := f.expiry.requestsIn(in.NodeId)
	requests.Add(1)
	defer requests.Add(-1)
	ctx := f.newRequest(in.Pid, cancel)
	defer ctx.end()
	parent, err := f.nodes.resolve(ctx, in.NodeId)
	if err != nil {
		return f.status(err)
	}
	child, err := parent.Dir.Lookup(ctx, name)
	if err != nil {
		return f.status(err)
	}
	m, err := f.measureOrExcuse(ctx, childInode(parent.id, &child), &child)
	if err != nil {
		return f.status(err)
	}
	if needsPin(&child, m.Content) {
		return f.status(f.pin(&parent, &child, m, out))
	}
	return f.status(f.introduce(&parent, &child, m.Size, out))
}

func (f *treeFS) Forget(id, lookups uint64) {
	f.nodes.forget(id, lookups)
	f.reading.take(taskKey{node: id})
}

func (f *treeFS) GetAttr(cancel <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	ctx := f.newRequest(in.Pid, cancel)
	defer ctx.end()
	n, err := f.nodes.resolve(ctx, in.NodeId)
	if err != nil {
		return f.status(err)
	}
	m, err := n.Measure(ctx)
	if err == nil {
		err = refuseExcuse(&n, m.Content)
	}
	if err != nil {
		return f.status(err)
	}
	out.Attr = f.attributesOf(n.id, &n.Entry, m.Size)
	if !isGrowing(m.Content) {
		out.SetTimeout(forGood)
	}
	return fuse.OK
}

// Access has only the right to execute to check. The kernel lets only the owner this far, and
// itself refuses to write to a read-only mount.
func (f *treeFS) Access(cancel <-chan struct{}, in *fuse.AccessIn) fuse.Status {
	ctx := f.newRequest(in.Pid, cancel)
	defer ctx.end()
	n, err := f.nodes.resolve(ctx, in.NodeId)
	if err == nil && in.Mask&unix.X_OK != 0 && n.Dir == nil {
		return fuse.EACCES
	}
	return f.status(err)
}

func (f *treeFS) Readlink(cancel <-chan struct{}, in *fuse.InHeader) ([]byte, fuse.Status) {
	ctx := f.newRequest(in.Pid, cancel)
	defer ctx.end()
	n, err := f.nodes.resolve(ctx, in.NodeId)
	if err != nil {
		return nil, f.status(err)
	}
	if len(n.Link) >= unix.PathMax {
		return nil, fuse.Status(syscall.ENAMETOOLONG)
	}
	return []byte(n.Link), fuse.OK
}
