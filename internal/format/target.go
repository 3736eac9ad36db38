package format

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"bgvfs/codec/bgv"
	"bgvfs/internal/edit"
)

// Target says what to write.
type Target struct {
	Format      string      // BGV, UBJSON, MIX or JSON
	Compression string      // "", "gz" or "zst"
	BGVVersion  bgv.Version // zero for that of the input
	Exact       bool        // JSON that keeps the wire types of UBJSON
	// Unchecked writes what is given, although other programs would fail on it.
	Unchecked bool
	Edits     []edit.Edit // made in the input
	Unmasked  bool        // a cut keeps the VM's command line as it is
}

// packedEndings are the extensions that promise a compression or an archive which bgvfs does not write.
var packedEndings = strings.Fields("xz bz2 bz bzip2 gzip zstd z zz zlib lz lz4 lzma lzo br sz s2 snappy zip 7z rar tar tgz txz tbz tbz2 tzst")

// CompressionOf returns the compression that a file's name asks for, or "". It fails if that
// compression cannot be written.
func CompressionOf(name string) (string, error) {
	extension := strings.TrimPrefix(filepath.Ext(strings.ToLower(name)), ".")
	switch {
	case extension == "gz" || extension == "zst":
		return extension, nil
	case slices.Contains(packedEndings, extension):
		return "", fmt.Errorf("bgvfs writes no .%s files: use .gz or .zst, or write to - and pack that", extension)
	}
	return "", nil
}

// TargetOf returns what a file's name asks for, if its extension tells.
func TargetOf(name string) (Target, bool) {
	compression, _ := CompressionOf(name) // The extension that it refuses is that of no format either.
	if compression != "" {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	f := Named(strings.TrimPrefix(filepath.Ext(name), "."))
	if f == nil {
		return Target{}, false
	}
	return Target{Format: f.Name, Compression: compression}, true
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
