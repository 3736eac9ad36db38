package fusefs

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"bgvfs/fs/internal/inbox"
	"bgvfs/fs/internal/proc"
)

// InboxName is the inbox's name, both in its own mount and in the tree that links to it.
const InboxName = "inbox"

// The root of the inbox's mount has the inbox, and an unlisted link to each other entry of the tree's
// root. So inbox/../status is the tree's status. And if this mount is ever gone, a write through the
// tree's link fails, and does not land unnoticed in the bare mount point.
//
// The kernel caches no name and no attribute of this mount.
const (
	inboxID     = fuse.FUSE_ROOT_ID + 1
	firstLinkID = inboxID + 1
	fileBit     = 1 << 62 // is set in the id of a file, whose other bits are its serial number
)

// replaced is the reply about a file that has gone since its lookup. The kernel then looks the name up
// again, and finds any file that has been renamed over it.
const replaced = fuse.Status(syscall.ESTALE)

// inboxFS answers the requests for an inbox.
type inboxFS struct {
	fuse.RawFileSystem
	*Server
	inbox *inbox.Inbox
	links []string // are the targets of the links at the root

	files handles[*inbox.Handle]
	dirs  handles[*[]string] // have the names of the time when the listing began
}

var _ fuse.RawFileSystem = (*inboxFS)(nil)

// MountInbox mounts a directory that holds an inbox, and serves it in the background. Beside the inbox
// is a link to each of some paths, under that path's last name.
func MountInbox(site Site, in *inbox.Inbox, links []string) (*Server, error) {
	f := &inboxFS{RawFileSystem: fuse.NewDefaultRawFileSystem(), Server: newServer(site), inbox: in, links: links}
	return f.Server, f.serve(f)
}

func writes(flags uint32) bool { return flags&syscall.O_ACCMODE != syscall.O_RDONLY }

// status returns the errno in an error, such as that of a full disk. Any other error
// means bad input, and becomes EINVAL.
func (f *inboxFS) status(err error) fuse.Status {
	if err == nil {
		return fuse.OK
	}
	if errors.Is(err, context.Canceled) {
		return f.interruption()
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return fuse.Status(errno)
	}
	return fuse.EINVAL
}

// file returns the file with a node id, or nil.
func (f *inboxFS) file(id uint64) *inbox.File {
	if id&fileBit == 0 {
		return nil
	}
	return f.inbox.File(id &^ fileBit)
}

func (f *inboxFS) attributesOf(id uint64) (fuse.Attr, fuse.Status) {
	switch {
	case id == fuse.FUSE_ROOT_ID:
		return f.attributes(id, syscall.S_IFDIR|0o555, 0, f.started), fuse.OK
	case id == inboxID:
		return f.attributes(id, syscall.S_IFDIR|0o755, 0, f.started), fuse.OK
	case id&fileBit == 0:
		return f.attributes(id, syscall.S_IFLNK|0o777, int64(len(f.links[id-firstLinkID])), f.started), fuse.OK
	}
	file := f.file(id)
	if file == nil {
		return fuse.Attr{}, replaced
	}
	info := file.Info()
	return f.attributes(id, syscall.S_IFREG|info.Mode, info.Size, info.ModTime), fuse.OK
}

// find returns the id of a name in a directory, or 0.
func (f *inboxFS) find(dir uint64, name string) uint64 {
	if dir == inboxID {
		if file := f.inbox.Lookup(name); file != nil {
			return fileBit | file.Serial
		}
		return 0
	}
	if name == InboxName {
		return inboxID
	}
	if n := slices.IndexFunc(f.links, func(target string) bool { return filepath.Base(target) == name }); n >= 0 {
		return firstLinkID + uint64(n)
	}
	return 0
}

func (f *inboxFS) Lookup(_ <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) (status fuse.Status) {
	out.NodeId = f.find(in.NodeId, name)
	if out.NodeId == 0 {
		return fuse.ENOENT
	}
	out.Attr, status = f.attributesOf(out.NodeId)
	return status
}

func (f *inboxFS) GetAttr(_ <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) (status fuse.Status) {
	out.Attr, status = f.attributesOf(in.NodeId)
	return status
}

func (f *inboxFS) Readlink(_ <-chan struct{}, in *fuse.InHeader) ([]byte, fuse.Status) {
	return []byte(f.links[in.NodeId-firstLinkID]), fuse.OK
}

