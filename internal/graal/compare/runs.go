package compare

import (
	"cmp"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
	"bgvfs/internal/memo"
)

// Runs compares graphs of two compilations, whose ids are unrelated. With all,
// nothing is masked or passed over.
func Runs(before, after *ir.Graph, all bool) *Delta {
	return byContent(before, after, all, memo.Map[uint64, uint64]{})
}

func byContent(before, after *ir.Graph, all bool, digests memo.Map[uint64, uint64]) *Delta {
	a := newSide(before, digests)
	b := newSide(after, digests)
	match(a, b)

	d := &Delta{Before: before, After: after}
	if all {
		d.OfGraph = propDifferences(before.Dumped.Props, after.Dumped.Props, anyKey)
	}
	// A speculation's number has a constant of its own only if the program does not use that number too.
	counts := func(s *colouredGraph, n *ir.Node) bool { return all || !s.mask.onlyNumbersSpeculations(n) }
	d.Added = lists.Where(b.Nodes, func(n *ir.Node) bool { return b.partners[n.Place] == unmatched && counts(b, n) })
	d.Removed = lists.Where(a.Nodes, func(n *ir.Node) bool { return a.partners[n.Place] == unmatched && counts(a, n) })
	// An edge is unchanged if it leads to the partner of its old target.
	inA := a.identity(func(place int) int { return a.partners[place] })
	inB := b.identity(func(place int) int { return place })
	for i, old := range a.Nodes {
		if a.partners[i] == unmatched {
			continue
		}
		now := b.Nodes[a.partners[i]]
		found := unmaskedDifferences(old, now)
		oldEdges := edgeFields(old.Node, inA)
		newEdges := edgeFields(now.Node, inB)
		if !all {
			masked := differences(a.mask.fields(old), b.mask.fields(now))
			d.Ignored += max(len(found)-len(masked), 0)
			found = masked
			a.maskSpeculations(old, oldEdges)
			b.maskSpeculations(now, newEdges)
		}
		found = append(found, differences(oldEdges, newEdges)...)
		if len(found) > 0 {
			d.Changed = append(d.Changed, Change{old, now, found})
		}
	}
	return d
}

// identity numbers the targets of edges. Those that the graph lacks are all alike.
func (s *colouredGraph) identity(number func(place int) int) func(id int32) uint64 {
	const dangling = 1 << 40
	return func(id int32) uint64 {
		if n := s.Node(id); n != nil {
			return uint64(number(n.Place))
		}
		return dangling
	}
}

// maskSpeculations makes those edges of a node alike that lead to the number of any speculation.
func (s *colouredGraph) maskSpeculations(n *ir.Node, edges []*field) {
	const anySpeculation = 1 << 41
	for _, edge := range edges {
		if s.mask.speculations[s.Node(edge.to)] && s.mask.takesCodes(n) {
			edge.digest = anySpeculation
		}
	}
}

// unmaskedDifferences compares the properties of two nodes, and their classes, whose packages may differ.
func unmaskedDifferences(old, now *ir.Node) []Difference {
	if old.Class.Name == now.Class.Name {
		return propDifferences(old.Props, now.Props, anyKey)
	}
	withClass := func(n *ir.Node) bgv.Props {
		return append(slices.Clip(n.Props), bgv.Prop{Key: "class", Value: n.Class})
	}
	return propDifferences(withClass(old), withClass(now), anyKey)
}

// Structure compares many graphs of two runs by their nodes, edges and
// properties. It remembers the text that it has masked, so it is not safe for
// concurrent use.
type Structure struct {
	withProfiles bool
	digests      memo.Map[uint64, uint64]
}

// NewStructure returns a comparison in which probabilities and frequencies count only if asked.
func NewStructure(withProfiles bool) *Structure {
	return &Structure{withProfiles, memo.Map[uint64, uint64]{}}
}

func (s *Structure) ignores(f *field) bool { return !s.withProfiles && isProfile(f) }

// Delta returns what Runs does, less the differences that do not count.
func (s *Structure) Delta(before, after *ir.Graph) *Delta {
	d := byContent(before, after, false, s.digests)
	for i := range d.Changed {
		change := &d.Changed[i]
		change.Differences = slices.DeleteFunc(change.Differences, func(difference Difference) bool {
			return s.ignores(difference.either())
		})
	}
	d.Changed = slices.DeleteFunc(d.Changed, func(c Change) bool { return len(c.Differences) == 0 })
	return d
}

// Fingerprint hashes a whole graph, with its nodes numbered in the order in which edges reach
// them. Graphs with equal fingerprints are the same. Graphs with different fingerprints can
// still be the same, if the nodes that no edge leads to are in another order, so
// [Structure.Delta] must then decide.
func (s *Structure) Fingerprint(g *ir.Graph) (sum uint64) {
	mask := newMasker(g, s.digests)
	reached := make([]*ir.Node, 0, len(g.Nodes))
	numbers := make([]uint64, len(g.Nodes)) // by place; 0 until the node is reached
	number := func(n *ir.Node) uint64 {
		if n == nil {
			return 0
		}
		if numbers[n.Place] == 0 {
			reached = append(reached, n)
			numbers[n.Place] = uint64(len(reached))
		}
		return numbers[n.Place]
	}
	hashed := 0
	for _, root := range g.Nodes {
		number(root)
		for ; hashed < len(reached); hashed++ {
			n := reached[hashed]
			own := xxh3.HashString(n.ShortClass()) + fieldsDigest(slices.DeleteFunc(mask.fields(n), s.ignores))
			for edge := range n.Edges() {
				slot := mix(xxh3.HashString(edge.Port.Name), uint64(edge.Index))
				own += mix(slot, number(g.Node(edge.To)))
			}
			sum = mix(sum, own)
		}
	}
	return sum
}

