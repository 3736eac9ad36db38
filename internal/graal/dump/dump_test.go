package dump

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"bgvfs/cache"
	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/lines"
	"bgvfs/testdata"
)

func open(t *testing.T, data []byte) *Contents {
	t.Helper()
	store := testdata.NewStore(data)
	scanned, err := bgv.Scan(bytes.NewReader(data), store)
	testdata.Must(t, err)
	c, err := New("a.bgv", store, scanned, cache.New(8<<20)).Contents()
	testdata.Must(t, err)
	return c
}

// nested opens this dump, in which T is an AST and all other graphs are IR:
//
//	group 0 "A.f(int)":  graph 0, group 1, graph 2 (T), graph 3, graph 4 (T)
//	group 1 "callee":    graph 1
//	group 2 "trees":     graph 5 (T)
//	graph 6, which has no title, and no input either
func nested(t *testing.T) *Contents {
	t.Helper()
	const (
		code = `"nodes": [{"id": 0, "class": "ReturnNode", "inputs": {"result": 1}}, {"id": 1, "class": "ConstantNode"}]`
		tree = `"nodes": [{"id": 0, "class": "Root", "props": {"label": "root"}}]`
		text = `{"format": "bgv",
		"groups": [{"name": "A.f(int)"}, {"name": "callee", "parent": 0}, {"name": "trees"}],
		"graphs": [
			{"title": "After parsing", "group": 0, ` + code + `},
			{"title": "inner", "group": 1, ` + code + `},
			{"title": "a/b", "group": 0, ` + tree + `},
			{"title": "lowered", "group": 0, ` + code + `},
			{"title": "tree", "group": 0, ` + tree + `},
			{"title": "tree", "group": 2, ` + tree + `},
			{"title": "", "group": null, "nodes": [{"id": 0, "class": "StartNode"}]}]}`
	)
	return openJSON(t, text)
}

func openJSON(t *testing.T, text string) *Contents {
	t.Helper()
	var data bytes.Buffer
	testdata.Must(t, bgv.FromJSON(&data, func() (io.Reader, error) { return strings.NewReader(text), nil }, bgv.Version{}))
	return open(t, data.Bytes())
}

// answers asks a question of each number from first to last.
func answers[T any](t *testing.T, first, last int, ask func(context.Context, int) (T, error)) (all []T) {
	t.Helper()
	for n := first; n <= last; n++ {
		answer, err := ask(t.Context(), n)
		testdata.Must(t, err)
		all = append(all, answer)
	}
	return all
}

func TestGraphsAreRelatedByGroupAndKind(t *testing.T) {
	c := nested(t)
	testdata.Same(t, "in the outer group", c.GraphsIn(0), []int{0, 2, 3, 4})
	testdata.Same(t, "in no group", c.GraphsIn(bgv.NoGroup), []int{6})
	testdata.Same(t, "kinds", answers(t, 0, 6, c.Kind), []ir.Kind{ir.IR, ir.IR, ir.AST, ir.IR, ir.AST, ir.AST, ir.IR})
	testdata.Same(t, "before", answers(t, 0, 6, c.Before), []int{None, None, None, 0, 2, None, None})
	testdata.Same(t, "main kinds", answers(t, bgv.NoGroup, 2, c.MainKind), []ir.Kind{ir.IR, ir.IR, ir.IR, ir.AST})
	testdata.Same(t, "last IR", answers(t, bgv.NoGroup, 2, c.LastIR), []int{6, 3, 1, None})
}

func TestPathsLeadToTheirGroupsAndGraphs(t *testing.T) {
	c := nested(t)
	testdata.Same(t, "nested", c.GraphPath(1), "g000-A.f_int/g001-callee/0001-inner")
	testdata.Same(t, "with a slash", c.GraphPath(2), "g000-A.f_int/0002-a_b")
	testdata.Same(t, "untitled", c.GraphPath(6), "0006")
	for path, want := range map[string][]int{
		c.GraphPath(1):              {bgv.NoGroup, 0, 1},
		"g000-A.f_int":              {bgv.NoGroup, 0},
		"g000-A.f_int/g001-callee_": {bgv.NoGroup, 0},
		"g002-trees/info":           {bgv.NoGroup, 2},
		"0006":                      {bgv.NoGroup},
	} {
		testdata.Same(t, path, c.GroupsAlong(path), want)
	}
}

func TestANameIsFoundOnlyInItsOwnGroup(t *testing.T) {
	c := nested(t)
	const absent = -1
	for name, want := range map[string]int{
		"0000-After_parsing": 0, "g001-callee": 1, "0003-lowered.txt": 3, "0004.txt": 4,
		"0001-inner": absent, "g002-trees": absent, "0007-later": absent, "g003": absent,
	} {
		position, ok := c.Find(0, name)
		if !ok {
			position = absent
		}
		testdata.Same(t, name, position, want)
	}
}

func TestEachPropertyHasANameOfItsOwn(t *testing.T) {
	props := bgv.Props{{Key: "k"}, {Key: "a/b"}, {Key: "k"}, {Key: ""}}
	testdata.Same(t, "names", PropNames(props), []string{"k", "a%2Fb", "k~2", "%"})
}

func TestAMissingGraphAndAnEndedContextAreErrors(t *testing.T) {
	c := nested(t)
	_, err := c.Graph(t.Context(), 7)
	testdata.WantError(t, err, "there is no graph 7: the dump has 7 graphs")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = c.Text(ctx, 0)
	testdata.WantError(t, err, "context canceled")
	_, err = c.Before(ctx, 2)
	testdata.WantError(t, err, "context canceled")
}

