package check

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bgvfs/testdata"
)

// spot is a value in decoded JSON, and the means to change it.
type spot struct {
	path   string
	value  any
	set    func(any)
	remove func()
}

// collect groups the spots of a document by their path without indexes, so that long arrays do not take all edits.
func collect(spots map[string][]spot, kind string, s spot) {
	spots[kind] = append(spots[kind], s)
	switch v := s.value.(type) {
	case map[string]any:
		for key, member := range v {
			collect(spots, kind+"."+key, spot{s.path + "." + key, member, func(to any) { v[key] = to }, func() { delete(v, key) }})
		}
	case []any:
		for i, element := range v {
			remove := func() { s.set(slices.Delete(slices.Clone(v), i, i+1)) }
			collect(spots, kind+"[]", spot{fmt.Sprintf("%s[%d]", s.path, i), element, func(to any) { v[i] = to }, remove})
		}
	}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// mutate makes one edit, and says which.
func mutate(random *rand.Rand, model map[string]any) string {
	spots := map[string][]spot{}
	collect(spots, "", spot{value: model})
	kinds := slices.Sorted(maps.Keys(spots))[1:]
	kind := pick(random, kinds)
	if i := slices.IndexFunc(kinds, func(kind string) bool { return strings.HasSuffix(kind, ".trees") }); i >= 0 && random.IntN(5) == 0 {
		kind = kinds[i]
	}
	s := pick(random, spots[kind])
	if random.IntN(8) == 0 {
		s.remove()
		return "del(" + s.path + ")"
	}
	number := pick(random, []any{-1, 0, 1, 2, 3, 5, 99, 0.5, 1000000, nil})
	switch v := s.value.(type) {
	case []any:
		if len(v) > 0 {
			i := random.IntN(len(v))
			how := random.IntN(4)
			s.set([]any{v[:i], v[i:], slices.Concat(v[:i], v[i+1:]), slices.Concat(v, v[i:])}[how])
			return fmt.Sprintf("%s: %s %d", s.path, []string{"keep before", "keep from", "drop", "repeat from"}[how], i)
		}
		number = []any{number}
	case string:
		number = pick(random, []any{number, fmt.Sprint(number), "x", pick(random, slices.Sorted(maps.Keys(objectives)))})
	}
	s.set(number)
	return fmt.Sprintf("%s = %#v", s.path, number)
}

// acceptedEdits returns the models that we accept of some random edits, by their edit.
func acceptedEdits(t *testing.T, path string, edits int) map[string][]byte {
	text := testdata.JQ(t, toJSON(t, testdata.Read(t, path)), "-c", ".") // which has no NaN
	random := rand.New(rand.NewPCG(15, uint64(len(text))))
	accepted := map[string][]byte{}
	for range edits {
		var model map[string]any
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		testdata.Must(t, decoder.Decode(&model))
		what := filepath.Base(path) + ": " + mutate(random, model)
		edited, err := json.Marshal(model)
		testdata.Must(t, err)
		var out bytes.Buffer
		// Without its booster a document is no model, and is not checked.
		if _, err := Encode(&out, bytes.NewReader(edited)); err == nil && hasBooster(model) {
			wantSound(t, what, out.Bytes())
			accepted[what] = out.Bytes()
		}
	}
	return accepted
}

func hasBooster(model map[string]any) bool {
	learner, _ := model["learner"].(map[string]any)
	_, ok := learner["gradient_booster"].(map[string]any)
	return ok
}

func TestRepairedModelsAreSound(t *testing.T) {
	for _, path := range bundled(t) {
		if len(acceptedEdits(t, path, 50)) == 0 {
			t.Errorf("no edit of %s is accepted", path)
		}
	}
}

// predictScript prints a verdict on each model. Rows have codes of categories, other numbers, and gaps.
const predictScript = `
import signal, sys, numpy, xgboost
xgboost.set_config(verbosity=0)
for path in sys.stdin.read().splitlines():
    signal.alarm(60)
    try:
        model = xgboost.Booster({"nthread": 1}, model_file=path)
        rows = numpy.random.default_rng(1).choice([-2, -0.5, 0, 0.5, 1, 2, 3, 50, numpy.nan], (64, min(model.num_features(), 100)))
        data = xgboost.DMatrix(rows, nthread=1)
        margins = model.predict(data, validate_features=False, output_margin=True)
        model.predict(data, validate_features=False)
        if model.attr("best_iteration") and model.num_boosted_rounds():
            model.predict(data, validate_features=False, iteration_range=(0, model.best_iteration + 1))
        print("ok" if numpy.isfinite(margins).all() else "a prediction is not finite", flush=True)
    except Exception as e:
        print(repr(e)[:300], flush=True)
`

// verdicts asks XGBoost about each model, and starts it again after a crash.
func verdicts(t *testing.T, models [][]byte) []string {
	dir := t.TempDir()
	var paths, said []string
	for i, model := range models {
		paths = append(paths, filepath.Join(dir, fmt.Sprint(i, ".ubj")))
		testdata.Must(t, os.WriteFile(paths[i], model, 0o600))
	}
	for len(said) < len(paths) {
		python := testdata.Peer(t, "XGBOOST_PYTHON", "-c", predictScript)
		python.Stdin = strings.NewReader(strings.Join(paths[len(said):], "\n"))
		var stderr strings.Builder
		python.Stderr = &stderr
		out, err := python.Output()
		for line := range strings.Lines(string(out)) {
			said = append(said, strings.TrimSpace(line))
		}
		if err != nil && python.ProcessState.Exited() {
			t.Fatalf("Python says (%v) %s", err, &stderr)
		}
		if err != nil {
			said = append(said, "crashed: "+err.Error())
		}
	}
	return said
}

func TestXGBoostTakesWhatWeAccept(t *testing.T) {
	testdata.Peer(t, "XGBOOST_PYTHON")
	everyFolder(t, func(t *testing.T, paths []string) {
		var originals [][]byte
		for _, path := range paths {
			originals = append(originals, testdata.Read(t, path))
		}
		accepted := map[string][]byte{}
		each := max(700/len(paths), 20)
		tried := 0
		for i, verdict := range verdicts(t, originals) {
			if verdict != "ok" { // a pickled state, or a layout of another release
				t.Logf("this XGBoost does not take the unedited %s: %.80s", filepath.Base(paths[i]), verdict)
				continue
			}
			maps.Copy(accepted, acceptedEdits(t, paths[i], each))
			tried += each
		}
		edits := slices.Sorted(maps.Keys(accepted))
		var models [][]byte
		for _, what := range edits {
			models = append(models, accepted[what])
		}
		for i, verdict := range verdicts(t, models) {
			if verdict != "ok" {
				t.Errorf("%s: %s", edits[i], verdict)
			}
		}
		t.Logf("%d distinct edits of %d were accepted", len(edits), tried)
		if len(edits) < 100 {
			t.Error("that is too few to prove anything")
		}
	})
}
