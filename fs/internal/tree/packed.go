package tree

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
)

// packedBlock is how many bytes are compressed together. The kernel reads a file in multiples
// of this size, so a reader who goes through a file unpacks each block once.
const packedBlock = 64 << 10

// Packed is content that is held compressed, in blocks that can each be unpacked alone.
// It suits a large text that repeats itself, and that cannot be rendered in [Pieces].
type Packed struct {
	blocks [][]byte
	size   int64
	held   int
}

var unpackedBlocks = sync.Pool{New: func() any { return new([packedBlock]byte) }}

// Pack returns a compressed copy of data.
func Pack(data []byte) *Packed {
	p := &Packed{size: int64(len(data))}
	scratch := make([]byte, s2.MaxEncodedLen(packedBlock))
	for block := range slices.Chunk(data, packedBlock) {
		packed := bytes.Clone(s2.Encode(scratch, block))
		p.blocks = append(p.blocks, packed)
		p.held += cap(packed)
	}
	return p
}

// Held returns the bytes of memory that the content takes.
func (p *Packed) Held() int { return p.held }

// Size implements Content.
func (p *Packed) Size(context.Context) (int64, error) { return p.size, nil }

// ReadAt implements Content.
func (p *Packed) ReadAt(_ context.Context, dst []byte, offset int64) (done int, err error) {
	scratch := unpackedBlocks.Get().(*[packedBlock]byte)
	defer unpackedBlocks.Put(scratch)
	for done < len(dst) {
		at := offset + int64(done)
		if at >= p.size {
			return done, io.EOF
		}
		block, err := s2.Decode(scratch[:], p.blocks[at/packedBlock])
		if err != nil {
			return done, err
		}
		done += copy(dst[done:], block[at%packedBlock:])
	}
	return done, nil
}
