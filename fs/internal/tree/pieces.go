package tree

import (
	"io"
	"math"
	"sort"
	"sync"

	"bgvfs/cache"
)

// PieceSize is about how many bytes a Piece should render.
const PieceSize = 512 << 10

// Piece renders a part of a large file, and returns the Piece for what follows,
// or nil. It may be called again, and must then render the same bytes.
type Piece func() (data []byte, next Piece, err error)

// Pieces is content too large to hold whole. It remembers where each piece
// starts, and leaves their bytes to a cache.
type Pieces struct {
	rendered *cache.Table[int, renderedPiece]

	// mu guards the fields below. It is held while a new piece is rendered,
	// so it comes before the cache's lock.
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
func (p *Pieces) Open() (Content, error) { return p, nil }

func (p *Pieces) render(n int, piece Piece) (renderedPiece, error) {
	return p.rendered.Get(n, func() (renderedPiece, int, error) {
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

// find returns the piece that holds an offset, and its start. Past the end it
// returns no piece, and the size.
func (p *Pieces) find(offset int64) (n int, piece Piece, start int64, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for n = len(p.ends); p.start(n) <= offset && p.pieces[n] != nil; n++ {
		r, err := p.render(n, p.pieces[n])
		if err != nil {
			return 0, nil, 0, err
		}
		p.ends = append(p.ends, p.start(n)+int64(len(r.data)))
		p.pieces = append(p.pieces, r.next)
	}
	n = sort.Search(len(p.ends), func(i int) bool { return p.ends[i] > offset })
	return n, p.pieces[n], p.start(n), nil
}

// Size implements Content. The first call renders every piece.
func (p *Pieces) Size() (int64, error) {
	_, _, size, err := p.find(math.MaxInt64)
	return size, err
}

// ReadAt implements Content.
func (p *Pieces) ReadAt(dst []byte, offset int64) (done int, err error) {
	for done < len(dst) {
		at := offset + int64(done)
		n, piece, start, err := p.find(at)
		if err != nil {
			return done, err
		}
		if piece == nil {
			return done, io.EOF
		}
		r, err := p.render(n, piece)
		if err != nil {
			return done, err
		}
		done += copy(dst[done:], r.data[at-start:])
	}
	return done, nil
}
