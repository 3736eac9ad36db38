package bgv

import (
	"bytes"
	"errors"
	"iter"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"bgvfs/cache"
	"bgvfs/testdata"
)

func TestResumeAtAnyCut(t *testing.T) {
	long, _ := invent(t, 7, 300)
	for _, data := range [][]byte{kinds(t), long, samples(t)["truffle.bgv.gz"]} {
		whole, _ := scan(t, data)
		for seed := range uint64(5) {
			r, store := rand.New(rand.NewPCG(seed, 0)), testdata.NewStore(data)
			cut := len(header) + r.IntN(len(data)/8)
			summary, err := Scan(bytes.NewReader(data[:cut]), store)
			testdata.Must(t, err)
			a, c := open(t, store, summary)
			for cut < len(data) {
				cut = min(cut+r.IntN(3)*r.IntN(len(data)/8), len(data))
				summary, err = Resume(bytes.NewReader(data[summary.End:cut]), store, summary, store.Get)
				testdata.Must(t, err)
				a.Grow(store, summary)
				c, err = a.Catalogue()
				testdata.Must(t, err)
				if records, _ := decodeAll(data[:cut]); c.NumGraphs() != len(graphsOf(records)) {
					t.Fatalf("cut at %d: %d graphs, want %d", cut, c.NumGraphs(), len(graphsOf(records)))
				}
			}
			sameContent(t, content(archived(t, a, c)), content(decode(t, data)))
			checkSieve(t, a, c)
			if summary.Pages = whole.Summary().Pages; summary != whole.Summary() {
				t.Errorf("the summary is %+v, want %+v", summary, whole.Summary())
			}
		}
	}
}

func TestSievePassesOverOtherGraphs(t *testing.T) {
	data := samples(t)["shop.bgv"]
	var got, want []int
	for n, g := range graphsOf(decode(t, data)) {
		if n != 15 && slices.ContainsFunc(g.Nodes, func(n Node) bool { return n.ShortClass() == "CommitAllocation" }) {
			want = append(want, n)
		}
	}
	a, c := scan(t, data)
	for n, err := range a.Sieve(c, func(n int) bool { return n != 15 }, func(postings iter.Seq[Posting]) (graphs uint64) {
		for p := range postings {
			if p.Kind == PostedClass && ShortName(string(p.Text)) == "CommitAllocation" {
				graphs |= p.Graphs
			}
		}
		return graphs
	}) {
		testdata.Must(t, err)
		got = append(got, n)
	}
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("got graphs %v, want %v", got, want)
	}
}

// With a cache the readers share pool entries, so -race sees any write to one.
func TestManyReaders(t *testing.T) {
	t.Run("no cache", func(t *testing.T) { readConcurrently(t, cache.New(0)) })
	t.Run("shared entries", func(t *testing.T) { readConcurrently(t, cache.New(1<<30)) })
}

func readConcurrently(t *testing.T, shared *cache.Cache) {
	data, records := invent(t, 7, 200)
	store, graphs := testdata.NewStore(data), graphsOf(records)
	summary, err := Scan(bytes.NewReader(data), store)
	testdata.Must(t, err)
	a := NewArchive(store, summary, shared)
	var readers sync.WaitGroup
	for range 8 {
		readers.Go(func() {
			c, err := a.Catalogue()
			var f Follower
			for n := 0; err == nil && n < len(graphs); n++ {
				var g *Graph
				g, _, err = a.Follow(t.Context(), &f, c, n)
				if err == nil && graphContent(g) != graphContent(graphs[n]) {
					t.Errorf("graph %d differs", n)
				}
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	readers.Wait()
}

func TestOneGraphAsADump(t *testing.T) {
	a, c := scan(t, samples(t)["truffle.bgv.gz"])
	g := alone(t, a, c, 1)
	outline, err := a.OutlineOf(c, 1)
	testdata.Must(t, err)
	var dump bytes.Buffer
	testdata.Must(t, outline.Encode(&dump, g))
	records := decode(t, dump.Bytes())
	sameContent(t, content(decode(t, fromJSON(t, outline.JSON(g), Version{}))), content(records))
	if got, want := structure(records), "TruffleIR::price()/ >Call Tree/ >>After Inline"; got != want || graphContent(graphsOf(records)[0]) != graphContent(g) {
		t.Errorf("got %q, want the same graph as %q", got, want)
	}
}

var errFull = errors.New("no room")

type fullSink struct{}

func (fullSink) Put(string, []byte) error { return errFull }

func TestScanReportsItsSink(t *testing.T) {
	if _, err := Scan(bytes.NewReader(kinds(t)), fullSink{}); !errors.Is(err, errFull) {
		t.Errorf("got %v", err)
	}
}

func TestNothingIsAllocatedForANode(t *testing.T) {
	const nodes = 20_000
	class := complete(t, &NodeClass{Name: "AddNode", Inputs: []Port{{Name: "x"}}})
	g := &Graph{}
	for id := range int32(nodes) {
		g.Nodes = append(g.Nodes, Node{ID: id, Class: class, Props: Props{{"stamp", newString("i32")}, {"size", Int(1)}}, Inputs: [][]int32{{0}}})
	}
	var out bytes.Buffer
	testdata.Must(t, (&Outline{version: defaultVersion}).Encode(&out, g))
	a, c := scan(t, out.Bytes())
	text := g.AppendJSON(nil, 0, 0)
	for name, work := range map[string]func(){
		"Scan":       func() { _, _ = Scan(bytes.NewReader(out.Bytes()), discardRecords{}) },
		"Follow":     func() { alone(t, a, c, 0) },
		"AppendJSON": func() { g.AppendJSON(text[:0], 0, 0) },
	} {
		if allocations := testing.AllocsPerRun(3, work); allocations > 150 {
			t.Errorf("%s allocates %v times for %d nodes", name, allocations, nodes)
		}
	}
}
