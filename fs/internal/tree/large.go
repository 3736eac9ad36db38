package tree

import (
	"bytes"
	"context"
	"io"
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/klauspost/compress/s2"

	"bgvfs/cache"
)

// PieceSize is about how many bytes a Piece should render.
const PieceSize = 512 << 10

// Piece renders a part of a large file, and returns the Piece for what follows,
// or nil. It may be called again, and must then render the same bytes.
type Piece func() (data []byte, next Piece, err error)

// Pieces is content that is too large to hold whole. The first reader renders the
// pieces in order, and Pieces remembers the offset at which each ends. The bytes
// themselves are left to a cache, so a later read renders at most the piece it needs.
type Pieces struct {
	rendered *cache.Table[int, renderedPiece]

	// mu guards the fields below. No other lock is taken under it.
	mu     sync.Mutex
	pieces []Piece // those reached so far
	ends   []int64 // of those rendered so far
}

type renderedPiece struct {
	data []byte
	next Piece
}

// NewPieces returns the content that starts with first. It renders nothing yet.
func NewPieces(c *cache.Cache, first Piece) *Pieces {
	return &Pieces{rendered: cache.NewTable[int, renderedPiece](c), pieces: []Piece{first}}
}

// Open is the Pieces as a File.
func (p *Pieces) Open(context.Context) (Content, error) { return p, nil }

func (p *Pieces) render(ctx context.Context, n int, piece Piece) (renderedPiece, error) {
	return p.rendered.GetContext(ctx, n, func(context.Context) (renderedPiece, int, error) {
		data, next, err := piece()
		return renderedPiece{data, next}, cap(data), err
	})
}

// start returns the offset of piece n. It needs p.mu.
func (p *Pieces) start(n int) int64 {
	if n == 0 {
		return 0
	}
	return p.ends[n-1]
}

// reached returns the piece that holds an offset, and its start. If that is not
// known yet it returns the first piece that has not been measured.
func (p *Pieces) reached(offset int64) (n int, piece Piece, start int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	n = sort.Search(len(p.ends), func(i int) bool { return p.ends[i] > offset })
	return n, p.pieces[n], p.start(n)
}

// note records where piece n ends, unless that is known.
func (p *Pieces) note(n int, r renderedPiece) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if n == len(p.ends) {
		p.ends = append(p.ends, p.start(n)+int64(len(r.data)))
		p.pieces = append(p.pieces, r.next)
	}
}

// find returns the bytes of the piece that holds an offset, and their start. Past
// the end it returns none, and the size.
func (p *Pieces) find(ctx context.Context, offset int64) (data []byte, start int64, err error) {
	for ctx.Err() == nil {
		n, piece, start := p.reached(offset)
		if piece == nil {
			return nil, start, nil
		}
		r, err := p.render(ctx, n, piece)
		if err != nil {
			return nil, 0, err
		}
		p.note(n, r)
		if offset < start+int64(len(r.data)) {
			return r.data, start, nil
		}
	}
	return nil, 0, ctx.Err()
}

// Size implements Content. It renders every piece that has not been measured.
func (p *Pieces) Size(ctx context.Context) (int64, error) {
	_, size, err := p.find(ctx, math.MaxInt64)
	return size, err
}

// ReadAt implements Content.
func (p *Pieces) ReadAt(ctx context.Context, dst []byte, offset int64) (done int, err error) {
	for done < len(dst) {
		at := offset + int64(done)
		data, start, err := p.find(ctx, at)
		if err != nil {
			return done, err
		}
		if data == nil {
			return done, io.EOF
		}
		done += copy(dst[done:], data[at-start:])
	}
	return done, nil
}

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
