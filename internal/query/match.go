package query

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/summary"
	"bgvfs/internal/lists"
	"bgvfs/internal/memo"
)

// Matcher tests dumps, graphs and nodes against all of some terms. It is safe
// for concurrent use.
type Matcher struct{ tests []*termTest }

// termTest is a term, with its recent verdicts: a dump repeats its values often,
// and a regular expression is slow.
type termTest struct {
	Term
	wanted   []summary.Kind         // by a term on @kind
	verdicts [1 << 13]atomic.Uint64 // a hash, with the verdict as its lowest bit
}

// NewMatcher returns a matcher of the nodes that satisfy every term.
func NewMatcher(terms []Term) *Matcher {
	m := new(Matcher)
	for _, term := range terms {
		t := &termTest{Term: term}
		if t.field == fieldKind {
			t.wanted = t.kinds()
		}
		m.tests = append(m.tests, t)
	}
	slices.SortStableFunc(m.tests, func(a, b *termTest) int { return cmp.Compare(a.cost(), b.cost()) })
	return m
}

// remembered returns the verdict that is cached under a hash, or calls decide and caches its
// result. The cache needs no lock, because a hash and its verdict share one word.
func (t *termTest) remembered(hash uint64, decide func() bool) bool {
	slot := &t.verdicts[hash>>32%uint64(len(t.verdicts))]
	if known := slot.Load(); known|1 == hash|1 {
		return known&1 == 1
	}
	verdict := decide()
	hash &^= 1
	if verdict {
		hash++
	}
	slot.Store(hash)
	return verdict
}

// cost orders the tests. Terms that need a graph's edges come late, and terms that need its
// control flow come last.
func (t *termTest) cost() int {
	cost := 2 * int(t.field)
	if len(t.steps) > 0 {
		return max(cost, 2*int(fieldSource)) + 1
	}
	return cost
}

// passes reports whether a field with these values meets each term on it.
func (m *Matcher) passes(f field, values ...string) bool {
	return !slices.ContainsFunc(m.tests, func(t *termTest) bool { return t.field == f && !t.holds(values...) })
}

// PassesDump reports whether a dump of a run, with these names, may hold a match.
func (m *Matcher) PassesDump(run string, names ...string) bool {
	return m.passes(fieldRun, run) && m.passes(fieldDump, names...)
}

// PassesTitle reports whether a graph with the title may hold a match.
func (m *Matcher) PassesTitle(title string) bool { return m.passes(fieldTitle, title) }

// AsksOfCompilations reports whether PassesCompilation or PassesGraph can be false.
func (m *Matcher) AsksOfCompilations() bool {
	return slices.ContainsFunc(m.tests, func(t *termTest) bool { return fieldMethod <= t.field && t.field <= fieldGraph })
}

// AsksOfRun reports whether a term is on the tier, the outcome or the share, which other files of the run may tell.
func (m *Matcher) AsksOfRun() bool {
	return slices.ContainsFunc(m.tests, func(t *termTest) bool { return fieldTier <= t.field && t.field <= fieldShare })
}

// PassesShare reports whether a compilation's percentage of the samples meets each term on it. It
// calls share only if there is such a term. NaN stands for no profile, and meets no term.
func (m *Matcher) PassesShare(share func() (float64, error)) (bool, error) {
	for _, t := range m.tests {
		if t.field != fieldShare {
			continue
		}
		percent, err := share()
		if err != nil || math.IsNaN(percent) || t.matchesFigure(percent) == t.negated {
			return false, err
		}
	}
	return true, nil
}

// PassesCompilation reports whether a compilation may hold a match. The tier and the outcome
// are spelt as in compilations.tsv, and methods has the compiled method, or nothing for a model.
func (m *Matcher) PassesCompilation(methods []string, tier, outcome string) bool {
	return m.passes(fieldMethod, methods...) && m.passes(fieldTier, tier) && m.passes(fieldOutcome, outcome)
}

// PassesGraph reports whether a compilation's last IR graph, or any other of its graphs, may hold a match.
func (m *Matcher) PassesGraph(isLast bool) bool {
	if isLast {
		return m.passes(fieldGraph, lastGraph)
	}
	return m.passes(fieldGraph)
}

func (t *termTest) matchesClass(name string) bool {
	return t.remembered(xxh3.HashString(name), func() bool {
		// A regular expression is not tried on the simple name, where "e$" would match any "Node".
		simple := name[strings.LastIndexAny(name, ".$")+1:]
		return t.matches(name) || t.matches(bgv.ShortName(name)) || t.operator == equals && t.matches(simple)
	})
}

