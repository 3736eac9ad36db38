package check

// This file proves the check against XGBoost. An edit that the check accepts must load in a
// process of its own, dump, give the leaves, contributions and predictions that bgvfs explain says, and
// still train in each way in which the unedited model does.

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bgvfs/cache"
	"bgvfs/codec/ubjson"
	"bgvfs/internal/lists"
	"bgvfs/internal/xgboost"
	"bgvfs/testdata"
)

var editsToTry = flag.Int("edits", 700, "how many edits to try on each folder of models")

// verdict is a line of testdata/verdicts.py. Each list has an entry for each row.
type verdict struct {
	Failure                 string
	Inputs                  []xgboost.Input
	Leaves, Margins, Values [][]float32
	Contributions           [][][]float32 // by output and feature, with the bias last
}

func python(t *testing.T, input string, args ...string) []byte {
	t.Helper()
	command := testdata.Peer(t, "XGBOOST_PYTHON", args...)
	command.Env = append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1") // Threads do not survive a fork.
	command.Stdin = strings.NewReader(input)
	var stderr strings.Builder
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("Python says (%v) %s", err, &stderr)
	}
	return out
}

func verdicts(t *testing.T, paths []string) (all []verdict) {
	for line := range bytes.Lines(python(t, strings.Join(paths, "\n"), "testdata/verdicts.py")) {
		var v verdict
		testdata.Must(t, json.Unmarshal(line, &v))
		all = append(all, v)
	}
	if len(all) != len(paths) {
		t.Fatalf("%d verdicts on %d models", len(all), len(paths))
	}
	return all
}

// disagreement says how XGBoost failed, or how its predictions differ from ours. It is empty if all is well.
func disagreement(t *testing.T, model []byte, want verdict) string {
	if want.Failure != "" {
		return want.Failure
	}
	store := testdata.NewStore(model)
	summary, err := ubjson.Scan(bytes.NewReader(model), store)
	testdata.Must(t, err)
	m, err := xgboost.Read(ubjson.NewDocument(store, summary, cache.New(8<<20)))
	if err != nil || m == nil {
		return fmt.Sprint("explain does not read it: ", err)
	}
	isClose := func(ours, theirs float32) bool {
		finite := min(float64(ours), math.MaxFloat32) // JSON has no infinity.
		return math.Abs(finite-float64(theirs)) <= 1e-4*max(1, math.Abs(finite))
	}
	for i, input := range want.Inputs {
		p, err := m.Predict(t.Context(), input, true)
		if errors.Is(err, xgboost.ErrUntrained) { // It says that it cannot tell.
			return ""
		}
		if err != nil {
			return "explain fails: " + err.Error()
		}
		if !slices.EqualFunc(p.Margins, want.Margins[i], isClose) || p.Values != nil && !slices.EqualFunc(p.Values, want.Values[i], isClose) {
			return fmt.Sprintf("for %v explain says %v and %v, and XGBoost %v and %v", input, p.Margins, p.Values, want.Margins[i], want.Values[i])
		}
		leaves := lists.Map(p.Paths, func(path xgboost.Path) float32 { return float32(path.Leaf) })
		if want.Leaves != nil && !slices.Equal(leaves, want.Leaves[i]) {
			return fmt.Sprintf("for %v explain finds the leaves %v, and XGBoost %v", input, leaves, want.Leaves[i])
		}
		if want.Contributions != nil && !sameContributions(p, want.Contributions[i]) {
			return fmt.Sprintf("for %v explain gives the contributions %v, and XGBoost %v", input, p.Contributions, want.Contributions[i])
		}
	}
	return ""
}

// sameContributions measures against the largest figure, as XGBoost's sums are in single precision
// and an edit may have made a leaf a million times the others.
func sameContributions(p *xgboost.Prediction, want [][]float32) bool {
	for output, byFeature := range want {
		scale := max(1, float64(slices.Max(byFeature)), -float64(slices.Min(byFeature)))
		for feature, theirs := range byFeature[:len(byFeature)-1] {
			ours := p.Contributions[xgboost.Part{Feature: feature, Output: output}]
			if !(math.Abs(ours-float64(theirs)) <= 1e-4*scale) { // NaN fails too.
				return false
			}
		}
	}
	return true
}

// waysToTrain returns the ways in which XGBoost can train a model further, each after a tab.
func waysToTrain(t *testing.T, paths []string) map[string]string {
	var lines []string
	for _, path := range paths {
		lines = append(lines, path+"\tboost", path+"\trefresh", path+"\tprune")
	}
	ways := map[string]string{}
	for i, v := range verdicts(t, lines) {
		if path, way, _ := strings.Cut(lines[i], "\t"); v.Failure == "" {
			ways[path] += "\t" + way
		}
	}
	if !slices.Contains(slices.Collect(maps.Values(ways)), "\tboost\trefresh\tprune") {
		t.Errorf("no model trains in all three ways: %q", ways)
	}
	return ways
}

func TestXGBoostTakesWhatWeAccept(t *testing.T) {
	testdata.Peer(t, "XGBOOST_PYTHON")
	everyFolder(t, proveEdits)
	t.Run("trained", func(t *testing.T) {
		dir := t.TempDir()
		python(t, "", "testdata/kinds.py", dir)
		paths, err := filepath.Glob(dir + "/*.ubj")
		testdata.Must(t, err)
		wantUnchanged(t, paths)
		proveEdits(t, paths)
	})
}

func proveEdits(t *testing.T, paths []string) {
	accepted := map[string][]byte{}
	tried := 0
	waysOfModel := waysToTrain(t, paths)
	waysOfEdit := map[string]string{}
	for i, v := range verdicts(t, paths) {
		if v.Failure != "" { // It is a pickled state, or has the layout of another release.
			t.Logf("this XGBoost does not take the unedited %s: %.80s", filepath.Base(paths[i]), v.Failure)
			continue
		}
		some, count := acceptedEdits(t, paths[i], max(*editsToTry/len(paths), 5))
		maps.Copy(accepted, some)
		for what := range some {
			waysOfEdit[what] = waysOfModel[paths[i]]
		}
		tried += count
	}
	edits := slices.Sorted(maps.Keys(accepted))
	var saved []string
	dir := t.TempDir()
	for i, what := range edits {
		path := filepath.Join(dir, fmt.Sprint(i, ".ubj"))
		testdata.Must(t, os.WriteFile(path, accepted[what], 0o600))
		saved = append(saved, path+waysOfEdit[what])
	}
	wrong := 0
	for i, v := range verdicts(t, saved) {
		if why := disagreement(t, accepted[edits[i]], v); why != "" {
			t.Errorf("%s: %s", edits[i], why)
			wrong++
		}
	}
	t.Logf("of %d edits, %d were accepted, %d of them wrongly", tried, len(edits), wrong)
	if len(edits) < 100 {
		t.Error("that is too few to prove anything")
	}
}
