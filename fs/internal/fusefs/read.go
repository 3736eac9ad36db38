package fusefs

import (
	"context"
	"io"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"bgvfs/fs/internal/tree"
)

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

// measured is an entry's size, and the content of a file.
type measured struct {
	size    int64
	content tree.Content
}

func measure(ctx context.Context, entry *tree.Entry) (measured, error) {
	if entry.File == nil {
		return measured{size: int64(len(entry.Link))}, nil
	}
	content, err := entry.File(ctx)
	if err != nil {
		return measured{}, err
	}
	size, err := content.Size(ctx)
	return measured{size, content}, err
}

func (f *fileSystem) attributes(id uint64, mode uint32, size int64, modTime time.Time) fuse.Attr {
	attr := fuse.Attr{Ino: f.nodes.inode(id), Mode: mode, Size: uint64(size), Blocks: uint64(size+511) / 512, Nlink: 1, Owner: f.owner}
	attr.SetTimes(&modTime, &modTime, &modTime)
	return attr
}

// introduce fills in the reply that tells the kernel of a child: its id, its attributes,
// and how long each may be cached.
func (f *fileSystem) introduce(parent *node, child *tree.Entry, size int64, out *fuse.EntryOut) (err error) {
	child.Inherit(parent.ModTime)
	if out.NodeId, err = f.nodes.remember(parent.id, child); err != nil {
		return err
	}
	out.Attr = f.attributes(out.NodeId, modeOf(child), size, child.ModTime)
	if out.NodeId == inboxBit {
		out.Attr = f.inboxDirAttributes()
	}
	if child.Version == 0 {
		out.SetEntryTimeout(forGood)
	}
	if child.File == nil || !child.Changing {
		out.SetAttrTimeout(forGood)
	}
	return nil
}

func (f *fileSystem) Lookup(cancel <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	if inInbox(in.NodeId) {
		return f.inboxLookup(name, out)
	}
	lookups := f.expiry.lookupsIn(in.NodeId)
	lookups.Add(1)
	defer lookups.Add(-1)
	ctx := newRequest(in.Pid, cancel)
	defer ctx.end()
	parent, err := f.nodes.resolve(ctx, in.NodeId)
	if err != nil {
		return f.status(err)
	}
	child, err := parent.Dir.Lookup(ctx, name)
	if err != nil {
		return f.status(err)
	}
	if f.openless && child.File != nil {
		return f.status(f.lookUpOpenless(ctx, &parent, &child, out))
	}
	m, err := measure(ctx, &child)
	if err == nil {
		err = f.introduce(&parent, &child, m.size, out)
	}
	if err == nil && f.excuses.note(out.NodeId, m.content, time.Now().Add(openFollows)) {
		out.SetAttrTimeout(0)
	}
	return f.status(err)
}

func (f *fileSystem) Forget(id, lookups uint64) {
	if !inInbox(id) {
		f.nodes.forget(id, lookups)
		f.excuses.forget(id)
		f.reading.drop(id)
		f.listings.drop(id)
	}
}

func (f *fileSystem) GetAttr(cancel <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	if inInbox(in.NodeId) {
		return f.inboxGetAttr(in.NodeId, out)
	}
	ctx := newRequest(in.Pid, cancel)
	defer ctx.end()
	n, err := f.nodes.resolve(ctx, in.NodeId)
	if err != nil {
		return f.status(err)
	}
	if last, failed := f.excuses.find(n.id); failed {
		out.Attr = f.attributes(n.id, modeOf(&n.Entry), int64(len(last.content.Bytes)), n.ModTime)
		return fuse.OK
	}
	m, err := measure(ctx, &n.Entry)
	out.Attr = f.attributes(n.id, modeOf(&n.Entry), m.size, n.ModTime)
	failed := f.excuses.note(n.id, m.content, time.Now().Add(openFollows))
	if n.File == nil || !n.Changing && !failed {
		out.SetTimeout(forGood)
	}
	return f.status(err)
}

