package fusefs

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// This file makes the kernel forget an entry whose Lifetime has ended. The kernel notices by itself
// that a name has gone only if the name is asked for again. Until then the entry's anchor, and the
// anchors below it, would keep a removed dump in memory and in the temporary index.
//
// So the name is invalidated, and the kernel forgets the node and all nodes below it. It does not
// forget those that a process uses at that moment, and once the process has left, it keeps them until
// it is short of memory. Their anchors are therefore emptied later, when none of the nodes is being
// read. A process that still has one of them open, or as its working directory, then gets ESTALE.

// requestPause is how long an invalidation waits before it checks again for requests in its directory.
const requestPause = 20 * time.Millisecond

// expiry puts off each invalidation while a lookup or a listing in the same directory is being answered.
//
// The kernel holds a directory's lock during such a request, which can take as long as a table takes to
// make, and an invalidation waits for that lock. All other requests in the directory would queue up
// behind it, and a daemon that is killed during that wait could neither answer the request nor exit.
type expiry struct {
	// requests counts those that are being answered. Directories that share a count only cause a delay.
	requests [251]atomic.Int32
	// sending is held during an invalidation, so that the removal of many dumps blocks only one thread.
	sending sync.Mutex
}

func (e *expiry) requestsIn(dir uint64) *atomic.Int32 {
	return &e.requests[dir%uint64(len(e.requests))]
}

// expire is called for an anchor whose entry has gone. The kernel may have dropped the anchor's name
// already, or have been given another node for it.
func (f *treeFS) expire(a *anchor) {
	f.emptyLater(a.key)
	f.invalidate(a.key.entryName(), func() bool { return f.nodes.hasItsName(a) })
}

// emptyLater empties the anchor with a key and those below it, once none of their nodes is being read.
// The pause lets a process finish what it is doing in the dump.
func (f *treeFS) emptyLater(key anchorKey) {
	time.AfterFunc(longPause, func() {
		if f.nodes.has(key) && !f.nodes.empty(key, append(f.reading.nodes(), f.listings.nodes()...)) {
			f.emptyLater(key)
		}
	})
}

// invalidate makes the kernel drop a name, unless that is no longer needed by the time that it is safe.
func (f *treeFS) invalidate(name entryName, isNeeded func() bool) {
	for !f.tryToInvalidate(name, isNeeded) {
		time.Sleep(requestPause)
	}
}

func (f *treeFS) tryToInvalidate(name entryName, isNeeded func() bool) (done bool) {
	f.expiry.sending.Lock()
	defer f.expiry.sending.Unlock()
	if !isNeeded() {
		return true
	}
	if f.expiry.requestsIn(name.parent).Load() > 0 {
		return false
	}
	f.notify(func() fuse.Status { return f.kernel.EntryNotify(name.parent, name.name) })
	return true
}

// entryName is a name in a directory.
type entryName struct {
	parent uint64
	name   string
}

func (k anchorKey) entryName() entryName { return entryName{k.parent, k.name} }

// watch notes that the kernel is being given an anchor's node for its name, and has the name
// invalidated when the entry's lifetime ends. It needs ns.mu.
func (ns *nodes) watch(a *anchor) {
	if a.entry.Lifetime == nil || a.key.isRelay {
		return
	}
	ns.named[a.key.entryName()] = a
	// A listing that began before the entry was removed may give the kernel the name a second time.
	if a.stopWatching == nil || a.entry.Lifetime.Err() != nil {
		a.stopWatching = context.AfterFunc(a.entry.Lifetime, func() { ns.expire(a) })
	}
}

// unwatch undoes watch for an anchor that is dropped. It needs ns.mu.
func (ns *nodes) unwatch(a *anchor) {
	if a.stopWatching == nil {
		return
	}
	a.stopWatching()
	if ns.named[a.key.entryName()] == a {
		delete(ns.named, a.key.entryName())
	}
}

// hasItsName reports whether an anchor's node is the last that the kernel was given for its name.
func (ns *nodes) hasItsName(a *anchor) bool {
	ns.mu.RLock()
	defer ns.mu.RUnlock()
	return ns.named[a.key.entryName()] == a
}

func (ns *nodes) has(key anchorKey) bool {
	ns.mu.RLock()
	defer ns.mu.RUnlock()
	_, ok := ns.byKey[key]
	return ok
}

// empty takes the entries from the anchor with a key and from the anchors below it. Their numbers
// stay taken until the kernel forgets them. It returns false, and does nothing, if one of the nodes
// in use is among theirs.
func (ns *nodes) empty(key anchorKey, inUse []uint64) bool {
	ns.mu.Lock()
	defer ns.mu.Unlock()
	top, ok := ns.byKey[key]
	if !ok {
		return true
	}
	for _, id := range inUse {
		if number, _ := splitID(id); ns.isWithin(number, top) {
			return false
		}
	}
	for number, a := range ns.anchors {
		if ns.isWithin(number, top) {
			ns.unwatch(a)
			// The anchor is replaced, because requests read an anchor's entry without the lock.
			ns.anchors[number] = &anchor{key: a.key, lookups: a.lookups, release: a.release, isEmpty: true}
		}
	}
	return true
}

// isWithin reports whether an anchor is the anchor top, or lies below it. It needs ns.mu.
func (ns *nodes) isWithin(number, top uint64) bool {
	for number != top {
		a := ns.anchors[number]
		if a == nil || number == 0 {
			return false
		}
		number, _ = splitID(a.key.parent)
	}
	return true
}
