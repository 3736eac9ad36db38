package fusefs

import (
	"context"
	"io/fs"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"bgvfs/fs/internal/tree"
)

// endless is a directory that has a directory in every slot, and is its own path.
type endless string

func (e endless) At(_ context.Context, slot int) (tree.Entry, error) {
	name := strconv.Itoa(slot)
	return tree.Entry{Name: name, Slot: slot, Dir: e + "/" + endless(name)}, nil
}

func (endless) Lookup(context.Context, string) (tree.Entry, error) {
	return tree.Entry{}, fs.ErrNotExist
}

func TestEveryPathHasItsOwnID(t *testing.T) {
	ns := newNodes(endless(""), time.Now())
	random := rand.New(rand.NewPCG(1, 1))
	paths, ids := map[uint64]tree.Dir{}, map[tree.Dir]uint64{}
	var told []uint64
	for range 2000 {
		n := node{fuse.FUSE_ROOT_ID, tree.Entry{Dir: endless("")}}
		for range 12 {
			child, _ := n.Dir.At(t.Context(), random.IntN(1<<random.IntN(31)))
			id, err := ns.remember(n.id, &child)
			if ns.inode(id) != childInode(n.id, &child) || ns.parent(id) != n.id {
				t.Fatalf("%v has another inode number or parent than its listing gives", child.Dir)
			}
			if err == nil {
				n, err = ns.resolve(t.Context(), id)
			}
			if err != nil || n.Dir != child.Dir {
				t.Fatalf("%v got id %x, which leads to %v (%v)", child.Dir, id, n.Dir, err)
			}
			if other, ok := paths[id]; ok && other != child.Dir || !ok && ids[child.Dir] != 0 {
				t.Fatalf("%v is %x and %x, and %v is the latter", child.Dir, ids[child.Dir], id, other)
			}
			paths[id], ids[child.Dir], told = child.Dir, id, append(told, id)
		}
	}
	for _, id := range told {
		ns.forget(id, 1)
	}
	if len(ns.anchors) != 1 || len(ns.byKey) != 0 {
		t.Errorf("%d anchors outlive what the kernel remembers", len(ns.anchors)-1)
	}
}

func TestAPropertyOfALargeGraphNeedsNoAnchor(t *testing.T) {
	id := uint64(1)
	for _, entry := range []tree.Entry{{Slot: 3, Dir: endless("nodes")}, {Slot: 30_000, Dir: endless("node")}, {Slot: 3, Dir: endless("props")}, {Slot: 60}} {
		var ok bool
		if id, ok = spell(id, &entry); !ok {
			t.Fatalf("slot %d does not fit", entry.Slot)
		}
	}
}

func TestTheElementsOfAHugeArrayShareAnAnchor(t *testing.T) {
	ns := newNodes(endless(""), time.Now())
	array := uint64(0x111) // two levels down
	inodes := map[uint64]bool{}
	for slot := 5_000_000; slot < 5_001_000; slot++ {
		element, _ := endless("").At(t.Context(), slot)
		id, err := ns.remember(array, &element)
		if _, fits := spell(id, &tree.Entry{Slot: 60}); err != nil || !fits {
			t.Fatalf("element %d has no room for its members (%v)", slot, err)
		}
		inodes[ns.inode(id)] = true
	}
	if len(ns.anchors) != 2 || len(inodes) != 1000 {
		t.Errorf("1000 elements have %d anchors and %d inode numbers", len(ns.anchors)-1, len(inodes))
	}
}

func TestAnchorsDifferInTheirLowBits(t *testing.T) {
	buckets := map[uint16]bool{}
	for number := range uint64(1000) {
		buckets[uint16(joinID(number, 1))] = true
	}
	if len(buckets) < 900 {
		t.Errorf("1000 anchors fall into %d buckets", len(buckets))
	}
}