func (f *fileSystem) Access(cancel <-chan struct{}, in *fuse.AccessIn) fuse.Status {
	isDir := in.NodeId == inboxBit
	if !inInbox(in.NodeId) {
		ctx := newRequest(in.Pid, cancel)
		defer ctx.end()
		n, err := f.nodes.resolve(ctx, in.NodeId)
		if err != nil {
			return f.status(err)
		}
		if in.Mask&unix.W_OK != 0 {
			return fuse.EROFS
		}
		isDir = n.Dir != nil
	}
	if in.Mask&unix.X_OK != 0 && !isDir {
		return fuse.EACCES
	}
	return fuse.OK // the kernel lets only the owner this far
}

func (f *fileSystem) Readlink(cancel <-chan struct{}, in *fuse.InHeader) ([]byte, fuse.Status) {
	ctx := newRequest(in.Pid, cancel)
	defer ctx.end()
	n, err := f.nodes.resolve(ctx, in.NodeId)
	if len(n.Link) >= unix.PathMax {
		err = syscall.ENAMETOOLONG
	}
	return []byte(n.Link), f.status(err)
}

func (f *fileSystem) Open(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	if f.openless {
		return fuse.ENOSYS
	}
	if inInbox(in.NodeId) {
		return f.inboxOpen(in, out)
	}
	if writes(in.Flags) || in.Flags&syscall.O_TRUNC != 0 {
		return fuse.EROFS
	}
	ctx := newRequest(in.Pid, cancel)
	defer ctx.end()
	n, err := f.nodes.resolve(ctx, in.NodeId)
	if err != nil {
		return f.status(err)
	}
	content, keep, err := f.openContent(ctx, &n)
	if err != nil {
		return f.status(err)
	}
	n.Changing = n.Changing || !keep
	f.preloader.open(ctx, &n, content)
	out.Fh = f.contents.add(content)
	out.OpenFlags = fuse.FOPEN_NOFLUSH | fuse.FOPEN_KEEP_CACHE
	if n.Changing {
		out.OpenFlags = fuse.FOPEN_NOFLUSH | fuse.FOPEN_DIRECT_IO
	}
	return fuse.OK
}

func (f *fileSystem) Read(cancel <-chan struct{}, in *fuse.ReadIn, buffer []byte) (fuse.ReadResult, fuse.Status) {
	if inInbox(in.NodeId) {
		n, err := f.writers.get(in.Fh).ReadAt(buffer[:in.Size], int64(in.Offset))
		return f.readResult(buffer[:n], err)
	}
	ctx := newRequest(in.Pid, cancel)
	defer ctx.end()
	if f.openless {
		n, err := f.readWithoutHandle(ctx, in.NodeId, buffer[:in.Size], int64(in.Offset))
		return f.readResult(buffer[:n], err)
	}
	content := f.contents.get(in.Fh)
	if whole, ok := content.(tree.Bytes); ok {
		rest := whole[min(in.Offset, uint64(len(whole))):]
		return fuse.ReadResultData(rest[:min(len(rest), int(in.Size))]), fuse.OK
	}
	n, err := content.ReadAt(ctx, buffer[:in.Size], int64(in.Offset))
	return f.readResult(buffer[:n], err)
}

func (f *fileSystem) readResult(data []byte, err error) (fuse.ReadResult, fuse.Status) {
	if err == io.EOF { //nolint:errorlint // a wrapped io.EOF means that a source ended too early
		err = nil
	}
	return fuse.ReadResultData(data), f.status(err)
}

func (f *fileSystem) Release(_ <-chan struct{}, in *fuse.ReleaseIn) {
	if inInbox(in.NodeId) {
		f.writers.remove(in.Fh).Release()
	} else {
		stop(f.contents.remove(in.Fh))
		f.preloader.release(in.NodeId)
	}
}
