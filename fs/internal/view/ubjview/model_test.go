package ubjview

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/codec/ubjson"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/fs/internal/view/viewtest"
	"bgvfs/internal/text/plain"
	"bgvfs/testdata"
)

// A later key wins, so these can be altered by adding members to them.
const (
	stump = `"left_children":[1,-1,-1],"right_children":[2,-1,-1],"split_indices":[0,0,0],"split_conditions":[0.5,-1,2],` +
		`"default_left":[1,0,0],"loss_changes":[8,0,0],"sum_hessian":[10,4,6],"tree_param":{"size_leaf_vector":"1"}`
	vectorStump      = stump + `,"right_children":[2,1,0],"leaf_weights":[1,2,3,4,5,6,7,8],"tree_param":{"size_leaf_vector":"4"}`
	categoricalStump = stump + `,"categories":[7,3],"categories_nodes":[0],"categories_segments":[0],"categories_sizes":[2]`
)

// model returns a model as JSON, with more members for its learner.
func model(learner string, trees ...string) string {
	return fmt.Sprintf(`{"learner":{"gradient_booster":{"name":"gbtree","model":{"trees":[{%s}]}}%s},"version":[3,4,2]}`,
		strings.Join(trees, "},{"), learner)
}

// checkModel compares with what XGBoost's get_dump and get_score gave.
func checkModel(t *testing.T, d view.Dump, stem string) {
	var dump strings.Builder
	for n := range len(ls(t, d, "trees")) / 2 {
		fmt.Fprintf(&dump, "booster[%d]:\n%s", n, viewtest.Cat(t, d, fmt.Sprintf("trees/%d.txt", n)))
	}
	// get_dump words the corpus's boolean splits wrongly, so TestNodesPredictAsXGBoost checks such splits.
	boolean := regexp.MustCompile(`(?m)^\t*(\d+:\[flag)(<.*)?\] yes=\d+,no=\d+(,missing=\d+)?`)
	dumped := string(testdata.Read(t, stem+".dump.txt"))
	testdata.Same(t, "the trees", boolean.ReplaceAllString(dump.String(), "$1"), boolean.ReplaceAllString(dumped, "$1"))

	var scores map[string]map[string]float32
	testdata.Must(t, json.Unmarshal(testdata.Read(t, stem+".importance.json"), &scores))
	got, want := map[string]float32{}, map[string]float32{}
	for kind, byFeature := range scores {
		for feature, score := range byFeature {
			want[kind+" "+plain.Escape(feature)] = score
		}
	}
	rows := strings.Split(strings.TrimSuffix(viewtest.Cat(t, d, "importance.tsv"), "\n"), "\n")
	for _, row := range rows[1:] {
		cells := strings.Split(row, "\t")
		for i, kind := range strings.Split(rows[0], "\t")[1:] {
			score, err := strconv.ParseFloat(cells[i+1], 32)
			testdata.Must(t, err)
			got[kind+" "+cells[0]] = float32(score)
		}
	}
	testdata.Same(t, "the importances", got, want)
}

func TestModelsAgreeWithXGBoost(t *testing.T) {
	for _, name := range []string{"binary", "multiclass", "categorical", "dart", "vector"} {
		for _, extension := range []string{".ubj", ".json"} {
			t.Run(name+extension, func(t *testing.T) {
				stem := testdata.Path("xgboost/" + name)
				checkModel(t, loadFile(t, stem+extension), stem)
			})
		}
	}
}

func TestModelDirectory(t *testing.T) {
	d := loadFile(t, testdata.Path("xgboost/multiclass.ubj"))
	testdata.Same(t, "the listing", ls(t, d, "."), []string{"info", "data", "trees", "nodes"})
	testdata.Same(t, "the last trees", ls(t, d, "trees")[14:], []string{"7.txt", "7.dot", "8.txt", "8.dot"})
	contains(t, viewtest.Cat(t, d, "info"), "model: XGBoost 3.", "booster: gbtree\nobjective: multi:softprob\n",
		"outputs: 3\nfeatures: 4\nfeature names: price, weight, age, aisle\ntrees: 9\nsource: sample\nby name: dump.json, importance.tsv, trees/N.svg, nodes.tsv, exact.json\n")
	contains(t, viewtest.Cat(t, d, "trees/5.dot"), `label="tree 5, output 2"`)
	for _, path := range []string{"trees/9.txt", "trees/9.svg", "trees/00.txt", "trees/0", "trees/0.png"} {
		if _, err := tree.Resolve(t.Context(), d.Dir(), path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v, want it not to exist", path, err)
		}
	}
}

