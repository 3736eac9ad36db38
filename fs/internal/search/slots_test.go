package search

import (
	"errors"
	"testing"

	"bgvfs/fs/internal/library/librarytest"
	"bgvfs/fs/internal/tree"
	"bgvfs/testdata"
)

func TestTheSlotsOfDumpsThatHaveGoneAreDropped(t *testing.T) {
	l := librarytest.Open(t, testdata.Path("shop.bgv"))
	s := slots{library: l}
	mounted := idOf(l.Numbered(0))
	replaced := func(version uint64) graphID { return graphID{dump: dumpID{0, version}} }
	s.claim(replaced(1), 2)
	kept := s.claim(graphID{dump: mounted}, 3)
	for version := range uint64(1000) {
		s.claim(replaced(2+version), 2)
	}
	if len(s.spans) > 4 || len(s.claimed) > 4 {
		t.Errorf("%d spans and %d claims are kept", len(s.spans), len(s.claimed))
	}
	if found, err := s.holding(kept.first + 2); found != kept || err != nil {
		t.Errorf("the slot of a mounted dump leads to %v (%v)", found, err)
	}
	for _, slot := range []int{0, kept.first + 3} {
		if _, err := s.holding(slot); !errors.Is(err, tree.ErrGone) {
			t.Errorf("slot %d gives %v", slot, err)
		}
	}
}
