package fusefs

import (
	"context"
	"sync"

	"github.com/hanwen/go-fuse/v2/fuse"

	"bgvfs/fs/internal/tree"
)

// This file stores files in the kernel's page cache as their directory is listed, so that reading them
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
