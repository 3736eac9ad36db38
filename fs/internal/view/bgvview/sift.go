package bgvview

import (
	"context"
	"io"
	"slices"
	"strconv"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/grep"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/plain"
)

// GrepShortcut is a grep.Shortcut. It decodes a graph only if it may match,
// without the cache, and leaves out the nodes whose files cannot match.
func GrepShortcut(dir tree.Dir) grep.Sift {
	whole, ok := dir.(menuDir[*graph])
	if !ok || whole.owner.isSubgraph() {
		return nil
	}
	return func(pattern *grep.Pattern, walk func(tree.Dir)) error {
		c, err := whole.owner.Contents()
		if err != nil {
			return err
		}
		worthDecoding, err := c.mayHold(whole.owner.number, pattern.Words())
		if err != nil {
			return err
		}
		if !worthDecoding {
			walk(tree.Fixed{{Name: "info", File: tree.Rendered(whole.owner.info)}})
			return nil
		}
		return c.Archive.Visit(c.Catalogue, whole.owner.number, func(dumped *bgv.Graph) {
			m := newModel(dumped)
			visited := *whole.owner
			visited.load = func(context.Context) (*model, error) { return m, nil }
			s := sifter{pattern: pattern, model: m, scratch: make([]byte, 0, 1024)}
			walk(siftedGraph{menuDir[*graph]{whole.menu, &visited}, s.places()})
		})
	}
}

// siftedGraph lists only some of a graph's nodes.
type siftedGraph struct {
	menuDir[*graph]
	places []int
}

func (d siftedGraph) At(position int) (tree.Entry, error) {
	entry, err := d.menuDir.At(position)
	if nodes, ok := entry.Dir.(nodesDir); ok {
		entry.Dir = siftedNodes{nodes, d.places}
	}
	return entry, err
}

type siftedNodes struct {
	tree.Dir
	places []int
}

func (d siftedNodes) At(position int) (tree.Entry, error) {
	if position >= len(d.places) {
		return tree.Entry{}, io.EOF
	}
	return d.Dir.At(d.places[position])
}

// sifter must know every walked file of nodeMenu.
type sifter struct {
	pattern *grep.Pattern
	model   *model
	scratch []byte
	classes map[*bgv.NodeClass]bool // whether a port may match
	stacks  map[*bgv.Position]bool  // whether a frame matches
}

// places returns the nodes in whose files there may be a match.
func (s *sifter) places() (places []int) {
	s.classes = map[*bgv.NodeClass]bool{}
	s.stacks = map[*bgv.Position]bool{}
	someEdges := s.edgesMayMatch()
	for place := range s.model.Nodes {
		n := s.model.Nodes[place].Node
		if s.matches(n.ClassName()) || s.pattern.Matches(n.AppendLabel(s.scratch)) ||
			slices.ContainsFunc(n.Props, s.propMayMatch) || someEdges && s.edgesMatch(place) {
			places = append(places, place)
		}
	}
	return places
}

func (s *sifter) matches(text string) bool { return s.pattern.Matches(append(s.scratch, text...)) }

func (s *sifter) mayMatch(text string) bool { return s.pattern.MayMatch(append(s.scratch, text...)) }

func (s *sifter) propMayMatch(prop bgv.Prop) bool {
	switch v := prop.Value.(type) {
	case *bgv.Graph:
		return true
	case *bgv.Position:
		matched, known := s.stacks[v]
		if !known {
			matched = s.itemMatches(v)
			s.stacks[v] = matched
		}
		return matched
	case bgv.List, bgv.Ints, bgv.Doubles:
		return s.itemMatches(v)
	default:
		return s.pattern.Matches(bgv.AppendText(s.scratch, v))
	}
}

func (s *sifter) itemMatches(v bgv.Value) bool {
	for item := range bgv.Items(v, s.scratch) {
		if s.pattern.Matches(item) {
			return true
		}
	}
	return false
}

// edgesMayMatch tests the fields of all the edges files, without making any.
func (s *sifter) edgesMayMatch() bool {
	for _, way := range [...]direction{inputs, successors, usages, predecessors} {
		if s.mayMatch(string(way)) {
			return true
		}
	}
	if slices.ContainsFunc(s.model.Names(), s.mayMatch) {
		return true
	}
	longest := 0
	for place := range s.model.Nodes {
		n := s.model.Nodes[place].Node
		if s.portsMayMatch(n.Class) {
			return true
		}
		for edge := range n.Edges() {
			longest = max(longest, edge.Index)
			if s.model.Node(edge.To) == nil && s.mayMatch(s.model.NameOf(edge.To)) {
				return true
			}
		}
	}
	for index := range longest + 1 {
		if s.mayMatch(strconv.Itoa(index)) {
			return true
		}
	}
	return false
}

func (s *sifter) portsMayMatch(class *bgv.NodeClass) bool {
	if _, known := s.classes[class]; !known {
		s.classes[class] = slices.ContainsFunc(class.Inputs, s.portMayMatch) || slices.ContainsFunc(class.Successors, s.portMayMatch)
	}
	return s.classes[class]
}

func (s *sifter) portMayMatch(port bgv.Port) bool {
	return s.pattern.MayMatch(plain.AppendEscaped(s.scratch, port.Name)) ||
		port.Type != nil && s.pattern.MayMatch(plain.AppendEscaped(s.scratch, port.Type.Text()))
}

// edgesMatch makes a node's edges file only if a field of it may match.
func (s *sifter) edgesMatch(place int) bool {
	for _, way := range [...]direction{inputs, successors, usages, predecessors} {
		for edge, other := range s.model.edges(place, way) {
			if s.mayMatch(other) || s.mayMatch(string(way)) || s.portMayMatch(*edge.Port) ||
				edge.Port.List && s.mayMatch(strconv.Itoa(edge.Index)) {
				lines := s.model.edgeLines(place)
				return s.pattern.Matches(lines[:len(lines)-1])
			}
		}
	}
	return false
}
