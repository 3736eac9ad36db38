package bgv

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/testdata"
)

func load(t testing.TB, path string) []byte {
	t.Helper()
	data := testdata.Read(t, path)
	if !strings.HasSuffix(path, ".gz") {
		return data
	}
	r, err := gzip.NewReader(bytes.NewReader(data))
	testdata.Must(t, err)
	data, err = io.ReadAll(r)
	testdata.Must(t, err)
	return data
}

func opener(data []byte) codec.Opener {
	return func() (io.Reader, error) { return bytes.NewReader(data), nil }
}

func decodeAll(data []byte) (records []Record, err error) {
	d := NewDecoder(bytes.NewReader(data))
	for {
		record, err := d.Next()
		if errors.Is(err, io.EOF) {
			return records, nil
		}
		if err != nil {
			return records, err
		}
		records = append(records, record)
	}
}

func decode(t testing.TB, data []byte) []Record {
	t.Helper()
	records, err := decodeAll(data)
	testdata.Must(t, err)
	return records
}

func graphsOf(records []Record) (graphs []*Graph) {
	for _, r := range records {
		if r.Graph != nil {
			graphs = append(graphs, r.Graph)
		}
	}
	return graphs
}

func toJSON(t testing.TB, data []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	testdata.Must(t, ToJSON(&out, opener(data)))
	return out.Bytes()
}

func fromJSON(t testing.TB, text []byte, version Version) []byte {
	t.Helper()
	var out bytes.Buffer
	testdata.Must(t, FromJSON(&out, opener(text), version))
	return out.Bytes()
}

func scan(t testing.TB, data []byte) (*Archive, *Catalogue) {
	t.Helper()
	store := testdata.NewStore(data)
	summary, err := Scan(bytes.NewReader(data), store)
	testdata.Must(t, err)
	return open(t, store, summary)
}

func open(t testing.TB, store codec.Store, summary Summary) (*Archive, *Catalogue) {
	t.Helper()
	a := NewArchive(store, summary, cache.New(64<<20))
	c, err := a.Catalogue()
	testdata.Must(t, err)
	return a, c
}

// content lists all that a dump says, in a form that owes nothing to the
// encoder or to the JSON.
func content(records []Record) []string {
	var lines []string
	var documents []Props
	for _, r := range records {
		switch {
		case r.Group != nil:
			lines = append(lines, fmt.Sprint(r.Depth, " ", groupContent(r.Group)))
		case r.Graph != nil:
			lines = append(lines, fmt.Sprint(r.Depth, " ", graphContent(r.Graph)))
		default:
			documents = append(documents, r.Document)
		}
	}
	return append(lines, string(appendPropsContent(nil, mergeProps(documents))))
}

func groupContent(g *Group) string {
	out := fmt.Appendf(nil, "group %q %q %d ", g.Name, g.ShortName, g.BCI)
	if g.Method != nil {
		out = appendContent(out, g.Method)
	}
	return string(appendPropsContent(out, g.Props))
}

func graphContent(g *Graph) string { return string(appendContent(nil, g)) }

func appendPropsContent(dst []byte, props Props) []byte {
	for _, prop := range props {
		dst = appendContent(append(append(append(dst, ' '), prop.Key...), '='), prop.Value)
	}
	return dst
}

func appendIDs(dst []byte, lists ...[]int32) []byte {
	for _, ids := range lists {
		dst = append(dst, " ids"...)
		for _, id := range ids {
			dst = strconv.AppendInt(append(dst, ':'), int64(id), 10)
		}
	}
	return dst
}

func appendContent(dst []byte, v Value) []byte {
	switch v := v.(type) {
	case Object:
		return strconv.AppendUint(append(append(dst, v.Text()...), '#'), v.Hash(), 16)
	case Double:
		return strconv.AppendUint(append(dst, 'D'), math.Float64bits(float64(v)), 16)
	case Float:
		return strconv.AppendUint(append(dst, 'F'), uint64(math.Float32bits(float32(v))), 16)
	case Long:
		return v.appendText(append(dst, 'L'))
	case Ints:
		return v.appendText(append(dst, "ints "...))
	case Doubles:
		dst = strconv.AppendBool(append(dst, "doubles "...), v == nil)
		for _, f := range v {
			dst = appendContent(dst, Double(f))
		}
		return dst
	case List:
		dst = strconv.AppendBool(append(dst, "list "...), v == nil)
		for _, element := range v {
			dst = appendContent(append(dst, ','), element)
		}
		return dst
	case *Graph:
		dst = appendPropsContent(appendContent(fmt.Appendf(dst, "graph %d %q ", v.ID, v.Format), append(List{}, v.Args...)), v.Props)
		for _, n := range v.Nodes {
			dst = appendContent(strconv.AppendBool(appendIDs(append(dst, '\n'), []int32{n.ID}), n.HasPredecessor), n.Class)
			dst = appendIDs(appendIDs(appendPropsContent(dst, n.Props), n.Inputs...), n.Successors...)
		}
		for _, b := range v.Blocks {
			dst = appendIDs(append(dst, "\nblock"...), []int32{b.ID}, b.Nodes, b.Successors)
		}
		return append(dst, "\nend"...)
	}
	return AppendText(dst, v)
}

func sameContent(t testing.TB, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if g, w := got[i], want[i]; g != w {
			at := 0
			for at < min(len(g), len(w)) && g[at] == w[at] {
				at++
			}
			at = max(at-80, 0)
			t.Fatalf("record %d differs:\n got %.240q\nwant %.240q", i, g[at:], w[at:])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d records, want %d", len(got), len(want))
	}
}

