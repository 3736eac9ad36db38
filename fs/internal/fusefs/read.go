package fusefs

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/hanwen/go-fuse/v2/fuse"

	"bgvfs/fs/internal/tree"
)

// This file answers READ. The kernel takes a reply with fewer bytes than it asked for as the end of
// the file, and shortens the file for every later reader. So a reply is short only at the true end.

func (f *treeFS) Read(cancel <-chan struct{}, in *fuse.ReadIn, buffer []byte) (fuse.ReadResult, fuse.Status) {
	part := buffer[:in.Size]
	if data, isBeingStored := f.stores.beginRead(in.NodeId); isBeingStored {
		n := copy(part, data[min(in.Offset, uint64(len(data))):])
		return readReply(part[:n], fuse.OK)
	}
	defer f.stores.endRead(in.NodeId)
	ctx := f.newRequest(in.Pid, cancel)
	defer ctx.end()
	n, err := f.read(ctx, in.NodeId, part, int64(in.Offset))
	return readReply(part[:n], f.status(err))
}

// readReply returns either data or an error. Given both, go-fuse drops the error.
func readReply(data []byte, status fuse.Status) (fuse.ReadResult, fuse.Status) {
	if !status.Ok() {
		return nil, status
	}
	return fuse.ReadResultData(data), fuse.OK
}

// read reads a part of a file, and gives no error at its end. It keeps the content for the next
// part, so that a large file is rendered once.
func (f *treeFS) read(ctx *request, id uint64, p []byte, offset int64) (int, error) {
	key := taskKey{node: id}
	content, resumed := f.reading.get(key)
	if !resumed {
		var err error
		if content, err = f.contentOf(ctx, id); err != nil {
			return 0, err
		}
		if _, isWhole := content.(tree.Bytes); !isWhole && offset == 0 {
			if n, fitted := borrow(ctx, &content, p); fitted {
				return n, nil
			}
		}
	}
	n, err := content.ReadAt(ctx, p, offset)
	if err == io.EOF { //nolint:errorlint // a wrapped io.EOF means that a source ended too early
		f.reading.take(key)
		return n, checkEnd(ctx, content, offset+int64(n))
	}
	if err == nil && !resumed {
		f.reading.put(key, content, reader{ctx.thread, f.nodes.inode(id)})
	}
	return n, err
}

// checkEnd fails if content has ended at an offset that is short of its size.
func checkEnd(ctx context.Context, content tree.Content, offset int64) error {
	size, err := content.Size(ctx)
	if err == nil && offset < size {
		return fmt.Errorf("a file of %d bytes ended after %d", size, offset)
	}
	return err
}

func (f *treeFS) contentOf(ctx context.Context, id uint64) (tree.Content, error) {
	n, err := f.nodes.resolve(ctx, id)
	if err != nil {
		return nil, err
	}
	content, err := n.File(ctx)
	if err != nil {
		return nil, err
	}
	return content, refuseExcuse(&n, content)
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
		*content = tree.Bytes(slices.Clone(whole))
	})
	return n, fitted
}
