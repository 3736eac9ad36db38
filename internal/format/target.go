// Package format turns a dump into JSON, JSON into a dump, or a dump into
// another of its own format. The convert command and the inbox share it.
package format

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"bgvfs/codec/bgv"
)

// The formats, by the names that users give them.
const (
	BGV    = "bgv"
	UBJSON = "ubj"
	MIX    = "mix"
	JSON   = "json"
)

// Target says what to write.
type Target struct {
	Format      string      // BGV, UBJSON, MIX or JSON
	Compression string      // "", "gz" or "zst"
	BGVVersion  bgv.Version // zero for that of the input
}

var formatsByExtension = map[string]string{".bgv": BGV, ".ubj": UBJSON, ".ubjson": UBJSON, ".mix": MIX, ".json": JSON, ".jsonl": JSON}

// TargetOf returns what a file's name asks for, if its extension tells.
func TargetOf(name string) (Target, bool) {
	var to Target
	name = strings.ToLower(name)
	if extension := filepath.Ext(name); extension == ".gz" || extension == ".zst" {
		name, to.Compression = strings.TrimSuffix(name, extension), extension[1:]
	}
	if to.Format = formatsByExtension[filepath.Ext(name)]; to.Format == "" {
		return Target{}, false
	}
	return to, true
}

func (to Target) compress(w io.Writer) (io.WriteCloser, error) {
	switch to.Compression {
	case "":
		return uncompressed{w}, nil
	case "gz":
		return gzip.NewWriter(w), nil
	case "zst":
		return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))
	}
	return nil, fmt.Errorf("unknown compression %q: use gz or zst", to.Compression)
}

type uncompressed struct{ io.Writer }

func (uncompressed) Close() error { return nil }
