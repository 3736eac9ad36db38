package fusefs

import (
	"context"
	"encoding/binary"
	"math/bits"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/zeebo/xxh3"

	"bgvfs/fs/internal/tree"
)

// This file gives out node ids. The kernel forgets an id only under memory pressure, so a
// table of all ids would grow with every file that grep -r visits. Instead, an id spells
// the way to its entry: the number of an anchor, which is an entry kept in a table, and
// the slots that lead down from it. A slot is a child's position in its directory. An
// entry needs an anchor of its own only if it has no fixed slot, if it asks for one, or if
// the way to it no longer fits.
//
// An id has 22 bits for the anchor's number, and below them 41 bits for the path. A path
// is a 1 followed by the slots. A slot takes a nibble for every three of its bits, and a
// nibble's top bit says that more follow: slots 2 and 9 make the path 1 0010 1001 0001.
// The kernel's hash of an id all but ignores the high bits, so the path is scrambled with
// the anchor's number.
const (
	pathBits   = 41
	pathMask   = 1<<pathBits - 1
	maxAnchors = 1 << 22
)

func scrambler(number uint64) uint64 { return number * 0x9e3779b97f4a7c15 >> (64 - pathBits) }

func joinID(number, path uint64) uint64 { return number<<pathBits | (path ^ scrambler(number)) }

func splitID(id uint64) (number, path uint64) {
	number = id >> pathBits
	return number, id&pathMask ^ scrambler(number)
}

// above returns a path without its last slot.
func above(path uint64) uint64 {
	path >>= 4
	for path&8 != 0 {
		path >>= 4
	}
	return path
}

// node is an entry with its id. Its ModTime is inherited from its parent if need be.
type node struct {
	id uint64
	tree.Entry
}

// anchorKey identifies an anchor, so that each lookup of an entry gets the same id.
type anchorKey struct {
	parent uint64
	// A relay is an anchor for the parent itself, from which paths start afresh. All
	// children whose slots do not fit into the parent's id share it, and it counts their
	// lookups.
	isRelay bool
	name    string
	version uint64
	// pinnedAs is not zero for a pinned file. It is the inode number, which all the nodes of
	// that file share, because cp and others compare it before and after they open a file.
	pinnedAs uint64
}

// anchor is an entry that is kept until the kernel has forgotten all its lookups.
type anchor struct {
	key     anchorKey
	entry   tree.Entry
	lookups uint64
	release func() // if set, is called when the anchor is dropped
	isEmpty bool   // is set if the entry has gone, and has been dropped before the kernel has forgotten it
	// stopWatching is set if the entry has a Lifetime. The mu of nodes guards it.
	stopWatching func() bool
}

// nodes is the table of anchors.
type nodes struct {
	// expire is called, on a goroutine of its own, when the Lifetime of an anchor's entry has ended.
	expire func(*anchor)
	pins   atomic.Uint64 // counts the files that have been pinned

	mu      sync.RWMutex // guards the fields below and each anchor's lookups
	anchors map[uint64]*anchor
	byKey   map[anchorKey]uint64
	named   map[entryName]*anchor // of those with a Lifetime, the last that was given out under each name
	next    uint64                // where the search for a free number starts
}

func newNodes(root tree.Dir, modTime time.Time) *nodes {
	entry := tree.Entry{Dir: root, ModTime: modTime, Changing: true}
	return &nodes{anchors: map[uint64]*anchor{0: {entry: entry}}, byKey: map[anchorKey]uint64{}, named: map[entryName]*anchor{}}
}

func (ns *nodes) anchor(number uint64) *anchor {
	ns.mu.RLock()
	defer ns.mu.RUnlock()
	return ns.anchors[number]
}

// resolve finds the entry for an id, by following its slots from its anchor.
func (ns *nodes) resolve(ctx context.Context, id uint64) (node, error) {
	number, path := splitID(id)
	a := ns.anchor(number)
	if a == nil || a.isEmpty {
		return node{}, syscall.ESTALE
	}
	entry := a.entry
	slot := 0
	for shift := bits.Len64(path) - 5; shift >= 0; shift -= 4 {
		nibble := int(path >> shift & 15)
		slot = slot<<3 | nibble&7
		if nibble&8 != 0 { // more of this slot follows
			continue
		}
		child, err := entry.Dir.At(ctx, slot)
		if err != nil {
			return node{}, err
		}
		child.Inherit(entry.ModTime)
		entry = child
		slot = 0
	}
	return node{id, entry}, nil
}

// spell returns a child's id, which is its parent's id with its slot appended. It returns
// false if the child needs an anchor.
func spell(parent uint64, child *tree.Entry) (id uint64, ok bool) {
	if child.Slot == tree.NoSlot || child.Anchor {
		return 0, false
	}
	number, path := splitID(parent)
	nibbles := max(1, (bits.Len(uint(child.Slot))+2)/3)
	spare := pathBits - bits.Len64(path) - 4*nibbles
	// A directory with no room for its children would give each of them an anchor.
	if spare < 0 || child.Dir != nil && spare < 8 {
		return 0, false
	}
	for i := nibbles - 1; i >= 0; i-- {
		path = path<<4 | uint64(child.Slot>>(3*i)&7|min(i, 1)<<3)
	}
	return joinID(number, path), true
}

