package locate

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"bgvfs/cache"
	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/library/librarytest"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/edit"
	"bgvfs/testdata"
)

const shopGroup = "g000-39_Shop.checkout_int_,_int"

func rootOf(l *library.Library) tree.Fixed {
	root := tree.Fixed{{Name: "dumps", Dir: l.DumpsDir()}}
	for name, dir := range map[string]tree.Dir{"text": l.TextDir(), "runs": l.RunsDir()} {
		link, hidden := tree.Linked(tree.Entry{Name: name, Dir: dir})
		root = append(root, link, hidden)
	}
	return root
}

// openSamples opens a run with a dump and a folder, and a model as a run of its own.
func openSamples(t *testing.T) *library.Library {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "run")
	testdata.Must(t, os.MkdirAll(dir+"/sub", 0o700))
	for name, sample := range map[string]string{"a.bgv": "shop.bgv", "sub/b.bgv": "shop.bgv"} {
		testdata.Must(t, os.WriteFile(filepath.Join(dir, name), testdata.Read(t, testdata.Path(sample)), 0o600))
	}
	return librarytest.Open(t, dir, testdata.Path("xgboost/binary.ubj"))
}

func TestFindSaysWhatAPathNames(t *testing.T) {
	l := openSamples(t)
	finder := Finder{Library: l, Root: rootOf(l)}
	group := "dumps/a.bgv/" + shopGroup
	graph := group + "/0003-After_parsing"
	for given, want := range map[string]struct {
		kind   Kind
		path   string
		number int
	}{
		"":                        {Run, "", 0},
		"dumps/sub":               {Run, "dumps/sub", 0},
		"text/sub":                {Run, "dumps/sub", 0},
		"runs/run":                {Run, "runs/run", 0},
		"runs/run/sub/b.bgv":      {Dump, "dumps/sub/b.bgv", bgv.NoGroup},
		"text/binary.ubj.txt":     {Dump, "dumps/binary.ubj", bgv.NoGroup},
		"dumps/a.bgv/3/..":        {Group, group, 0},
		"text/a.bgv/" + shopGroup: {Group, group, 0},
		"dumps/a.bgv/3":           {Graph, graph, 3},
		"text/a.bgv/" + shopGroup + "/0003-After_parsing.txt": {Graph, graph, 3},
		"dumps/a.bgv/3/nodes/4":                               {Node, graph + "/nodes/4-NewInstance", 3},
		"dumps/a.bgv/3/nodes":                                 {Other, graph + "/nodes", 0},
		"dumps/binary.ubj/trees/1.dot":                        {Tree, "dumps/binary.ubj/trees/1.dot", 1},
		"dumps/binary.ubj/nodes/2":                            {Tree, "dumps/binary.ubj/nodes/2", 2},
		"dumps/binary.ubj/data/learner":                       {Other, "dumps/binary.ubj/data/learner", 0},
	} {
		thing, err := finder.Find(t.Context(), given)
		testdata.Must(t, err)
		if thing.Kind != want.kind || thing.Path() != want.path || thing.Number != want.number {
			t.Errorf("%q names kind %d at %s with number %d, want %v", given, thing.Kind, thing.Path(), thing.Number, want)
		}
	}
	_, err := finder.Find(t.Context(), "dumps/a.bgv/53")
	testdata.WantError(t, err, fs.ErrNotExist.Error())
}

func TestANodeKnowsItsGraph(t *testing.T) {
	l := openSamples(t)
	finder := Finder{Library: l, Root: rootOf(l)}
	node, err := finder.Find(t.Context(), "dumps/a.bgv/3/nodes/4")
	testdata.Must(t, err)
	g, err := node.Load(t.Context())
	testdata.Must(t, err)
	testdata.Same(t, "the node", g.Dumped.Title()+" "+g.Node(node.NodeID).Name(), "After parsing 4-NewInstance")
}

func TestDumpsOfGivesPathsFromTheRun(t *testing.T) {
	l := openSamples(t)
	finder := Finder{Library: l, Root: rootOf(l)}
	for given, want := range map[string][]string{
		"":          {"dumps/a.bgv", "dumps/sub/b.bgv", "dumps/binary.ubj"},
		"runs/run":  {"a.bgv", "sub/b.bgv"},
		"dumps/sub": {"b.bgv"},
	} {
		run, err := finder.Find(t.Context(), given)
		testdata.Must(t, err)
		dumps, err := finder.DumpsOf(t.Context(), run)
		testdata.Must(t, err)
		var got []string
		for _, dump := range dumps {
			way, _ := dump.Ticket().PathFrom(run.Path())
			testdata.Same(t, "the dump", path.Base(dump.Name), path.Base(way))
			got = append(got, way)
		}
		testdata.Same(t, "the dumps in "+given, got, want)
	}
}