func TestDartModel(t *testing.T) {
	d := loadFile(t, testdata.Path("xgboost/dart.ubj"))
	contains(t, viewtest.Cat(t, d, "info"), "booster: dart\n")
	contains(t, viewtest.Cat(t, d, "trees/0.dot"), `label="tree 0, weight `)
}

func TestLinearModel(t *testing.T) {
	const linear = `{"learner":{"feature_names":["a","b"],"gradient_booster":{"name":"gblinear","model":{"weights":[1,2,3,4,5,6]}},` +
		`"learner_model_param":{"num_class":"2","num_feature":"%d"}}}`
	d := load(t, asJSON, fmt.Sprintf(linear, 2))
	testdata.Same(t, "trees", ls(t, d, "trees"), nil)
	testdata.Same(t, "importance.tsv", viewtest.Cat(t, d, "importance.tsv"), "feature\tweight\na\t1.0, 2.0\nb\t3.0, 4.0\n")
	contains(t, viewtest.Cat(t, load(t, asJSON, fmt.Sprintf(linear, 4_000_000_000)), "importance.tsv"), "# cannot show 6 weights")
}

func TestKindsOfNode(t *testing.T) {
	for _, c := range []struct{ learner, tree, text, dot string }{
		{"", stump, "0:[f0<0.5] yes=1,no=2,missing=1,gain=8,cover=10\n\t1:leaf=-1,cover=4\n", `0 -> 1 [label=" yes, missing "]`},
		{"", stump, "2:leaf=2,cover=6\n", `1 [label="-1.0\n#1  cover 4", style="filled,rounded", fillcolor="0.08 0.30 1"]`},
		{`,"feature_types":["i"]`, stump, "0:[f0<0.5] yes=1,no=2,missing=1,", `0 -> 1 [label=" yes, missing "]`},
		{`,"feature_types":["i"]`, stump + `,"default_left":[0,0,0]`, "0:[f0<0.5] yes=1,no=2,missing=2,", `0 -> 2 [label=" no, missing "]`},
		{`,"feature_types":["i"]`, stump + `,"split_conditions":[2,0,0]`, "0:[f0<2] yes=1,no=2,", `"f0 < 2.0\n`},
		{`,"feature_types":["int"]`, stump, "[f0<1]", `"f0 < 1\n`},
		{`,"feature_types":["int"]`, stump + `,"split_conditions":[-0.5,0,0]`, "[f0<0]", `"f0 < 0\n`},
		{"", categoricalStump, "[f0:{3,7}] yes=2,no=1,missing=1,", `"f0 in {3, 7}\n`},
		{"", vectorStump, "1:leaf=[5, 6, ..., 8],", `"5.0\n6.0\n7.0\n8.0\n`},
		{"", stump + `,"split_conditions":[Infinity,null,1e-5]`, "[f0<inf] yes=1,no=2,missing=1,gain=8,cover=10\n\t1:leaf=nan,cover=4\n\t2:leaf=9.99999975e-06,", `"NaN\n`},
		{`,"feature_names":["a\"\\\n\u0001"]`, stump, `[a\"\\\n\u0001<`, `"a\"\\\n\\x01 < 0.5`},
	} {
		d := load(t, asJSON, model(c.learner, c.tree))
		contains(t, viewtest.Cat(t, d, "trees/0.txt"), c.text)
		contains(t, viewtest.Cat(t, d, "trees/0.dot"), c.dot)
	}
}

func TestPicturesNameCategories(t *testing.T) {
	for encoding, want := range map[string]string{
		`"offsets":[0,0,0,0,3],"values":[-61,-68,98]`:    "f0 in {üb, 7}",
		`"offsets":[0,0,0,1,3],"values":[-61,-68,98,99]`: "f0 in {bc, 7}", // counted in characters
		`"type":13,"values":[0,10,20,30,40,50,60,70]`:    "f0 in {30, 70}",
		`"offsets":[0,0,0,0,4],"values":[97]`:            "f0 in {3, 7}",
	} {
		text := strings.Replace(model("", categoricalStump), `"trees"`, `"cats":{"enc":[{`+encoding+`}]},"trees"`, 1)
		contains(t, viewtest.Cat(t, load(t, asJSON, text), "trees/0.dot"), want)
	}
}

