package fusefs

import (
	"context"
	"encoding/binary"
	"math/bits"
	"sync"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/zeebo/xxh3"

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
// The kernel's hash of an id all but ignores its high bits, so the path is
// scrambled by the anchor's number.
const (
	inboxBit   = 1 << 63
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

// node is an entry, with its ModTime filled in.
type node struct {
	id uint64
	tree.Entry
}

type anchorKey struct {
	parent uint64
	// A relay is a second anchor for the parent itself, shared by those children
	// whose slots do not fit into its id. It counts their lookups.
	isRelay bool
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

func (ns *nodes) anchor(number uint64) *anchor {
	ns.mu.RLock()
	defer ns.mu.RUnlock()
	return ns.anchors[number]
}

func (ns *nodes) resolve(ctx context.Context, id uint64) (node, error) {
	number, path := splitID(id)
	a := ns.anchor(number)
	if a == nil {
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
		child, err := tree.At(ctx, entry.Dir, slot)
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

// place returns the key of the anchor that a child needs if it cannot be spelled, and its path from there.
func place(parent uint64, child *tree.Entry) (key anchorKey, path uint64) {
	if path, ok := spell(fuse.FUSE_ROOT_ID, child); ok { // the root's ids are bare paths
		return anchorKey{parent: parent, isRelay: true}, path
	}
	return anchorKey{parent: parent, name: child.Name, version: child.Version}, 1
}

// counts reports whether the lookups of the node at a path keep the anchor.
func (k anchorKey) counts(path uint64) bool {
	if k.isRelay {
		return above(path) == 1
	}
	return path == 1
}

// remember returns the id of a child that the kernel is about to be told of.
func (ns *nodes) remember(parent uint64, child *tree.Entry) (uint64, error) {
	if id, ok := spell(parent, child); ok {
		return id, nil
	}
	key, path := place(parent, child)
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
	number, ok := ns.byKey[key]
	if !ok {
		if len(ns.anchors) == maxAnchors {
			return 0, syscall.ENFILE
		}
		for number = ns.next; ns.anchors[number] != nil; {
			number = (number + 1) % maxAnchors
		}
		ns.anchors[number] = &anchor{key: key, entry: entry}
		ns.byKey[key] = number
		ns.next = (number + 1) % maxAnchors
	}
	ns.anchors[number].lookups++
	return joinID(number, path), nil
}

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
		}
	}
}

// An inode number is the node's id where that can be spelled from its parent's.
// Otherwise it is a hash, as a listing gives it before there is an anchor.
func (k anchorKey) inode(path uint64) uint64 {
	var fields [24]byte
	binary.LittleEndian.PutUint64(fields[0:], k.parent)
	binary.LittleEndian.PutUint64(fields[8:], k.version)
	binary.LittleEndian.PutUint64(fields[16:], path)
	return xxh3.HashStringSeed(k.name, xxh3.Hash(fields[:])) &^ inboxBit
}

// childInode returns what inode will say of a child, once it is remembered.
func childInode(parent uint64, child *tree.Entry) uint64 {
	if id, ok := spell(parent, child); ok {
		return id
	}
	key, path := place(parent, child)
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
	case a == nil, id == fuse.FUSE_ROOT_ID: // the inbox has no anchor
		return fuse.FUSE_ROOT_ID
	case a.key.counts(path):
		return a.key.parent
	}
	return joinID(number, above(path))
}