func parse(t *testing.T, lines ...string) []edit.Request {
	t.Helper()
	requests, err := edit.Parse(strings.NewReader(strings.Join(lines, "\n")))
	testdata.Must(t, err)
	return requests
}

func TestEditsKeepTheirOrderAndTheirValues(t *testing.T) {
	l := openSamples(t)
	outside := t.TempDir()
	testdata.Must(t, os.Symlink("point", outside+"/a link"))
	paths := EditPaths{Finder: Finder{Library: l, Root: rootOf(l)}, Point: outside + "/point"}
	dump, edits, err := paths.Resolve(t.Context(), parse(t,
		"set runs/run/a.bgv/3/nodes/4/props/note a / b",
		"keep text/a.bgv/"+shopGroup,
		"set "+outside+"/a link/dumps/a.bgv/props/empty",
	))
	testdata.Must(t, err)
	testdata.Same(t, "the dump", dump.Name, "a.bgv")
	testdata.Same(t, "the edits", edits, []edit.Edit{
		{Verb: edit.Set, Path: []string{shopGroup, "0003-After_parsing", "nodes", "4-NewInstance", "props", "note"}, Value: "a / b", Where: "line 1"},
		{Verb: edit.Keep, Path: []string{shopGroup}, Where: "line 2"},
		{Verb: edit.Set, Path: []string{"props", "empty"}, Where: "line 3"},
	})
}

func TestTheErrorIsThatOfTheFirstFaultyLine(t *testing.T) {
	l := openSamples(t)
	paths := EditPaths{Finder: Finder{Library: l, Root: rootOf(l)}, Start: "dumps/"}
	for want, lines := range map[string][]string{
		"line 2: a.bgv/99: no such path":     {"keep a.bgv/3", "keep a.bgv/99", "keep a.bgv/98", "keep sub/b.bgv/3"},
		"line 2: this edit is about a.bgv, ": {"keep sub/b.bgv/3", "keep a.bgv/3", "keep a.bgv/99"},
		"line 1: sub is not a part of":       {"keep sub", "keep a.bgv/99"},
	} {
		_, _, err := paths.Resolve(t.Context(), parse(t, lines...))
		testdata.WantError(t, err, want)
	}
}

func TestAnErrorCutsALongPath(t *testing.T) {
	l := openSamples(t)
	paths := EditPaths{Finder: Finder{Library: l, Root: rootOf(l)}, Point: "/point"}
	long := strings.Repeat("./", 1<<16)
	for path, want := range map[string]string{long + "nothing": "no such path", long + "dumps": "not a part of a dump", "/" + long: "not in this mount"} {
		_, _, err := paths.Resolve(t.Context(), parse(t, "drop "+path))
		testdata.WantError(t, err, want)
		if len(err.Error()) > 1000 {
			t.Errorf("the error %q has %d bytes", want, len(err.Error()))
		}
	}
}

// Allocations stand for the decoding of graphs, which makes most of them.
func TestEditsThatTakeTurnsDecodeEachGraphOnce(t *testing.T) {
	l, err := library.Open(t.Context(), library.Options{
		Sources: []string{testdata.Path("shop.bgv")}, IndexRoot: t.TempDir(), Cache: cache.New(1), // It holds fewer graphs than are edited.
		Progress: func(int64, int64) {}, Warn: func(message string) { t.Error(message) },
	})
	testdata.Must(t, err)
	defer l.Close()
	paths := EditPaths{Finder: Finder{Library: l, Root: rootOf(l)}, Start: "dumps/shop.bgv/"}
	const lines, graphs = 80, 8
	allocations := func(graphOf func(line int) int) float64 {
		var text bytes.Buffer
		for line := range lines {
			fmt.Fprintf(&text, "set %d/nodes/0/props/note%d x\n", graphOf(line), line)
		}
		requests := parse(t, text.String())
		return testing.AllocsPerRun(1, func() {
			_, _, err := paths.Resolve(t.Context(), requests)
			testdata.Must(t, err)
		})
	}
	inOrder := allocations(func(line int) int { return 5 * (graphs * line / lines) })
	takingTurns := allocations(func(line int) int { return 5 * (line % graphs) })
	t.Log(inOrder, takingTurns)
	if takingTurns > 1.5*inOrder {
		t.Errorf("edits that take turns make %.0f allocations, and the same edits in order %.0f", takingTurns, inOrder)
	}
}
