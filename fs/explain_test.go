package fs_test

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"testing"

	"bgvfs/fs"
	"bgvfs/testdata"
)

// savedObject is a line of testdata/wrappers.py.
type savedObject struct {
	Name, Model, CSV, Refusal string
	Predictions               [][]float64 // by row and output
	Settings                  map[string]string
}

func TestAPredictionIsTheSavedObjectsOwn(t *testing.T) {
	t.Parallel()
	python := testdata.Peer(t, "XGBOOST_PYTHON", "testdata/wrappers.py", t.TempDir())
	var stderr bytes.Buffer
	python.Stderr = &stderr
	out, err := python.Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("wrappers.py: %v\n%s", err, &stderr)
	}
	for line := range bytes.Lines(out) {
		var saved savedObject
		testdata.Must(t, json.Unmarshal(line, &saved))
		t.Run(saved.Name, func(t *testing.T) {
			options := fs.Options{Index: t.TempDir()}
			if saved.Refusal != "" {
				wantRefusal(t, saved, options)
				return
			}
			comparePredictions(t, saved, options)
			compareSettings(t, saved, options)
		})
	}
}

func wantRefusal(t *testing.T, saved savedObject, options fs.Options) {
	var rows strings.Builder
	err := fs.Explain(t.Context(), &rows, saved.Model, fs.Question{}, options)
	testdata.WantError(t, err, saved.Refusal)
	testdata.WantError(t, err, "--booster")
	testdata.Same(t, "the rows", rows.String(), "")
	testdata.Must(t, fs.Explain(t.Context(), &rows, saved.Model, fs.Question{Booster: true}, options))
	testdata.Same(t, "whether the bare booster predicts", strings.Contains(rows.String(), "\nprediction\t"), true)
}

func comparePredictions(t *testing.T, saved savedObject, options fs.Options) {
	for i, want := range saved.Predictions {
		var rows strings.Builder
		testdata.Must(t, fs.Explain(t.Context(), &rows, saved.Model, fs.Question{CSV: saved.CSV, Row: i + 1}, options))
		predictions := strings.Split(rows.String(), "\nprediction\t")[1:]
		testdata.Same(t, "the number of outputs", len(predictions), len(want))
		for output, fields := range predictions {
			got, err := strconv.ParseFloat(strings.Fields(fields)[1], 64)
			if err != nil || math.Abs(got-want[output]) > 1e-5 {
				t.Errorf("row %d: the prediction is %s, and the object's own is %v", i+1, fields, want[output])
			}
		}
	}
}

func compareSettings(t *testing.T, saved savedObject, options fs.Options) {
	dumps, err := fs.Open(t.Context(), saved.Model, options)
	testdata.Must(t, err)
	defer dumps.Close()
	for name, want := range saved.Settings {
		var got strings.Builder
		testdata.Must(t, dumps.Cat(&got, "config/estimator/"+name))
		testdata.Same(t, name, got.String(), want+"\n")
	}
}
