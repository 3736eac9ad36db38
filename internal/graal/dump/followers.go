package dump

import (
	"context"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"bgvfs/codec/bgv"
	"bgvfs/internal/collector"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/lines"
)

// A phase leaves most nodes of a graph as they were, and readers tend to go from
// one graph to the next. A follower remembers the graph that it decoded last and
// the text that it rendered last, so that an unchanged node is neither decoded nor
// rendered again. Each piece of work borrows the idle follower that was nearest to
// its graph. Followers hold graphs outside the cache's budget, so there are only a
// few, and all are dropped when the work pauses.
//
// A follower turns to another dump only when more dumps are being read than there are followers, as
// in a pass over a run. Such a pass does not come back, so the follower then takes out of the cache
// what decoding has left there of that dump. It is full of pointers, which every collection would follow.

type follower struct {
	decoder bgv.Follower
	writer  lines.Writer
	written *Text // The writer copies the lines of unchanged nodes from this text.
	dump    *Dump
	number  int
}

var followers struct {
	mu    sync.Mutex  // mu guards the fields below. No other lock is taken under it.
	idle  []*follower // The most recently used follower is last.
	timer *time.Timer
}

// followerPause is how long the idle followers are kept after the last use of any.
const followerPause = 2 * time.Second

// takeFollower returns the idle follower of d whose last graph is nearest to graph n.
// If d has no idle follower, it returns a new follower or, if more followers are idle
// than there are cores, the follower that has been idle longest.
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

// KeepFollowing keeps the follower that is nearest to graph n until resume is called.
// An analysis of a huge graph can take longer than the pause after which followers are
// dropped, and the next graph would then share no memory with graph n.
func (d *Dump) KeepFollowing(n int) (resume func()) { return takeFollower(d, n).release }

func (f *follower) turnTo(d *Dump) {
	if left := f.dump; left != nil {
		left.Archive.DropPool()
		left.checks.Clear()
	}
	f.dump = d
}

func (f *follower) decode(ctx context.Context, c *Contents, n int) (*ir.Graph, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if f.dump != c.Dump { // The graph can share no memory with the follower's last graph.
		const bytesPerProp = 85
		collector.Expect(bytesPerProp * int64(c.Entry(n).NodeProps))
		f.turnTo(c.Dump)
	}
	f.number = n
	dumped, size, err := c.Dump.Archive.Follow(ctx, &f.decoder, c.Catalogue, n)
	if err != nil {
		return nil, err
	}
	g := ir.New(dumped)
	g.Bytes = size
	g.Earlier = c.checksBefore(n, maxEndsOfTiers)
	return g, nil
}

// Text is the text of a graph, with a line for each node. Its memory is used again
// once all its holders have called Release, as fresh memory for each text would cost
// more than rendering does. A holder that never calls Release is safe: the memory is
// then left to the collector, and not reused.
type Text struct {
	Bytes   []byte
	holders atomic.Int32
}

// maxRecycled is the size of the largest text whose memory is used again.
const maxRecycled = 8 << 20

// spareTexts holds released texts, by the logarithm of their capacity.
var spareTexts [bits.UintSize]sync.Pool

// newText returns an empty text with room for about size bytes. It has two holders:
// its reader, and the follower that will copy lines from it.
func newText(size int) *Text {
	class := bits.Len(uint(size))
	t, ok := spareTexts[class].Get().(*Text)
	switch {
	case ok:
	case size > maxRecycled:
		t = &Text{Bytes: make([]byte, size)}
	default:
		t = &Text{Bytes: make([]byte, 1<<class)}
	}
	t.Bytes = t.Bytes[:0]
	t.holders.Store(2)
	return t
}

// Release says that the caller no longer uses the bytes.
func (t *Text) Release() {
	if t != nil && t.holders.Add(-1) == 0 && cap(t.Bytes) <= maxRecycled {
		spareTexts[bits.Len(uint(cap(t.Bytes)))-1].Put(t)
	}
}

// Text renders graph n.
func (c *Contents) Text(ctx context.Context, n int) (*Text, error) {
	f := takeFollower(c.Dump, n)
	g, err := f.decode(ctx, c, n)
	if err != nil {
		return nil, err
	}
	text := newText(c.TextSize(n))
	text.Bytes, err = f.writer.AppendGraph(ctx, text.Bytes, c.Entry(n).Title, g)
	if err != nil {
		return nil, err
	}
	f.written.Release()
	f.written = text
	f.release()
	return text, nil
}

// TextSize estimates the size of the text of graph n, without decoding the graph.
func (c *Contents) TextSize(n int) int {
	const bytesPerProp, bytesPerFile = 52, 2048
	return bytesPerProp*c.Entry(n).NodeProps + bytesPerFile
}