// mayBeWanted reports whether a node of the class can be of a kind that the term names.
func (t *termTest) mayBeWanted(class string) bool {
	return t.remembered(xxh3.HashString(class), func() bool {
		return slices.ContainsFunc(t.wanted, func(kind summary.Kind) bool { return kind.MayHaveClass(bgv.ShortName(class)) })
	})
}

func (t *termTest) matchesItem(text []byte) bool {
	if t.pattern == nil {
		return t.matchesBytes(text)
	}
	return t.remembered(xxh3.Hash(text), func() bool { return t.matchesBytes(text) })
}

// matchesSubject also tries each of the reasons that a deoptimization may have, as in "Aliasing|Unresolved".
func (t *termTest) matchesSubject(subject string) bool {
	return t.matches(subject) || strings.Contains(subject, "|") && slices.ContainsFunc(strings.Split(subject, "|"), t.matches)
}

// matchesValue reports whether any line of the value's file matches.
func (t *termTest) matchesValue(v bgv.Value) bool {
	anyItem := func() bool { return lists.Any(bgv.Items(v, nil), t.matchesItem) }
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

// This part narrows a search by the index. The index divides a dump into batches of up to 64
// graphs. A posting is a class or a text that occurs in a batch, with a bit for each graph
// that has it. Each term keeps the graphs that have a matching posting. The result may include
// graphs with no match, but never lacks a graph that has one.

// astClassKey is the property in which the nodes of a Truffle AST have their class.
const astClassKey = "nodeClassName"

// Choose returns a bit for each graph of a batch that may hold a match. A term's steps make no
// difference, because a neighbour is in the same graph. A negated term rules out nothing,
// because postings cannot tell that some node lacks a value.
func (m *Matcher) Choose(postings iter.Seq[bgv.Posting]) uint64 {
	chosen := ^uint64(0)
	for _, t := range m.tests {
		switch {
		case chosen == 0 || t.negated:
		case t.field == fieldKind:
			chosen &= t.withKind(postings)
		case t.field == fieldClass:
			chosen &= graphsWith(postings, t.mayBeClass)
		case t.field == fieldAny:
			chosen &= t.withValue(postings, chosen)
		case t.field == fieldProp:
			chosen &= t.withValue(postings, chosen&graphsWith(postings, t.isKey))
		}
	}
	return chosen
}

// graphsWith returns the graphs that have a posting which passes a test.
func graphsWith(postings iter.Seq[bgv.Posting], test func(bgv.Posting) bool) (graphs uint64) {
	for p := range postings {
		if test(p) {
			graphs |= p.Graphs
		}
	}
	return graphs
}

func (t *termTest) isKey(p bgv.Posting) bool {
	return p.Kind == bgv.PostedText && string(p.Text) == t.key
}

func (t *termTest) mayBeClass(p bgv.Posting) bool {
	return p.Kind == bgv.PostedClass && t.matchesClass(string(p.Text)) || string(p.Text) == astClassKey
}

func (t *termTest) withKind(postings iter.Seq[bgv.Posting]) uint64 {
	keys := []string{astClassKey}
	for _, kind := range t.wanted {
		keys = append(keys, kind.Keys()...)
	}
	return graphsWith(postings, func(p bgv.Posting) bool {
		isKey := slices.ContainsFunc(keys, func(key string) bool { return key == string(p.Text) })
		return isKey || p.Kind == bgv.PostedClass && t.mayBeWanted(string(p.Text))
	})
}

func (t *termTest) withValue(postings iter.Seq[bgv.Posting], among uint64) (graphs uint64) {
	for p := range postings {
		switch {
		case p.Graphs&among&^graphs == 0:
		case p.Kind != bgv.PostedFloatKey && t.matchesItem(p.Text),
			p.Kind == bgv.PostedFloatKey && t.floats && (t.field == fieldAny || string(p.Text) == t.key):
			graphs |= p.Graphs & among
		}
	}
	return graphs
}

// This part tests the nodes of a decoded graph. For a term with steps, a node matches if any
// neighbour along the first step matches the rest of the term. The verdict on each neighbour
// is remembered for each step.

// Tester tests the nodes of one graph. It is for one goroutine.
type Tester struct {
	tests []*termTest
	graph *ir.Graph
	facts *summary.Index
	stage func() ir.Stages
	// reached holds the verdicts on neighbours, by each node's place. Without it, a chain of steps
	// would take time exponential in its length.
	reached memo.Map[remainingTerm, []verdict]
}

// remainingTerm is what remains of a term after some of its steps.
type remainingTerm struct {
	termTest *termTest
	taken    int
}

type verdict uint8

const (
	untested verdict = iota
	met
	unmet
)

// In returns the tester of a graph's nodes.
func (m *Matcher) In(g *ir.Graph) *Tester {
	return &Tester{tests: m.tests, graph: g, facts: summary.NewIndex(g), stage: sync.OnceValue(g.Stage)}
}

// Matches reports whether a node meets all the terms on nodes.
func (r *Tester) Matches(n *ir.Node) bool {
	for _, t := range r.tests {
		if !t.IsOnGraphs() && !r.meets(remainingTerm{termTest: t}, n) {
			return false
		}
	}
	return true
}

// Count returns how many things a matching node stands for. That is more than one if the terms ask
// for rows of a summary, and the node makes several objects or deoptimizes for several checks.
func (r *Tester) Count(n *ir.Node) int {
	count := 1
	onRows := lists.Where(r.tests, func(t *termTest) bool { return t.IsOnRows() })
	if onRows == nil {
		return count
	}
	for _, kind := range summary.NodeKinds {
		if slices.ContainsFunc(onRows, func(t *termTest) bool { return t.field == fieldKind && !slices.Contains(t.wanted, kind) }) {
			continue
		}
		count = max(count, lists.Count(r.facts.Subjects(n, kind), func(subject string) bool {
			return !slices.ContainsFunc(onRows, func(t *termTest) bool { return t.field == fieldSubject && !t.matchesSubject(subject) })
		}))
	}
	return count
}

func (r *Tester) meets(l remainingTerm, n *ir.Node) bool {
	if l.taken == len(l.termTest.steps) {
		return r.hasMatch(l.termTest, n) != l.termTest.negated
	}
	rest := remainingTerm{l.termTest, l.taken + 1}
	step := l.termTest.steps[l.taken]
	for edge, neighbour := range n.Neighbours(step.direction) {
		if neighbour != nil && step.takes(edge) && r.neighbourMeets(rest, neighbour) {
			return true
		}
	}
	return false
}

func (r *Tester) neighbourMeets(l remainingTerm, n *ir.Node) bool {
	verdicts := r.reached.Get(l, func() []verdict { return make([]verdict, len(r.graph.Nodes)) })
	if verdicts[n.Place] == untested {
		verdicts[n.Place] = unmet
		if r.meets(l, n) {
			verdicts[n.Place] = met
		}
	}
	return verdicts[n.Place] == met
}

// hasMatch reports whether any value of the node's field passes the comparison.
func (r *Tester) hasMatch(t *termTest, n *ir.Node) bool {
	switch t.field {
	case fieldStage:
		return r.stage()&t.stages != 0
	case fieldID:
		return t.matches(strconv.Itoa(int(n.ID)))
	case fieldClass:
		return t.matchesClass(n.ClassName())
	case fieldLabel:
		return t.matchesItem(n.AppendLabel(nil))
	case fieldKind:
		return slices.ContainsFunc(t.wanted, func(kind summary.Kind) bool { return r.facts.Is(n, kind) })
	case fieldSubject:
		// A check that throws has the reason for which it would have deoptimized.
		thrown := n.ThrownReason()
		return thrown != "" && t.matches(thrown) || slices.ContainsFunc(summary.NodeKinds, func(kind summary.Kind) bool {
			return slices.ContainsFunc(r.facts.Subjects(n, kind), t.matchesSubject)
		})
	case fieldSource:
		return slices.ContainsFunc(r.facts.Sources(n), func(source string) bool { return t.matchesItem([]byte(source)) })
	case fieldDepth:
		return t.matchesFigure(n.Heat().Depth)
	case fieldFreq:
		return t.matchesFigure(n.Heat().Frequency)
	case fieldMeasured:
		heat := n.Heat()
		if heat.IsGuess {
			return t.matches("no")
		}
		return !math.IsNaN(heat.Frequency) && t.matches("yes")
	}
	for _, prop := range n.Props {
		if (t.field == fieldAny || prop.Key == t.key) && t.matchesValue(prop.Value) {
			return true
		}
	}
	return false
}
