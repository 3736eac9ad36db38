package format

import (
	"bytes"
	"testing"

	"bgvfs/internal/source/pcap/timed"
	"bgvfs/testdata"
)

func TestLateStartsAreKnown(t *testing.T) {
	capture := bytes.Repeat(testdata.Read(t, testdata.Path("run.mix")), 3)
	for start := range len(capture) / 3 {
		if head := capture[start:]; !startsWithFrame(head) && !startsMIXLate(head) {
			t.Errorf("not known from byte %d", start)
		}
	}
	testdata.Same(t, "a timed capture", shownBy([]byte(timed.Magic)).Name, MIX)
	for _, header := range []string{string(make([]byte, 512)), "PK\x03\x04 and a name.mix"} {
		testdata.Same(t, "a capture in an archive", startsMIXLate(append([]byte(header), capture...)), false)
	}
}
