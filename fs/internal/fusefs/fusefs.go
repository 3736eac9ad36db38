// Package fusefs serves a tree and an inbox to the kernel.
//
// A listing's lock is held while the tree, the inbox and the table of nodes are
// called, so it comes before theirs. No lock is taken under any other here.
package fusefs

import (
	"context"
	"errors"
	"io/fs"
	"log"
	"os"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"bgvfs/fs/internal/inbox"
	"bgvfs/fs/internal/mounts"
	"bgvfs/fs/internal/tree"
)

// InboxDir marks the place of the inbox in a tree.
type InboxDir struct{ tree.Fixed }

// Options say what to serve.
type Options struct {
	Root       tree.Dir
	Inbox      *inbox.Inbox
	AllowOther bool
	// Failed is told the cause of each request that gets no more than EIO.
	Failed func(error)
}

type fileSystem struct {
	fuse.RawFileSystem
	Options
	owner   fuse.Owner
	started time.Time

	nodes     *nodes
	preloader preloader
	excuses   excuses
	contents  handles[tree.Content]
	listings  handles[*listing]
	writers   handles[*inbox.Handle]
}

var _ fuse.RawFileSystem = (*fileSystem)(nil)

// Mount mounts the tree, and serves it in the background.
func Mount(point string, options Options) (*fuse.Server, error) {
	f := &fileSystem{
		RawFileSystem: fuse.NewDefaultRawFileSystem(), Options: options, started: time.Now(),
		owner: fuse.Owner{Uid: uint32(os.Getuid()), Gid: uint32(os.Getgid())},
	}
	f.nodes = newNodes(options.Root, f.started)
	mountOptions := &fuse.MountOptions{
		FsName: mounts.Name, Name: mounts.Name, AllowOther: options.AllowOther, DirectMount: true,
		DisableXAttrs: true, DisableSplice: true, EnableSymlinkCaching: true, MaxBackground: 64, Logger: log.Default(),
	}
	if options.AllowOther {
		mountOptions.Options = []string{"default_permissions"}
	}
	server, err := fuse.NewServer(f, point, mountOptions)
	if err != nil {
		return nil, err
	}
	go server.Serve()
	if err := server.WaitMount(); err != nil {
		return nil, errors.Join(err, server.Unmount())
	}
	return server, nil
}

func (f *fileSystem) status(err error) fuse.Status {
	if err == nil {
		return fuse.OK
	}
	// An errno or ErrNotExist that is wrapped is about a source or the index, not the request.
	if errno, ok := err.(syscall.Errno); ok { //nolint:errorlint // see above
		return fuse.Status(errno)
	}
	switch {
	case err == fs.ErrNotExist: //nolint:errorlint // see above
		return fuse.ENOENT
	case errors.Is(err, context.Canceled):
		return fuse.EINTR
	case errors.Is(err, fs.ErrInvalid):
		return fuse.EINVAL
	}
	f.Failed(err)
	return fuse.EIO
}

func (f *fileSystem) StatFs(_ <-chan struct{}, _ *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	*out = fuse.StatfsOut{Bsize: 4096, Frsize: 4096, NameLen: 255}
	if room, err := f.Inbox.Room(); err == nil { // file managers look before they copy
		out.Blocks = room / 4096
		out.Bfree = out.Blocks
		out.Bavail = out.Blocks
	}
	return fuse.OK
}
