package bgv

import "encoding/binary"

// Skimming is how a scan reads a graph. It follows the same grammar as parser.go,
// defines pool entries, and marks in the batch what the graph uses, but it builds no
// nodes or properties. A change to the grammar must be made in both files.

// Counts are the totals of a graph or a dump, without those of subgraphs.
type Counts struct {
	Nodes     int
	Edges     int // input and successor references that are not null
	NodeProps int
	Blocks    int
}

func (c *Counts) add(other Counts) {
	c.Nodes += other.Nodes
	c.Edges += other.Edges
	c.NodeProps += other.NodeProps
	c.Blocks += other.Blocks
}

func (p *parser) skimBody() (counts Counts, hasInputs bool) {
	p.skimProps()
	counts.Nodes = p.count(minNodeSize)
	for range counts.Nodes {
		p.take(4)
		class := required[*NodeClass](p, p.use(), kindNodeClass)
		if p.err != nil {
			return counts, hasInputs
		}
		hasInputs = hasInputs || len(class.Inputs) > 0
		p.take(1)
		counts.NodeProps += p.skimProps()
		counts.Edges += p.skimEdges(class.Inputs) + p.skimEdges(class.Successors)
	}
	counts.Blocks = p.count(minBlockSize)
	for i := 0; i < counts.Blocks && p.err == nil; i++ {
		p.take(4)
		p.take(4 * p.count(4))
		p.take(4 * p.count(4))
	}
	return counts, hasInputs
}

func (p *parser) skimEdges(ports []Port) (edges int) {
	for i := range ports {
		n := 1
		if ports[i].List {
			n = p.u16()
		}
		ids := p.take(4 * n)
		for at := 0; at < len(ids); at += 4 {
			edges += int(^ids[at] >> 7) // 1 unless the id is negative, which is null
		}
	}
	return edges
}

func (p *parser) skimProps() int {
	n := p.propCount()
	for left := n; left > 0 && p.err == nil; {
		left = p.skimCommonProps(left)
		if left > 0 {
			p.skimValue(p.key())
			left--
		}
	}
	p.charge(0) // checks what the fast paths have added
	return n
}

// skimCommonProps is the fast path of indexing. It skims properties while they have a
// usual type and their pool entries are already in batch.used. It returns the number of
// properties still to be read.
func (p *parser) skimCommonProps(left int) int {
	data := p.data[p.pos:]
	slots := p.pool.slots
	batch, bit := p.batch, p.batch.bit
	cost := int64(0)
common:
	for ; left > 0 && len(data) >= longestCommonProp; left-- {
		key := referredTo(data, slots)
		if key == nil || key.kind != kindString || key.users == 0 {
			break
		}
		switch data[3] {
		case tagPool:
			if poolKind(data[4]) == kindNull {
				batch.nulls |= bit
				data = data[5:]
				break
			}
			value := referredTo(data[4:], slots)
			if value == nil || value.users == 0 {
				break common
			}
			value.users |= bit
			cost += int64(value.cost)
			p.reach(value)
			data = data[7:]
		case tagInt:
			batch.integer(int64(int32(binary.BigEndian.Uint32(data[4:]))))
			data = data[8:]
		case tagDouble:
			key.indirect |= bit
			data = data[12:]
		case tagTrue:
			batch.trues |= bit
			data = data[4:]
		case tagFalse:
			batch.falses |= bit
			data = data[4:]
		default:
			break common
		}
		key.users |= bit
		cost += int64(key.cost)
	}
	p.pos = len(p.data) - len(data)
	p.charged += cost
	return left
}

func (p *parser) skimValue(key *entry) {
	if key == nil {
		return
	}
	switch tag := p.u8(); tag {
	case tagTrue:
		p.batch.trues |= p.batch.bit
	case tagFalse:
		p.batch.falses |= p.batch.bit
	case tagSubgraph:
		p.nested(func() { p.skimBody() })
	case tagArray:
		p.skimArray(key)
	default:
		p.skimScalar(key, tag)
	}
}

func (p *parser) skimArray(key *entry) {
	tag := p.u8()
	if tag != tagPool && tag != tagInt && tag != tagDouble {
		p.failf("unknown array element tag %d", tag)
	}
	n, present := p.nullableCount(1)
	if !present {
		p.batch.nulls |= p.batch.bit
	}
	for ; n > 0 && p.err == nil; n-- {
		p.skimScalar(key, tag)
	}
}

func (p *parser) skimScalar(key *entry, tag byte) {
	switch tag {
	case tagPool:
		if p.use() == nil {
			p.batch.nulls |= p.batch.bit
		}
	case tagInt:
		p.batch.integer(int64(p.i32()))
	case tagLong:
		p.batch.integer(int64(p.u64()))
	case tagDouble:
		key.indirect |= p.batch.bit
		p.take(8)
	case tagFloat:
		key.indirect |= p.batch.bit
		p.take(4)
	default:
		p.failf("unknown value tag %d", tag)
	}
}
