package ubjedit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"bgvfs/cache"
	"bgvfs/codec/ubjson"
	"bgvfs/internal/xgboost"
	"bgvfs/internal/xgboost/check"
	"bgvfs/testdata"
)

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	return testdata.Read(t, testdata.Path("xgboost/"+name+".ubj"))
}

func read(t testing.TB, encoded []byte) *xgboost.Model {
	t.Helper()
	store := testdata.NewStore(encoded)
	summary, err := ubjson.Scan(bytes.NewReader(encoded), store)
	testdata.Must(t, err)
	m, err := xgboost.Read(ubjson.NewDocument(store, summary, cache.New(8<<20)))
	testdata.Must(t, err)
	return m
}

// forest returns the nodes of each tree, as the mount shows them.
func forest(t testing.TB, encoded []byte) (trees [][]xgboost.Node) {
	t.Helper()
	m := read(t, encoded)
	for n := range m.NumTrees() {
		nodes, err := m.Nodes(n)
		testdata.Must(t, err)
		trees = append(trees, nodes)
	}
	return trees
}

func setLine(n xgboost.Node, property, text string) string {
	return fmt.Sprintf("set nodes/%d/%d/props/%s %s", n.Tree, n.ID, property, text)
}

func shown(n xgboost.Node, property string) string {
	return n.Field(xgboost.Column(slices.Index(xgboost.Columns, property)))
}

var treeFixtures = []string{"binary", "categorical", "dart", "multiclass", "vector"}

func TestSettingWhatIsShownChangesNothing(t *testing.T) {
	for _, name := range treeFixtures {
		source := fixture(t, name)
		var lines []string
		for _, n := range slices.Concat(forest(t, source)...) {
			for _, property := range []string{"output", "feature", "threshold", "categories", "missing", "leaf", "gain", "cover"} {
				if text := shown(n, property); text != "" {
					lines = append(lines, setLine(n, property, text))
				}
			}
		}
		got, err := apply(source, lines...)
		if err != nil || !bytes.Equal(got, source) {
			t.Errorf("%s has changed (%v)", name, err)
		}
	}
}

func TestThresholdChangesFourBytes(t *testing.T) {
	source := fixture(t, "binary")
	got, err := apply(source, "set nodes/1/0/props/threshold 30.1")
	testdata.Must(t, err)
	testdata.Same(t, "threshold", forest(t, got)[1][0].Threshold, 30.1)
	at := bytes.Index(got, []byte("\x41\xf0\xcc\xcd"))
	copy(got[at:at+4], source[at:])
	testdata.Same(t, "the other bytes are equal", bytes.Equal(got, source), true)
}

// Two models that differ only below a split must be the same once it is pruned, by an edit or in JSON.
func TestPruningLeavesNothingOfWhatWasBelow(t *testing.T) {
	for _, name := range treeFixtures {
		source := fixture(t, name)
		nodes := forest(t, source)[0]
		var changes []string
		for _, n := range nodes[1:] {
			changes = append(changes, setLine(n, "cover", "7"))
			switch {
			case n.IsLeaf():
				changes = append(changes, setLine(n, "leaf", strings.Repeat(",7", len(n.Leaf))[1:]))
			case n.IsCategorical:
				changes = append(changes, setLine(n, "categories", "0"))
			default:
				changes = append(changes, setLine(n, "threshold", "7"), setLine(n, "gain", "7"), setLine(n, "feature", nodes[0].Feature))
			}
		}
		changed, err := apply(source, append(changes, "set data/learner/gradient_booster/model/trees/0/base_weights/5 7")...)
		testdata.Must(t, err)
		value := strings.Repeat(",0.5", len(nodes[len(nodes)-1].Leaf))[1:]
		inJSON := "G.trees[0] |= (.left_children[0] = -1 | .right_children[0] = if .leaf_weights then 0 else -1 end | " +
			".split_conditions[0] = 0.5 | .base_weights[0] = 0.5 | if .leaf_weights then .leaf_weights[:2] = [0.5, 0.5] else . end)"
		for way, prune := range map[string]func([]byte) ([]byte, error){
			"by an edit": func(model []byte) ([]byte, error) { return apply(model, setLine(nodes[0], "leaf", value)) },
			"in JSON":    func(model []byte) ([]byte, error) { return throughJSON(t, model, inJSON) },
		} {
			one, err := prune(source)
			testdata.Must(t, err)
			other, err := prune(changed)
			testdata.Must(t, err)
			if !bytes.Equal(one, other) {
				t.Errorf("%s keeps something of the nodes that are pruned %s", name, way)
			}
		}
	}
}

