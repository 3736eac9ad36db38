package bgv

import (
	"fmt"
	"io"

	"bgvfs/codec"
)

// This file keeps time and memory in proportion to the size of a dump. A reference of
// three bytes can stand for a pool entry of any size, so a small file could describe an
// enormous text. The parser therefore charges each record for the text that it stands
// for, and fails once the total exceeds a fixed amount plus a multiple of the bytes
// read.

// docs/reference/limits.md states these limits, and must change with them.
const (
	maxRecord        = 512 << 20 // bytes of one graph
	maxString        = 64 << 20
	maxFrames        = 20_000
	maxGroupDepth    = 200
	maxSubgraphDepth = 32
	maxTitle         = 16 << 10
	maxLabel         = 4 << 10
	maxPlaceholders  = 64 // the most that are filled in for one title or label

	// The charges of a dump may total expansionFloor plus expansionRatio times its
	// size.
	expansionFloor     = 64 << 20
	expansionRatio     = 256
	maxRecordExpansion = 2 << 30

	// A use of a position is charged only this fraction of its stack's text. Real
	// stacks are long, and a whole stack is rendered for only one property at a time.
	stackDiscount = 16
)

var errExpansion = fmt.Errorf("shared pool entries expand past the limit of %d MiB plus %d times the dump's size, or %d GiB in one graph",
	expansionFloor>>20, expansionRatio, maxRecordExpansion>>30)

// allowance returns the most that a record which ends at offset may be charged, given
// the total charged to the records before it.
func allowance(offset, charged int64) int64 {
	return min(expansionFloor+expansionRatio*offset-charged, maxRecordExpansion)
}

func (p *parser) charge(cost int64) {
	p.charged += cost
	if p.charged > p.allowed {
		p.fail(errExpansion)
	}
}

// reach charges the record for an entry's fields and for all entries that it links to,
// such as bytecode, an enum's other constants and a position's callers. Each is charged
// once for a record, because an export writes each of them once for a graph.
func (p *parser) reach(e *entry) {
	if e.kind != kindString && e.reached != p.reading {
		p.reachAnew(e)
	}
}

func (p *parser) reachAnew(e *entry) {
	e.reached = p.reading
	p.charged += int64(e.weight)
	switch o := e.self.(type) {
	case *Position:
		if o.Method != nil {
			p.reach(&o.Method.entry)
		}
		if o.Caller != nil {
			p.reach(&o.Caller.entry)
		}
	case *Method:
		p.reach(&o.Class.entry)
		p.reach(&o.Signature.entry)
	case *Enum:
		p.reach(&o.Class.entry)
	case *Field:
		p.reach(&o.Class.entry)
	case *NodeRef:
		p.reach(&o.Class.entry)
	case *NodeClass:
		for _, port := range o.Inputs {
			if port.Type != nil {
				p.reach(&port.Type.entry)
			}
		}
	}
}

// meter fails an encoder whose output is out of proportion to its input. That can
// happen because the encoder writes a group again whenever a graph returns to it, and
// defines an entry again once its slot has been reused.
type meter struct {
	r             io.Reader
	w             io.Writer
	read, written int64
}

func metered(w io.Writer, open codec.Opener) (io.Writer, codec.Opener) {
	m := &meter{w: w}
	return m, func() (_ io.Reader, err error) {
		m.r, err = open()
		m.read = 0
		return m, err
	}
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.r.Read(p)
	m.read += int64(n)
	return n, err
}

func (m *meter) Write(p []byte) (int, error) {
	m.written += int64(len(p))
	if m.written > expansionFloor+expansionRatio*m.read {
		return 0, fmt.Errorf("the output is over the limit of %d MiB plus %d times the input's size", expansionFloor>>20, expansionRatio)
	}
	return m.w.Write(p)
}
