package index

import (
	"errors"
	"io"
	"strings"
	"testing"

	"bgvfs/testdata"
)

// bzipped is the word "content" in bzip2, for which Go has no writer.
const bzipped = "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x23\x0d\xca\xfd\x00\x00\x00\x01\x80\x0a\x01\x84\x00\x20\x00\x21\x83\x41\x9a\x01\x53\x0b\x8b\xb9\x22\x9c\x28\x48\x11\x86\xe5\x7e\x80"

func TestBytesAfterCompressedData(t *testing.T) {
	decompress := func(file string) (string, error) {
		stream, err := Decompress(strings.NewReader(file))
		testdata.Must(t, err)
		plain, err := io.ReadAll(stream)
		return string(plain), err
	}
	for _, stream := range []string{bzipped, string(gzipped([]byte("content"), 1))} {
		for _, after := range []string{"", "\n", "\x00", "a signature", strings.Repeat("\x00", 50_000)} {
			if plain, err := decompress(stream + stream + after); plain != "contentcontent" || err != nil {
				t.Errorf("%.2q before %.12q gave %q and %v", stream, after, plain, err)
			}
		}
		for size := 2; size < len(stream); size++ {
			if _, err := decompress(stream + stream[:size]); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("%.2q cut to %d bytes gave %v", stream, size, err)
			}
		}
	}
}
