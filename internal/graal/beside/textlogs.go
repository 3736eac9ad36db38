package beside

import (
	"bytes"
	"context"
	"encoding/gob"
	"io"
	"path/filepath"

	"bgvfs/codec"
	"bgvfs/internal/graal/textlog"
)

// TruffleLog is the output of engine.TraceCompilation, perhaps among a program's own output.
var TruffleLog = register(&Kind{
	Name:       "Truffle log",
	Recognises: func(_ string, head []byte) bool { return textlog.IsTrace(head) },
	Fallback:   true,
	Scan: func(r io.Reader, sink codec.Sink) ([]byte, error) {
		trace, _ := textlog.ScanTrace(r) // A damaged file gives what is whole.
		return nil, putFacts(sink, trace)
	},
})

// RetryLog is the log that Graal writes beside the dump with which it diagnoses a failure.
var RetryLog = register(&Kind{
	Name:       "retry log",
	Recognises: func(path string, _ []byte) bool { return filepath.Base(path) == "retry.log" },
	Scan: func(r io.Reader, sink codec.Sink) ([]byte, error) {
		failure, _ := textlog.ScanRetry(r) // A damaged file gives what is whole.
		return nil, putFacts(sink, failure)
	},
})

// factsKey is the key of the only record of these kinds. A join needs all of its facts at once.
const factsKey = "facts"

// Trace returns what a file of the kind TruffleLog tells.
func (f *File) Trace(ctx context.Context) (textlog.Trace, error) {
	return factsOf[textlog.Trace](ctx, f)
}

// Failure returns what a file of the kind RetryLog tells.
func (f *File) Failure(ctx context.Context) (textlog.Failure, error) {
	return factsOf[textlog.Failure](ctx, f)
}

func putFacts[T *textlog.Trace | textlog.Failure](sink codec.Sink, facts T) error {
	var record bytes.Buffer
	if err := gob.NewEncoder(&record).Encode(facts); err != nil {
		return err
	}
	return sink.Put(factsKey, record.Bytes())
}

func factsOf[T textlog.Trace | textlog.Failure](ctx context.Context, f *File) (facts T, err error) {
	store, _, err := f.Open(ctx)
	if err != nil {
		return facts, err
	}
	record, err := store.Get(factsKey)
	if err != nil {
		return facts, err
	}
	err = gob.NewDecoder(bytes.NewReader(record)).Decode(&facts)
	return facts, err
}
