// Package ubjview shows UBJSON and JSON documents, and the XGBoost models among
// them, as directories.
package ubjview

import (
	"encoding/json"
	"io"

	"bgvfs/codec"
	"bgvfs/codec/ubjson"
	"bgvfs/fs/internal/view"
)

// Format is UBJSON.
var Format = view.Format{Name: "ubj", Extensions: []string{".ubj", ".ubjson"}, Scan: scan, Open: opener("ubj")}

// JSONFormat is JSON, which is indexed as UBJSON.
var JSONFormat = view.Format{Name: "json", Extensions: []string{".json", ".jsonl"}, Mirror: ubjson.MirrorJSON, Scan: scan, Open: opener("json")}

func scan(r io.Reader, sink codec.Sink) ([]byte, error) {
	summary, err := ubjson.Scan(r, sink)
	if err != nil {
		return nil, err
	}
	return json.Marshal(summary)
}

func opener(format string) func(view.Source) (view.Dump, error) {
	return func(source view.Source) (view.Dump, error) {
		var summary ubjson.Summary
		if err := json.Unmarshal(source.Summary, &summary); err != nil {
			return nil, err
		}
		return newDump(format, source, summary), nil
	}
}
