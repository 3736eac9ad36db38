package fusefs

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/hanwen/go-fuse/v2/fuse"

	"bgvfs/fs/internal/tree"
)

// This file has what a mount needs to be openless, that is, to do without OPEN, OPENDIR,
// FLUSH and RELEASE. Those round trips are most of the cost of grep -r. The kernel stops
// sending a request for the whole mount once it is answered with ENOSYS, so an openless
// mount cannot have an inbox. The kernel then also caches every listing and every file, so
// no listing may change, and a file that changes is pinned (pinned.go).
//
// A READ or READDIR then has no handle, and nothing announces a close. What a handle would
// hold is kept by node id instead, until the reader has reached the end or has paused for
// long (recent.go).
//
// Small files are stored in the kernel's page cache as their directory is listed, so that
// reading them takes no request at all.

// maxStored is the size of the largest file that a listing stores. A listing is often
// all that is wanted, and for a larger file the copy costs more than the READ that it saves.
const maxStored = 32 << 10

// listedFile is a small file whose details are in a reply to READDIRPLUS.
type listedFile struct {
	id   uint64
	data tree.Bytes
}

// listWithoutHandle answers a request for a listing from where the last request left off.
func (f *fileSystem) listWithoutHandle(ctx context.Context, in *fuse.ReadIn, add adder) error {
	l, resumed := f.listings.take(in.NodeId)
	if !resumed || in.Offset < l.offset { // a snapshot cannot go back
		n, err := f.nodes.resolve(ctx, in.NodeId)
		if err != nil {
			return err
		}
		l = &openDir{node: n}
	}
	l.offset = in.Offset
	// The kernel knows the files of a reply only by the time of its next request.
	for _, file := range l.toStore {
		f.preloader.store(file.id, file.data)
	}
	l.toStore = l.toStore[:0]
	added, err := f.fill(ctx, l, in, add)
	if added {
		f.listings.put(in.NodeId, l)
	}
	return err
}

// readWithoutHandle reads a part of a file. It keeps the content for the next part, so
// that a large file is rendered once.
func (f *fileSystem) readWithoutHandle(ctx context.Context, id uint64, p []byte, offset int64) (int, error) {
	content, resumed := f.reading.get(id)
	if !resumed {
		var err error
		if content, err = f.contentToRead(ctx, id); err != nil {
			return 0, err
		}
		if _, isWhole := content.(tree.Bytes); !isWhole && offset == 0 {
			if n, fitted := borrow(ctx, &content, p); fitted {
				stop(content)
				return n, nil
			}
		}
		f.reading.put(id, content)
	}
	n, err := content.ReadAt(ctx, p, offset)
	if errors.Is(err, io.EOF) {
		f.reading.drop(id)
	}
	return n, err
}

func (f *fileSystem) contentToRead(ctx context.Context, id uint64) (tree.Content, error) {
	n, err := f.nodes.resolve(ctx, id)
	if err != nil {
		return nil, err
	}
	content, err := n.File(ctx)
	if _, failed := content.(tree.Excuse); failed { // the kernel has the size of the real content
		return nil, errors.New(n.Name + " could not be made a second time")
	}
	return content, err
}

// borrow takes the bytes of content that lends them, which spares the cache a file that is
// read only once. It copies them to p if they fit, and otherwise replaces content with them.
func borrow(ctx context.Context, content *tree.Content, p []byte) (n int, fitted bool) {
	small, ok := (*content).(tree.Small)
	if !ok {
		return 0, false
	}
	small.Lend(ctx, func(whole []byte) {
		fitted = len(whole) <= len(p)
		if fitted {
			n = copy(p, whole)
			return
		}
		stop(*content)
		*content = tree.Bytes(slices.Clone(whole))
	})
	return n, fitted
}

// stop ends the work that content does for its reader, if it does any.
func stop(content tree.Content) {
	if stream, ok := content.(tree.Stream); ok {
		stream.Stop()
	}
}
