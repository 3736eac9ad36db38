package query

import (
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
)

type direction string

const (
	toInput     direction = "@input"
	toUsage     direction = "@usage"
	toSuccessor direction = "@successor"
)

const (
	anySlot  = "any"
	anyIndex = -1
	// maxSteps bounds a search's memory, which has a byte for each step and node.
	maxSteps = 64
)

// step leads from a node to some of its neighbours.
type step struct {
	direction direction
	port      string // or anySlot
	index     int    // within a list, or anyIndex
}

// stepSyntax takes an element of a list as text/ writes it, values[2], or as inputs/ does, values.2.
var stepSyntax = regexp.MustCompile(`^(@\w+)\.([^.\[]+)(?:\[(\d{1,9})\]|\.(\d{1,9}))?\.(.+)$`)

// cutSteps takes the steps off the front of a field's name.
func cutSteps(name string) (steps []step, rest string, err error) {
	for {
		head, _, _ := strings.Cut(name, ".")
		d := direction(head)
		if d != toInput && d != toUsage && d != toSuccessor {
			return steps, name, nil
		}
		parts := stepSyntax.FindStringSubmatch(name)
		if parts == nil {
			return nil, "", fmt.Errorf("write %s.SLOT.TERM, as in %[1]s.any.class=If", d)
		}
		if len(steps) == maxSteps {
			return nil, "", fmt.Errorf("a chain has at most %d neighbours", maxSteps)
		}
		port, err := unescape(parts[2])
		if err != nil {
			return nil, "", err
		}
		index, err := strconv.Atoi(parts[3] + parts[4])
		if err != nil {
			index = anyIndex
		}
		steps = append(steps, step{d, port, index})
		name = parts[5]
	}
}

func (s step) takes(edge bgv.Edge) bool {
	return edge.Successor == (s.direction == toSuccessor) &&
		(s.port == anySlot || s.port == edge.Port.Name) &&
		(s.index == anyIndex || s.index == edge.Index)
}

func (s step) neighbours(g *ir.Graph, n *ir.Node) iter.Seq[*ir.Node] {
	return func(yield func(*ir.Node) bool) {
		if s.direction == toUsage {
			for _, usage := range n.Usages() {
				if s.takes(usage.Edge) && !yield(usage.By) {
					return
				}
			}
			return
		}
		for edge := range n.Edges() {
			if !s.takes(edge) {
				continue
			}
			if to := g.Node(edge.To); to != nil && !yield(to) {
				return
			}
		}
	}
}
