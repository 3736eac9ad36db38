package tree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestPackedReadsAsItsBytesDo(t *testing.T) {
	var text []byte
	for n := 0; len(text) < 3*packedBlock; n++ {
		text = fmt.Appendf(text, "%d\tclass=org.graalvm.compiler.nodes.ConstantNode\n", n)
	}
	edges := []int{0, 1, packedBlock - 1, packedBlock, packedBlock + 1, 2 * packedBlock, len(text)}
	for _, size := range edges {
		packed := Pack(text[:size])
		for _, offset := range edges {
			for _, length := range edges {
				got, want := make([]byte, length), make([]byte, length)
				n, err := packed.ReadAt(t.Context(), got, int64(offset))
				wantN, wantErr := Bytes(text[:size]).ReadAt(t.Context(), want, int64(offset))
				if n != wantN || errors.Is(err, io.EOF) != (wantErr != nil) || !bytes.Equal(got, want) {
					t.Errorf("%d bytes at %d of %d: read %d (%v), want %d (%v)", length, offset, size, n, err, wantN, wantErr)
				}
			}
		}
	}
}
