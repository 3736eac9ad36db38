package fusefs

import (
	"errors"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"bgvfs/fs/internal/inbox"
)

// The inbox's node id is inboxBit, and a file's adds its serial number. The
// kernel caches neither their names nor their attributes.

func inInbox(id uint64) bool { return id&inboxBit != 0 }

func writes(flags uint32) bool { return flags&syscall.O_ACCMODE != syscall.O_RDONLY }

// inboxStatus returns the errno in an error, such as that of a full disk. Any other error
// means bad input, and becomes EINVAL.
func inboxStatus(err error) fuse.Status {
	if err == nil {
		return fuse.OK
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return fuse.Status(errno)
	}
	return fuse.EINVAL
}

func (f *fileSystem) inboxDirAttributes() fuse.Attr {
	return f.attributes(inboxBit, syscall.S_IFDIR|0o755, 0, f.started)
}

func (f *fileSystem) inboxAttributes(file *inbox.File) fuse.Attr {
	info := file.Info()
	return f.attributes(inboxBit|file.Serial, syscall.S_IFREG|info.Mode, info.Size, info.ModTime)
}

func (f *fileSystem) inboxLookup(name string, out *fuse.EntryOut) fuse.Status {
	file := f.Inbox.Lookup(name)
	if file == nil {
		return fuse.ENOENT
	}
	out.Attr = f.inboxAttributes(file)
	out.NodeId = out.Ino
	return fuse.OK
}

func (f *fileSystem) inboxGetAttr(id uint64, out *fuse.AttrOut) fuse.Status {
	if id == inboxBit {
		out.Attr = f.inboxDirAttributes()
		return fuse.OK
	}
	file := f.Inbox.File(id &^ inboxBit)
	if file == nil {
		return fuse.ENOENT
	}
	out.Attr = f.inboxAttributes(file)
	return fuse.OK
}

func (f *fileSystem) inboxList(l *openDir, first int, afresh bool, add adder) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if afresh || l.inbox == nil {
		l.inbox = f.Inbox.Names()
	}
	for position := first; position < len(l.inbox); position++ {
		brief := fuse.DirEntry{Name: l.inbox[position], Mode: syscall.S_IFREG, Off: uint64(dots + position + 1)}
		if file := f.Inbox.Lookup(brief.Name); file != nil {
			brief.Ino = inboxBit | file.Serial
		}
		_, fits := add(brief)
		if !fits {
			return
		}
	}
}

func (f *fileSystem) inboxOpen(in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	file := f.Inbox.File(in.NodeId &^ inboxBit)
	if file == nil {
		return fuse.Status(syscall.ESTALE) // the kernel then looks the name up again
	}
	return f.openFile(file, in.Flags, in.Pid, out)
}

func (f *fileSystem) openFile(file *inbox.File, flags, thread uint32, out *fuse.OpenOut) fuse.Status {
	handle, err := file.Open(writes(flags), processOf(thread))
	if err == nil {
		out.Fh = f.writers.add(handle)
	}
	return inboxStatus(err)
}

func (f *fileSystem) Create(_ <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	if !inInbox(in.NodeId) {
		return fuse.EROFS
	}
	file, err := f.Inbox.Create(name, in.Mode&0o777)
	if err != nil {
		return inboxStatus(err)
	}
	out.Attr = f.inboxAttributes(file)
	out.NodeId = out.Ino
	return f.openFile(file, in.Flags, in.Pid, &out.OpenOut)
}

// SetAttr sets the size, mode and time of a file in the inbox. It accepts and ignores an
// owner, so that cp -p and rsync -a succeed.
func (f *fileSystem) SetAttr(_ <-chan struct{}, in *fuse.SetAttrIn, out *fuse.AttrOut) fuse.Status {
	if !inInbox(in.NodeId) {
		return fuse.EROFS
	}
	if file := f.Inbox.File(in.NodeId &^ inboxBit); file != nil {
		if size, ok := in.GetSize(); ok {
			if err := file.Truncate(int64(size)); err != nil {
				return inboxStatus(err)
			}
		}
		if mode, ok := in.GetMode(); ok {
			file.SetMode(mode & 0o777)
		}
		if modTime, ok := in.GetMTime(); ok {
			file.SetModTime(modTime)
		}
	}
	return f.inboxGetAttr(in.NodeId, out)
}

func (f *fileSystem) Write(_ <-chan struct{}, in *fuse.WriteIn, data []byte) (uint32, fuse.Status) {
	if err := f.writers.get(in.Fh).Write(data, int64(in.Offset)); err != nil {
		return 0, inboxStatus(err)
	}
	return uint32(len(data)), fuse.OK
}

func (f *fileSystem) Flush(_ <-chan struct{}, in *fuse.FlushIn) fuse.Status {
	if f.Inbox == nil {
		return fuse.ENOSYS // the kernel then sends no more flushes
	}
	if !inInbox(in.NodeId) {
		return fuse.OK
	}
	// The kernel sends a flush at every close of a descriptor, but only the opener's last
	// close means that the file is whole. Each command in `{ a; b; } > file` closes it on
	// half a document, and the shell closes a copy of its own descriptor at each `>&2`
	// among them.
	handle := f.writers.get(in.Fh)
	if !handle.IsWriterOf(processOf(in.Pid)) || stillWrites(in.Pid, in.NodeId) {
		return fuse.OK
	}
	return inboxStatus(handle.Flush())
}

func (f *fileSystem) Fsync(_ <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	if !inInbox(in.NodeId) {
		return fuse.OK
	}
	return inboxStatus(f.writers.get(in.Fh).Sync())
}

func (f *fileSystem) Unlink(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	if !inInbox(in.NodeId) {
		return fuse.EROFS
	}
	return inboxStatus(f.Inbox.Remove(name))
}

func (f *fileSystem) Rename(_ <-chan struct{}, in *fuse.RenameIn, from, to string) fuse.Status {
	const noReplace = 1 // RENAME_NOREPLACE, which the kernel enforces itself
	switch {
	case !inInbox(in.NodeId) || !inInbox(in.Newdir):
		return fuse.EROFS
	case in.Flags&^noReplace != 0:
		return fuse.EINVAL
	}
	return inboxStatus(f.Inbox.Rename(from, to))
}

// refuse answers a request to make anything but a regular file.
func refuse(dir uint64) fuse.Status {
	if inInbox(dir) {
		return fuse.EPERM
	}
	return fuse.EROFS
}

func (*fileSystem) Mkdir(_ <-chan struct{}, in *fuse.MkdirIn, _ string, _ *fuse.EntryOut) fuse.Status {
	return refuse(in.NodeId)
}

func (*fileSystem) Mknod(_ <-chan struct{}, in *fuse.MknodIn, _ string, _ *fuse.EntryOut) fuse.Status {
	return refuse(in.NodeId)
}

func (*fileSystem) Link(_ <-chan struct{}, in *fuse.LinkIn, _ string, _ *fuse.EntryOut) fuse.Status {
	return refuse(in.NodeId)
}

func (*fileSystem) Symlink(_ <-chan struct{}, in *fuse.InHeader, _, _ string, _ *fuse.EntryOut) fuse.Status {
	return refuse(in.NodeId)
}

func (*fileSystem) Rmdir(_ <-chan struct{}, in *fuse.InHeader, _ string) fuse.Status {
	return refuse(in.NodeId)
}
