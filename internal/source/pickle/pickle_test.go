package pickle

import (
	"io"
	"strings"
	"testing"

	"bgvfs/internal/source/booster"
	"bgvfs/testdata"
)

func short(opcode, content string) string {
	return opcode + string([]byte{byte(len(content))}) + content
}

const state = `{"Config":{"learner":{}},"Model":{"a":1}}`

var (
	aBooster = "cxgboost.core\nBooster\n)\x81" + short("C", state) + "b"
	// The elements of this array would be a booster if they were taken for opcodes.
	anArray = "cjoblib.numpy_pickle\nNumpyArrayWrapper\n)\x81}(Vshape\nK\x2b\x85Vdtype\ncnumpy\ndtype\nVu1\n\x85Rub" + short("C", state)
)

func walk(pickled string) (models []string, saved []*booster.Saved, err error) {
	err = Walk(strings.NewReader(pickled), func(model io.Reader, s *booster.Saved) error {
		saved = append(saved, s)
		content, err := io.ReadAll(model)
		models = append(models, string(content))
		return err
	})
	return models, saved, err
}

func TestWalk(t *testing.T) {
	for pickled, count := range map[string]int{
		"\x80\x04](" + aBooster + anArray + aBooster + "e.":                2,
		"\x80\x02Nr\x96\x00\x00\x00" + aBooster + ".":                      1,
		"(lp0\nV" + strings.Replace(state, "a\"", "\\u0061\"", 1) + "\na.": 1,
	} {
		models, _, err := walk(pickled)
		testdata.Must(t, err)
		testdata.Same(t, "models", strings.Join(models, ""), strings.Repeat(`{"a":1}`, count))
		_, _, err = walk(pickled[:len(pickled)-1])
		testdata.Same(t, "a cut is noticed", err != nil, true)
	}
}

func instance(module, class, entries string) string {
	return "c" + module + "\n" + class + "\n)\x81}(" + entries + "ub"
}

func estimator(missing string) string {
	return instance("xgboost.sklearn", "XGBRegressor", "Vmissing\n"+missing+"V_Booster\n"+aBooster)
}

func pipeline(steps string) string {
	return instance("sklearn.pipeline", "Pipeline", "Vsteps\n]("+steps+"e")
}

// The tests of package fs compare real objects with scikit-learn. These are the cases that it does not make.
func TestWhatIsNotUnderstoodGivesACaveat(t *testing.T) {
	last := "Vb\n" + estimator("N") + "\x86"
	for pickled, caveat := range map[string]string{
		pipeline("Va\ncsklearn\nPCA\n)\x81\x86" + last):                     "a pipeline runs PCA before the booster",
		pipeline("Va\nh\x07\x86" + last):                                    "within a Pipeline", // The memo has no such step.
		pipeline("](Va\ncsklearn\nPCA\n)\x81e" + last):                      "within a Pipeline",
		pipeline(last + "Vc\ncsklearn\nPCA\n)\x81\x86"):                     "the Pipeline does not predict with this booster",
		"cmine\nload\n" + estimator("N") + "\x85R":                          "within a load",
		"cmine\nModels\n)\x81" + estimator("N") + "a":                       "within a Models",
		estimator("cmine\nMarker\n)\x81"):                                   "which value its estimator takes for missing",
		instance("xgboost.sklearn", "XGBRegressor", "V_Booster\n"+aBooster): "which value its estimator takes for missing",
	} {
		_, saved, err := walk("\x80\x04" + pickled + ".")
		testdata.Must(t, err)
		if got := strings.Join(saved[0].Caveats, "; "); !strings.Contains(got, caveat) {
			t.Errorf("%q has the caveats %q, and not %q", pickled, got, caveat)
		}
	}
}

func TestAFullMemoKeepsTheKeysOfEstimators(t *testing.T) {
	const index = memoSize + 1
	first := instance("xgboost.sklearn", "XGBRegressor", "Vmax_depth\n"+withNumber("r", index)+"K\x03Vmissing\nNV_Booster\n"+aBooster)
	second := instance("xgboost.sklearn", "XGBRegressor", withNumber("j", index)+"K\x04Vmissing\nJ\xff\xff\xff\xffV_Booster\n"+aBooster)
	_, saved, err := walk("\x80\x04" + strings.Repeat("]\x940", memoSize) + first + second + "\x86.")
	testdata.Must(t, err)
	testdata.Same(t, "settings", saved[1].Settings, []booster.Setting{
		{Path: "estimator/class", Value: "XGBRegressor"}, {Path: "estimator/max_depth", Value: "4"}, {Path: "estimator/missing", Value: "-1"},
	})
}

func FuzzReader(f *testing.F) {
	f.Add([]byte("\x80\x04](" + aBooster + anArray + "e."))
	f.Fuzz(func(t *testing.T, pickled []byte) {
		models, saved, _ := walk(string(pickled))
		testdata.Same(t, "what is saved", len(saved), len(models))
	})
}
