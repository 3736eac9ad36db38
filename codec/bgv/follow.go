package bgv

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"
)

// This file decodes consecutive graphs without repeating work. A compiler phase leaves
// most nodes unchanged, and an unchanged node usually has the same bytes in both
// graphs. A Follower keeps the previous graph's bytes, its decoded nodes, and where
// each node was. If the next node's bytes are those of the previous node with the same
// id, the decoded node is reused. Callers can then tell that a node is unchanged from
// the address of its Props, without comparing them.
//
// Equal bytes mean an equal node only if their pool references mean the same entries in
// both graphs, which mayShare checks first.

// Follower holds the graph that [Archive.Follow] returned last, so that the next graph
// can share nodes with it. The zero Follower is ready for use, by one goroutine at a
// time.
type Follower struct {
	workspace
	previous previousGraph
	spans    []span // a buffer for the spans of the next graph
	scratch  *[1 << 16]int32
}

// maxSharers limits how many graphs in a row share nodes, because a shared node keeps
// alive some memory of the graph for which it was decoded.
const maxSharers = 64

// maxSpare is the size of the largest record whose buffers are kept for reuse.
const maxSpare = 4 << 20

// decodedRatio is about how many times larger a graph is in memory than in the dump,
// without its pool entries.
const decodedRatio = 7

// previousGraph is what a Follower keeps of the last graph that it decoded.
type previousGraph struct {
	archive *Archive
	version Version
	raw     []byte
	nodes   []Node
	spans   []span
	used    []slotUse
	sharers int
}

// span is the range of a node's bytes in its record. It is empty for a node that
// defines a pool entry. Such a node is never reused, because skipping its bytes would
// skip the definition.
type span struct{ start, end int32 }

// Follow decodes graph n of c, and also returns about how much memory the graph takes.
// It reuses the nodes that are unchanged since the last graph that f decoded. A reused
// node has the same Props slice in both graphs, and if all nodes are unchanged the graphs
// may have the same Nodes slice. If ctx ends while a large graph is being decoded, Follow
// returns its error.
func (a *Archive) Follow(ctx context.Context, f *Follower, c *Catalogue, n int) (g *Graph, size int, err error) {
	r := &c.graphs[n]
	defer f.pool.rollback(func(*entry) {})
	if f.previous.archive != a {
		clear(f.known)
		f.known = f.known[:0]
	}
	if err := a.load(&f.workspace, r); err != nil {
		return nil, 0, err
	}
	s := &sharing{spans: f.spans[:0], stopped: ctx.Err}
	if f.mayShare(a, r) {
		s.previousGraph = f.previous
	} else {
		f.arenas.props.chunk = make([]Prop, r.NodeProps+16)
	}
	f.sharing = s
	record, err := f.parse(r)
	f.sharing = nil
	f.arenas = arenas{}
	if err != nil {
		return nil, 0, cmp.Or(ctx.Err(), err)
	}
	f.learnEntries()
	spare := f.previous
	f.previous = previousGraph{a, r.version, f.raw, record.Graph.Nodes, s.spans, f.used, s.sharers + 1}
	if cap(spare.raw) > maxSpare {
		spare = previousGraph{}
	}
	f.raw = spare.raw
	f.spans = spare.spans
	f.used = spare.used
	return record.Graph, decodedRatio*r.length + objectSize*len(f.entries), nil
}

// learnEntries keeps the entries that the record used in f.known, because the next
// record is likely to use them too. The entries that the record defined are kept only
// if the pool's changes match them slot for slot.
func (f *Follower) learnEntries() {
	f.known = f.known[:0]
	for i, e := range f.entries {
		f.known = append(f.known, knownEntry{f.used[i].id, e})
	}
	defined := f.used[len(f.entries):]
	changes := f.pool.changes[len(f.entries):]
	if len(changes) != len(defined) {
		return
	}
	for i, change := range changes {
		if int(defined[i].slot) != change.slot {
			f.known = f.known[:len(f.entries)]
			return
		}
		f.known = append(f.known, knownEntry{defined[i].id, change.entry})
	}
}