func TestVectorLeavesWithoutStatistics(t *testing.T) {
	d := load(t, asJSON, model("", `"left_children":[1,-1,-1],"right_children":[2,-1,-1],"split_indices":[0,0,0],`+
		`"split_conditions":[0.5,NaN,NaN],"default_left":[false,false,false],"base_weights":[0,0,1,2,3,4],"tree_param":{"size_leaf_vector":"2"}`))
	testdata.Same(t, "the tree", viewtest.Cat(t, d, "trees/0.txt"), "0:[f0<0.5] yes=1,no=2,missing=2\n\t1:leaf=[1, 2]\n\t2:leaf=[3, 4]\n")
	contains(t, viewtest.Cat(t, d, "importance.tsv"), "\nf0\t1\t\t\t\t\n")
}

func TestPicture(t *testing.T) {
	if _, err := exec.LookPath("dot"); err != nil {
		t.Skip("Graphviz is not installed")
	}
	d := load(t, asJSON, model(`,"feature_names":["<b>\"&"]`, stump, "", vectorStump))
	contains(t, viewtest.Cat(t, d, "trees/0.svg"), ">&lt;b&gt;&quot;&amp; &lt; 0.5</text>", "gain 8")
	contains(t, viewtest.Cat(t, d, "trees/1.svg"), "cannot show tree 1")
	contains(t, viewtest.Cat(t, d, "trees/2.svg"), ">8.0</text>")
}

// chain returns a tree in which every split has a leaf on its right.
func chain(depth int) string {
	var left, right strings.Builder
	for i := range depth {
		fmt.Fprintf(&left, "%d,-1,", 2*i+2)
		fmt.Fprintf(&right, "%d,-1,", 2*i+1)
	}
	zeros := "[" + strings.Repeat("0,", 2*depth) + "0]"
	return fmt.Sprintf(`"left_children":[%s-1],"right_children":[%s-1],"split_indices":%s,"split_conditions":%[3]s,"default_left":%[3]s,`+
		`"tree_param":{"size_leaf_vector":"1"}`, &left, &right, zeros)
}

func TestMalformedTreesSayWhy(t *testing.T) {
	for _, c := range []struct{ tree, cause string }{
		{stump + `,"left_children":[1,0,-1],"right_children":[2,0,-1]`, "node 1 has child 0, which is already in the tree"},
		{stump + `,"right_children":[1,-1,-1]`, "node 0 has child 1, which is already in the tree"},
		{stump + `,"right_children":[3,-1,-1]`, "node 0 has child 3, but there are 3 nodes"},
		{stump + `,"right_children":[-1,-1,-1]`, "node 0 has child -1, but there are 3 nodes"},
		{stump + `,"sum_hessian":[1]`, "sum_hessian has 1 values for 3 nodes"},
		{stump + `,"left_children":{}`, "it has no left_children"},
		{stump + `,"left_children":[1.5]`, "left_children[0] is not an integer"},
		{stump + `,"split_indices":[-2,0,0]`, "node 0 splits on feature -2"},
		{vectorStump + `,"right_children":[2,2,0]`, "leaf 1 has no weights"},
		{vectorStump + `,"tree_param":{"size_leaf_vector":"4000000000"}`, "leaf 1 has no weights"},
		{categoricalStump + `,"categories_sizes":[3]`, "categories has 2 values, too few for node 0"},
		{categoricalStump + `,"categories_sizes":[]`, "categories_nodes, _segments and _sizes differ in length"},
		{"", "it is incomplete: tree_param/size_leaf_vector is missing"},
		{chain(1001), "it is deeper than the limit of 1000"},
	} {
		d := load(t, asJSON, model("", stump, c.tree))
		testdata.Same(t, "the text", viewtest.Cat(t, d, "trees/1.txt"), "# cannot show tree 1: "+c.cause+"\n")
		contains(t, viewtest.Cat(t, d, "trees/1.dot"), c.cause)
		contains(t, viewtest.Cat(t, d, "nodes.tsv"), "\n# cannot show tree 1: "+c.cause+"\n")
		contains(t, viewtest.Cat(t, d, "nodes/1/fault"), c.cause)
		contains(t, viewtest.Cat(t, d, "importance.tsv"), "\nf0\t1\t8.0\t10.0\t8.0\t10.0\n# leaves out 1 of 2 trees; tree 1: "+c.cause+"\n")
	}
	contains(t, viewtest.Cat(t, load(t, asJSON, model("", chain(1000))), "trees/0.txt"), strings.Repeat("\t", 1000)+"2000:leaf=0\n")
}

