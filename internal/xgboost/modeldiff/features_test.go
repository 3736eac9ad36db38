package modeldiff

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"bgvfs/codec/ubjson"
	"bgvfs/testdata"
)

var featureRow = regexp.MustCompile(`(?m)^feature\t.*\n`)

func featureRows(t *testing.T, a, b *ubjson.Document) []string {
	t.Helper()
	result, err := Compare(t.Context(), Model{Doc: a}, Model{Doc: b})
	testdata.Must(t, err)
	var out strings.Builder
	testdata.Must(t, result.Write(t.Context(), &out, false))
	return featureRow.FindAllString(out.String(), -1)
}

// The fixtures named importance.json hold what XGBoost's get_score returned.
func TestFeaturesAgreeWithXGBoost(t *testing.T) {
	read := func(name string) []byte { return testdata.Read(t, testdata.Path("xgboost/"+name)) }
	rows := featureRows(t, document(t, read("binary.ubj")), document(t, read("categorical.ubj")))
	for side, name := range []string{"binary", "categorical"} {
		var want map[string]map[string]float32
		testdata.Must(t, json.Unmarshal(read(name+".importance.json"), &want))
		for kind, column := range map[string]int{"weight": 3, "total_gain": 6} {
			got := map[string]float32{}
			for _, row := range rows {
				fields := strings.Split(row, "\t")
				value, err := strconv.ParseFloat(fields[column+side], 32)
				testdata.Must(t, err)
				if value != 0 {
					got[fields[1]] = float32(value)
				}
			}
			testdata.Same(t, kind+" of "+name, got, want[kind])
		}
	}
}

// stumps returns a model with a stump for each feature, threshold and gain.
func stumps(t *testing.T, names string, splits ...[3]int) *ubjson.Document {
	t.Helper()
	var trees []string
	for _, s := range splits {
		trees = append(trees, fmt.Sprintf(`{"left_children":[1,-1,-1],"right_children":[2,-1,-1],"split_indices":[%d,0,0],
			"split_conditions":[%d,0,0],"loss_changes":[%d,0,0],"sum_hessian":[2,1,1],"default_left":[0,0,0],
			"tree_param":{"size_leaf_vector":"1"}}`, s[0], s[1], s[2]))
	}
	text := `{"learner":{"feature_names":[` + names + `],"gradient_booster":{"model":{"trees":[` + strings.Join(trees, ",") + `]}}}}`
	return encodings(t, []byte(text))[1]
}

func TestFeaturesPairByNameAndRankByShare(t *testing.T) {
	old := stumps(t, `"a","b"`, [3]int{0, 1, 6}, [3]int{1, 5, 4})
	for name, c := range map[string]struct {
		model *ubjson.Document
		want  string
	}{
		"reordered": {stumps(t, `"b","a"`, [3]int{1, 1, 6}, [3]int{0, 5, 4}), ""},
		"renamed":   {stumps(t, `"z","b"`, [3]int{0, 1, 6}, [3]int{1, 5, 4}), ""},
		"unnamed": {stumps(t, ``, [3]int{0, 2, 6}, [3]int{1, 5, 4}),
			"feature a splits 1 1 gain 6.0 6.0 share 60.0% 60.0% thresholds 1.0..1.0 2.0..2.0 b=f0\n"},
		"retrained": {stumps(t, `"b","c"`, [3]int{0, 7, 20}, [3]int{0, -3, 30}, [3]int{1, 2, 50}),
			"feature a splits 1 0 gain 6.0 0.0 share 60.0% 0.0% thresholds 1.0..1.0 -\n" +
				"feature c splits 0 1 gain 0.0 50.0 share 0.0% 50.0% thresholds - 2.0..2.0\n" +
				"feature b splits 1 2 gain 4.0 50.0 share 40.0% 50.0% thresholds 5.0..5.0 -3.0..7.0\n"},
		"malformed": {stumps(t, `"a","b"`, [3]int{0, 1, 6}, [3]int{-1, 5, 4}),
			"feature b splits 1 0 gain 4.0 0.0 share 40.0% 0.0% thresholds 5.0..5.0 - malformed=1\n"},
	} {
		got := strings.Join(featureRows(t, old, c.model), "")
		testdata.Same(t, name, strings.ReplaceAll(got, "\t", " "), c.want)
	}
}

func TestOnlyAnArrayOfNumbersIsComparedByTree(t *testing.T) {
	for text, want := range map[string]bool{"[]": true, "[1,2]": true, `["1"]`: false, "[null]": false, "[[1]]": false, "{}": false, "1": false} {
		doc := encodings(t, []byte(`{"learner":{"gradient_booster":{"model":{"iteration_indptr":`+text+`}}}}`))[1]
		s, err := readSide(t.Context(), doc)
		testdata.Must(t, err)
		_, ok := s.numbers(s.Rounds)
		testdata.Same(t, text, ok, want)
	}
}
