// Package format is the table of the formats that bgvfs knows. It tells which
// one some content is, scans it for the index, and converts it.
package format

import (
	"io"
	"path/filepath"
	"slices"
	"strings"

	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/codec/mix"
	"bgvfs/codec/ubjson"
	"bgvfs/index"
)

// The formats, by the names that users give them.
const (
	BGV    = "bgv"
	UBJSON = "ubj"
	MIX    = "mix"
	JSON   = "json"
)

// Format is a row of the table.
type Format struct {
	index.Format // its name, and how it is scanned

	title      string   // its name in messages
	extensions []string // in lower case, without the dot; the first is its name
	// starts knows the format by its first bytes. No head passes for two rows.
	starts func(head []byte) bool

	// JSON itself has no conversions.
	toJSON              func(io.Writer, codec.Opener) error
	fromJSON, transcode conversion
	// isExport knows the format's JSON. It is nil if any JSON will do.
	isExport func(io.Reader) bool

	refusal error // set only for what is no row: see strangers
}

// conversion writes a binary format.
type conversion func(io.Writer, codec.Opener, *job) error

var table = []*Format{{
	Format:     index.Format{Name: BGV, Scan: summarize(bgv.Scan), Resume: resumeBGV},
	title:      "BGV",
	extensions: []string{"bgv"},
	starts:     startsBGV,
	toJSON:     bgv.ToJSON,
	fromJSON:   warningOfMissingNodes(bgv.FromJSON),
	transcode:  warningOfMissingNodes(bgv.Transcode),
	isExport:   bgv.IsJSON,
}, {
	Format:     index.Format{Name: UBJSON, Scan: summarize(ubjson.Scan)},
	title:      "UBJSON",
	extensions: []string{"ubj", "ubjson"},
	starts:     startsUBJSON,
	toJSON:     ubjson.ToJSON,
	fromJSON:   encodeUBJSON,
	transcode:  copyUBJSON,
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
	name = strings.ToLower(name)
	if extension := filepath.Ext(name); slices.Contains([]string{".gz", ".zst", ".bz2", ".xz"}, extension) {
		name = strings.TrimSuffix(name, extension)
	}
	extension := strings.TrimPrefix(filepath.Ext(name), ".")
	if slices.Contains([]string{"pkl", "pickle", "joblib"}, extension) {
		return pickled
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