// alone decodes a graph that shares no nodes with any other.
func alone(t testing.TB, a *Archive, c *Catalogue, n int) *Graph {
	t.Helper()
	g, _, err := a.Follow(t.Context(), new(Follower), c, n)
	testdata.Must(t, err)
	return g
}

// archived returns the records of an archive, each decoded alone, the last
// graph first.
func archived(t testing.TB, a *Archive, c *Catalogue) []Record {
	t.Helper()
	graphs := make([]*Graph, c.NumGraphs())
	for n := len(graphs) - 1; n >= 0; n-- {
		graphs[n] = alone(t, a, c, n)
	}
	props, err := a.Props(c)
	testdata.Must(t, err)
	records := []Record{{Document: props}}
	var walk func(group, depth int)
	walk = func(group, depth int) {
		for _, m := range c.Children(group) {
			if !m.IsGroup {
				records = append(records, Record{Graph: graphs[m.Number], Depth: depth})
				continue
			}
			header, err := a.Group(c, m.Number)
			testdata.Must(t, err)
			records = append(records, Record{Group: header, Depth: depth})
			walk(m.Number, depth+1)
		}
	}
	walk(NoGroup, 0)
	return records
}

// sameEverywhere checks that every way to read a dump, or to write it again,
// gives the same content as the Decoder.
func sameEverywhere(t testing.TB, data []byte) {
	t.Helper()
	want := content(decode(t, data))
	a, c := scan(t, data)
	if damage := a.Summary().Damage; damage != nil {
		t.Fatalf("the scan says: %v", damage)
	}
	sameContent(t, content(archived(t, a, c)), want)
	checkSieve(t, a, c)
	checkFollow(t, a, c)

	text := toJSON(t, data)
	sameContent(t, content(decode(t, fromJSON(t, text, Version{}))), want)
	if !bytes.Equal(archivedJSON(t, a, c), text) {
		t.Fatal("the archive exports other JSON than the stream")
	}
	var again bytes.Buffer
	testdata.Must(t, Transcode(&again, opener(data), Version{}))
	sameContent(t, content(decode(t, again.Bytes())), want)
}

func archivedJSON(t testing.TB, a *Archive, c *Catalogue) []byte {
	t.Helper()
	outline, err := a.Outline(c)
	testdata.Must(t, err)
	text := outline.AppendJSON(nil)
	for n := range c.NumGraphs() {
		text = alone(t, a, c, n).AppendJSON(text, n, c.Graph(n).Group)
	}
	return append(text, JSONEnd...)
}

type term struct {
	kind PostingKind
	text string
}

// checkSieve wants each graph to be posted under all that its nodes hold.
func checkSieve(t testing.TB, a *Archive, c *Catalogue) {
	t.Helper()
	var posted map[term]uint64
	all := func(postings iter.Seq[Posting]) uint64 {
		posted = map[term]uint64{}
		for p := range postings {
			posted[term{p.Kind, string(p.Text)}] |= p.Graphs
		}
		return math.MaxUint64
	}
	seen := 0
	for n, err := range a.Sieve(c, func(int) bool { return true }, all) {
		testdata.Must(t, err)
		eachTerm(alone(t, a, c, n), map[Value]bool{}, func(kind PostingKind, text string) {
			if posted[term{kind, text}]>>c.graphs[n].bit&1 == 0 {
				t.Fatalf("graph %d is not posted under %d %q", n, kind, text)
			}
		})
		seen++
	}
	if seen != c.NumGraphs() {
		t.Fatalf("the sieve passed %d of %d graphs", seen, c.NumGraphs())
	}
}

func eachTerm(g *Graph, done map[Value]bool, visit func(PostingKind, string)) {
	var value func(key string, v Value)
	value = func(key string, v Value) {
		if _, pooled := v.(Object); pooled {
			if done[v] {
				return
			}
			done[v] = true
		}
		switch v := v.(type) {
		case *Graph:
			eachTerm(v, done, visit)
		case *NodeClass:
			visit(PostedClass, v.Name)
		case Float, Double:
			visit(PostedFloatKey, key)
		case Doubles:
			if len(v) > 0 {
				visit(PostedFloatKey, key)
			}
		case List:
			for _, element := range v {
				value(key, element)
			}
		default:
			for item := range Items(v, nil) {
				visit(PostedText, string(item))
			}
		}
	}
	for _, n := range g.Nodes {
		value("", n.Class)
		for _, prop := range n.Props {
			visit(PostedText, prop.Key)
			value(prop.Key, prop.Value)
		}
	}
}

func samples(t testing.TB) map[string][]byte {
	all := map[string][]byte{}
	for _, name := range []string{"shop.bgv", "shop-slow.bgv.gz", "truffle.bgv.gz", "frozen/kinds.bgv"} {
		all[name] = load(t, testdata.Path(name))
	}
	return all
}

func kinds(t testing.TB) []byte { return load(t, testdata.Path("frozen/kinds.bgv")) }

func wantProps(t testing.TB, props Props, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, prop := range props {
		got[prop.Key] = strings.TrimPrefix(fmt.Sprintf("%T %s", prop.Value, AppendText(nil, prop.Value)), "*")
		got[prop.Key] = strings.TrimPrefix(got[prop.Key], "bgv.")
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
