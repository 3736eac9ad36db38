package search

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/library/librarytest"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/summary"
	"bgvfs/testdata"
)

// known is a node with all that terms can ask of it, found with no matcher and no postings.
type known struct {
	path   string
	fields map[string][]string
	edges  []knownEdge
}

type knownEdge struct {
	direction, port, slot string
	to                    *known
}

func knowAll(t *testing.T, l *library.Library) (all []*known) {
	t.Helper()
	for _, d := range l.Dumps() {
		compilations, err := d.Graphs.Compilations(t.Context())
		testdata.Must(t, err)
		for _, compilation := range compilations {
			for _, g := range compilation.Graphs {
				decoded, err := g.Load(t.Context())
				testdata.Must(t, err)
				nodes := know(decoded)
				for _, node := range nodes {
					node.path = g.Path() + "/nodes/" + node.path
					node.fields["@run"] = []string{d.Run}
					node.fields["@method"] = []string{compilation.Method}
					if last := compilation.Last(); last != nil && g == *last {
						node.fields["@graph"] = []string{"last"}
					}
				}
				all = append(all, nodes...)
			}
		}
	}
	return all
}

// know reads the derived fields back from summary.txt.
func know(g *ir.Graph) (nodes []*known) {
	named := map[string]*known{}
	for _, n := range g.Nodes {
		fields := map[string][]string{"id": {strconv.Itoa(int(n.ID))}, "class": {n.ShortClass()}}
		for _, prop := range n.Props {
			if _, isStack := prop.Value.(*bgv.Position); isStack || isSubgraph(prop) {
				continue
			}
			for item := range bgv.Items(prop.Value, nil) {
				fields["prop."+prop.Key] = append(fields["prop."+prop.Key], string(item))
			}
		}
		named[n.Name()] = &known{path: n.Name(), fields: fields}
		nodes = append(nodes, named[n.Name()])
	}
	for _, n := range g.Nodes {
		for edge := range n.Edges() {
			from := named[n.Name()]
			to := named[g.Node(edge.To).Name()]
			switch {
			case to == nil:
			case edge.Successor:
				from.edges = append(from.edges, knownEdge{"@successor", edge.Port.Name, ir.Slot(edge), to})
			default:
				from.edges = append(from.edges, knownEdge{"@input", edge.Port.Name, ir.Slot(edge), to})
				to.edges = append(to.edges, knownEdge{"@usage", edge.Port.Name, ir.Slot(edge), from})
			}
		}
	}
	for line := range strings.Lines(string(summary.Text(g))) {
		columns := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if columns[0] == "total" || columns[0] == "class" {
			continue
		}
		fields := named[strings.TrimSpace(columns[1])].fields
		fields["@kind"] = append(fields["@kind"], columns[0])
		for _, detail := range columns[min(4, len(columns)):] {
			if key, value, _ := strings.Cut(detail, "="); g.Kind() == ir.IR && (key == "freq" || key == "depth") {
				fields["@"+key] = []string{value}
			}
		}
	}
	return nodes
}

// drawn is a random term, and what it means.
type drawn struct {
	text  string
	holds func(*known) bool
}

func pick[T any](random *rand.Rand, among []T) T { return among[random.IntN(len(among))] }

// drawComparison draws a term from one of the values of a node's field.
func drawComparison(random *rand.Rand, n *known, field string) drawn {
	value := pick(random, n.fields[field])
	operators := []string{"=", "=", "!="}
	bound, err := strconv.ParseFloat(value, 64)
	if err == nil && bound < 1e15 && bound > -1e15 {
		operators = append(operators, "<", "<=", ">", ">=")
	}
	operator := pick(random, operators)
	passes := func(text string) bool {
		number, err := strconv.ParseFloat(text, 64)
		switch operator {
		case "<":
			return err == nil && number < bound
		case "<=":
			return err == nil && number <= bound
		case ">":
			return err == nil && number > bound
		case ">=":
			return err == nil && number >= bound
		}
		return text == value
	}
	name := strings.ReplaceAll(url.PathEscape(field), "=", "%3D")
	return drawn{name + operator + url.PathEscape(value), func(n *known) bool {
		return slices.ContainsFunc(n.fields[field], passes) != (operator == "!=")
	}}
}

