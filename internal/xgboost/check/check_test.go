package check

import (
	"bytes"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"bgvfs/codec/ubjson"
	"bgvfs/testdata"
)

func toJSON(t testing.TB, model []byte) []byte {
	t.Helper()
	var json bytes.Buffer
	testdata.Must(t, ubjson.ToJSON(&json, func() (io.Reader, error) { return bytes.NewReader(model), nil }))
	return json.Bytes()
}

func sample(t testing.TB, name string) []byte {
	t.Helper()
	return testdata.Read(t, testdata.Path("xgboost/"+name+".ubj"))
}

func bundled(t testing.TB) []string {
	t.Helper()
	paths, err := filepath.Glob(testdata.Path("xgboost/*.ubj"))
	testdata.Must(t, err)
	return append(paths, testdata.Path("frozen/model.ubj"))
}

// edit runs a jq filter, in which G is the booster's model and T its first tree.
func edit(t testing.TB, model []byte, filter string) []byte {
	t.Helper()
	return testdata.JQ(t, toJSON(t, model), "-c", "def G: .learner.gradient_booster.model; def T: G.trees[0]; "+filter)
}

func wantSound(t testing.TB, what string, model []byte) {
	t.Helper()
	if faults, err := UBJSON(ubjson.NewCursor(bytes.NewReader(model))); faults != nil || err != nil {
		t.Errorf("%s: %v, %v", what, faults, err)
	}
}

// everyFolder runs a test on the bundled models, and on those of the optional folders.
func everyFolder(t *testing.T, test func(t *testing.T, paths []string)) {
	t.Run("bundled", func(t *testing.T) { test(t, bundled(t)) })
	t.Run("corpus", func(t *testing.T) { test(t, testdata.Corpus(t, "ubjson/xgb*.ubj")) })
	t.Run("cases", func(t *testing.T) { test(t, testdata.Cases(t, "models/*.ubj")) })
}

func TestUneditedModelsStay(t *testing.T) { everyFolder(t, wantUnchanged) }

func wantUnchanged(t *testing.T, paths []string) {
	for _, path := range paths {
		model := testdata.Read(t, path)
		wantSound(t, path, model)
		var out bytes.Buffer
		notes, warnings, err := Encode(&out, bytes.NewReader(toJSON(t, model)))
		if err != nil || notes != nil || warnings != nil || !bytes.Equal(out.Bytes(), model) {
			t.Errorf("%s changed: %v, %q, %q", path, err, notes, warnings)
		}
	}
}

func TestXGBoostsOwnJSONIsSound(t *testing.T) {
	for _, path := range testdata.Corpus(t, "ubjson/xgb*.json") {
		var mirror bytes.Buffer
		if ubjson.MirrorJSON(&mirror, bytes.NewReader(testdata.Read(t, path))) != nil {
			continue // XGBoost writes some escapes wrongly
		}
		if faults, err := JSON(ubjson.NewCursor(&mirror)); faults != nil || err != nil {
			t.Errorf("%s: %v, %v", path, faults, err)
		}
	}
}

const (
	cutNode3  = `T.left_children[3] = -1 | T.right_children[3] = -1`
	quantiles = `.learner.objective = {name: "reg:quantileerror"} | .learner.objective.quantile_loss_param.quantile_alpha = `
)

