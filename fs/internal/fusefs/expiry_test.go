package fusefs

import (
	"context"
	"errors"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"bgvfs/fs/internal/tree"
	"bgvfs/testdata"
)

// anchored gives the kernel a directory that needs an anchor, and returns its id.
func anchored(t *testing.T, ns *nodes, parent uint64, entry tree.Entry) uint64 {
	entry.Slot = tree.NoSlot
	entry.Dir = endless(entry.Name)
	id, err := ns.remember(parent, &entry)
	testdata.Must(t, err)
	return id
}

func TestAnchorsThatTheKernelKeepsAreEmptiedOnceNothingIsBeingRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newTreeFS(Site{}, endless(""), nil)
		f.nodes.expire = func(a *anchor) { f.emptyLater(a.key) }
		lifetime, end := context.WithCancel(t.Context())
		dump := anchored(t, f.nodes, fuse.FUSE_ROOT_ID, tree.Entry{Name: "a", Lifetime: lifetime})
		graph := anchored(t, f.nodes, dump, tree.Entry{Name: "3"})
		other := anchored(t, f.nodes, fuse.FUSE_ROOT_ID, tree.Entry{Name: "b"})
		expectStale := func(when string, want ...bool) {
			for range 4 {
				time.Sleep(longPause / 2)
				f.reading.get(taskKey{node: other})
				f.reading.get(taskKey{node: graph})
				f.listings.get(taskKey{node: dump})
			}
			synctest.Wait()
			var stale []bool
			for _, id := range []uint64{dump, graph, other} {
				_, err := f.nodes.resolve(t.Context(), id)
				stale = append(stale, errors.Is(err, syscall.ESTALE))
			}
			testdata.Same(t, when, stale, want)
		}
		f.reading.put(taskKey{node: other}, nil, reader{})
		f.reading.put(taskKey{node: graph}, nil, reader{})
		end()
		expectStale("while a file is read", false, false, false)
		f.listings.put(taskKey{node: dump}, nil, reader{})
		f.reading.take(taskKey{node: graph})
		expectStale("while a directory is read", false, false, false)
		f.listings.take(taskKey{node: dump})
		expectStale("afterwards", true, true, false)
		f.nodes.forget(graph, 1)
		f.nodes.forget(dump, 1)
		testdata.Same(t, "anchors and names", []int{len(f.nodes.anchors), len(f.nodes.named)}, []int{2, 0})
	})
}

func TestOnlyTheNameOfTheOldNodeIsInvalidatedAndNotDuringALookup(t *testing.T) {
	f := newTreeFS(Site{}, endless(""), nil)
	f.nodes.expire = func(*anchor) {}
	id := anchored(t, f.nodes, fuse.FUSE_ROOT_ID, tree.Entry{Name: "a", Version: 1, Lifetime: t.Context()})
	number, _ := splitID(id)
	old := f.nodes.anchor(number)
	tryToInvalidate := func() bool {
		return f.tryToInvalidate(old.key.entryName(), func() bool { return f.nodes.hasItsName(old) })
	}
	f.expiry.requestsIn(fuse.FUSE_ROOT_ID).Add(1)
	testdata.Same(t, "done during a lookup", tryToInvalidate(), false)
	anchored(t, f.nodes, fuse.FUSE_ROOT_ID, tree.Entry{Name: "a", Version: 2, Lifetime: t.Context()})
	testdata.Same(t, "done once the name has a new node", tryToInvalidate(), true)
}
