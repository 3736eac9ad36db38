package ubjview

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"

	"bgvfs/cache"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/fs/internal/view/viewtest"
	"bgvfs/internal/format"
	"bgvfs/testdata"
)

func TestDocument(t *testing.T) {
	const text = `{"a":[1,2.0,"x\ty"],"a":null,"b/c":[true,{"":[]},{}],"s":"two\nlines"}`
	d := load(t, asJSON, text)
	testdata.Same(t, "the listing", ls(t, d, "."), []string{"info", "data"})
	testdata.Same(t, "data", walkData(t, d), []file{
		{"data/a", "1\n2.0\nx\ty\n"}, {"data/a~2", "null\n"}, {"data/b%2Fc/0", "true\n"},
		{"data/b%2Fc/1/%", ""}, {"data/b%2Fc/2/", ""}, {"data/s", "two\nlines\n"},
	})
	testdata.Same(t, "text", viewtest.Content(t, d.Text().File),
		"data/a\t1, 2.0, x\\ty\ndata/a~2\tnull\ndata/b%2Fc/0\ttrue\ndata/b%2Fc/1/%\t\ndata/s\ttwo\\nlines\n")
	testdata.Same(t, "dump.json", viewtest.Cat(t, d, "dump.json"), text+"\n")
	testdata.Same(t, "info", viewtest.Cat(t, d, "info"), "format: json\nstate: complete\nentries: 9\nsource: sample\nby name: dump.json\n")
	for _, path := range []string{"trees", "importance.tsv", "data/b", "data/b%2Fc/3", "data/b%2Fc/01", "data/b%2Fc/-1"} {
		if _, err := tree.Resolve(t.Context(), d.Dir(), path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v, want it not to exist", path, err)
		}
	}
}

func TestTopLevel(t *testing.T) {
	for data, want := range map[string][]file{
		"d\x3d\xcc\xcc\xcd": {{"data", "0.1\n"}},
		"[$U#i\x02\x07\x08": {{"data", "7\n8\n"}},
		"TF":                {{"data", "true\nfalse\n"}},
		"T{i\x01kZ}":        {{"data/0", "true\n"}, {"data/1/k", "null\n"}},
	} {
		d := load(t, asUBJSON, data)
		testdata.Same(t, fmt.Sprintf("%q", data), walkData(t, d), want)
		checkText(t, d)
	}
	contains(t, viewtest.Cat(t, load(t, asUBJSON, "T{}"), "info"), "top-level values: 2, shown as an array\n")
}

func TestTruncatedDocumentShowsWhatIsWhole(t *testing.T) {
	for state, d := range map[string]view.Dump{
		"truncated at byte 21": load(t, asUBJSON, "{i\x01aTi\x01b[$I#i\x04\x00\x01\x00\x02\x00\x03\x00"),
		"truncated at byte 22": load(t, asJSON, `{"a":true,"b":[1,2,3,4`),
	} {
		testdata.Same(t, "data", walkData(t, d), []file{{"data/a", "true\n"}, {"data/b", "1\n2\n3\n"}})
		testdata.Same(t, "dump.json", viewtest.Cat(t, d, "dump.json"), `{"a":true,"b":[1,2,3]}`+"\n")
		contains(t, viewtest.Cat(t, d, "info"), "state: "+state)
		contains(t, d.Overview().Problem, state)
	}
}

func TestLegacyModelIsNamed(t *testing.T) {
	_, err := index(asUBJSON, []byte("binf\x00\x00\x00\x3f"))
	contains(t, fmt.Sprint(err), "legacy binary format", "save_model")
}

// With no cache to speak of, reading backwards renders every piece again.
func TestLargeFilesReadTheSameInAnyOrder(t *testing.T) {
	var text, lines, flat, row strings.Builder
	text.WriteString(`{"numbers":[0`)
	lines.WriteString("0\n")
	row.WriteString("data/numbers\t0")
	for i := 1; i < 400_000; i++ {
		fmt.Fprint(&text, ",", i)
		fmt.Fprintln(&lines, i)
		fmt.Fprint(&row, ", ", i)
	}
	text.WriteString("]")
	for i := range 40_000 {
		key, name := fmt.Sprintf("%080d", i%30_000), fmt.Sprintf("%080d", i%30_000)
		if i >= 30_000 {
			name += "~2"
		}
		fmt.Fprintf(&text, `,"%s":%d`, key, i)
		fmt.Fprintf(&flat, "data/%s\t%d\n", name, i)
	}
	text.WriteString("}\n")

	source, err := index(asJSON, []byte(text.String()))
	testdata.Must(t, err)
	source.Cache = cache.New(0)
	d := open(t, source)
	testdata.Same(t, "the array", readBackwards(t, viewtest.Find(t, d, "data/numbers").File), lines.String())
	testdata.Same(t, "dump.json", readBackwards(t, viewtest.Find(t, d, "dump.json").File), text.String())
	testdata.Same(t, "text", readBackwards(t, d.Text().File), row.String()+"\n"+flat.String())
}

func TestDirectoryLargerThanTheCacheIsListedOnce(t *testing.T) {
	const members = 20_000
	source, err := index(asJSON, []byte("{"+strings.Repeat(`"k":{"a":1,"b":2},`, members-1)+`"k":{"a":1,"b":2}}`))
	testdata.Must(t, err)
	store := &countingStore{Store: source.Store}
	source.Store, source.Cache = store, cache.New(1<<20)
	d := open(t, source)
	const visited = 20
	for i := range visited {
		walk(t, "", viewtest.Find(t, d, fmt.Sprint("data/k~", i+2)))
	}
	testdata.Same(t, "containers listed", store.gets, 1+visited)
}

func readBackwards(t *testing.T, f tree.File) string {
	opened, err := f(t.Context())
	testdata.Must(t, err)
	size, err := opened.Size(t.Context())
	testdata.Must(t, err)
	out := make([]byte, size)
	for end := size; end > 0; end -= 300_000 {
		start := max(end-300_000, 0)
		_, err := io.ReadFull(io.NewSectionReader(tree.Reader(t.Context(), opened, size), start, end-start), out[start:end])
		testdata.Must(t, err)
	}
	return string(out)
}

func fuzzViews(f *testing.F, row *format.Format, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Add(testdata.Read(f, testdata.Path("xgboost/linear."+row.Name)))
	f.Fuzz(func(t *testing.T, data []byte) {
		source, err := index(row, data)
		if err == nil {
			readAll(t, open(t, source))
		}
	})
}

func readAll(t *testing.T, d view.Dump) {
	checkText(t, d)
	viewtest.Cat(t, d, "dump.json")
	if strings.Contains(viewtest.Cat(t, d, "info"), "\nmodel: ") {
		walk(t, "trees", viewtest.Find(t, d, "trees"))
		viewtest.Cat(t, d, "importance.tsv")
	}
}

func FuzzUBJSON(f *testing.F) {
	source, err := index(asJSON, []byte(model("", stump, vectorStump, categoricalStump)))
	testdata.Must(f, err)
	mirrored, err := io.ReadAll(io.NewSectionReader(source.Store, 0, 1<<20))
	testdata.Must(f, err)
	fuzzViews(f, asUBJSON, string(mirrored), "[$[#i\x02$T#i\x02]", "{$Z#i\x02i\x01ai\x01aN[[", "Hi\x031e9Si\x01\xffC\n")
}

func FuzzJSON(f *testing.F) {
	fuzzViews(f, asJSON, model("", stump, vectorStump, categoricalStump), `[1,[NaN,{"a":{},"a":"\ud800"}]] 2`)
}
