package fusefs

import (
	"context"
	"sync"
	"time"

	"bgvfs/fs/internal/tree"
)

// openFollows is how soon after a lookup an open counts as the same attempt.
const openFollows = time.Second

// excuses remembers the files whose last attempt ended in a tree.Excuse. A cat is
// a lookup, an open and a stat, and should wait for one failure, not for three.
type excuses struct {
	mu     sync.Mutex // guards byNode
	byNode map[uint64]excuse
}

type excuse struct {
	content  tree.Excuse
	goodTill time.Time // for one open
}

// note records how an attempt ended, and reports whether it failed.
func (e *excuses) note(id uint64, content tree.Content, goodTill time.Time) bool {
	failure, failed := content.(tree.Excuse)
	if !failed {
		return false
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.byNode == nil {
		e.byNode = map[uint64]excuse{}
	}
	e.byNode[id] = excuse{failure, goodTill}
	return true
}

func (e *excuses) find(id uint64) (excuse, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	last, ok := e.byNode[id]
	return last, ok
}

func (e *excuses) forget(id uint64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.byNode, id)
}

// openSlow returns a file's content, and whether the kernel may keep it. After a
// failure it may not, as it still goes by the excuse's size.
func (f *fileSystem) openSlow(ctx context.Context, n *node, slow tree.Slow) (content tree.Content, keep bool, err error) {
	last, failedBefore := f.excuses.find(n.id)
	if time.Now().Before(last.goodTill) {
		content = last.content
	} else if content, err = slow(ctx); err != nil {
		return nil, false, err
	}
	if f.excuses.note(n.id, content, time.Time{}) {
		return content, false, nil
	}
	f.excuses.forget(n.id)
	return content, !failedBefore, nil
}
