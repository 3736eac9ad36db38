package check

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bgvfs/cache"
	"bgvfs/codec/ubjson"
	"bgvfs/internal/xgboost"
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

// change is an edit that can be made to any spot of one kind. It says what it did.
type change func(s spot, random *rand.Rand) string

// changesOf lists the edits that suit a value's type.
func changesOf(example any) []change {
	changes := []change{func(s spot, _ *rand.Rand) string { s.remove(); return "deleted" }}
	values := []any{-1, 0, 1, 2, 3, 99, 0.5, 1000000, nil}
	switch example := example.(type) {
	case map[string]any:
		values = []any{nil, map[string]any{}}
		changes = append(changes, func(s spot, random *rand.Rand) string {
			added := pick(random, []any{"1", 1, []any{}})
			s.value.(map[string]any)["extra"] = added
			return fmt.Sprintf("+= {extra: %#v}", added)
		})
	case []any:
		values = []any{nil, []any{}, []any{1}}
		for how, name := range []string{"keep before", "keep from", "drop", "repeat from", "rotate by"} {
			changes = append(changes, func(s spot, random *rand.Rand) string {
				list := s.value.([]any)
				i := random.IntN(len(list) + 1)
				rest := list[min(i+1, len(list)):]
				s.set([]any{list[:i], list[i:], slices.Concat(list[:i], rest), slices.Concat(list, list[i:]), slices.Concat(list[i:], list[:i])}[how])
				return fmt.Sprint(name, " ", i)
			})
		}
	case string:
		values = []any{"-1", "0", "1", 2, "99", "0.5", "", nil, "c", "i", "a<b", "true", "[]", "[0.5]", "[0.2,0.7]", "[0.7,0.2]", "[10,50]"}
		if _, isObjective := xgboost.Objectives[example]; isObjective {
			for _, name := range slices.Sorted(maps.Keys(xgboost.Objectives)) {
				values = append(values, name)
			}
		}
	}
	for _, to := range values {
		changes = append(changes, func(s spot, _ *rand.Rand) string { s.set(to); return fmt.Sprintf("= %#v", to) })
	}
	return changes
}

// pruneSplit prunes as the manual says. That takes several changes, which chance would not bring together.
func pruneSplit(s spot, random *rand.Rand) string {
	array := func(key string) []any { return s.value.(map[string]any)[key].([]any) }
	node := random.IntN(min(len(array("left_children")), 3))
	right := any(-1)
	if _, namesVectors := s.value.(map[string]any)["leaf_weights"]; namesVectors {
		right = 0
	}
	array("left_children")[node] = -1
	array("right_children")[node] = right
	array("split_conditions")[node] = 0.5
	array("base_weights")[node] = 0.5
	return fmt.Sprint("pruned at ", node)
}

func decodeSpots(t *testing.T, text []byte) (model map[string]any, spots map[string][]spot) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	testdata.Must(t, decoder.Decode(&model))
	spots = map[string][]spot{}
	collect(spots, "", spot{value: model})
	delete(spots, "")
	return model, spots
}

// acceptedEdits pairs every field of a model with every change that suits it, and tries up to
// limit of the pairs, in a seeded order. It returns the models that we accept, by their edit.
// An edit is not accepted if we warn that XGBoost would fail on its result.
func acceptedEdits(t *testing.T, path string, limit int) (accepted map[string][]byte, tried int) {
	text := testdata.JQ(t, toJSON(t, testdata.Read(t, path)), "-c", ".") // which has no NaN
	random := rand.New(rand.NewPCG(15, uint64(len(text))))
	type pair struct {
		kind   string
		change change
	}
	var pairs []pair
	_, fields := decodeSpots(t, text)
	for _, kind := range slices.Sorted(maps.Keys(fields)) {
		for _, change := range changesOf(fields[kind][0].value) {
			pairs = append(pairs, pair{kind, change})
		}
	}
	random.Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
	pairs = pairs[:min(limit, len(pairs))]
	if _, hasTrees := fields[".learner.gradient_booster.model.trees[]"]; hasTrees {
		pairs = append(pairs, pair{".learner.gradient_booster.model.trees[]", pruneSplit}, pair{".learner.gradient_booster.model.trees[]", pruneSplit})
	}
	accepted = map[string][]byte{}
	for _, p := range pairs {
		model, spots := decodeSpots(t, text)
		s := pick(random, spots[p.kind])
		what := filepath.Base(path) + ": " + s.path + " " + p.change(s, random)
		edited, err := json.Marshal(model)
		testdata.Must(t, err)
		var out bytes.Buffer
		// Without its booster a document is no model, and is not checked.
		_, warnings, err := Encode(&out, bytes.NewReader(edited))
		isWarnedOf := slices.ContainsFunc(warnings, func(warning string) bool {
			return strings.Contains(warning, updateFails) || strings.Contains(warning, "pred_contribs fails")
		})
		if err == nil && !isWarnedOf && hasBooster(model) {
			wantSound(t, what, out.Bytes())
			accepted[what] = out.Bytes()
		}
	}
	return accepted, len(pairs)
}

func hasBooster(model map[string]any) bool {
	learner, _ := model["learner"].(map[string]any)
	_, ok := learner["gradient_booster"].(map[string]any)
	return ok
}

func TestRepairedModelsAreSound(t *testing.T) {
	for _, path := range bundled(t) {
		if accepted, _ := acceptedEdits(t, path, 50); len(accepted) == 0 {
			t.Errorf("no edit of %s is accepted", path)
		}
	}
}

// Predict indexes a model's arrays without checks of its own, so it must be safe for all that the check passes.
func FuzzSoundModelsPredict(f *testing.F) {
	for _, path := range bundled(f) {
		f.Add(toJSON(f, testdata.Read(f, path)))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var mirror bytes.Buffer
		if ubjson.MirrorJSON(&mirror, bytes.NewReader(text)) != nil {
			return
		}
		store := testdata.NewStore(mirror.Bytes())
		summary, err := ubjson.Scan(bytes.NewReader(mirror.Bytes()), store)
		if err != nil || !summary.XGBoost {
			return
		}
		if faults, err := JSON(ubjson.NewCursor(bytes.NewReader(mirror.Bytes()))); faults != nil || err != nil {
			return
		}
		m, err := xgboost.Read(ubjson.NewDocument(store, summary, cache.New(8<<20)))
		testdata.Must(t, err)
		if p, err := m.Predict(t.Context(), xgboost.Input{0: 0.5}, false); err == nil {
			testdata.Same(t, "the number of margins", len(p.Margins), m.NumOutputs())
		}
	})
}
