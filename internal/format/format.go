// Package format is the table of the formats that bgvfs knows: BGV, UBJSON, MIX and JSON.
// A row holds a format's extensions, a test of its first bytes, its scan for the index,
// and its conversions.
//
// [Clues] choose a row from a file's origin, name and first bytes, for the index and for
// conversions alike. To convert, [Inspect] wraps the content as an [Input], [TargetOf]
// reads the wanted output from a name, and [Convert] writes it. JSON converts to and from
// each binary format, and a binary format converts to itself.
package format

import (
	"encoding/json"
	"io"
	"slices"
	"strings"

	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/codec/mix"
	"bgvfs/codec/ubjson"
	"bgvfs/index"
	"bgvfs/internal/source/container"
)

// The formats, by the names that users give them.
const (
	BGV    = "bgv"
	UBJSON = "ubj"
	MIX    = "mix"
	JSON   = "json"
)

// Format is a row of the table. A few values are not in the table, and stand for a special
// way to read a file: see wrapped, guessedUBJSON, prose and stranger.
type Format struct {
	index.Format // its name, and how it is scanned

	title      string   // its name in messages
	extensions []string // in lower case, without the dot; the first is its name
	// starts reports whether the first bytes of a file show this format. No content passes
	// the tests of two rows.
	starts func(head []byte) bool

	// The conversions are nil in the row of JSON itself.
	toJSON              func(io.Writer, codec.Opener) error
	fromJSON, transcode conversion
	// edit is transcode with the edits of the job. It is nil if the format takes no edits.
	edit conversion
	// isExport reports whether JSON is an export of this format. It is nil for UBJSON,
	// which can hold any JSON.
	isExport func(io.Reader) bool

	refusal error // why the file cannot be read; set only by stranger
}

// A conversion writes one format from another. It may open its input more than once.
type conversion func(io.Writer, codec.Opener, *job) error

var table = []*Format{{
	Format:     index.Format{Name: BGV, Scan: summarize(bgv.Scan), Resume: resumeBGV},
	title:      "BGV",
	extensions: []string{"bgv"},
	starts:     startsBGV,
	toJSON:     bgv.ToJSON,
	fromJSON:   warningOfMissingNodes(bgv.FromJSON),
	transcode:  warningOfMissingNodes(bgv.Transcode),
	edit:       editBGV,
	isExport:   bgv.IsJSON,
}, {
	Format:     index.Format{Name: UBJSON, Scan: summarize(ubjson.Scan)},
	title:      "UBJSON",
	extensions: []string{"ubj", "ubjson"},
	starts:     startsUBJSON,
	toJSON:     ubjson.ToJSON,
	fromJSON:   encodeUBJSON,
	transcode:  copyUBJSON,
	edit:       editUBJSON,
}, {
	Format:     index.Format{Name: MIX, Scan: summarize(scanMIX)},
	title:      "MIX",
	extensions: []string{"mix"},
	starts:     startsMIX,
	toJSON:     onePass(mix.ToJSON),
	fromJSON:   plainly(onePass(mix.FromJSON)),
	transcode:  plainly(onePass(mix.Transcode)),
	isExport:   mix.IsJSON,
}, {
	Format:     index.Format{Name: JSON, Mirror: ubjson.MirrorJSON, Scan: summarize(ubjson.Scan)},
	title:      "JSON",
	extensions: []string{"json", "jsonl"},
	starts:     startsJSON,
}}

// Named returns the format with a name or an extension, in any case, or nil.
func Named(name string) *Format {
	for _, f := range table {
		if slices.Contains(f.extensions, strings.ToLower(name)) {
			return f
		}
	}
	return nil
}

// Suggested returns the format that a file's name stands for, compressed or not, or nil.
func Suggested(name string) *Format {
	extension := strings.TrimPrefix(container.Extension(name), ".")
	if slices.Contains([]string{"pkl", "pickle", "joblib", "rds", "rdata", "rda"}, extension) {
		return wrapped
	}
	return Named(extension)
}

// Names lists the formats.
func Names() (names []string) {
	for _, f := range table {
		names = append(names, f.Name)
	}
	return names
}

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
