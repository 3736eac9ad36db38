package bgvview

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"bgvfs/fs/internal/tree"
)

// spareBuffers holds those of texts that the kernel has taken, by the logarithm
// of their size. Fresh memory for each would cost more than rendering does.
var spareBuffers [bits.UintSize]sync.Pool

// buffer is a text that is recycled once all its holders have let go. One that never does keeps it valid.
type buffer struct {
	text    []byte
	holders atomic.Int32
}

// newBuffer returns an empty one with room for about size bytes, which two hold:
// its reader, and the follower that copies from it.
func newBuffer(size int) *buffer {
	class := bits.Len(uint(size))
	b, ok := spareBuffers[class].Get().(*buffer)
	switch {
	case ok:
	case size > tree.MaxSmall:
		b = &buffer{text: make([]byte, size)}
	default:
		b = &buffer{text: make([]byte, 1<<class)}
	}
	b.text = b.text[:0]
	b.holders.Store(2)
	return b
}

func (b *buffer) release() {
	if b != nil && b.holders.Add(-1) == 0 && cap(b.text) <= tree.MaxSmall {
		spareBuffers[bits.Len(uint(cap(b.text)))-1].Put(b)
	}
}