func TestTreeWeight(t *testing.T) {
	got, err := apply(fixture(t, "dart"), "set nodes/1/0/props/tree_weight 0.125")
	testdata.Must(t, err)
	testdata.Same(t, "weight", shown(forest(t, got)[1][0], "tree_weight"), "0.125")
	_, err = apply(fixture(t, "binary"), "set nodes/1/0/props/tree_weight 0.125")
	testdata.WantError(t, err, "only dart")
}

func TestModelErrors(t *testing.T) {
	for line, want := range map[string]string{
		"set nodes/0/0/props/depth 1":      "line 1: depth follows from the shape",
		"set nodes/0/0/props/colour 1":     "no property",
		"set nodes/0/0/props/missing 9":    "1 or 2",
		"set nodes/0/0/props/feature nope": "no feature",
		"set nodes/0/0/props/categories 1": "has no categories",
		"set nodes/0/0/props/leaf 1, 2":    "is 1, not 2",
		"set nodes/0/0/props/threshold x":  "must be a number",
		"set nodes/0/0/props/output 1":     "no output",
		"set nodes/0/999/props/leaf 1":     "no node 999",
		"drop nodes/999":                   "no tree 999",
		"drop nodes/0/1":                   "to prune a split",
	} {
		_, err := apply(fixture(t, "binary"), line)
		testdata.WantError(t, err, want)
	}
}

func TestBestIterationFollowsItsRound(t *testing.T) {
	source, err := apply(fixture(t, "binary"), "set data/learner/attributes/best_iteration 1")
	testdata.Must(t, err)
	for line, want := range map[string]string{"drop nodes/0": "0", "drop nodes/1": "0", "drop nodes/2": "1", "keep nodes/2": "0"} {
		got, err := apply(source, line)
		testdata.Must(t, err)
		testdata.Same(t, line, bytes.Contains(got, []byte("best_iterationSL\x00\x00\x00\x00\x00\x00\x00\x01"+want)), true)
	}
}

// expectedTree is a tree as edits should leave it, and its number in the source.
type expectedTree struct {
	Number int
	Nodes  []xgboost.Node
}

// randomEdits returns edits, and the trees that they should give. Nodes below a pruned split stay in the list.
func randomEdits(random *rand.Rand, trees [][]xgboost.Node) (lines []string, want []expectedTree) {
	useKeep := random.IntN(2) == 0
	const rounds = 3
	remains := false
	for number, nodes := range trees {
		if perRound := len(trees) / rounds; number%perRound == 0 {
			remains = random.IntN(4) > 0 || number == len(trees)-perRound && want == nil
		}
		switch {
		case remains && useKeep:
			lines = append(lines, fmt.Sprint("keep nodes/", number))
		case !remains && !useKeep:
			lines = append(lines, fmt.Sprint("drop nodes/", number))
		}
		if !remains {
			continue
		}
		nodes = slices.Clone(nodes)
		leafSize := len(nodes[slices.IndexFunc(nodes, func(n xgboost.Node) bool { return n.IsLeaf() })].Leaf)
		for i := range nodes {
			if property := change(random, &nodes[i], leafSize); property != "" {
				lines = append(lines, setLine(nodes[i], property, shown(nodes[i], property)))
			}
		}
		want = append(want, expectedTree{number, nodes})
	}
	return lines, want
}

