package bgvview

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/lines"
)

// follower remembers the graph that it decoded last, and its text, to spare most of the work on the next.
type follower struct {
	decoder bgv.Follower
	writer  lines.Writer
	written *buffer // which the writer copies from
	dump    *Dump
	number  int
}

// followers are those that nobody is using, the latest last. They hold graphs
// outside the cache's budget, so they are let go when the work pauses.
var followers struct {
	mu    sync.Mutex // guards the rest; no other lock is taken under it
	idle  []*follower
	timer *time.Timer
}

const followerPause = 2 * time.Second

// takeFollower returns the one that was nearest to a graph, or else one that has long been idle.
func takeFollower(d *Dump, n int) *follower {
	followers.mu.Lock()
	defer followers.mu.Unlock()
	distance := func(f *follower) int { return max(n-f.number, f.number-n) }
	best := -1
	for i, f := range followers.idle {
		if f.dump == d && (best < 0 || distance(f) < distance(followers.idle[best])) {
			best = i
		}
	}
	if best < 0 && len(followers.idle) <= runtime.GOMAXPROCS(0) {
		return new(follower)
	}
	best = max(best, 0)
	f := followers.idle[best]
	followers.idle = slices.Delete(followers.idle, best, best+1)
	return f
}

func (f *follower) release() {
	followers.mu.Lock()
	defer followers.mu.Unlock()
	if len(followers.idle) <= 2*runtime.GOMAXPROCS(0) {
		followers.idle = append(followers.idle, f)
	}
	if followers.timer == nil {
		followers.timer = time.AfterFunc(followerPause, dropFollowers)
	}
	followers.timer.Reset(followerPause)
}

func dropFollowers() {
	followers.mu.Lock()
	defer followers.mu.Unlock()
	followers.idle = nil
}

func (f *follower) decode(ctx context.Context, c *Contents, n int) (g *bgv.Graph, size int, err error) {
	f.dump = c.dump
	f.number = n
	return c.Archive.Follow(ctx, &f.decoder, c.Catalogue, n)
}

// decode returns graph n, and about how much memory it takes.
func (c *Contents) decode(ctx context.Context, n int) (g *bgv.Graph, size int, err error) {
	f := takeFollower(c.dump, n)
	g, size, err = f.decode(ctx, c, n)
	f.release()
	return g, size, err
}
