package pickle

import (
	"io"
	"strings"
	"testing"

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

func walk(pickled string) (models []string, steps [][]string, err error) {
	steps, err = Walk(strings.NewReader(pickled), func(model io.Reader, _ bool) error {
		content, err := io.ReadAll(model)
		models = append(models, string(content))
		return err
	})
	return models, steps, err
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

func TestStepsOfAPipeline(t *testing.T) {
	_, steps, err := walk("\x80\x04csklearn.pipeline\nPipeline\n)\x81}Vsteps\n](Va\ncsklearn\nPCA\n)\x81\x86Vb\n" + aBooster + "\x86esb.")
	testdata.Must(t, err)
	testdata.Same(t, "steps", steps, [][]string{{"PCA"}})
}

func FuzzReader(f *testing.F) {
	f.Add([]byte("\x80\x04](" + aBooster + anArray + "e."))
	f.Fuzz(func(t *testing.T, pickled []byte) {
		models, steps, _ := walk(string(pickled))
		testdata.Same(t, "lists of steps", len(steps), len(models))
	})
}