// change may change a property of a node, and then returns the property's name.
func change(random *rand.Rand, n *xgboost.Node, leafSize int) string {
	switch choice := random.IntN(7); {
	case choice == 0:
		n.Leaf = make([]float32, leafSize)
		for i := range n.Leaf {
			n.Leaf[i] = random.Float32()
		}
		return "leaf"
	case n.IsLeaf() || choice > 2:
		return ""
	case choice == 1:
		n.Missing = n.Yes + n.No - n.Missing
		return "missing"
	case n.IsCategorical:
		n.Categories = n.Categories[:1]
		return "categories"
	}
	n.Threshold = float32(random.NormFloat64())
	return "threshold"
}

// compareScript predicts by walking the expected nodes, and compares that with what XGBoost predicts
// from the edited file, which must also train further. It takes the intercept, the trees' weights and the categories' codes from the source.
const compareScript = `
import json, sys, numpy, xgboost
def walk(nodes, row, names, codes):
    by_id = {n["ID"]: n for n in nodes}
    n = by_id[0]
    while n["Leaf"] is None:
        x = row[names.index(n["Feature"])]
        if numpy.isnan(x): n = by_id[n["Missing"]]
        elif n["IsCategorical"]: n = by_id[n["Yes"] if x in [codes[n["Feature"], c] for c in n["Categories"]] else n["No"]]
        else: n = by_id[n["Yes"] if x < numpy.float32(n["Threshold"]) else n["No"]]
    return n
def total(trees, rows, names, codes, weights, outputs):
    sums = numpy.zeros((len(rows), outputs))
    for tree in trees:
        for i, row in enumerate(rows):
            n = walk(tree["Nodes"], row, names, codes)
            first = max(n["Output"], 0)
            sums[i, first:first + len(n["Leaf"])] += numpy.array(n["Leaf"]) * weights[tree["Number"]]
    return sums
for case in json.load(sys.stdin):
    source = xgboost.Booster({"nthread": 1}, model_file=case["Source"])
    booster = json.loads(source.save_raw("json"))["learner"]["gradient_booster"]
    model = booster.get("gbtree", booster)["model"]
    weights = booster.get("weight_drop") or model.get("weight_drop") or [1] * len(model["trees"])
    names = source.feature_names or [f"f{i}" for i in range(source.num_features())]
    codes = {}
    for tree, stored in zip(case["Before"], model["trees"]):
        for node, start, size in zip(stored["categories_nodes"], stored["categories_segments"], stored["categories_sizes"]):
            n = next(n for n in tree["Nodes"] if n["ID"] == node)
            codes.update({(n["Feature"], c): code for c, code in zip(n["Categories"] or [], stored["categories"][start:start + size])})
    rows = numpy.random.default_rng(1).choice([-2, -1, 0, 1, 2, 3, 50, numpy.nan], (50, len(names)))
    data = xgboost.DMatrix(rows, nthread=1)
    margins = lambda m: m.predict(data, validate_features=False, output_margin=True).reshape(len(rows), -1)
    before = margins(source)
    intercept = before - total(case["Before"], rows, names, codes, weights, before.shape[1])
    for path, trees in case["Edited"].items():
        edited = xgboost.Booster({"nthread": 1}, model_file=path)
        assert len(edited.get_dump()) == len(trees), path
        want = intercept + total(trees, rows, names, codes, weights, before.shape[1])
        numpy.testing.assert_allclose(margins(edited), want, atol=1e-4, rtol=1e-4, err_msg=path)
        numpy.testing.assert_array_equal(margins(xgboost.Booster(model_file=edited.save_raw())), margins(edited), path)
        leaves = [[walk(tree["Nodes"], row, names, codes)["ID"] for tree in trees] for row in rows]
        numpy.testing.assert_array_equal(edited.predict(data, validate_features=False, pred_leaf=True).reshape(len(rows), -1), leaves, path)
        parts = edited.predict(data, validate_features=False, pred_contribs=True).reshape(*want.shape, -1)
        numpy.testing.assert_allclose(parts.sum(axis=2), want, atol=1e-4, rtol=1e-4, err_msg=path)
        labels = numpy.zeros(before.shape if "multi:" not in source.save_config() else len(rows))
        train = xgboost.DMatrix(numpy.abs(rows), labels, feature_names=source.feature_names, feature_types=source.feature_types, enable_categorical=True, nthread=1)
        xgboost.train({"nthread": 1}, train, 1, xgb_model=edited)
        # XGBoost updates no model with vector leaves or weighted trees, edited or not.
        for updater in [] if "leaf_weights" in model["trees"][0] or set(weights) != {1} else ["refresh", "prune"]:
            xgboost.train({"nthread": 1, "process_type": "update", "updater": updater, "gamma": 1}, train, edited.num_boosted_rounds(), xgb_model=edited)
        print("same")
`

