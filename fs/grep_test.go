package fs

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bgvfs/fs/internal/grep"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view/bgvview"
	"bgvfs/testdata"
)

func openForGrep(t testing.TB, source string) (*Dumps, tree.Entry) {
	t.Helper()
	dumps, err := Open(t.Context(), source, Options{Index: t.TempDir()})
	testdata.Must(t, err)
	t.Cleanup(func() { dumps.Close() })
	start, err := dumps.find("")
	testdata.Must(t, err)
	return dumps, start
}

func printed(t testing.TB, next func(context.Context) (grep.Result, error)) string {
	t.Helper()
	var out strings.Builder
	g := grepper{ctx: t.Context(), out: &out}
	testdata.Must(t, g.print(next))
	testdata.Same(t, "faults", g.faults, 0)
	return out.String()
}

func grepped(t testing.TB, start tree.Entry, options grep.Options, shortcut grep.Shortcut) string {
	t.Helper()
	pattern, err := grep.Compile(options)
	testdata.Must(t, err)
	return printed(t, pattern.Search("", start, shortcut).Next)
}

// randomOptions makes a pattern of a piece of one of the lines.
func randomOptions(random *rand.Rand, lines []string) grep.Options {
	piece := func() string {
		line := []rune(lines[random.IntN(len(lines))])
		line = line[random.IntN(len(line)/2+1):]
		return regexp.QuoteMeta(string(line[:min(len(line), 2+random.IntN(20))]))
	}
	joints := []string{"", "", "", "$", `\>`, "|" + piece(), ".?", "[0-9]*"}
	return grep.Options{Pattern: piece() + joints[random.IntN(len(joints))], IgnoreCase: random.IntN(4) == 0, Words: random.IntN(6) == 0}
}

func graphsIn(t *testing.T, dir tree.Dir) (graphs []tree.Entry) {
	for entry, err := range tree.List(t.Context(), dir) {
		testdata.Must(t, err)
		if bgvview.GrepShortcut(entry.Dir) != nil {
			graphs = append(graphs, entry)
		} else if entry.Dir != nil {
			graphs = append(graphs, graphsIn(t, entry.Dir)...)
		}
	}
	return graphs
}

func checkShortcut(t *testing.T, source string, patterns int) {
	_, start := openForGrep(t, source)
	graphs := graphsIn(t, start.Dir)
	random := rand.New(rand.NewPCG(1, 2))
	for i := 0; i < patterns && len(graphs) > 0; i++ {
		graph := graphs[random.IntN(len(graphs))]
		kind := []string{"*", "edges", "label", "class", "blocks"}[i%5]
		lines := grepped(t, graph, grep.Options{NoNames: true, Include: []string{kind}}, nil)
		options := randomOptions(random, strings.Split(strings.TrimSuffix(lines, "\n"), "\n"))
		if grepped(t, graph, options, bgvview.GrepShortcut) != grepped(t, graph, options, nil) {
			t.Fatalf("%s: the shortcut and the walk differ for %+v", graph.Name, options)
		}
	}
}

func TestGrepShortcutEqualsTheWalk(t *testing.T) {
	for _, name := range []string{"shop.bgv", "truffle.bgv.gz"} {
		t.Run(name, func(t *testing.T) { checkShortcut(t, testdata.Path(name), 50) })
	}
}

func TestGrepShortcutEqualsTheWalkOnTheCorpus(t *testing.T) {
	for _, source := range testdata.Corpus(t, "bgv/*/*.bgv*") {
		t.Run(filepath.Base(source), func(t *testing.T) { checkShortcut(t, source, 8) })
	}
}

func TestGrepServiceAnswersAsASearchDoes(t *testing.T) {
	dumps, start := openForGrep(t, testdata.Path("shop.bgv"))
	options := grep.Options{Pattern: "Invoke|" + strings.Repeat("long", 200)}
	path, err := grep.Request{Options: options, Start: "dumps/shop.bgv"}.Path()
	testdata.Must(t, err)
	trail, err := tree.Resolve(t.Context(), tree.Fixed{dumps.grepService()}, path)
	testdata.Must(t, err)
	var replies bytes.Buffer
	testdata.Must(t, trail[len(trail)-1].File.Copy(t.Context(), &replies))
	cut := bytes.NewReader(replies.Bytes()[:replies.Len()-1])
	got := printed(t, grep.Replies(&replies))
	if !strings.Contains(got, "Invoke") || got != grepped(t, start, options, nil) {
		t.Errorf("the service gave %.200q", got)
	}
	g := grepper{ctx: t.Context(), out: io.Discard}
	testdata.WantError(t, g.print(grep.Replies(cut)), "unexpected EOF")
}

// BenchmarkGrep searches the source that BGVFS_GREP_SOURCE names, or a sample.
func BenchmarkGrep(b *testing.B) {
	_, start := openForGrep(b, cmp.Or(os.Getenv("BGVFS_GREP_SOURCE"), testdata.Path("shop.bgv")))
	for b.Loop() {
		grepped(b, start, grep.Options{Pattern: "Unbox"}, bgvview.GrepShortcut)
	}
}

// The shortcut skips a graph by the runs of letters in its pool, so each run in its files must be known there.
func TestGrepShortcutFindsEveryWord(t *testing.T) {
	letters := regexp.MustCompile(`[A-Za-z]+`)
	_, start := openForGrep(t, testdata.Path("shop.bgv"))
	graphs := graphsIn(t, start.Dir)
	graph := graphs[len(graphs)-1]
	words := letters.FindAllString(grepped(t, graph, grep.Options{NoNames: true}, nil), -1)
	slices.Sort(words)
	for _, word := range slices.Compact(words) {
		if grepped(t, graph, grep.Options{Pattern: word}, bgvview.GrepShortcut) == "" {
			t.Errorf("%s is not found", word)
		}
	}
}
