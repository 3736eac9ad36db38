package bgvview

import (
	"context"
	"encoding/binary"
	"io"
	"regexp"
	"slices"
	"strconv"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/grep"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
	"bgvfs/internal/memo"
	"bgvfs/internal/text/plain"
)

// This part spares bgvfs grep most of the files of a graph's directory, in two steps.
// The dump's pool of strings tells which graphs cannot match, and those are not decoded.
// In the other graphs, the fields of each node are tested in memory,
// and only the directories of nodes that may match are walked.

// GrepShortcut is the grep.Shortcut for a graph's directory, and returns nil for a
// subgraph or any other directory. It does not cache the graphs that it decodes.
func GrepShortcut(dir tree.Dir) grep.Sift {
	whole, ok := dir.(graphDir)
	if !ok || whole.Owner.isSubgraph() {
		return nil
	}
	return func(ctx context.Context, pattern *grep.Pattern, walk func(tree.Dir)) error {
		c, err := whole.Owner.Contents()
		if err != nil {
			return err
		}
		worthDecoding, err := whole.Owner.mayHold(ctx, c, whole.Owner.number, pattern.Words())
		if err != nil {
			return err
		}
		if !worthDecoding {
			walk(tree.Fixed{{Name: "info", File: tree.Rendered(whole.Owner.info)}})
			return nil
		}
		return whole.siftNodes(ctx, c, pattern, walk)
	}
}

// siftNodes decodes the graph, and walks a directory that lists only the nodes that may match.
func (d graphDir) siftNodes(ctx context.Context, c *dump.Contents, pattern *grep.Pattern, walk func(tree.Dir)) error {
	g, err := c.Graph(ctx, d.Owner.number)
	if err != nil {
		return err
	}
	m := newModel(g)
	uncached := *d.Owner
	uncached.load = func(context.Context) (*model, error) { return m, nil }
	s := sifter{pattern: pattern, model: m, scratch: make([]byte, 0, 1024)}
	walk(siftedGraph{d.Menu.For(&uncached), s.places()})
	return nil
}

// siftedGraph lists only some of a graph's nodes.
type siftedGraph struct {
	view.MenuDir[*graph]
	places []int
}

func (d siftedGraph) At(ctx context.Context, position int) (tree.Entry, error) {
	entry, err := d.MenuDir.At(ctx, position)
	if nodes, ok := entry.Dir.(nodesDir); ok {
		entry.Dir = siftedNodes{nodes, d.places}
	}
	return entry, err
}

type siftedNodes struct {
	tree.Dir
	places []int
}

func (d siftedNodes) At(ctx context.Context, position int) (tree.Entry, error) {
	if position >= len(d.places) {
		return tree.Entry{}, io.EOF
	}
	return d.Dir.At(ctx, d.places[position])
}

// sifter tells which nodes of a graph may match. It must test the content of every
// file that nodeMenu lists, or a search would miss that file.
type sifter struct {
	pattern *grep.Pattern
	model   *model
	scratch []byte
	classes memo.Map[*bgv.NodeClass, bool] // whether a port may match
	stacks  memo.Map[*bgv.Position, bool]  // whether a frame matches
}

// places returns the nodes in whose files there may be a match.
func (s *sifter) places() (places []int) {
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
		return s.stacks.Get(v, func() bool { return s.itemMatches(v) })
	case bgv.List, bgv.Ints, bgv.Doubles:
		return s.itemMatches(v)
	default:
		return s.pattern.Matches(bgv.AppendText(s.scratch, v))
	}
}

func (s *sifter) itemMatches(v bgv.Value) bool {
	return lists.Any(bgv.Items(v, s.scratch), s.pattern.Matches)
}

