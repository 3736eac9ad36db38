package search

import (
	"bytes"
	"context"
	"encoding/json"
	"math/rand/v2"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/library/librarytest"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/query"
	"bgvfs/internal/text/names"
	"bgvfs/testdata"
)

// scanned is a node as its files show it.
type scanned struct {
	path   string
	fields map[string][]string
}

// scanFiles is the full scan: it reads the tree, and knows nothing of postings or matchers.
type scanFiles struct {
	*testing.T
	nodes []scanned
}

func (s *scanFiles) lines(entry tree.Entry) []string {
	var text bytes.Buffer
	if err := entry.File.Copy(context.Background(), &text); err != nil {
		s.Fatal(err)
	}
	lines := strings.Split(text.String(), "\n")
	return lines[:len(lines)-1]
}

func (s *scanFiles) walk(dir tree.Dir, at, title string, node map[string][]string) {
	for entry, err := range tree.List(context.Background(), dir) {
		if err != nil {
			s.Fatal(err)
		}
		here := path.Join(at, entry.Name)
		switch parent := path.Base(at); {
		case entry.Dir != nil && parent == "nodes":
			id, _, _ := strings.Cut(entry.Name, "-")
			fields := map[string][]string{"id": {id}, "title": {title}}
			s.nodes = append(s.nodes, scanned{here, fields})
			s.walk(entry.Dir, here, title, fields)
		case entry.Dir != nil && entry.Name == "props":
			s.walk(entry.Dir, here, title, node)
		case entry.Dir != nil:
			s.walk(entry.Dir, here, title, nil)
		case entry.File == nil:
		case parent == "props" && node != nil:
			key, _ := url.PathUnescape(entry.Name)
			node["prop."+key], node["any"] = s.lines(entry), append(node["any"], s.lines(entry)...)
		case entry.Name == "info" && !strings.Contains(at, "/props/"):
			title = strings.TrimPrefix(s.lines(entry)[0], "title: ")
		case entry.Name == "class":
			node["class"] = []string{s.lines(entry)[0], bgv.ShortName(s.lines(entry)[0])}
		case entry.Name == "label":
			node["label"] = s.lines(entry)
		}
	}
}

// randomTerm returns a term made from one of a node's values, and a test for it.
func randomTerm(random *rand.Rand, n scanned) (string, func(scanned) bool) {
	fields := slices.Sorted(func(yield func(string) bool) {
		for field, values := range n.fields {
			if len(values) > 0 && !yield(field) {
				return
			}
		}
	})
	field := fields[random.IntN(len(fields))]
	if random.IntN(3) == 0 {
		field = []string{"class", "any"}[random.IntN(min(2, 1+len(n.fields["any"])))]
	}
	value := n.fields[field][random.IntN(len(n.fields[field]))]
	operator, matches := "=", func(text string) bool { return text == value }
	if runes := []rune(value); len(runes) > 2 && random.IntN(2) == 0 {
		start := random.IntN(len(runes) - 2)
		value = regexp.QuoteMeta(string(runes[start : start+3+random.IntN(len(runes)-start-2)]))
		operator, matches = "~", regexp.MustCompile(value).MatchString
	}
	return names.Key(field) + operator + url.PathEscape(value), func(n scanned) bool { return slices.ContainsFunc(n.fields[field], matches) }
}

func queryPaths(t *testing.T, l *library.Library, texts []string) (paths []string) {
	t.Helper()
	var terms []query.Term
	for _, text := range texts {
		term, err := query.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		terms = append(terms, term)
	}
	var out bytes.Buffer
	found, err := Print(&out, query.NewMatcher(terms), l.Dumps(), AsJSON)
	if err != nil || found != (out.Len() > 0) {
		t.Fatalf("%q: found is %v, with %d bytes (%v)", texts, found, out.Len(), err)
	}
	for line := range bytes.Lines(out.Bytes()) {
		var match struct{ Path string }
		if err := json.Unmarshal(line, &match); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, match.Path)
	}
	return paths
}

func checkAgainstFullScan(t *testing.T, queries int, sources ...string) {
	t.Helper()
	l := librarytest.Open(t, sources...)
	scan := scanFiles{T: t}
	scan.walk(l.DumpsDir(), "", "", nil)
	random := rand.New(rand.NewPCG(5, 5))
	for range queries {
		n, want := scan.nodes[random.IntN(len(scan.nodes))], slices.Clone(scan.nodes)
		var terms []string
		for range 1 + random.IntN(2) {
			term, matches := randomTerm(random, n)
			terms, want = append(terms, term), slices.DeleteFunc(want, func(n scanned) bool { return !matches(n) })
		}
		var wantPaths []string
		for _, n := range want {
			wantPaths = append(wantPaths, n.path)
		}
		if got := queryPaths(t, l, terms); !slices.Equal(wantPaths, got) {
			t.Fatalf("%q (-scan +query):\n%s", terms, cmp.Diff(wantPaths, got))
		}
	}
}

func TestResultsEqualAFullScan(t *testing.T) {
	t.Parallel()
	checkAgainstFullScan(t, 40, testdata.Path("shop.bgv"))
	checkAgainstFullScan(t, 100, testdata.Path("truffle.bgv.gz"))
}

func TestCorpusResultsEqualAFullScan(t *testing.T) {
	t.Parallel()
	checkAgainstFullScan(t, 60, testdata.Corpus(t, "bgv/seafoam/graalvm-ce-java11-21.2.0/fib-js-ast.bgv.gz")...)
}

func TestEveryKindOfValueIsFound(t *testing.T) {
	l := librarytest.Open(t, testdata.Path("frozen/kinds.bgv"))
	scan := scanFiles{T: t}
	scan.walk(l.DumpsDir(), "", "", nil)
	for _, n := range scan.nodes {
		for field, values := range n.fields {
			for _, value := range values {
				term := names.Key(field) + "~" + url.PathEscape("(?m)^"+regexp.QuoteMeta(string([]rune(value)))+"$")
				if !strings.Contains(field, "~") && !slices.Contains(queryPaths(t, l, []string{term}), n.path) {
					t.Errorf("%s does not find %s", term, n.path)
				}
			}
		}
	}
}

func TestPostingsSpareMostGraphs(t *testing.T) {
	l := librarytest.Open(t, testdata.Path("shop.bgv"))
	for text, want := range map[string]int{
		"class=CommitAllocation": 16, "any~Nowhere": 0, "stamp=nothing": 0, "title~parsing": 1,
		"@input.any.class=CommitAllocation": 16, "@usage.any.stamp=nothing": 0, "@kind=virtual": 39, "@graph=last": 1, "@method=none": 0,
	} {
		term, _ := query.Parse(text)
		if graphs, err := searchableOf(l.Dumps()[0]).candidates(t.Context(), query.NewMatcher([]query.Term{term})); len(graphs) != want || err != nil {
			t.Errorf("%s decodes %v, want %d graphs (%v)", text, graphs, want, err)
		}
	}
}
