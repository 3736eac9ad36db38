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
			comparePredictions(t, read(t, testdata.Read(t, want.Path)).Unnamed(), want)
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
	var inputs []Input
	for _, arguments := range want.Rows {
		in, err := m.ParseInput(arguments)
		testdata.Must(t, err)
		inputs = append(inputs, in)
	}
	predictions, err := m.Predict(t.Context(), inputs, want.AllTrees)
	testdata.Must(t, err)
	isClose := func(a, b float32) bool { return math.Abs(float64(a-b)) <= 1e-5 }
	for i, p := range predictions {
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
