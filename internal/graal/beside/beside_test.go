package beside

import (
	"testing"

	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/textlog"
)

func TestAProgramsOutputIsTakenForTrufflesLog(t *testing.T) {
	for _, c := range []struct {
		path, head string
		given      bool
		want       *run.Kind
	}{
		{"/d/nohup.out", "hello\n", false, textlog.TraceKind},
		{"/d/run-stdout.txt.gz", "hello\n", false, textlog.TraceKind},
		{"/d/a.out", "\x7fELF\x02\x00", false, nil},
		{"/d/Layout.txt", "hello\n", false, nil},
		{"/d/Layout.txt", "hello\n", true, textlog.TraceKind},
		{"/d/retry.log", "hello\n", true, textlog.RetryKind},
	} {
		if got := Recognise(c.path, []byte(c.head), c.given); got != c.want {
			t.Errorf("%s, given %v: got %v, want %v", c.path, c.given, got, c.want)
		}
	}
}