func (*inboxFS) Access(_ <-chan struct{}, in *fuse.AccessIn) fuse.Status {
	switch {
	case in.Mask&unix.X_OK != 0 && in.NodeId&fileBit != 0:
		return fuse.EACCES
	case in.Mask&unix.W_OK != 0 && in.NodeId == fuse.FUSE_ROOT_ID:
		return fuse.EROFS
	}
	return fuse.OK // the kernel lets only the owner this far
}

func (f *inboxFS) StatFs(_ <-chan struct{}, _ *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	room, _ := f.inbox.Room() // File managers look before they copy. On a failure there is none.
	*out = statFs(room)
	return fuse.OK
}

func (f *inboxFS) OpenDir(_ <-chan struct{}, _ *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	out.Fh = f.dirs.add(new([]string))
	return fuse.OK
}

func (f *inboxFS) ReleaseDir(in *fuse.ReleaseIn) { f.dirs.remove(in.Fh) }

func (*inboxFS) FsyncDir(<-chan struct{}, *fuse.FsyncIn) fuse.Status { return fuse.OK }

func (f *inboxFS) ReadDir(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return f.list(in, briefAdder(out))
}

func (f *inboxFS) ReadDirPlus(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return f.list(in, detailedAdder(out))
}

func (f *inboxFS) list(in *fuse.ReadIn, add adder) fuse.Status {
	names := f.dirs.get(in.Fh) // The kernel sends one request at a time for a handle.
	if in.Offset == 0 || *names == nil {
		*names = []string{".", "..", InboxName}
		if in.NodeId == inboxID {
			*names = append((*names)[:dots], f.inbox.Names()...)
		}
	}
	for position := in.Offset; position < uint64(len(*names)); position++ {
		brief := fuse.DirEntry{Name: (*names)[position], Mode: syscall.S_IFDIR, Off: position + 1}
		switch brief.Name {
		case ".":
			brief.Ino = in.NodeId
		case "..":
			brief.Ino = fuse.FUSE_ROOT_ID
		default:
			brief.Ino = f.find(in.NodeId, brief.Name)
		}
		if in.NodeId == inboxID && position >= dots {
			brief.Mode = syscall.S_IFREG
		}
		if _, fits := add(brief); !fits {
			break
		}
	}
	return fuse.OK
}

func (f *inboxFS) Open(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	file := f.file(in.NodeId)
	if file == nil {
		return replaced
	}
	ctx := f.newRequest(in.Pid, cancel)
	defer ctx.end()
	return f.open(ctx, file, in.Flags, out)
}

func (f *inboxFS) open(ctx *request, file *inbox.File, flags uint32, out *fuse.OpenOut) fuse.Status {
	handle, err := file.Open(ctx, writes(flags), proc.ProcessOf(ctx.thread))
	if err == nil {
		out.Fh = f.files.add(handle)
	}
	return f.status(err)
}

func (f *inboxFS) Create(cancel <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) (status fuse.Status) {
	if in.NodeId != inboxID {
		return fuse.EROFS
	}
	file, err := f.inbox.Create(name, in.Mode&0o777)
	if err != nil {
		return f.status(err)
	}
	out.NodeId = fileBit | file.Serial
	if out.Attr, status = f.attributesOf(out.NodeId); !status.Ok() {
		return status
	}
	ctx := f.newRequest(in.Pid, cancel)
	defer ctx.end()
	return f.open(ctx, file, in.Flags, &out.OpenOut)
}

// SetAttr sets the size, mode and time of a file. It accepts and ignores an
// owner, so that cp -p and rsync -a succeed.
func (f *inboxFS) SetAttr(cancel <-chan struct{}, in *fuse.SetAttrIn, out *fuse.AttrOut) (status fuse.Status) {
	ctx := f.newRequest(in.Pid, cancel)
	defer ctx.end()
	if file := f.file(in.NodeId); file != nil {
		if size, ok := in.GetSize(); ok {
			if err := file.Truncate(ctx, int64(size)); err != nil {
				return f.status(err)
			}
		}
		if mode, ok := in.GetMode(); ok {
			file.SetMode(mode & 0o777)
		}
		if modTime, ok := in.GetMTime(); ok {
			file.SetModTime(modTime)
		}
	}
	out.Attr, status = f.attributesOf(in.NodeId)
	return status
}