func (f *Follower) mayShare(a *Archive, r *row) bool {
	e := &f.previous
	// In a damaged dump the same reference may be good in one graph and bad in the next.
	if e.archive != a || e.version != r.version || e.sharers == maxSharers || a.Summary().Damage != nil {
		return false
	}
	if f.scratch == nil {
		f.scratch = new([1 << 16]int32)
	}
	return meansTheSame(e.used, f.used, f.scratch)
}

// meansTheSame reports whether every slot that two records both use holds one and the
// same entry throughout both. scratch must be all zero, and is left all zero.
func meansTheSame(a, b []slotUse, scratch *[1 << 16]int32) bool {
	const several = -1
	for _, use := range a {
		if scratch[use.slot] == 0 {
			scratch[use.slot] = use.id + 1
		} else {
			scratch[use.slot] = several
		}
	}
	same := true
	for _, use := range b {
		same = same && (scratch[use.slot] == 0 || scratch[use.slot] == use.id+1)
	}
	for _, use := range a {
		scratch[use.slot] = 0
	}
	return same
}

// sharing is the state of the search through the previous graph's nodes while the next
// graph is parsed.
type sharing struct {
	previousGraph
	next    int
	spans   []span // of the graph being read
	stopped func() error
}

// nodesPerCheck is how many nodes are read before asking again whether to stop.
const nodesPerCheck = 4096

// sharedNodes reads the nodes of a graph that is not a subgraph, and reuses those that
// the previous graph has.
func (p *parser) sharedNodes(count int, s *sharing) []Node {
	s.spans = slices.Grow(s.spans, count)
	if p.skipSameNodes(count, s) {
		return s.nodes
	}
	nodes := make([]Node, count)
	for i := 0; i < count && p.err == nil; i++ {
		if (i+1)%nodesPerCheck == 0 {
			p.err = s.stopped()
			if p.err != nil {
				break
			}
		}
		start := p.pos
		defined := len(p.pool.changes)
		if known, size := s.find(p.data[start:]); known != nil {
			nodes[i] = *known
			p.pos += size
		} else {
			p.node(&nodes[i])
		}
		at := span{int32(start), int32(p.pos)}
		if len(p.pool.changes) != defined {
			at = span{}
		}
		s.spans = append(s.spans, at)
	}
	return nodes
}

// skipSameNodes skips all of a graph's nodes and returns true, if their bytes are
// exactly those of the previous graph's nodes.
func (p *parser) skipSameNodes(count int, s *sharing) bool {
	old := s.previousGraph.spans
	if count == 0 || count != len(old) {
		return false
	}
	for _, at := range old {
		if at.start == at.end {
			return false
		}
	}
	all := s.raw[old[0].start:old[count-1].end]
	if !bytes.HasPrefix(p.data[p.pos:], all) {
		return false
	}
	shift := int32(p.pos) - old[0].start
	for _, at := range old {
		s.spans = append(s.spans, span{at.start + shift, at.end + shift})
	}
	p.pos += len(all)
	return true
}

// find returns the node of the previous graph whose bytes data starts with, or nil.
// Graal writes nodes by rising id, so the search only moves forward. Nodes in another
// order are just decoded again.
func (s *sharing) find(data []byte) (known *Node, size int) {
	if len(data) < 4 {
		return nil, 0
	}
	id := int32(binary.BigEndian.Uint32(data))
	for s.next < len(s.nodes) && s.nodes[s.next].ID < id {
		s.next++
	}
	if s.next == len(s.nodes) {
		return nil, 0
	}
	at := s.previousGraph.spans[s.next]
	if at.start == at.end || !bytes.HasPrefix(data, s.raw[at.start:at.end]) {
		return nil, 0
	}
	return &s.nodes[s.next], int(at.end - at.start)
}