func TestWarnings(t *testing.T) {
	for filter, want := range map[string]string{
		`T.split_conditions[-1] = infinite`:                                 "is infinite",
		`.learner.learner_model_param.basescore = "0.5"`:                    "did you mean base_score?",
		`T.sum_hessian[1] = -1`:                                             "pred_contribs fails",
		`G.gbtree_model_param.num_parallel_tree = "2"`:                      "round 0 has 1 trees",
		`T.tree_param.num_feature = "3"`:                                    "less than the model's 4",
		`T.split_condition = [1]`:                                           "did you mean split_conditions?",
		`.learner.attributes.best_iteraton = "1"`:                           "did you mean best_iteration?",
		`T.split_conditions[3] = 2 | ` + cutNode3:                           "may still be its threshold",
		`.learner.attributes.owner = "me" | T.comment = 1`:                  "",
		`T.split_conditions[3] = 99 | T.base_weights[3] = 99 | ` + cutNode3: "",
		`T.split_conditions[3] = T.split_conditions[7] | ` + cutNode3:       "may still be its threshold",
		`.learner.feature_names[0] = "price "`:                              "has a blank at an end",
	} {
		_, warnings, err := Encode(io.Discard, bytes.NewReader(edit(t, sample(t, "binary"), filter)))
		if got := strings.Join(warnings, "\n"); err != nil || !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, %v; want %q", filter, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range [][3]string{
		{"binary", `T.right_children[0] = -1`, ".trees[0].right_children[0]: there is no node -1"},
		{"binary", `T.left_children[0] = 0`, ".trees[0].left_children[0]: node 0 is in the tree already"},
		{"binary", `T.left_children[0] = 1000000`, ".left_children[0]: there is no node 1000000"},
		{"binary", `T.left_children[0] = -1`, "but it has a right child"},
		{"binary", `T.left_children[0] = 2 | T.right_children[0] = 1`, "the left child plus 1"},
		{"binary", `T.parents[1] = 2`, "parents[1] is 2"},
		{"binary", `T.split_indices[0] = 4`, ".split_indices[0]: there is no feature 4"},
		{"binary", `T.split_conditions[0] = null`, ".split_conditions[0]: a threshold is null"},
		{"binary", `T.split_conditions[-1] = null`, "a leaf's value is null"},
		{"binary", `T.left_children += [-1]`, ".left_children: its length is"},
		{"binary", `del(T.sum_hessian)`, ".sum_hessian: it is missing"},
		{"binary", `G.tree_info[0] = 1`, ".tree_info[0]: there is no output 1"},
		{"binary", `del(G)`, ".gradient_booster.model: it is missing"},
		{"binary", `.learner.attributes.best_iteration = 99`, "there is no round 99"},
		{"binary", `.learner.attributes["a b"] = []`, `.attributes["a b"]: XGBoost needs a string`},
		{"binary", `.learner.learner_model_param.base_score = 2`, "it is a probability"},
		{"binary", `.learner.learner_model_param.base_score = [0.5, 0.5]`, "it has 2 numbers"},
		{"binary", `.learner.objective.name = "binary"`, `no objective "binary"`},
		{"binary", `.learner.feature_names = ["a", "b", "c", "a"]`, `.feature_names[3]: "a" names two`},
		{"binary", `.learner.feature_names = ["a"]`, ".feature_names: its length is 1"},
		{"binary", `T.categories = [range(20) | -1]`, "; and 18 more"},
		{"multiclass", `G.trees |= reverse`, ".tree_info: trees have moved"},
		{"multiclass", `G.trees |= (.[1:] | map(del(.id)))`, "ids do not tell the output"},
		{"binary", `.learner.gradient_booster.gbtree = {}`, "only if the booster's name is dart"},
		{"binary", `T.split_indices[0] = -1`, "marks the root as pruned"},
		{"multiclass", `del(G.trees[4])`, "take all of trees 3 to 5, or none"},
		{"categorical", `T.categories_sizes[0] = 99`, "are beyond the"},
		{"categorical", `T.categories_nodes = []`, "whose split_type is 1"},
		{"vector", `T.leaf_weights |= .[1:]`, "there is no vector of leaf_weights"},
		{"dart", `G.weight_drop |= .[:2]`, ".weight_drop: "},
		{"binary", `T.split_conditions[3] = 10556.7 | ` + cutNode3, "still its threshold"},
		{"vector", `T.left_children[1] = -1`, "still names its right child"},
		{"binary", `.learner.feature_names[0] = "age<65"`, "DMatrix refuses"},
		{"categorical", `.learner.feature_types[0] = "c"`, "with a threshold"},
		{"categorical", `T.split_indices[T.categories_nodes[0]] = 1`, "splits the feature by category"},
		{"categorical", `T.categories |= [2] + .`, "would ignore the rest"},
		{"vector", quantiles + `"[10,50]"`, "not a number from 0 to 1"},
		{"vector", quantiles + `"[0.5]"`, "one for each output"},
		{"linear", `G.weights |= .[1:]`, ".weights: its length is"},
	} {
		var out bytes.Buffer
		_, _, err := Encode(&out, bytes.NewReader(edit(t, sample(t, c[0]), c[1])))
		if err == nil || !strings.Contains(err.Error(), c[2]) || out.Len() > 0 {
			t.Errorf("%s: wrote %d bytes, with %v; want %q", c[1], out.Len(), err, c[2])
		}
	}
}

// Each repair must give the very bytes of the edit made in full by hand.
func TestRepairs(t *testing.T) {
	const (
		recount = ` | G.gbtree_model_param.num_trees = (G.trees | length | tostring) | G.trees |= [to_entries[] | .value + {id: .key}]`
		best    = `.learner.attributes.best_iteration`
	)
	for _, c := range [][3]string{
		{"binary", best + ` = 1`, best + ` = "1"`},
		{"binary", `.learner.attributes.id = 0.4114961989239479`, `.learner.attributes.id = "0.4114961989239479"`},
		{"binary", `.learner.learner_model_param.base_score = [0.25]`, `.learner.learner_model_param.base_score = "[0.25]"`},
		{"binary", `T.tree_param.num_nodes = "1" | del(T.id)`, `.`},
		{"binary", best + ` = "2" | G.trees |= .[:1]`, best + ` = "0" | G.trees |= .[:1] | G.tree_info = [0] | G.iteration_indptr = [0, 1]` + recount},
		{"binary", best + ` = "1" | G.trees |= .[1:3]`, best + ` = "0" | G.trees |= .[1:3] | G.tree_info = [0, 0] | G.iteration_indptr = [0, 1, 2]` + recount},
		{"multiclass", `G.trees |= .[3:6]`, `G.trees |= .[3:6] | G.tree_info = [0, 1, 2] | G.iteration_indptr = [0, 3]` + recount},
		{"dart", `G.trees |= .[1:2]`, `G.trees |= .[1:2] | G.weight_drop |= .[1:2] | G.tree_info = [0] | G.iteration_indptr = [0, 1]` + recount},
	} {
		var got, want bytes.Buffer
		notes, _, err := Encode(&got, bytes.NewReader(edit(t, sample(t, c[0]), c[1])))
		testdata.Must(t, ubjson.ModelJSON.Encode(&want, bytes.NewReader(edit(t, sample(t, c[0]), c[2]))))
		if err != nil || len(notes) != 1 || !bytes.Equal(got.Bytes(), want.Bytes()) {
			t.Errorf("%s is not repaired to %s: %v, %q", c[1], c[2], err, notes)
		}
	}
}

func TestOtherDialectsAreFaults(t *testing.T) {
	var compact bytes.Buffer
	testdata.Must(t, ubjson.PlainJSON.Encode(&compact, bytes.NewReader(toJSON(t, sample(t, "linear")))))
	faults, err := UBJSON(ubjson.NewCursor(&compact))
	if err != nil || faults == nil || !strings.Contains(faults.Error(), "only lengths of type L") {
		t.Errorf("got %v, %v", faults, err)
	}
}
