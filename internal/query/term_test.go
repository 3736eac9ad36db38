package query

import (
	"testing"

	"bgvfs/codec/bgv"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"class=If", "prop.id~^(1|2)+$", "a%20b=%", "any~(?i)nan", "x~1e-4[0-9]", "=", "~("} {
		f.Add(seed, 0.5)
	}
	f.Fuzz(func(t *testing.T, text string, number float64) {
		term, err := Parse(text)
		if shown := bgv.AppendText(nil, bgv.Double(number)); err == nil && term.matchesBytes(shown) && !term.floats {
			t.Errorf("%q matches %s, but numbers would be passed over", text, shown)
		}
	})
}
