package compare

import (
	"testing"

	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
)

func TestProfileFiguresCountOnlyIfAsked(t *testing.T) {
	for _, key := range []string{"profileData", "profile", "typeProfile", "shortCircuitProbability", "stamp"} {
		graph := func(value string) *ir.Graph {
			return ir.New(graaltest.Parse(t, `{"id": 0, "class": "IfNode", "props": {"`+key+`": "`+value+`"}}`))
		}
		a := graph("0.25")
		b := graph("0.75")
		for _, withProfiles := range []bool{false, true} {
			s := NewStructure(withProfiles)
			want := withProfiles || key == "stamp"
			if got := s.Delta(a, b).Differs(); got != want {
				t.Errorf("%s, with profiles %v: the delta differs: %v", key, withProfiles, got)
			}
			if got := s.Fingerprint(a) != s.Fingerprint(b); got != want {
				t.Errorf("%s, with profiles %v: the fingerprints differ: %v", key, withProfiles, got)
			}
		}
	}
}
