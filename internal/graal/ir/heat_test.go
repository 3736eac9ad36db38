package ir

import (
	"math"
	"testing"

	"bgvfs/internal/text/row"
)

func TestFrequencyHasThreeDigits(t *testing.T) {
	for frequency, want := range map[float64]string{0: "0", 18.04: "18", 12345: "12300", 0.0000123456: "1.23e-05", math.NaN(): "", math.Inf(1): ""} {
		if got := row.Figure(rounded(frequency)); got != want {
			t.Errorf("%v is written as %q, want %q", frequency, got, want)
		}
	}
}
