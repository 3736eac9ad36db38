package ubjedit

// This file proves that dropping trees by edits and deleting them from the model's JSON give the same model.

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/xgboost"
	"bgvfs/internal/xgboost/check"
	"bgvfs/testdata"
)

const (
	stoppedEarly = `.learner.attributes += {best_iteration: "1", best_ntree_limit: "2"}`
	beforeTwo    = `del(G.iteration_indptr)`
)

// throughJSON runs a jq filter, in which G is the booster's model, and encodes the result.
func throughJSON(t *testing.T, source []byte, filter string) ([]byte, error) {
	t.Helper()
	var json, out bytes.Buffer
	testdata.Must(t, ubjson.ToJSON(&json, opener(source)))
	edited := testdata.JQ(t, json.Bytes(), "-c", "def G: .learner.gradient_booster.model; "+filter)
	_, _, err := check.Encode(&out, bytes.NewReader(edited))
	return out.Bytes(), err
}

// removeBothWays returns the model without the trees, or nil if both ways refuse it for the same cause.
func removeBothWays(t *testing.T, source []byte, trees ...int) []byte {
	t.Helper()
	var lines, paths []string
	for _, n := range trees {
		lines = append(lines, fmt.Sprint("drop nodes/", n))
		paths = append(paths, fmt.Sprintf("G.trees[%d]", n))
	}
	dropped, dropErr := apply(source, lines...)
	deleted, deleteErr := throughJSON(t, source, "del("+strings.Join(paths, ", ")+")")
	if dropErr != nil {
		testdata.WantError(t, deleteErr, dropErr.Error())
		return nil
	}
	if deleteErr != nil || !bytes.Equal(dropped, deleted) {
		t.Fatalf("without trees %v the two ways differ (%v)", trees, deleteErr)
	}
	return dropped
}

func upTo(count int) (trees []int) {
	for n := range count {
		trees = append(trees, n)
	}
	return trees
}

func prepared(t *testing.T, name string, filters ...string) []byte {
	t.Helper()
	source, err := throughJSON(t, fixture(t, name), strings.Join(filters, " | "))
	testdata.Must(t, err)
	return source
}

// loadScript predicts as the scikit-learn interface does, with each model that is named.
const loadScript = `
import sys, numpy, xgboost
for path in sys.argv[1:]:
    model = xgboost.Booster({"nthread": 1}, model_file=path)
    rounds = int(model.attr("best_iteration") or model.num_boosted_rounds() - 1) + 1
    assert model.attr("best_iteration") != "-1" and rounds <= model.num_boosted_rounds(), path
    model.inplace_predict(numpy.zeros((1, model.num_features())), iteration_range=(0, rounds), validate_features=False)
    print("loaded")
`

func TestBothWaysOfRemovingTreesAgree(t *testing.T) {
	var saved []string
	dir := t.TempDir()
	for _, kind := range [][]string{
		{"binary", stoppedEarly}, {"dart", stoppedEarly}, {"multiclass", stoppedEarly}, {"vector", stoppedEarly},
		{"binary", stoppedEarly, beforeTwo}, {"multiclass", stoppedEarly, beforeTwo},
	} {
		source := prepared(t, kind[0], kind[1:]...)
		all := upTo(len(forest(t, source)))
		for _, trees := range [][]int{{0}, {1}, all[1:], all[:min(3, len(all))], all} {
			result := removeBothWays(t, source, trees...)
			if result == nil {
				testdata.Same(t, "whether a refused model loses part of a round", kind[0] == "multiclass" && len(trees)%3 != 0, true)
				continue
			}
			if len(trees) < len(all) {
				_, err := read(t, result).Predict(t.Context(), xgboost.Input{}, false)
				testdata.Must(t, err)
			}
			saved = append(saved, filepath.Join(dir, fmt.Sprint(len(saved), ".ubj")))
			testdata.Must(t, os.WriteFile(saved[len(saved)-1], result, 0o600))
		}
	}
	t.Run("XGBoost", func(t *testing.T) {
		out, err := testdata.Peer(t, "XGBOOST_PYTHON", append([]string{"-c", loadScript}, saved...)...).CombinedOutput()
		if err != nil || strings.Count(string(out), "loaded\n") != len(saved) {
			t.Errorf("Python says (%v) %s", err, out)
		}
	})
}

// Three trees are as many as a round has, but these are from two rounds.
func TestPartsOfTwoOldRoundsAreRefusedBothWays(t *testing.T) {
	result := removeBothWays(t, prepared(t, "multiclass", beforeTwo), 0, 1, 5)
	testdata.Same(t, "whether it is refused", result == nil, true)
}

// XGBoost writes the ids from 127 on in two bytes.
func TestRenumberedTreesAreEncodedAlikeBothWays(t *testing.T) {
	source := prepared(t, "binary", `G.trees |= [range(130) as $n | .[0] | .id = $n]`)
	testdata.Same(t, "the trees", len(forest(t, removeBothWays(t, source, 0))), 129)
}

func TestAListThatAnEditHasResizedStays(t *testing.T) {
	got, err := apply(fixture(t, "dart"), "keep nodes/1", "set data/learner/gradient_booster/model/weight_drop 0.125")
	testdata.Must(t, err)
	testdata.Same(t, "weight", shown(forest(t, got)[0][0], "tree_weight"), "0.125")
}
