package beside

import "testing"

func TestAProgramsOutputIsTakenForTrufflesLog(t *testing.T) {
	for _, c := range []struct {
		path, head string
		given      bool
		want       *Kind
	}{
		{"/d/nohup.out", "hello\n", false, TruffleLog},
		{"/d/run-stdout.txt.gz", "hello\n", false, TruffleLog},
		{"/d/a.out", "\x7fELF\x02\x00", false, nil},
		{"/d/Layout.txt", "hello\n", false, nil},
		{"/d/Layout.txt", "hello\n", true, TruffleLog},
		{"/d/retry.log", "hello\n", true, RetryLog},
	} {
		if got := Recognise(c.path, []byte(c.head), c.given); got != c.want {
			t.Errorf("%s, given %v: got %v, want %v", c.path, c.given, got, c.want)
		}
	}
}