func (f *inboxFS) Read(_ <-chan struct{}, in *fuse.ReadIn, buffer []byte) (fuse.ReadResult, fuse.Status) {
	n, err := f.files.get(in.Fh).ReadAt(buffer[:in.Size], int64(in.Offset))
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return readReply(buffer[:n], f.status(err))
}

func (f *inboxFS) Write(cancel <-chan struct{}, in *fuse.WriteIn, data []byte) (uint32, fuse.Status) {
	ctx := f.newRequest(in.Pid, cancel)
	defer ctx.end()
	if err := f.files.get(in.Fh).Write(ctx, data, int64(in.Offset)); err != nil {
		return 0, f.status(err)
	}
	return uint32(len(data)), fuse.OK
}

func (f *inboxFS) Flush(cancel <-chan struct{}, in *fuse.FlushIn) fuse.Status {
	// The kernel sends a flush at every close of a descriptor, but only the opener's last
	// close means that the file is whole. Each command in `{ a; b; } > file` closes it on
	// half a document, and the shell closes a copy of its own descriptor at each `>&2`
	// among them.
	handle := f.files.get(in.Fh)
	if !handle.IsWriterOf(proc.ProcessOf(in.Pid)) || slices.ContainsFunc(proc.OpenFlags(in.Pid, in.NodeId), writes) {
		return fuse.OK
	}
	ctx := f.newRequest(in.Pid, cancel)
	defer ctx.end()
	return f.status(handle.Flush(ctx))
}

func (f *inboxFS) Fsync(_ <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	return f.status(f.files.get(in.Fh).Sync())
}

func (f *inboxFS) Release(_ <-chan struct{}, in *fuse.ReleaseIn) { f.files.remove(in.Fh).Release() }

func (f *inboxFS) Unlink(cancel <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	if in.NodeId != inboxID {
		return fuse.EROFS
	}
	ctx := f.newRequest(in.Pid, cancel)
	defer ctx.end()
	return f.status(f.inbox.Remove(ctx, name))
}

func (f *inboxFS) Rename(cancel <-chan struct{}, in *fuse.RenameIn, from, to string) fuse.Status {
	const noReplace = 1 // RENAME_NOREPLACE, which the kernel enforces itself
	switch {
	case in.NodeId != inboxID || in.Newdir != inboxID:
		return fuse.EROFS
	case in.Flags&^noReplace != 0:
		return fuse.EINVAL
	}
	ctx := f.newRequest(in.Pid, cancel)
	defer ctx.end()
	return f.status(f.inbox.Rename(ctx, from, to))
}

// refuse answers a request to make anything but a regular file.
func refuse(dir uint64) fuse.Status {
	if dir == inboxID {
		return fuse.EPERM
	}
	return fuse.EROFS
}

func (*inboxFS) Mkdir(_ <-chan struct{}, in *fuse.MkdirIn, _ string, _ *fuse.EntryOut) fuse.Status {
	return refuse(in.NodeId)
}

func (*inboxFS) Mknod(_ <-chan struct{}, in *fuse.MknodIn, _ string, _ *fuse.EntryOut) fuse.Status {
	return refuse(in.NodeId)
}

func (*inboxFS) Link(_ <-chan struct{}, in *fuse.LinkIn, _ string, _ *fuse.EntryOut) fuse.Status {
	return refuse(in.NodeId)
}

func (*inboxFS) Symlink(_ <-chan struct{}, in *fuse.InHeader, _, _ string, _ *fuse.EntryOut) fuse.Status {
	return refuse(in.NodeId)
}

func (*inboxFS) Rmdir(_ <-chan struct{}, in *fuse.InHeader, _ string) fuse.Status {
	return refuse(in.NodeId)
}

// handles is a table of open files or directories, by the number that the kernel is given
// for each. The zero value is ready for use.
type handles[T any] struct {
	mu   sync.Mutex // guards the fields below
	open map[uint64]T
	last uint64
}

func (h *handles[T]) add(value T) uint64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.open == nil {
		h.open = map[uint64]T{}
	}
	h.last++
	h.open[h.last] = value
	return h.last
}

func (h *handles[T]) get(number uint64) T {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.open[number]
}

func (h *handles[T]) remove(number uint64) T {
	h.mu.Lock()
	defer h.mu.Unlock()
	value := h.open[number]
	delete(h.open, number)
	return value
}
