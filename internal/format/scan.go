package format

import (
	"encoding/json"
	"io"

	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/codec/mix"
)

// summarize adapts a codec's scan to the index, which stores a summary as JSON.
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

// resumeBGV scans what has been appended to a dump since its summary was made.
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

// MIXFaultsKey names the record that holds a capture's []mix.Fault, which [Summary] can
// decode. The faults are kept out of the summary because every mount decodes all
// summaries.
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
