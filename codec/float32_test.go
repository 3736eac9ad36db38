package codec

import (
	"bytes"
	"math"
	"strconv"
	"testing"
)

func TestFractionsAreStrconvs(t *testing.T) {
	var got, want []byte
	compare := func(f float32) {
		if !isPlainFraction(f) {
			return
		}
		got = AppendFloat(got[:0], float64(f), 32)
		want = strconv.AppendFloat(want[:0], float64(f), 'f', -1, 32)
		if !bytes.Equal(got, want) {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	// The even step meets short fractions, among which are the ties.
	for _, step := range []uint32{401, 1 << 10} {
		for bits := math.Float32bits(1.0 / (1 << 14)); bits < math.Float32bits(1<<24); bits += step {
			compare(math.Float32frombits(bits))
		}
	}
	for n := range 100_000 {
		compare(float32(n) / -1000)
	}
}
