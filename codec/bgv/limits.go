package bgv

import (
	"fmt"
	"io"

	"bgvfs/codec"
)

// docs/limits.md states these.
const (
	maxRecord        = 512 << 20 // bytes of one graph
	maxString        = 64 << 20
	maxFrames        = 20_000
	maxGroupDepth    = 200
	maxSubgraphDepth = 32
	maxTitle         = 16 << 10
	maxLabel         = 4 << 10
	maxPlaceholders  = 64 // that are filled in, in one title or label

	// Three bytes can stand for a pool entry of any size. To bound the work
	// that a small file can cause, every use of an entry is charged its text.
	expansionFloor     = 64 << 20
	expansionRatio     = 256
	maxRecordExpansion = 2 << 30

	// Whole stacks are rendered only for one property at a time, and real
	// ones are long, so they are charged at a discount.
	stackDiscount = 16
)

var errExpansion = fmt.Errorf("shared pool entries expand past the limit of %d MiB plus %d times the dump's size, or %d GiB in one graph",
	expansionFloor>>20, expansionRatio, maxRecordExpansion>>30)

// allowance is how much a record that ends at offset may be charged, given
// what the records before it were.
func allowance(offset, charged int64) int64 {
	return min(expansionFloor+expansionRatio*offset-charged, maxRecordExpansion)
}

func (p *parser) charge(cost int64) {
	p.charged += cost
	if p.charged > p.allowed {
		p.fail(errExpansion)
	}
}

// reach charges, once in a record, all that an entry leads to: bytecode, an
// enum's other constants, callers. An export spells those out for each graph.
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

// meter keeps an encoder's output in proportion to its input. The encoder
// repeats a group that graphs return to, and an entry that has left its pool.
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