// edgesMayMatch reports whether the edges file of any node may match. It tests the words
// of which those files are made, and renders no file.
func (s *sifter) edgesMayMatch() bool {
	wayMayMatch := func(way ir.Direction) bool { return s.mayMatch(string(way)) }
	if slices.ContainsFunc(directions, wayMayMatch) || slices.ContainsFunc(s.model.Names(), s.mayMatch) {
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
	return s.classes.Get(class, func() bool {
		return slices.ContainsFunc(class.Inputs, s.portMayMatch) || slices.ContainsFunc(class.Successors, s.portMayMatch)
	})
}

func (s *sifter) portMayMatch(port bgv.Port) bool {
	return s.pattern.MayMatch(plain.AppendEscaped(s.scratch, port.Name)) ||
		port.Type != nil && s.pattern.MayMatch(plain.AppendEscaped(s.scratch, port.Type.Text()))
}

// edgesMatch reports whether a node's edges file matches. It renders the file only if
// any of the file's fields may match.
func (s *sifter) edgesMatch(place int) bool {
	for _, way := range directions {
		for edge, other := range s.model.Nodes[place].Neighbours(way) {
			if s.mayMatch(nameAt(edge, other)) || s.mayMatch(string(way)) || s.portMayMatch(*edge.Port) ||
				edge.Port.List && s.mayMatch(strconv.Itoa(edge.Index)) {
				lines := s.model.edgeLines(place)
				return s.pattern.Matches(lines[:len(lines)-1])
			}
		}
	}
	return false
}

// ownWords lists the words that bgvfs itself writes in a graph's blocks, props/ and
// nodes/, subgraphs included. Every other run of letters there comes from the pool.
const ownWords = `true false null NaN Infinity e graph of nodes input successor usage predecessor
	title edges blocks by name svg ID in a node inputs successors usages`

// joinsWords matches a placeholder in a label's template that touches a letter or
// another placeholder. The label may then have a word that is in no single pool object.
var joinsWords = regexp.MustCompile(`[A-Za-z}]\{|\}[A-Za-z]`)

// mayHold tells from the pool alone whether graph n is worth decoding. It may return true
// for a graph that has none of the words, but never false for a graph that has any. That holds
// because each run of letters in a file comes whole from one pool object, or from ownWords.
func (d *Dump) mayHold(ctx context.Context, c *dump.Contents, n int, words grep.Words) (bool, error) {
	if words.MayBeIn([]byte(ownWords)) {
		return true, nil
	}
	batch, graph := c.Batch(n)
	users, err := d.files.In("grep "+words.String()).Get(ctx, strconv.Itoa(batch), c.Generation, func(context.Context) ([]byte, error) {
		s := poolSifter{words: words, scratch: make([]byte, 0, 1024)}
		set, err := c.Dump.Archive.Users(batch, s.mayShow)
		return binary.LittleEndian.AppendUint64(nil, set), err
	})
	if err != nil {
		return false, err
	}
	return binary.LittleEndian.Uint64(users)&graph != 0, nil
}

type poolSifter struct {
	words   grep.Words
	scratch []byte
}

// mayShow reports whether any way of showing a pool object may have one of the words.
func (s poolSifter) mayShow(object bgv.Value) bool {
	if lists.Any(bgv.Items(object, s.scratch), s.words.MayBeIn) {
		return true
	}
	switch v := object.(type) {
	case *bgv.String: // as the title of a subgraph
		return s.inEscaped(v.Text())
	case *bgv.Class:
		return s.in(v.Name)
	case *bgv.Method:
		return s.in(v.Name) || s.in(v.Class.Name)
	case *bgv.Field:
		return s.in(v.Name) || s.in(v.Class.Name)
	case *bgv.NodeClass:
		return s.inClass(v)
	}
	return false
}

func (s poolSifter) in(text string) bool { return s.words.MayBeIn(append(s.scratch, text...)) }

func (s poolSifter) inEscaped(text string) bool {
	return s.words.MayBeIn(plain.AppendEscaped(s.scratch, text))
}

func (s poolSifter) inClass(class *bgv.NodeClass) bool {
	return s.in(class.Name) || s.in(class.Template) || joinsWords.MatchString(class.Template) ||
		slices.ContainsFunc(class.Inputs, s.inPort) || slices.ContainsFunc(class.Successors, s.inPort)
}

func (s poolSifter) inPort(port bgv.Port) bool {
	return s.inEscaped(port.Name) || port.Type != nil && s.inEscaped(port.Type.Text())
}
