// This file hides what differs between any two runs of one program, so that a comparison shows
// only real changes. It drops source positions, node ids and addresses, blanks identity hashes
// within text, and compares a packed deoptimization code by its reason and action alone.
// The stamp of a node that passes such codes on is their range, so it is dropped too.

package compare

import (
	"math/bits"
	"regexp"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
)

// unstable matches text that differs between runs of one program: identity
// hashes, addresses, the serial numbers of lambdas and speculations, node ids
// as in "191|Constant", and line numbers after a file name.
var unstable = regexp.MustCompile(`@[0-9a-f]+\b|\b0x[0-9a-f]{6,}\b|\$\$Lambda\$\d+|\[index: \d+|^\d+\||\.[a-z]{1,5}:\d+(-\d+)?`)

// masker returns the properties of one graph's nodes in their masked form.
type masker struct {
	// Packed debug ids are compared by the reason and action that they also hold.
	constants, nullChecks map[*ir.Node]uint64
	carriers              map[*ir.Node]bool // the phis and the like through which those ids flow
	digests               map[uint64]uint64 // of masked pool objects
}

func newMasker(g *ir.Graph, digests map[uint64]uint64) *masker {
	m := &masker{map[*ir.Node]uint64{}, map[*ir.Node]uint64{}, map[*ir.Node]bool{}, digests}
	for _, d := range g.Deopts() {
		m.addCarriers(d.Node)
		if cause := xxh3.HashString(d.Reason + " " + d.Action); d.Code != nil {
			m.constants[d.Code] = cause
		} else {
			m.nullChecks[d.Node] = cause
		}
	}
	return m
}

// addCarriers finds the nodes that choose the code or the speculation of a deoptimization.
func (m *masker) addCarriers(deopt *ir.Node) {
	work := []*ir.Node{deopt.Input("actionAndReason"), deopt.Input("speculation")}
	if deopt.RuntimeCall() != "" {
		work = append(work, deopt.Input("arguments"))
	}
	for ; len(work) > 0; work = work[1:] {
		n := work[0]
		if n == nil || n.IsConstant() || m.carriers[n] {
			continue
		}
		m.carriers[n] = true
		work = append(work, n.InputList("values")...)
		work = append(work, n.Input("value"), n.Input("trueValue"), n.Input("falseValue"))
	}
}

func (m *masker) fields(n *ir.Node) []*field {
	cause, isCode := m.constants[n]
	fields := make([]*field, 0, len(n.Props))
	for _, p := range n.Props {
		f := &field{key: p.Key, value: p.Value}
		switch spellsValue := p.Key == "rawvalue" || p.Key == "value" || p.Key == "stamp"; {
		case ir.IsBookkeeping(p.Key) || tellsSource(p) || holdsIDs(p.Key) || spellsValue && spellsAddress(p.Value):
			continue
		case p.Key == "stamp" && m.carriers[n]:
			continue
		case spellsValue && isCode:
			f.digest = cause
		case p.Key == ir.CodeKey && p.Value != nil:
			f.digest = m.nullChecks[n]
		default:
			f.digest = m.digest(p.Value)
		}
		fields = append(fields, f)
	}
	return fields
}

func (m *masker) digest(v bgv.Value) uint64 {
	switch v := v.(type) {
	case *bgv.NodeRef:
		return xxh3.HashString(bgv.ShortName(v.Class.Name))
	case bgv.Object:
		masked, ok := m.digests[v.Hash()]
		if !ok {
			masked = xxh3.HashString(unstable.ReplaceAllLiteralString(v.Text(), "*"))
			m.digests[v.Hash()] = masked
		}
		return masked
	case bgv.List:
		sum := uint64(3)
		for _, element := range v {
			sum = mix(sum, m.digest(element))
		}
		return sum
	case *bgv.Graph:
		return newSide(ir.New(v), m.digests).digest()
	}
	return digest(v)
}

// tellsSource reports whether a property says where in the source its node is from.
func tellsSource(p bgv.Prop) bool {
	switch strings.TrimPrefix(p.Key, "field.") {
	case ir.PositionKey, "noDeoptSuccessorPosition", "sourceLine", "sourceDescription", "sourceSection", "sourceCharIndex", "charIndex":
		return true
	}
	_, ok := p.Value.(*bgv.Position)
	return ok
}

// holdsIDs reports whether a property only numbers nodes or speculations.
func holdsIDs(key string) bool {
	return key == "id" || key == "debugId" || key == "deoptSpeculation" || strings.HasPrefix(key, "object(")
}

// spellsAddress reports whether a text has a whole number in the range where 64-bit systems
// map memory. Bit masks and powers of two do not count.
func spellsAddress(v bgv.Value) bool {
	text, ok := v.(*bgv.String)
	if !ok {
		return false
	}
	for number := range strings.FieldsFuncSeq(text.Text(), func(r rune) bool { return r != '.' && (r < '0' || r > '9') }) {
		if len(number) != 14 && len(number) != 15 {
			continue
		}
		value, err := strconv.ParseUint(number, 10, 48)
		if run := value >> bits.TrailingZeros64(value); err == nil && value >= 1<<46 && run&(run+1) != 0 {
			return true
		}
	}
	return false
}