func TestRandomModelEdits(t *testing.T) {
	type trial struct {
		Source string
		Before []expectedTree
		Edited map[string][]expectedTree
	}
	const seeds = 12
	var trials []trial
	for _, name := range treeFixtures {
		source := fixture(t, name)
		trees := forest(t, source)
		c := trial{Source: testdata.Path("xgboost/" + name + ".ubj"), Edited: map[string][]expectedTree{}}
		for number, nodes := range trees {
			c.Before = append(c.Before, expectedTree{number, nodes})
		}
		for seed := range uint64(seeds) {
			lines, want := randomEdits(rand.New(rand.NewPCG(seed, 2)), trees)
			got, err := apply(source, lines...)
			testdata.Must(t, err)
			if faults, err := check.UBJSON(ubjson.NewCursor(bytes.NewReader(got))); faults != nil || err != nil {
				t.Fatalf("%s after %q: %v, %v", name, lines, faults, err)
			}
			path := filepath.Join(t.TempDir(), fmt.Sprint(name, seed, ".ubj"))
			testdata.Must(t, os.WriteFile(path, got, 0o600))
			c.Edited[path] = want
		}
		trials = append(trials, c)
	}
	t.Run("XGBoost", func(t *testing.T) {
		input, err := json.Marshal(trials)
		testdata.Must(t, err)
		python := testdata.Peer(t, "XGBOOST_PYTHON", "-c", compareScript)
		python.Stdin = bytes.NewReader(input)
		out, err := python.CombinedOutput()
		if err != nil || strings.Count(string(out), "same\n") != seeds*len(trials) {
			t.Errorf("Python says (%v) %s", err, out)
		}
	})
}

// BenchmarkApply compares edits with a plain copy. It uses the model that BGVFS_BENCH_MODEL names, such
// as the output of scripts/bench-model, or else a small fixture.
func BenchmarkApply(b *testing.B) {
	source := fixture(b, "multiclass")
	if path := os.Getenv("BGVFS_BENCH_MODEL"); path != "" {
		source = testdata.Read(b, path)
	}
	open := opener(source)
	trees := forest(b, source)
	var scaling []string
	for _, nodes := range trees {
		for _, n := range nodes {
			if !n.IsLeaf() && n.Feature == trees[0][0].Feature {
				scaling = append(scaling, setLine(n, "threshold", fmt.Sprint(2*n.Threshold)))
			}
		}
	}
	b.Run("copy", func(b *testing.B) {
		for b.Loop() {
			testdata.Must(b, ubjson.Transcode(io.Discard, open))
		}
	})
	for _, count := range []int{1, len(scaling) / 4, len(scaling)} {
		edits := parse(scaling[:count]...)
		b.Run(strconv.Itoa(count)+" thresholds", func(b *testing.B) {
			for b.Loop() {
				testdata.Must(b, Apply(io.Discard, open, edits, false))
			}
		})
	}
}

func TestHugeRoundsOfAnOldModelAreRefused(t *testing.T) {
	const forestPath = "data/learner/gradient_booster/model/"
	for _, count := range []string{"4294967296", "3037000500"} { // Their squares overflow to 0, and to below 0.
		source, err := apply(fixture(t, "binary"),
			"drop "+forestPath+"iteration_indptr",
			"set "+forestPath+"gbtree_model_param/num_parallel_tree "+count,
			"set data/learner/learner_model_param/num_class "+count)
		testdata.Must(t, err)
		_, err = apply(source, "drop nodes/0")
		testdata.WantError(t, err, "needs whole rounds")
	}
}
