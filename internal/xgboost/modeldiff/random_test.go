package modeldiff

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"bgvfs/cache"
	"bgvfs/codec/ubjson"
	"bgvfs/testdata"
)

func document(t *testing.T, data []byte) *ubjson.Document {
	t.Helper()
	store := testdata.NewStore(data)
	summary, err := ubjson.Scan(bytes.NewReader(data), store)
	testdata.Must(t, err)
	return ubjson.NewDocument(store, summary, cache.New(8<<20))
}

// encodings returns a model's JSON with typed arrays, and with untyped ones.
func encodings(t *testing.T, text []byte) [2]*ubjson.Document {
	t.Helper()
	var typed, untyped bytes.Buffer
	testdata.Must(t, ubjson.ModelFromJSON(&typed, bytes.NewReader(text), nil))
	testdata.Must(t, ubjson.MirrorJSON(&untyped, bytes.NewReader(text)))
	return [2]*ubjson.Document{document(t, typed.Bytes()), document(t, untyped.Bytes())}
}

// treesOf finds the trees wherever the booster keeps them.
func treesOf(v any) []any {
	object, _ := v.(map[string]any)
	if trees, ok := object["trees"].([]any); ok {
		return trees
	}
	for _, member := range object {
		if trees := treesOf(member); trees != nil {
			return trees
		}
	}
	return nil
}

// editOne changes one number in the arrays of a tree, and returns a function that puts it back.
func editOne(r *rand.Rand, tree map[string]any) (where string, undo func()) {
	keys := slices.Sorted(maps.Keys(tree))
	for {
		key := keys[r.IntN(len(keys))]
		array, _ := tree[key].([]any)
		if len(array) == 0 {
			continue
		}
		i := r.IntN(len(array))
		old := array[i]
		array[i] = 1
		if old == 1.0 {
			array[i] = 0
		}
		return fmt.Sprintf("%s[%d]", key, i), func() { array[i] = old }
	}
}

func TestAnyOneEditShows(t *testing.T) {
	for _, name := range []string{"binary", "categorical", "dart", "multiclass", "vector"} {
		t.Run(name, func(t *testing.T) {
			original := document(t, testdata.Read(t, testdata.Path("xgboost/"+name+".ubj")))
			text := testdata.Read(t, testdata.Path("xgboost/"+name+".json"))
			for _, same := range encodings(t, text) {
				result, err := Compare(t.Context(), Model{Doc: original}, Model{Doc: same})
				testdata.Must(t, err)
				testdata.Same(t, "whether a copy differs", result.Differs(), false)
				testdata.Same(t, "the fingerprints of a copy", result.b.contents, result.a.contents)
			}
			var model any
			testdata.Must(t, json.Unmarshal(bytes.ReplaceAll(text, []byte("NaN"), []byte("null")), &model))
			trees := treesOf(model)
			r := rand.New(rand.NewPCG(1, 0))
			for range 40 {
				n := r.IntN(len(trees))
				where, undo := editOne(r, trees[n].(map[string]any))
				edited, err := json.Marshal(model)
				testdata.Must(t, err)
				undo()
				want := fmt.Sprintf("total\tsame\t%d\ntotal\tchanged\t1\ntotal\tadded\t0\ntotal\tremoved\t0\ntotal\tparams\t0\nchanged\t%d\t", len(trees)-1, n)
				for _, other := range encodings(t, edited) {
					result, err := Compare(t.Context(), Model{Doc: original}, Model{Doc: other})
					testdata.Must(t, err)
					var out strings.Builder
					testdata.Must(t, result.Write(t.Context(), &out, false))
					if !strings.HasPrefix(featureRow.ReplaceAllString(out.String(), ""), want) {
						t.Fatalf("after an edit of %s in tree %d:\n%s", where, n, &out)
					}
				}
			}
		})
	}
}
