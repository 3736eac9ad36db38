package profile

import (
	"math"
	"testing"

	"bgvfs/internal/graal/hotspot"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/testdata"
)

func TestASampleThatFitsSeveralCompilationsStaysWithItsMethod(t *testing.T) {
	never := math.Inf(1)
	cache := &hotspot.CodeCache{Ended: 20, Code: []*hotspot.Code{
		{ID: "1", Method: "A f ()V", Compiler: hotspot.C1, Installed: 1, Retired: 3},
		{ID: "2", Method: "A f ()V", Compiler: run.C2, Installed: 3, Retired: never},
		{ID: "3", Method: "A loop ()V", Compiler: hotspot.C1, Installed: 1, Retired: 3},
		{ID: "4", Method: "A loop ()V", Compiler: run.C2, Installed: 3, Retired: never},
		{ID: "5", Method: "A loop ()V", Compiler: run.C2, Entry: "7", Installed: 5, Retired: 8},
	}}
	for _, c := range cache.Code {
		c.Block.Bytes = 1
	}
	m := newCodeMap(&run.VM{}, cache)
	for _, c := range []struct {
		signature string
		seconds   float64
		want      Owner
	}{
		{"A.f()V", 2, Owner{Tier: hotspot.C1, Method: "A.f()", ID: "1"}},
		{"A.f()V", 3.01, Owner{Tier: Compiled, Method: "A.f()"}},
		{"A.f()V", 4, Owner{Tier: run.C2, Method: "A.f()", ID: "2"}},
		{"A.loop()V", 4, Owner{Tier: Compiled, Method: "A.loop()"}}, // A call may still be in C1's loop.
		{"A.loop()V", 6, Owner{Tier: run.C2, Method: "A.loop()"}},
		{"A.loop()V", 9, Owner{Tier: run.C2, Method: "A.loop()", ID: "4"}},
	} {
		if got := commonOwner(ownersOf(m.running(c.signature, c.seconds))); got != c.want {
			t.Errorf("%s at %v s is of %+v, and not of %+v", c.signature, c.seconds, got, c.want)
		}
	}
	cache.Ended = never
	testdata.Same(t, "after the end of a cut log", len(m.running("A.f()V", 9)), 0)
}

func TestLinesAreReadAsTheyAreWritten(t *testing.T) {
	sources := []string{"a.B.f(B.java:3) bci=2", "a.B.f(Unknown Source) bci=-3", "python file:///a(1).py:12", ""}
	lines := lists.Map(sources, ParseLine)
	testdata.Same(t, "lines", lines, []Line{{"a.B.f", "B.java", 3}, {"a.B.f", "", 0}, {"", "python file:///a(1).py", 12}, {}})
	testdata.Same(t, "texts", lists.Map(lines, Line.Text), []string{"a.B.f(B.java:3)", "a.B.f(Unknown Source)", sources[2], ""})
}
