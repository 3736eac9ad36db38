package pickle

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"testing"

	"golang.org/x/text/encoding/charmap"

	"bgvfs/testdata"
)

func stateOf(model []byte) []byte {
	return slices.Concat([]byte(layouts[0].start+"}"+layouts[0].modelKey), model, []byte("}"))
}

func object(opcode byte, lengthSize int, content []byte) []byte {
	length := binary.LittleEndian.AppendUint64(nil, uint64(len(content)))
	return slices.Concat([]byte{opcode}, length[:lengthSize], content)
}

func modelsOf(pickled []byte) (models []string, err error) {
	for r := NewReader(bytes.NewReader(pickled)); ; {
		model, _, err := r.Next()
		if err != nil {
			return models, err
		}
		content, err := io.ReadAll(model)
		if err != nil {
			return models, err
		}
		models = append(models, string(content))
	}
}

func TestEachProtocolAtEachPlace(t *testing.T) {
	model := testdata.Read(t, testdata.Path("xgboost/binary.ubj"))
	state := stateOf(model)
	asText, err := charmap.ISO8859_1.NewDecoder().Bytes(state)
	testdata.Must(t, err)
	for _, booster := range [][]byte{object('B', 4, state), object(0x96, 8, state), object('X', 4, asText)} {
		for _, before := range []int{2, window - 45, window - 30, window - 12, window - 3, window} {
			got, err := modelsOf(slices.Concat(make([]byte, before), booster, []byte("{}"), booster, []byte(".")))
			testdata.Same(t, "the end", errors.Is(err, io.EOF), true)
			testdata.Same(t, "both models", slices.Equal(got, []string{string(model), string(model)}), true)
		}
	}
	_, err = modelsOf(object('B', 4, state)[:len(state)/2])
	testdata.Same(t, "a cut is noticed", errors.Is(err, io.ErrUnexpectedEOF), true)
}

func TestAStateInJSON(t *testing.T) {
	got, _ := modelsOf(object('B', 4, []byte(`{"Config":{"learner":{}},"Model":{"learner":{}}}`)))
	testdata.Same(t, "models", got, []string{`{"learner":{}}`})
}

func FuzzReader(f *testing.F) {
	f.Add(object('B', 4, stateOf([]byte("{}"))))
	f.Add(object(0x8e, 8, []byte(`{"Config":{"learner":{}},"Model":{}}`)))
	f.Fuzz(func(t *testing.T, pickled []byte) {
		models, _ := modelsOf(pickled)
		for _, model := range models {
			if len(model) >= len(pickled) {
				t.Errorf("a model of %d bytes came out of %d", len(model), len(pickled))
			}
		}
	})
}
