package query

import (
	"cmp"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/view/bgvview"
	"bgvfs/internal/graal/lines"
)

// Matcher tests dumps, graphs and nodes against all of some terms. It is safe
// for concurrent use.
type Matcher struct{ tests []*test }

// test is a term, with its recent verdicts: a dump repeats its values often,
// and a regular expression is slow.
type test struct {
	Term
	verdicts [1 << 13]atomic.Uint64 // a hash, with the verdict as its lowest bit
}

// NewMatcher returns a matcher of the nodes that satisfy every term.
func NewMatcher(terms []Term) *Matcher {
	m := new(Matcher)
	for _, term := range terms {
		m.tests = append(m.tests, &test{Term: term})
	}
	slices.SortStableFunc(m.tests, func(a, b *test) int { return cmp.Compare(a.field, b.field) })
	return m
}

func (t *test) remembered(hash uint64, decide func() bool) bool {
	slot := &t.verdicts[hash>>32%uint64(len(t.verdicts))]
	if known := slot.Load(); known|1 == hash|1 {
		return known&1 == 1
	}
	verdict := decide()
	if hash &^= 1; verdict {
		hash++
	}
	slot.Store(hash)
	return verdict
}

// passes reports whether each term on a field matches one of the texts.
func (m *Matcher) passes(f field, texts ...string) bool {
	for _, t := range m.tests {
		if t.field == f && !slices.ContainsFunc(texts, t.matches) {
			return false
		}
	}
	return true
}

// Match is a node that a Matcher found.
type Match struct {
	Node *bgv.Node
	// Prefix precedes its id in text, if it is in a subgraph.
	Prefix string
	// Path is its directory, relative to that of the graph.
	Path string
}

// Matches returns the matching nodes of a graph and its subgraphs, in the order of its text.
func (m *Matcher) Matches(g *bgv.Graph) []Match { return m.appendMatches(nil, g, "", "") }

func (m *Matcher) appendMatches(found []Match, g *bgv.Graph, prefix, dir string) []Match {
	nodes := lines.ByID(g)
	var nodeNames []string
	for i := range nodes {
		n := &nodes[i]
		matches, holdsSubgraph := m.matchesNode(n), slices.ContainsFunc(n.Props, isSubgraph)
		if !matches && !holdsSubgraph {
			continue
		}
		if nodeNames == nil {
			nodeNames = bgvview.NodeNames(nodes)
		}
		path := dir + "nodes/" + nodeNames[i]
		if matches {
			found = append(found, Match{n, prefix, path})
		}
		if holdsSubgraph {
			found = m.appendSubgraphs(found, n, n.Props, prefix, path+"/")
		}
	}
	if slices.ContainsFunc(g.Props, isSubgraph) {
		found = m.appendSubgraphs(found, nil, g.Props, prefix, dir)
	}
	return found
}

func isSubgraph(prop bgv.Prop) bool {
	_, ok := prop.Value.(*bgv.Graph)
	return ok
}

func (m *Matcher) appendSubgraphs(found []Match, owner *bgv.Node, props bgv.Props, prefix, dir string) []Match {
	for i, name := range bgvview.PropNames(props) {
		if sub, ok := props[i].Value.(*bgv.Graph); ok {
			found = m.appendMatches(found, sub, lines.SubgraphPrefix(prefix, owner, props[i].Key), dir+"props/"+name+"/")
		}
	}
	return found
}

func (m *Matcher) matchesNode(n *bgv.Node) bool {
	for _, t := range m.tests {
		if !t.matchesNode(n) {
			return false
		}
	}
	return true
}

func (t *test) matchesNode(n *bgv.Node) bool {
	switch t.field {
	case fieldID:
		return t.matches(strconv.Itoa(int(n.ID)))
	case fieldClass:
		return t.matchesClass(n.ClassName())
	case fieldLabel:
		return t.matchesItem(n.AppendLabel(nil))
	case fieldProp, fieldAny:
		for _, prop := range n.Props {
			if (t.field == fieldAny || prop.Key == t.key) && t.matchesValue(prop.Value) {
				return true
			}
		}
		return false
	}
	return true
}

func (t *test) matchesClass(name string) bool {
	return t.remembered(xxh3.HashString(name), func() bool { return t.matches(name) || t.matches(bgv.ShortName(name)) })
}

func (t *test) matchesItem(text []byte) bool {
	if t.pattern == nil {
		return t.matchesBytes(text)
	}
	return t.remembered(xxh3.Hash(text), func() bool { return t.matchesBytes(text) })
}

// matchesValue reports whether any line of the value's file matches.
func (t *test) matchesValue(v bgv.Value) bool {
	anyItem := func() bool {
		for item := range bgv.Items(v, nil) {
			if t.matchesItem(item) {
				return true
			}
		}
		return false
	}
	switch v := v.(type) {
	case *bgv.Graph:
		return false
	case bgv.Float, bgv.Double:
		return t.floats && anyItem()
	case bgv.Object:
		return t.remembered(v.Hash(), anyItem)
	}
	return anyItem()
}
