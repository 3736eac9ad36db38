package fusefs

import (
	"math/bits"
	"sync"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"bgvfs/fs/internal/tree"
)

// The kernel forgets an inode only under memory pressure, so most node ids
// spell out where they are and cost the daemon nothing:
//
//	1 bit    set for the inbox
//	22 bits  an anchor: an entry in a table
//	41 bits  a 1, then the slots that lead down from the anchor
//
// A slot takes a nibble for every three bits, whose top bit says that more follow.
const (
	inboxBit   = 1 << 63
	pathBits   = 41
	pathMask   = 1<<pathBits - 1
	maxAnchors = 1 << 22
)

// node is an entry, with its ModTime filled in.
type node struct {
	id uint64
	tree.Entry
}

type anchorKey struct {
	parent  uint64
	name    string
	version uint64
}

type anchor struct {
	key     anchorKey
	entry   tree.Entry
	lookups uint64
}

// nodes is the table of anchors.
type nodes struct {
	mu      sync.RWMutex // guards the fields below and each anchor's lookups
	anchors map[uint64]*anchor
	byKey   map[anchorKey]uint64
	next    uint64 // where the search for a free number starts
}

func newNodes(root tree.Dir, modTime time.Time) *nodes {
	entry := tree.Entry{Dir: root, ModTime: modTime, Changing: true}
	return &nodes{anchors: map[uint64]*anchor{0: {entry: entry}}, byKey: map[anchorKey]uint64{}}
}

func (ns *nodes) resolve(id uint64) (node, error) {
	ns.mu.RLock()
	a := ns.anchors[id>>pathBits]
	ns.mu.RUnlock()
	if a == nil {
		return node{}, syscall.ESTALE
	}
	entry := a.entry
	path := id & pathMask
	slot := 0
	for shift := bits.Len64(path) - 5; shift >= 0; shift -= 4 {
		nibble := int(path >> shift & 15)
		slot = slot<<3 | nibble&7
		if nibble&8 != 0 { // more of this slot follows
			continue
		}
		child, err := entry.Dir.At(slot)
		if err != nil {
			return node{}, err
		}
		child.Inherit(entry.ModTime)
		entry = child
		slot = 0
	}
	return node{id, entry}, nil
}

// spell returns a child's id as its parent's with its slot added, unless the
// child needs an anchor of its own.
func spell(parent uint64, child *tree.Entry) (id uint64, ok bool) {
	if _, isInbox := child.Dir.(InboxDir); isInbox {
		return inboxBit, true
	}
	if child.Slot == tree.NoSlot || child.Anchor {
		return 0, false
	}
	path := parent & pathMask
	nibbles := max(1, (bits.Len(uint(child.Slot))+2)/3)
	spare := pathBits - bits.Len64(path) - 4*nibbles
	// A directory with no room for its children would give each of them an anchor.
	if spare < 0 || child.Dir != nil && spare < 8 {
		return 0, false
	}
	for i := nibbles - 1; i >= 0; i-- {
		path = path<<4 | uint64(child.Slot>>(3*i)&7|min(i, 1)<<3)
	}
	return parent&^pathMask | path, true
}

// remember returns the id of a child that the kernel is about to be told of.
func (ns *nodes) remember(parent uint64, child *tree.Entry) (uint64, error) {
	if id, ok := spell(parent, child); ok {
		return id, nil
	}
	key := anchorKey{parent, child.Name, child.Version}
	ns.mu.Lock()
	defer ns.mu.Unlock()
	number, ok := ns.byKey[key]
	if !ok {
		if len(ns.anchors) == maxAnchors {
			return 0, syscall.ENFILE
		}
		for number = ns.next; ns.anchors[number] != nil; {
			number = (number + 1) % maxAnchors
		}
		ns.anchors[number] = &anchor{key: key, entry: *child}
		ns.byKey[key] = number
		ns.next = (number + 1) % maxAnchors
	}
	ns.anchors[number].lookups++
	return number<<pathBits | 1, nil
}

func (ns *nodes) forget(id, lookups uint64) {
	if id&pathMask != 1 || id == fuse.FUSE_ROOT_ID {
		return
	}
	ns.mu.Lock()
	defer ns.mu.Unlock()
	if a := ns.anchors[id>>pathBits]; a != nil {
		a.lookups -= min(lookups, a.lookups)
		if a.lookups == 0 {
			delete(ns.anchors, id>>pathBits)
			delete(ns.byKey, a.key)
		}
	}
}
