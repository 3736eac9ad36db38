package tree

import (
	"bytes"
	"io"
	"testing"
	"testing/iotest"

	"bgvfs/cache"
)

func TestPiecesReadAsOneFile(t *testing.T) {
	const count = 40
	content := func(n int) []byte { return bytes.Repeat([]byte{byte(n)}, n%5*7) } // some are empty
	var piece func(n int) Piece
	piece = func(n int) Piece {
		if n == count {
			return nil
		}
		return func() ([]byte, Piece, error) { return content(n), piece(n + 1), nil }
	}
	var want []byte
	for n := range count {
		want = append(want, content(n)...)
	}
	pieces := NewPieces(cache.New(0), piece(0))
	var copied bytes.Buffer
	if err := File(pieces.Open).Copy(t.Context(), &copied); err != nil || !bytes.Equal(copied.Bytes(), want) {
		t.Errorf("copied %v (%v)", copied.Bytes(), err)
	}
	size, err := pieces.Size(t.Context())
	if err == nil {
		err = iotest.TestReader(io.NewSectionReader(Reader(t.Context(), pieces, size), 0, size), want)
	}
	if err != nil {
		t.Error(err)
	}
}
