// Package fusefs serves a tree and an inbox to the kernel, through go-fuse's raw API.
//
// A request names a file by its node id. The id encodes the way to the file, so a handler
// finds the entry again by walking the tree, and the daemon keeps nothing for most files
// (nodes.go). The handler calls the tree with a context that ends if the calling process
// is told to stop (request.go). The kernel may cache names, attributes and content for
// good, unless an entry says that it changes. Requests for the inbox go to package inbox,
// and are never cached (inbox.go). A mount with no inbox and with fixed listings saves the
// requests that open and close files (openless.go). The kernel is told when a dump has gone,
// so that it forgets the dump's nodes (expiry.go).
//
// The lock of an openDir is held while the tree, the inbox and the table of nodes are
// called, so it comes before their locks. The lock of expiry comes before that of the nodes.
// No other lock of this package is held while a lock is taken.
package fusefs

import (
	"context"
	"errors"
	"io/fs"
	"log"
	"os"
	"runtime"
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
	Root tree.Dir
	// Inbox is nil for a read-only mount.
	Inbox *inbox.Inbox
	// FixedListings promises that no directory's listing changes, even if its entry says so.
	FixedListings bool
	AllowOther    bool
	// Failed is told the cause whenever a request fails with EIO, which itself tells the
	// caller nothing.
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
	expiry    expiry
	contents  handles[tree.Content]
	openDirs  handles[*openDir]
	writers   handles[*inbox.Handle]

	openless bool
	reading  recent[tree.Content]
	listings recent[*openDir]
}

var _ fuse.RawFileSystem = (*fileSystem)(nil)

// Mount mounts the tree, and serves it in the background.
func Mount(point string, options Options) (*fuse.Server, error) {
	f := &fileSystem{
		RawFileSystem: fuse.NewDefaultRawFileSystem(), Options: options, started: time.Now(),
		owner: fuse.Owner{Uid: uint32(os.Getuid()), Gid: uint32(os.Getgid())},
	}
	f.nodes = newNodes(options.Root, f.started)
	f.nodes.expire = f.expire
	f.reading.dropped = stop
	server, err := fuse.NewServer(f, point, options.forKernel(runtime.GOOS))
	if err != nil {
		return nil, err
	}
	keepDeviceFromChildren()
	f.openless = options.allowOpenless() && canBeOpenless(server)
	go server.Serve()
	if err := server.WaitMount(); err != nil {
		return nil, errors.Join(err, server.Unmount())
	}
	return server, nil
}

func (o Options) allowOpenless() bool { return o.Inbox == nil && o.FixedListings }

// forKernel returns the options of the mount on an operating system.
func (o Options) forKernel(system string) *fuse.MountOptions {
	kernel := &fuse.MountOptions{
		FsName: mounts.Name, Name: mounts.Name, AllowOther: o.AllowOther, DirectMount: true,
		DisableXAttrs: true, DisableSplice: true, EnableSymlinkCaching: true, MaxBackground: 64, Logger: log.Default(),
	}
	if o.AllowOther {
		kernel.Options = append(kernel.Options, "default_permissions")
	}
	if o.Inbox == nil {
		kernel.Options = append(kernel.Options, "ro")
	}
	if o.allowOpenless() {
		// With no OPEN, a READ may have to render. The kernel never interrupts an asynchronous READ.
		kernel.DisabledCapabilities = fuse.CAP_ASYNC_READ
	}
	if system == "darwin" { // macFUSE ignores the timeouts of names, and would cache those that change
		kernel.Options = append(kernel.Options, "novncache")
	}
	return kernel
}

// status turns an error of the tree into the reply for the kernel.
func (f *fileSystem) status(err error) fuse.Status {
	if err == nil {
		return fuse.OK
	}
	// An errno or ErrNotExist that is wrapped is about a source or the index, not the request.
	if errno, ok := err.(syscall.Errno); ok { //nolint:errorlint // see above
		return fuse.Status(errno)
	}
	switch {
	case err == fs.ErrNotExist, errors.Is(err, tree.ErrGone): //nolint:errorlint // see above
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
	if f.Inbox == nil {
		return fuse.OK
	}
	if room, err := f.Inbox.Room(); err == nil { // file managers look before they copy
		out.Blocks = room / 4096
		out.Bfree = out.Blocks
		out.Bavail = out.Blocks
	}
	return fuse.OK
}
