package edit

import (
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"bgvfs/internal/text/typed"
	"bgvfs/testdata"
)

func TestLinesEndInThreeWays(t *testing.T) {
	text := "\ufeff# note\r\n\r\n  drop a\rkeep b\n\n\r\tset c d \r\r\nkeep e"
	requests, err := Parse(iotest.OneByteReader(strings.NewReader(text)))
	testdata.Must(t, err)
	testdata.Same(t, "requests", requests, []Request{{Drop, "a", "line 3"}, {Keep, "b", "line 4"}, {Set, "c d ", "line 7"}, {Keep, "e", "line 9"}})
}

func TestFailedReadIsNoEndOfTheFile(t *testing.T) {
	_, err := Parse(io.MultiReader(strings.NewReader("keep a\r"), iotest.ErrReader(io.ErrClosedPipe)))
	testdata.WantError(t, err, io.ErrClosedPipe.Error())
}

func TestSkippedLinesTakeNoMemory(t *testing.T) {
	text := strings.Repeat("\n\r\n \t\n# note\n", 1<<18) + "keep a"
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	requests, err := Parse(strings.NewReader(text))
	runtime.ReadMemStats(&after)
	testdata.Must(t, err)
	testdata.Same(t, "requests", requests, []Request{{Keep, "a", "line 1048577"}})
	testdata.Same(t, "under 1 MiB is allocated", after.TotalAlloc-before.TotalAlloc < 1<<20, true)
}

func TestLimits(t *testing.T) {
	longest := "set a " + strings.Repeat("x", typed.MaxLine-len("set a ")) + "\r\n"
	for want, text := range map[string]string{
		"line 2: it has more than 16 MiB":                  longest + " " + longest,
		"line 5: the edits have more than 64 MiB together": strings.Repeat(longest, 4) + "keep a",
		"line 1000001: there are more than 1000000 edits":  strings.Repeat("keep a\n", maxEdits+1),
	} {
		_, err := Parse(strings.NewReader(text))
		testdata.WantError(t, err, want)
	}
}