func TestEarlierContentsStayAsTheyWereWhenTheDumpGrows(t *testing.T) {
	shop := testdata.Read(t, testdata.Path("shop.bgv"))
	store := testdata.NewStore(shop)
	scanned, err := bgv.Scan(bytes.NewReader(shop[:len(shop)/2]), store)
	testdata.Must(t, err)
	d := New("shop.bgv", store, scanned, cache.New(8<<20))
	early, err := d.Contents()
	testdata.Must(t, err)
	count := early.NumGraphs()

	scanned, err = bgv.Resume(bytes.NewReader(shop[scanned.End:]), store, scanned, store.Get)
	testdata.Must(t, err)
	d.Grow(store, scanned)
	late, err := d.Contents()
	testdata.Must(t, err)
	testdata.Same(t, "generations", late.Generation, early.Generation+1)
	testdata.Same(t, "the dump has grown", 0 < count && count < late.NumGraphs(), true)
	testdata.Same(t, "the last of the early contents", answers(t, 0, 0, early.LastIR), []int{count - 1})

	// Shop.checkout allocates a Receipt and a box, and escape analysis removes its Total.
	last, err := late.Graph(t.Context(), answers(t, 0, 0, late.LastIR)[0])
	testdata.Must(t, err)
	types := map[string]bool{}
	for _, a := range last.Allocations() {
		types[a.Type] = true
	}
	testdata.Same(t, "allocations", types, map[string]bool{"Shop$Receipt": true, "java.lang.Integer": true})
}

// Followers share nodes and lines between graphs, and texts reuse memory. None of that may show in
// what a reader holds, whatever is read meanwhile.
func TestWhatIsHeldStaysAsAFreshDecoderGivesIt(t *testing.T) {
	path := testdata.Path("shop.bgv")
	var want [][]byte
	for _, g := range graaltest.Load(t, path) {
		want = append(want, lines.Graph(g.Title(), ir.New(g)))
	}
	dumps := []*Contents{open(t, testdata.Read(t, path)), open(t, testdata.Read(t, path))}
	var readers sync.WaitGroup
	for seed := range uint64(4) {
		readers.Go(func() {
			r := rand.New(rand.NewPCG(seed, 0))
			checkHeld := func() {}
			for n := 0; n < len(want); n = max(0, n-1+r.IntN(5)) {
				c := dumps[r.IntN(len(dumps))]
				g, graphErr := c.Graph(t.Context(), n)
				text, textErr := c.Text(t.Context(), n)
				if graphErr != nil || textErr != nil {
					t.Error(graphErr, textErr)
					return
				}
				checkHeld()
				held := n
				checkHeld = func() {
					defer text.Release()
					if !bytes.Equal(text.Bytes, want[held]) || !bytes.Equal(lines.Graph(c.Entry(held).Title, g), want[held]) {
						t.Errorf("graph %d has changed", held)
					}
				}
			}
			checkHeld()
		})
	}
	readers.Wait()
}

func TestAKeptFollowerOutlastsAPauseAndFewAreIdle(t *testing.T) {
	// Dead code elimination finds nothing to remove from the graph that was just parsed.
	c := open(t, testdata.Read(t, testdata.Path("shop.bgv")))
	dropFollowers()
	stopTimer(t)
	before, err := c.Graph(t.Context(), 1)
	testdata.Must(t, err)
	resume := c.Dump.KeepFollowing(1)
	dropFollowers()
	resume()
	after, err := c.Graph(t.Context(), 2)
	testdata.Must(t, err)
	testdata.Same(t, "the nodes are shared", after.SharesNodesWith(before), true)

	for range 100 + 2*runtime.GOMAXPROCS(0) {
		new(follower).release()
	}
	followers.mu.Lock()
	defer followers.mu.Unlock()
	testdata.Same(t, "idle followers are bounded", len(followers.idle) <= 2*runtime.GOMAXPROCS(0)+1, true)
}

func TestAPassOverManyDumpsDoesNotFillTheCache(t *testing.T) {
	data := testdata.Read(t, testdata.Path("shop.bgv"))
	store := testdata.NewStore(data)
	scanned, err := bgv.Scan(bytes.NewReader(data), store)
	testdata.Must(t, err)
	shared := cache.New(1 << 30)
	usedAfter := func(dumps int) int64 {
		for range dumps {
			c, err := New("a.bgv", store, scanned, shared).Contents()
			testdata.Must(t, err)
			_, err = c.Graph(t.Context(), 5)
			testdata.Must(t, err)
		}
		used, _ := shared.Usage()
		return used
	}
	dropFollowers()
	stopTimer(t)
	first := usedAfter(runtime.GOMAXPROCS(0) + 1)
	testdata.Same(t, "the cache is used", first > 0, true)
	testdata.Same(t, "bytes in the cache", usedAfter(20), first)
}

// stopTimer leaves it to the test when the idle followers are dropped.
func stopTimer(t *testing.T) {
	followers.mu.Lock()
	defer followers.mu.Unlock()
	if followers.timer != nil {
		followers.timer.Stop()
	}
	followers.timer = time.AfterFunc(followerPause, func() {})
	t.Cleanup(func() {
		followers.mu.Lock()
		defer followers.mu.Unlock()
		followers.timer = nil
	})
}
