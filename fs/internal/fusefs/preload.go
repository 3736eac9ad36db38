package fusefs

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/hanwen/go-fuse/v2/fuse"

	"bgvfs/fs/internal/tree"
)

// preloader stores a small file's content in the kernel's page cache while the file is
// being opened, which saves the round trip of a read request.
//
// It does so only while nobody else has the file open. If a read were in flight, the
// kernel would make the store wait for it, and a daemon that is killed during that wait
// can neither answer the read nor exit. An openless mount cannot tell who has a file open.
// It stores only small files that it has just listed, whose reads are answered at once.
type preloader struct {
	server *fuse.Server
	shards [61]struct {
		sync.Mutex                // guards opens, and keeps a second opener waiting during a preload
		opens      map[uint64]int // by node id
	}
}

func (f *fileSystem) Init(server *fuse.Server) { f.preloader.server = server }

// open counts one more handle of a node, and preloads the content if it is small and
// cannot change.
func (p *preloader) open(ctx context.Context, n *node, content tree.Content) {
	counted := false
	if small, ok := content.(tree.Small); ok && !n.Changing {
		small.Lend(ctx, func(whole []byte) {
			p.count(n.id, whole)
			counted = true
		})
	}
	if !counted {
		p.count(n.id, nil)
	}
}

// count counts one more handle, and preloads data if that handle is the only one.
func (p *preloader) count(id uint64, data []byte) {
	shard := &p.shards[id%uint64(len(p.shards))]
	shard.Lock()
	defer shard.Unlock()
	if shard.opens == nil {
		shard.opens = map[uint64]int{}
	}
	shard.opens[id]++
	if shard.opens[id] == 1 && len(data) > 0 {
		p.store(id, data)
	}
}

func (p *preloader) store(id uint64, data []byte) {
	p.server.InodeNotifyStoreCache(id, 0, data) // if it fails, the kernel reads
}

func (p *preloader) release(id uint64) {
	shard := &p.shards[id%uint64(len(p.shards))]
	shard.Lock()
	defer shard.Unlock()
	shard.opens[id]--
	if shard.opens[id] == 0 {
		delete(shard.opens, id)
	}
}

// openFiles returns the ids of the files that have a handle.
func (p *preloader) openFiles() (ids []uint64) {
	for i := range p.shards {
		shard := &p.shards[i]
		shard.Lock()
		ids = slices.AppendSeq(ids, maps.Keys(shard.opens))
		shard.Unlock()
	}
	return ids
}
