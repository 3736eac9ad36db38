package fusefs

import (
	"sync"

	"github.com/hanwen/go-fuse/v2/fuse"

	"bgvfs/fs/internal/tree"
)

// preloader hands a small file to the kernel's cache while it is being opened,
// which saves the round trip of a read.
//
// It does so only while nobody else has the file open. The kernel would make the
// daemon wait for any read in flight, and a daemon that is killed in that wait
// can neither answer the read nor exit.
type preloader struct {
	server *fuse.Server
	shards [61]struct {
		sync.Mutex                // guards opens, and keeps a second opener waiting during a preload
		opens      map[uint64]int // by node id
	}
}

func (f *fileSystem) Init(server *fuse.Server) { f.preloader.server = server }

// open counts a handle, and preloads the content if that is worth while.
func (p *preloader) open(n *node, content tree.Content) {
	counted := false
	if small, ok := content.(tree.Small); ok && !n.Changing {
		small.Lend(func(whole []byte) {
			p.count(n.id, whole)
			counted = true
		})
	}
	if !counted {
		p.count(n.id, nil)
	}
}

func (p *preloader) count(id uint64, data []byte) {
	shard := &p.shards[id%uint64(len(p.shards))]
	shard.Lock()
	defer shard.Unlock()
	if shard.opens == nil {
		shard.opens = map[uint64]int{}
	}
	shard.opens[id]++
	if shard.opens[id] == 1 && len(data) > 0 {
		p.server.InodeNotifyStoreCache(id, 0, data) // if it fails, the kernel reads
	}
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
