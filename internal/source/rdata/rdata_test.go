package rdata

import (
	"io"
	"strings"
	"testing"

	"bgvfs/internal/source/booster"
	"bgvfs/testdata"
)

const (
	model     = `{"learner":{"attributes":{}}}`
	rawVector = "\x00\x00\x00\x18\x00\x00\x00\x1d" + model
	listOfTwo = "X\n\x00\x00\x00\x02\x00\x04\x00\x00\x00\x02\x03\x00\x00\x00\x00\x13\x00\x00\x00\x02" + rawVector + rawVector
)

func FuzzWalk(f *testing.F) {
	f.Add(listOfTwo)
	f.Fuzz(func(t *testing.T, file string) {
		var models strings.Builder
		_ = Walk(strings.NewReader(file), func(model io.Reader, _ *booster.Saved) error {
			_, err := io.Copy(&models, model)
			return err
		})
		testdata.Same(t, "the models fit in the file", models.Len() <= len(file), true)
		if file == listOfTwo {
			testdata.Same(t, "models", models.String(), model+model)
		}
	})
}