// either returns the field of a side that has it.
func (d Difference) either() *field { return cmp.Or(d.old, d.new) }

// This part hides what differs between any two runs of one program, so that a comparison shows
// only real changes. It drops source positions, node ids and addresses, blanks identity hashes
// within text, and compares a packed deoptimization code by its reason and action alone.
// The stamp of a node that passes such codes on is their range, so it is dropped too. The VM numbers
// speculations in the order in which they were made, so it counts only whether a check has one.

// unstable matches text that differs between runs of one program: identity
// hashes, addresses, the serial numbers of lambdas and speculations, node ids
// as in "191|Constant", and line numbers after a file name.
var unstable = regexp.MustCompile(`@[0-9a-f]+\b|\b0x[0-9a-f]{6,}\b|\$\$Lambda\$\d+|\[index: \d+(, len: \d+, hash: 0x[0-9a-f]+)?|^\d+\||\.[a-z]{1,5}:\d+(-\d+)?`)

// masker returns the properties of one graph's nodes in their masked form.
type masker struct {
	// Packed debug ids are compared by the reason and action that they also hold.
	constants, nullChecks map[*ir.Node]uint64
	carriers              map[*ir.Node]bool        // the phis and the like through which those ids flow
	speculations          map[*ir.Node]bool        // the constants that number a speculation
	digests               memo.Map[uint64, uint64] // of masked pool objects
}

func newMasker(g *ir.Graph, digests memo.Map[uint64, uint64]) *masker {
	m := &masker{map[*ir.Node]uint64{}, map[*ir.Node]uint64{}, map[*ir.Node]bool{}, map[*ir.Node]bool{}, digests}
	for _, d := range g.Causes() {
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
	m.followToConstants(deopt.Input("actionAndReason"))
	if deopt.RuntimeCall() != "" {
		m.followToConstants(deopt.Input("arguments"))
	}
	for _, number := range m.followToConstants(deopt.Input("speculation")) {
		m.speculations[number] = number.Constant().Text != noSpeculation
	}
}

// noSpeculation is the number that a check without a speculation has.
const noSpeculation = "0"

// followToConstants notes the carriers behind a value, and returns the constants that they choose from.
func (m *masker) followToConstants(value *ir.Node) (constants []*ir.Node) {
	for work := []*ir.Node{value}; len(work) > 0; work = work[1:] {
		switch n := work[0]; {
		case n == nil || m.carriers[n]:
		case n.IsConstant():
			constants = append(constants, n)
		default:
			m.carriers[n] = true
			work = append(work, n.InputList("values")...)
			work = append(work, n.Input("value"), n.Input("trueValue"), n.Input("falseValue"))
		}
	}
	return constants
}

// takesCodes reports whether the constants among a node's inputs describe a deoptimization.
func (m *masker) takesCodes(n *ir.Node) bool { return m.carriers[n] || n.IsMergedDeopt() }

func (m *masker) onlyNumbersSpeculations(n *ir.Node) bool {
	return m.speculations[n] && !slices.ContainsFunc(n.Usages(), func(u ir.Usage) bool { return !m.takesCodes(u.By) })
}

func (m *masker) fields(n *ir.Node) []*field {
	cause, isCode := m.constants[n]
	fields := make([]*field, 0, len(n.Props))
	for _, p := range n.Props {
		var masked uint64
		switch spellsValue := p.Key == "rawvalue" || p.Key == "value" || p.Key == "stamp"; {
		case ir.IsBookkeeping(p.Key) || tellsSource(p) || holdsIDs(p.Key) || spellsValue && spellsAddress(p.Value):
			continue
		case p.Key == "stamp" && m.carriers[n], spellsValue && m.onlyNumbersSpeculations(n):
			continue
		case spellsValue && isCode:
			masked = cause
		case p.Key == ir.CodeKey && p.Value != nil:
			masked = m.nullChecks[n]
		default:
			masked = m.digest(p.Value)
		}
		fields = append(fields, &field{key: p.Key, value: p.Value, digest: masked})
	}
	return fields
}

func (m *masker) digest(v bgv.Value) uint64 {
	switch v := v.(type) {
	case *bgv.NodeRef:
		return xxh3.HashString(bgv.ShortName(v.Class.Name))
	case bgv.Object:
		return m.digests.Get(v.Hash(), func() uint64 { return xxh3.HashString(unstable.ReplaceAllLiteralString(v.Text(), "*")) })
	case bgv.List:
		return listDigest(v, m.digest)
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
