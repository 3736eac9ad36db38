package fusefs

import (
	"context"
	"sync"
	"time"

	"bgvfs/fs/internal/tree"
)

// openFollows is how soon after a lookup an open counts as the same attempt.
const openFollows = time.Second

// excuses remembers the files whose last attempt to render gave a tree.Excuse, which is
// content that stands in for a failed result. One cat makes a lookup, an open and a stat.
// Each would otherwise render the file again, and wait for the same failure.
type excuses struct {
	mu     sync.Mutex // guards byNode
	byNode map[uint64]excuse
}

type excuse struct {
	content  tree.Excuse
	goodTill time.Time // until then, one open may reuse content
}

// note remembers content if it is an excuse, and reports whether it is.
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

// openContent returns a file's content, and whether the kernel may cache it. The kernel
// may not cache an excuse, nor the first content after an excuse, because it still has the
// excuse's size for the file.
func (f *fileSystem) openContent(ctx context.Context, n *node) (content tree.Content, keep bool, err error) {
	last, failedBefore := f.excuses.find(n.id)
	if time.Now().Before(last.goodTill) {
		content = last.content
	} else if content, err = n.File(ctx); err != nil {
		return nil, false, err
	}
	if f.excuses.note(n.id, content, time.Time{}) {
		return content, false, nil
	}
	f.excuses.forget(n.id)
	return content, !failedBefore, nil
}