// drawOnNode draws a term on a node or on a neighbour, some steps away.
func drawOnNode(random *rand.Rand, n *known) drawn {
	if len(n.edges) > 0 && random.IntN(2) == 0 {
		edge := pick(random, n.edges)
		slot := pick(random, []string{"any", edge.port, edge.slot})
		inner := drawOnNode(random, edge.to)
		return drawn{fmt.Sprintf("%s.%s.%s", edge.direction, slot, inner.text), func(n *known) bool {
			return slices.ContainsFunc(n.edges, func(e knownEdge) bool {
				return e.direction == edge.direction && (slot == "any" || slot == e.port || slot == e.slot) && inner.holds(e.to)
			})
		}}
	}
	var fields []string
	for field := range n.fields {
		if field[0] != '@' {
			fields = append(fields, field)
		}
	}
	slices.Sort(fields)
	if n.fields["@kind"] != nil && random.IntN(2) == 0 {
		fields = []string{"@kind"}
	}
	return drawComparison(random, n, pick(random, fields))
}

func drawQuery(random *rand.Rand, n *known) (terms []drawn) {
	if n.fields["@freq"] != nil && random.IntN(2) == 0 {
		// Only the nodes with a row show their figures.
		terms = append(terms, ofKind(n.fields["@kind"][0]), drawComparison(random, n, pick(random, []string{"@freq", "@depth"})))
	} else {
		terms = append(terms, drawOnNode(random, n))
	}
	if field := pick(random, []string{"@graph", "@method", "@run", "class", "none"}); n.fields[field] != nil {
		terms = append(terms, drawComparison(random, n, field))
	}
	return terms
}

func ofKind(kind string) drawn {
	return drawn{"@kind=" + kind, func(n *known) bool { return slices.Contains(n.fields["@kind"], kind) }}
}

func checkDrawn(t *testing.T, l *library.Library, all []*known, terms ...drawn) {
	t.Helper()
	var texts, want []string
	for _, term := range terms {
		texts = append(texts, term.text)
	}
	for _, n := range all {
		if !slices.ContainsFunc(terms, func(term drawn) bool { return !term.holds(n) }) {
			want = append(want, n.path)
		}
	}
	got := slices.DeleteFunc(queryPaths(t, l, texts), func(path string) bool { return strings.Contains(path, "/props/") })
	if !slices.Equal(want, got) {
		t.Fatalf("%q (-scan +query):\n%.2000s", texts, cmp.Diff(want, got))
	}
}

func checkDerivedTerms(t *testing.T, queries int, sources ...string) {
	t.Helper()
	l := librarytest.Open(t, sources...)
	all := knowAll(t, l)
	for _, kind := range slices.Concat(summary.Kinds, []summary.Kind{summary.AST, summary.Callee}) {
		checkDrawn(t, l, all, ofKind(string(kind)))
	}
	withRows := slices.DeleteFunc(slices.Clone(all), func(n *known) bool { return n.fields["@kind"] == nil })
	last := slices.DeleteFunc(slices.Clone(all), func(n *known) bool { return n.fields["@graph"] == nil })
	random := rand.New(rand.NewPCG(12, 12))
	for range queries {
		checkDrawn(t, l, all, drawQuery(random, pick(random, pick(random, [][]*known{all, withRows, withRows, last})))...)
	}
}

func TestDerivedTermsEqualAFullScan(t *testing.T) {
	t.Parallel()
	checkDerivedTerms(t, 80, testdata.Path("shop.bgv"), testdata.Path("truffle.bgv.gz"))
}

func TestCorpusDerivedTermsEqualAFullScan(t *testing.T) {
	t.Parallel()
	checkDerivedTerms(t, 30, testdata.Corpus(t, "bgv/seafoam/graalvm-ce-java11-21.2.0/fib-js.bgv.gz")...)
}
