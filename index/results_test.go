package index

import (
	"os"
	"testing"

	"bgvfs/testdata"
)

func TestAResultIsOnlyForItsInputsAndItsBuild(t *testing.T) {
	r := newRig(t)
	r.write([]byte("a dump"))
	writer, _ := r.open()
	writer.KeepResult("table", 1, []byte("old rows"))
	writer.KeepResult("table", 2, []byte("rows"))
	testdata.Must(t, writer.Close())

	ix, _ := r.open()
	defer ix.Close()
	has := func(name string, inputs uint64) bool {
		_, ok := ix.Result(name, inputs)
		return ok
	}
	result, _ := ix.Result("table", 2)
	testdata.Same(t, "the result", string(result), "rows")
	testdata.Same(t, "with other inputs", has("table", 1), false)
	testdata.Same(t, "by another name", has("report", 2), false)
	program++
	testdata.Same(t, "in another build", has("table", 2), false)
	program--

	whole := testdata.Read(t, ix.resultPath("table"))
	for i := range whole {
		testdata.Must(t, os.WriteFile(ix.resultPath("table"), whole[:i], 0o600))
		testdata.Same(t, "when cut", has("table", 2), false)
	}
	const checksumBytes = 4
	whole[len(whole)-checksumBytes-1]++
	testdata.Must(t, os.WriteFile(ix.resultPath("table"), whole, 0o600))
	testdata.Same(t, "when damaged", has("table", 2), false)
}