// anchorFor returns the key of the anchor for a child that spell has refused, and the
// child's path from that anchor.
func anchorFor(parent uint64, child *tree.Entry) (key anchorKey, path uint64) {
	if path, ok := spell(fuse.FUSE_ROOT_ID, child); ok { // the root's ids are bare paths
		return anchorKey{parent: parent, isRelay: true}, path
	}
	return anchorKey{parent: parent, name: child.Name, version: child.Version}, 1
}

// counts reports whether lookups of the node at a path are counted in the anchor. They are
// for the anchor's own entry, or for the children of a relay.
func (k anchorKey) counts(path uint64) bool {
	if k.isRelay {
		return above(path) == 1
	}
	return path == 1
}

// remember returns the id of a child that the kernel is about to be told of. If the child
// needs an anchor, remember makes it or counts one more lookup of it.
func (ns *nodes) remember(parent uint64, child *tree.Entry) (uint64, error) {
	if id, ok := spell(parent, child); ok {
		return id, nil
	}
	key, path := anchorFor(parent, child)
	entry := *child
	if key.isRelay {
		n, err := ns.resolve(context.Background(), parent) // the request has just been there
		if err != nil {
			return 0, err
		}
		entry = n.Entry
	}
	ns.mu.Lock()
	defer ns.mu.Unlock()
	return ns.count(anchor{key: key, entry: entry}, path)
}

// newPinKey returns a key for a file that no anchor has had.
func (ns *nodes) newPinKey(parent uint64, file *tree.Entry) anchorKey {
	return anchorKey{parent: parent, name: file.Name, version: ns.pins.Add(1), pinnedAs: childInode(parent, file)}
}

// pin returns the id of a new node for a file, and calls release once the kernel has forgotten it.
func (ns *nodes) pin(key anchorKey, file tree.Entry, release func()) (uint64, error) {
	ns.mu.Lock()
	defer ns.mu.Unlock()
	return ns.count(anchor{key: key, entry: file, release: release}, 1)
}

// count counts a lookup of the node at a path from an anchor, and returns the node's id.
// It adds the anchor if its key is new. It needs ns.mu.
func (ns *nodes) count(a anchor, path uint64) (uint64, error) {
	number, ok := ns.byKey[a.key]
	if !ok {
		if len(ns.anchors) == maxAnchors {
			return 0, syscall.ENFILE
		}
		for number = ns.next; ns.anchors[number] != nil; {
			number = (number + 1) % maxAnchors
		}
		ns.anchors[number] = new(a)
		ns.byKey[a.key] = number
		ns.next = (number + 1) % maxAnchors
	}
	ns.anchors[number].lookups++
	ns.watch(ns.anchors[number])
	return joinID(number, path), nil
}

// forget takes back lookups of a node, and drops an anchor that has none left.
func (ns *nodes) forget(id, lookups uint64) {
	number, path := splitID(id)
	if number == 0 || above(path) > 1 {
		return
	}
	ns.mu.Lock()
	defer ns.mu.Unlock()
	if a := ns.anchors[number]; a != nil && a.key.counts(path) {
		a.lookups -= min(lookups, a.lookups)
		if a.lookups == 0 {
			delete(ns.anchors, number)
			delete(ns.byKey, a.key)
			ns.unwatch(a)
			if a.release != nil {
				go a.release() // it may take locks
			}
		}
	}
}

// inode returns the inode number of an anchored node, which is a hash of the key. The id
// cannot serve, as it does for other nodes, because a listing must give the number before
// the anchor exists.
func (k anchorKey) inode(path uint64) uint64 {
	if k.pinnedAs != 0 {
		return k.pinnedAs
	}
	var fields [24]byte
	binary.LittleEndian.PutUint64(fields[0:], k.parent)
	binary.LittleEndian.PutUint64(fields[8:], k.version)
	binary.LittleEndian.PutUint64(fields[16:], path)
	return xxh3.HashStringSeed(k.name, xxh3.Hash(fields[:])) >> 1 // Some programs keep it in a signed number.
}

// childInode returns the inode number that a child will have, without making an anchor.
func childInode(parent uint64, child *tree.Entry) uint64 {
	if id, ok := spell(parent, child); ok {
		return id
	}
	key, path := anchorFor(parent, child)
	return key.inode(path)
}

// inode returns the inode number of a node.
func (ns *nodes) inode(id uint64) uint64 {
	number, path := splitID(id)
	if number == 0 || above(path) > 1 {
		return id
	}
	if a := ns.anchor(number); a != nil && a.key.counts(path) {
		return a.key.inode(path)
	}
	return id
}

// parent returns the id of a directory's parent, or for the root its own.
func (ns *nodes) parent(id uint64) uint64 {
	number, path := splitID(id)
	a := ns.anchor(number)
	switch {
	case a == nil, id == fuse.FUSE_ROOT_ID:
		return fuse.FUSE_ROOT_ID
	case a.key.counts(path):
		return a.key.parent
	}
	return joinID(number, above(path))
}
