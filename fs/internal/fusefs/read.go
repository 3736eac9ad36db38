package fusefs

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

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

// Some files are stored in the kernel's page cache as their directory is listed, so that reading them
// takes no request at all. Those are the small files, and the files that have been rendered ahead of a reader.
//
// A store waits for any page that a READ holds, and a daemon that is killed during that wait can
// neither answer the READ nor exit. So a file is not stored while one of its READs is being answered,
// and a READ that arrives during a store is answered at once, with the bytes of that store.

// maxStored is the size up to which a file counts as small. A listing is often all that is
// wanted, and for a larger file the copy costs more than the READ that it saves.
const maxStored = 32 << 10

// stores keeps the stores and the READs of each node apart. The zero value is ready for use.
type stores struct {
	mu       sync.Mutex            // guards the fields below
	reads    map[uint64]int        // how many are being answered, by node id
	underWay map[uint64]tree.Bytes // by node id
}

// listedFile is a file whose details are in a reply to READDIRPLUS.
type listedFile struct {
	id      uint64
	content tree.Content
}

// storeAll stores those files of a reply for which that is worth it. It leaves out the last file if that
// was rendered ahead. Its READ then shows that the reader goes on, which a mere listing must not suggest.
func (f *treeFS) storeAll(ctx context.Context, files []listedFile) {
	for i, file := range files {
		switch content := file.content.(type) {
		case tree.Bytes:
			if len(content) <= maxStored {
				f.store(file.id, content)
			}
		case tree.Foreseen:
			if i < len(files)-1 {
				content.LendAhead(ctx, func(whole []byte) { f.store(file.id, whole) })
			}
		}
	}
}

// store gives the kernel the whole content of a file, unless that could take long.
func (f *treeFS) store(id uint64, data tree.Bytes) {
	if len(data) > 0 && f.stores.begin(id, data) {
		f.notify(func() fuse.Status { return f.kernel.InodeNotifyStoreCache(id, 0, data) })
		f.stores.end(id)
	}
}

// begin reports whether a node may be stored now. If so, end must follow.
func (s *stores) begin(id uint64, data tree.Bytes) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reads[id] > 0 || s.underWay[id] != nil {
		return false
	}
	if s.underWay == nil {
		s.underWay = map[uint64]tree.Bytes{}
	}
	s.underWay[id] = data
	return true
}

func (s *stores) end(id uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.underWay, id)
}

// beginRead returns the content of a node that is being stored. For any other node it counts a READ,
// and endRead must follow.
func (s *stores) beginRead(id uint64) (data tree.Bytes, isBeingStored bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if data := s.underWay[id]; data != nil {
		return data, true
	}
	if s.reads == nil {
		s.reads = map[uint64]int{}
	}
	s.reads[id]++
	return nil, false
}

func (s *stores) endRead(id uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reads[id]--
	if s.reads[id] == 0 {
		delete(s.reads, id)
	}
}
