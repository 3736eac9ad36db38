// Package fusefs serves a tree and an inbox to the kernel, through go-fuse's raw API. Each is a
// mount of its own (server.go).
//
// The tree is served without OPEN, OPENDIR, FLUSH and RELEASE, whose round trips would be most of
// the cost of grep -r. The kernel stops sending such a request for a whole mount once it is answered
// with ENOSYS. The inbox needs them, which is why it is a second mount (inbox.go).
//
// A request names a file by its node id. The id encodes the way to the file, so a handler finds the
// entry again by walking the tree, and the daemon keeps nothing for most files (nodes.go). What a
// handle would hold is kept only from one part of a file or a listing to the next (unfinished.go).
// The handler calls the tree with a context that ends if the calling process is told to stop
// (request.go).
//
// The kernel caches all names, attributes, listings and content for good, and is given small files
// before it asks (store.go). What changes is kept out of those caches: a file by a new node for each
// lookup (pinned.go), and a listing by an invalidation at its end (list.go). The kernel is also told
// when a dump has gone, so that it forgets the dump's nodes (expiry.go).
//
// The lock of expiry comes before that of the nodes, and before the server's lock of notifications.
// No other lock of this package is held while a lock is taken.
package fusefs

import (
	"context"
	"errors"
	"io/fs"
	"sync/atomic"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"bgvfs/fs/internal/tree"
)

// treeFS answers the requests for a tree.
type treeFS struct {
	fuse.RawFileSystem
	*Server
	failed func(error)
	// needsOpen is set if the kernel cannot do without OPEN and OPENDIR. They are then answered, but
	// nothing is kept for them.
	needsOpen bool

	nodes     *nodes
	stores    stores
	expiry    expiry
	reading   unfinished[tree.Content]
	listings  unfinished[*listing]
	excuses   unfinished[excuse]
	snapshots atomic.Uint64 // counts the listings of directories that change
}

var _ fuse.RawFileSystem = (*treeFS)(nil)

// MountTree mounts a tree for reading, and serves it in the background. Whenever a request fails with
// EIO, which tells the caller nothing, failed is told the cause.
func MountTree(site Site, root tree.Dir, failed func(error)) (*Server, error) {
	f := newTreeFS(site, root, failed)
	return f.Server, f.serve(f)
}

func newTreeFS(site Site, root tree.Dir, failed func(error)) *treeFS {
	f := &treeFS{RawFileSystem: fuse.NewDefaultRawFileSystem(), Server: newServer(site), failed: failed}
	f.options.Options = append(f.options.Options, "ro")
	f.options.SyncRead = true // A READ may have to render, and the kernel never interrupts an asynchronous READ.
	f.nodes = newNodes(root, f.started)
	f.nodes.expire = f.expire
	return f
}

// Init is called before the first request.
func (f *treeFS) Init(kernel *fuse.Server) {
	if !canDoWithoutOpen(kernel) {
		f.needsOpen = true
	}
}

// status turns an error of the tree into the reply for the kernel.
func (f *treeFS) status(err error) fuse.Status {
	if err == nil {
		return fuse.OK
	}
	// An errno or ErrNotExist that is wrapped is about a source or the index, not the request.
	if errno, ok := err.(syscall.Errno); ok { //nolint:errorlint // see above
		return fuse.Status(errno)
	}
	switch {
	case err == fs.ErrNotExist, errors.Is(err, tree.ErrGone), errors.As(err, new(*tree.MissingError)): //nolint:errorlint // see above
		return fuse.ENOENT
	case errors.Is(err, context.Canceled):
		return f.interruption()
	case errors.Is(err, fs.ErrInvalid):
		return fuse.EINVAL
	}
	f.failed(err)
	return fuse.EIO
}

func (f *treeFS) Open(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	if !f.needsOpen {
		return fuse.ENOSYS
	}
	ctx := f.newRequest(in.Pid, cancel)
	defer ctx.end()
	n, err := f.nodes.resolve(ctx, in.NodeId)
	out.OpenFlags = fuse.FOPEN_KEEP_CACHE
	if n.Changing {
		out.OpenFlags = fuse.FOPEN_DIRECT_IO
	}
	return f.status(err)
}

func (f *treeFS) OpenDir(<-chan struct{}, *fuse.OpenIn, *fuse.OpenOut) fuse.Status {
	if !f.needsOpen {
		return fuse.ENOSYS
	}
	return fuse.OK
}

func (*treeFS) Flush(<-chan struct{}, *fuse.FlushIn) fuse.Status { return fuse.ENOSYS }

func (*treeFS) StatFs(_ <-chan struct{}, _ *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	*out = statFs(0)
	return fuse.OK
}

// statFs describes a file system with some bytes free.
func statFs(room uint64) fuse.StatfsOut {
	const block = 4096
	return fuse.StatfsOut{Bsize: block, Frsize: block, NameLen: 255, Blocks: room / block, Bfree: room / block, Bavail: room / block}
}
