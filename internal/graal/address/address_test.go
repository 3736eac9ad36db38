package address

import (
	"testing"

	"bgvfs/testdata"
)

func TestParseTakesWhatProfilersPrint(t *testing.T) {
	for _, name := range []string{"7fbeb2ccdda8", "0x7fbeb2ccdda8", "00007FBEB2CCDDA8", "0X000000007fbeb2ccdda8"} {
		number, ok := Parse(name)
		testdata.Same(t, name, ok && number == 0x7fbeb2ccdda8, true)
	}
	for _, name := range []string{"", "0x", "-1", "+1", "1_0", "0x0x1", "info", "10000000000000000"} {
		_, ok := Parse(name)
		testdata.Same(t, name, ok, false)
	}
}
