package xgboost

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bgvfs/testdata"
)

// answers is a line of testdata/predictions.py. Each list has an entry for each row.
type answers struct {
	Path                    string
	AllTrees                bool
	Rows                    [][]string
	Leaves, Margins, Values [][]float32
	Contributions           [][][]float64 // by output and feature, with the bias last
}

func TestPredictionsAgreeWithXGBoost(t *testing.T) {
	t.Parallel()
	for _, want := range askXGBoost(t) {
		t.Run(filepath.Base(want.Path), func(t *testing.T) {
			comparePredictions(t, read(t, testdata.Read(t, want.Path)), want)
		})
	}
}

// The corpus has models that XGBoost 1.7, 2.1 and 3.4 saved.
func TestCorpusPredictionsAgreeWithXGBoost(t *testing.T) {
	t.Parallel()
	corpus := os.Getenv("BGVFS_CORPUS")
	if corpus == "" {
		t.Skip("BGVFS_CORPUS is not set")
	}
	paths, err := filepath.Glob(corpus + "/ubjson/xgb*.ubj")
	if err != nil || len(paths) == 0 {
		t.Fatal("the corpus has no models", err)
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		// XGBoost 3.4 does not load a pickled state as a model. It also fails on the empty model
		// of 1.7, and crashes on the vector leaves of 2.1.
		name := filepath.Base(path)
		return strings.HasSuffix(name, "_state.ubj") || name == "xgb17_zerotrees.ubj" || name == "xgb21_vectorleaf.ubj"
	})
	for _, want := range askXGBoost(t, paths...) {
		t.Run(filepath.Base(want.Path), func(t *testing.T) {
			comparePredictions(t, read(t, testdata.Read(t, want.Path)).Unnamed(func(int) bool { return false }), want)
		})
	}
}

func askXGBoost(t *testing.T, models ...string) (all []answers) {
	t.Helper()
	python := testdata.Peer(t, "XGBOOST_PYTHON", append([]string{"testdata/predictions.py", t.TempDir()}, models...)...)
	var stderr bytes.Buffer
	python.Stderr = &stderr
	out, err := python.Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("predictions.py: %v\n%s", err, &stderr)
	}
	for line := range bytes.Lines(out) {
		var a answers
		testdata.Must(t, json.Unmarshal(line, &a))
		all = append(all, a)
	}
	return all
}

func comparePredictions(t *testing.T, m *Model, want answers) {
	t.Helper()
	isClose := func(a, b float32) bool { return math.Abs(float64(a-b)) <= 1e-5 }
	for i, arguments := range want.Rows {
		reader := m.NewInputReader("")
		testdata.Must(t, reader.ReadArguments(arguments))
		p, err := m.Predict(t.Context(), reader.Input, want.AllTrees)
		testdata.Must(t, err)
		compareContributions(t, m, p, want.Contributions[i])
		var leaves []float32
		for _, path := range p.Paths {
			leaves = append(leaves, float32(path.Leaf))
		}
		if !slices.Equal(leaves, want.Leaves[i]) {
			t.Fatalf("%q: the leaves are %v, and XGBoost's are %v", want.Rows[i], leaves, want.Leaves[i])
		}
		if !slices.EqualFunc(p.Margins, want.Margins[i], isClose) {
			t.Fatalf("%q: the margins are %v, and XGBoost's are %v", want.Rows[i], p.Margins, want.Margins[i])
		}
		if !slices.EqualFunc(p.Values, want.Values[i], isClose) {
			t.Fatalf("%q: the prediction is %v, and XGBoost's is %v", want.Rows[i], p.Values, want.Values[i])
		}
	}
}

func compareContributions(t *testing.T, m *Model, p *Prediction, want [][]float64) {
	t.Helper()
	for output, theirs := range want {
		ours := make([]float64, m.features)
		for feature := range ours {
			ours[feature] = p.Contributions[Part{feature, output}]
		}
		bias := p.Bias[output]
		if m.booster == "gblinear" {
			bias += float64(p.Base[output])
		}
		ours = append(ours, bias)
		if !slices.EqualFunc(ours, theirs, func(a, b float64) bool { return math.Abs(a-b) <= 1e-5 }) {
			t.Fatalf("%v: the contributions to output %d are %v, and XGBoost's are %v", p.Input, output, ours, theirs)
		}
	}
}

// A model of XGBoost 3.4 has its quantiles sorted, as the test above shows.
func TestOlderQuantilesMayCross(t *testing.T) {
	m := readJSON(t, `{"version":[3,3,0],"learner":{"objective":{"name":"reg:quantileerror"},
		"learner_model_param":{"base_score":"[2,1]","num_target":"2"},"gradient_booster":{"name":"gbtree","model":{"trees":[]}}}}`)
	p, err := m.Predict(t.Context(), nil, true)
	testdata.Must(t, err)
	testdata.Same(t, "the quantiles", p.Values, []float32{2, 1})
}
