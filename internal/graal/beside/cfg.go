package beside

import (
	"context"
	"encoding/json"
	"io"

	"bgvfs/codec"
	"bgvfs/internal/graal/cfg"
)

// CFG is a file that Graal writes with PrintBackendCFG=true. Its index is one record, which says
// where the sections of each compilation lie.
var CFG = register(&Kind{
	Name:       "back-end CFG",
	Recognises: func(_ string, head []byte) bool { return cfg.Recognises(head) },
	OnePerDump: true,
	Scan: func(r io.Reader, sink codec.Sink) ([]byte, error) {
		record, err := json.Marshal(cfg.Scan(r))
		if err != nil {
			return nil, err
		}
		return nil, sink.Put(sectionsKey, record)
	},
})

const sectionsKey = "sections"

// Compilations returns the compilations in a file of the kind CFG, ready to be read.
func (f *File) Compilations(ctx context.Context) (all []*cfg.Compilation, err error) {
	store, _, err := f.Open(ctx)
	if err != nil {
		return nil, err
	}
	record, err := store.Get(sectionsKey)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(record, &all); err != nil {
		return nil, err
	}
	for _, c := range all {
		c.File = store
	}
	return all, nil
}
