package format

import (
	"fmt"
	"io"
	"path/filepath"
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

// TargetOf returns what a file's name asks for, if its extension tells.
func TargetOf(name string) (Target, bool) {
	var compression string
	name = strings.ToLower(name)
	if extension := filepath.Ext(name); extension == ".gz" || extension == ".zst" {
		compression = extension[1:]
		name = strings.TrimSuffix(name, extension)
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
