package format

import (
	"encoding/json"
	"io"

	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/codec/mix"
)

// summarize makes a codec's scan return its summary as the index keeps it.
func summarize[S any](scan func(io.Reader, codec.Sink) (S, error)) func(io.Reader, codec.Sink) ([]byte, error) {
	return func(r io.Reader, sink codec.Sink) ([]byte, error) {
		summary, err := scan(r, sink)
		if err != nil {
			return nil, err
		}
		return json.Marshal(summary)
	}
}

// Summary decodes what a row's Scan returned. S is its codec's Summary.
func Summary[S any](encoded []byte) (summary S, err error) {
	err = json.Unmarshal(encoded, &summary)
	return summary, err
}

func resumeBGV(from func(offset int64) io.Reader, sink codec.Sink, encoded []byte, store codec.Store) ([]byte, error) {
	earlier, err := Summary[bgv.Summary](encoded)
	if err != nil {
		return nil, err
	}
	summary, err := bgv.Resume(from(earlier.End), sink, earlier, store.Get)
	if err != nil {
		return nil, err
	}
	return json.Marshal(summary)
}

// MIXFaultsKey names the record of a capture's []mix.Fault, which [Summary]
// decodes too. They stay out of the summary, which every mount decodes.
const MIXFaultsKey = "format/faults"

func scanMIX(r io.Reader, sink codec.Sink) (mix.Summary, error) {
	summary, err := mix.Scan(r, sink)
	if err != nil || summary.Bad == 0 {
		return summary, err
	}
	faults, err := json.Marshal(summary.Faults)
	if err != nil {
		return summary, err
	}
	summary.Faults = nil
	return summary, sink.Put(MIXFaultsKey, faults)
}
