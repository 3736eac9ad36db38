package bgv

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"
)

// Follower remembers the graph that [Archive.Follow] gave last. The zero Follower
// is ready for use, by one goroutine at a time.
type Follower struct {
	workspace
	earlier earlier
	spans   []span // spare
	scratch *[1 << 16]int32
}

// maxSharers is how many graphs in a row may share nodes. Each keeps a little of
// the memory of those before it alive.
const maxSharers = 64

// maxSpare is the largest record whose buffers are kept for another.
const maxSpare = 4 << 20

type earlier struct {
	archive *Archive
	version Version
	raw     []byte
	nodes   []Node
	spans   []span
	used    []slotUse
	sharers int
}

// span is where a node is in its record. It is empty for a node that defines a pool entry, which must be read.
type span struct{ start, end int32 }

// Follow is [Archive.Graph] for graphs that nobody changes. A phase leaves most
// nodes as they are, byte for byte, and those are not decoded again: they have the
// very Props of the graph before. If all are, so are its Nodes.
// It stops among the nodes once ctx has ended.
func (a *Archive) Follow(ctx context.Context, f *Follower, c *Catalogue, n int) (g *Graph, size int, err error) {
	r := &c.graphs[n]
	defer f.pool.rollback(func(*entry) {})
	if f.earlier.archive != a {
		f.known = nil
	}
	if err := a.load(&f.workspace, r); err != nil {
		return nil, 0, err
	}
	s := &sharing{spans: f.spans[:0], stopped: ctx.Err}
	if f.mayShare(a, r) {
		s.earlier = f.earlier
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
	spare := f.earlier
	f.earlier = earlier{a, r.version, f.raw, record.Graph.Nodes, s.spans, f.used, s.sharers + 1}
	if cap(spare.raw) > maxSpare {
		spare = earlier{}
	}
	f.raw = spare.raw
	f.spans = spare.spans
	f.used = spare.used
	return record.Graph, f.sizeOf(r), nil
}

// learnEntries keeps the entries that the record used, as the next is likely to
// need them. Those that it defined are in the order of their ids.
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
	e := &f.earlier
	// In a damaged dump the same reference may be good in one graph and bad in the next.
	if e.archive != a || e.version != r.version || e.sharers == maxSharers || a.Summary().Damage != nil {
		return false
	}
	if f.scratch == nil {
		f.scratch = new([1 << 16]int32)
	}
	return meansTheSame(e.used, f.used, f.scratch)
}

// meansTheSame reports whether a reference stands for the same entry in two
// records, whichever slot it names. The scratch is all zero, and is left so.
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

// sharing goes through the nodes of an earlier graph, while another is read.
type sharing struct {
	earlier
	next    int
	spans   []span // of the graph being read
	stopped func() error
}

// nodesPerCheck is how many nodes are read before asking again whether to stop.
const nodesPerCheck = 4096

// sharedNodes reads a graph's own nodes.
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

// skipSameNodes passes all the nodes, if they are those of the earlier graph.
func (p *parser) skipSameNodes(count int, s *sharing) bool {
	old := s.earlier.spans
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

// find returns the earlier node that data starts with, if any. Graal writes nodes by rising id.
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
	at := s.earlier.spans[s.next]
	if at.start == at.end || !bytes.HasPrefix(data, s.raw[at.start:at.end]) {
		return nil, 0
	}
	return &s.nodes[s.next], int(at.end - at.start)
}