func TestMalformedSettingsLeaveTheTrees(t *testing.T) {
	d := load(t, asJSON, model(`,"feature_names":[1]`, stump))
	contains(t, viewtest.Cat(t, d, "info"), "model fault: feature_names[0] is not a string\n")
	contains(t, viewtest.Cat(t, d, "trees/0.txt"), "0:[f0<0.5]")
}

func TestLongFeatureNamesAreCut(t *testing.T) {
	d := load(t, asJSON, model(`,"feature_names":["`+strings.Repeat("x", 1<<20)+`"]`, stump))
	contains(t, viewtest.Cat(t, d, "trees/0.txt"), "["+strings.Repeat("x", 1000)+"...<")
}

func TestTruncatedModelShowsOnlyWholeTrees(t *testing.T) {
	data := testdata.Read(t, testdata.Path("xgboost/vector.ubj"))
	whole, shown := load(t, asUBJSON, data), 0
	for size := bytes.Index(data, []byte("base_weights")); size < len(data); size += 7 {
		d := load(t, asUBJSON, data[:size])
		contains(t, viewtest.Cat(t, d, "info"), "state: truncated at byte ")
		trees := len(ls(t, d, "trees")) / 2
		if trees < 3 {
			contains(t, viewtest.Cat(t, d, "info"), "trees declared: 3\n")
		}
		for n := range trees {
			path := fmt.Sprintf("trees/%d.txt", n)
			if text := viewtest.Cat(t, d, path); n < trees-1 || !strings.HasPrefix(text, "# cannot show") {
				testdata.Same(t, fmt.Sprint(path, " of ", size, " bytes"), text, viewtest.Cat(t, whole, path))
				shown++
			}
		}
	}
	if shown == 0 {
		t.Error("no tree was shown")
	}
}

// largeModel returns the source of a model with many copies of a tree.
func largeModel(t testing.TB, trees int) (source view.Source, size int) {
	var copies []string
	for range trees {
		copies = append(copies, chain(50))
	}
	var encoded bytes.Buffer
	text := model("", copies...)
	testdata.Must(t, ubjson.FromJSON(&encoded, func() (io.Reader, error) { return strings.NewReader(text), nil }))
	source, err := index(asUBJSON, encoded.Bytes())
	testdata.Must(t, err)
	return source, encoded.Len()
}

type countingStore struct {
	codec.Store
	read, gets int
}

func (s *countingStore) Get(key string) ([]byte, error) {
	s.gets++
	return s.Store.Get(key)
}

func (s *countingStore) ReadAt(p []byte, offset int64) (int, error) {
	s.read += len(p)
	return s.Store.ReadAt(p, offset)
}

func TestOneTreeIsReadAlone(t *testing.T) {
	source, size := largeModel(t, 2000)
	store := &countingStore{Store: source.Store}
	source.Store = store
	d := open(t, source)
	d.Overview()
	testdata.Same(t, "bytes read to open it", store.read, 0)
	testdata.Same(t, "a listing leaves info, which checks every tree, unread", viewtest.Find(t, d, "info").Costly, true)
	contains(t, viewtest.Cat(t, d, "trees/1234.txt"), "100:leaf=0\n")
	if store.read > size/10 {
		t.Errorf("read %d bytes of %d", store.read, size)
	}
}

func BenchmarkModel(b *testing.B) {
	source, size := largeModel(b, 2000)
	for _, path := range []string{"trees/1234.txt", "importance.tsv", "nodes.tsv", "dump.json", "text"} {
		b.Run(path, func(b *testing.B) {
			if !strings.HasPrefix(path, "trees") {
				b.SetBytes(int64(size))
			}
			for b.Loop() {
				source.Cache = cache.New(roomyCache)
				d := open(b, source)
				entry := d.Text()
				if path != "text" {
					entry = viewtest.Find(b, d, path)
				}
				testdata.Must(b, entry.File.Copy(b.Context(), io.Discard))
			}
		})
	}
}
