package bgvview

import (
	"math/bits"
	"sync"

	"bgvfs/fs/internal/tree"
)

// spareBuffers holds those of texts that the kernel has taken, by the logarithm
// of their size. Fresh memory for each would cost more than rendering does.
var spareBuffers [bits.UintSize]sync.Pool

func sizeClass(size int) int { return bits.Len(uint(max(size, 1) - 1)) }

// copyOf returns text in a buffer that may be recycled.
func copyOf(text []byte) []byte {
	class := sizeClass(len(text))
	if spare, ok := spareBuffers[class].Get().(*[]byte); ok {
		return append((*spare)[:0], text...)
	}
	return append(make([]byte, 0, 1<<class), text...)
}

// recycle takes a buffer that nobody else holds.
func recycle(buffer []byte) {
	if len(buffer) <= tree.MaxSmall {
		spareBuffers[sizeClass(cap(buffer))].Put(&buffer)
	}
}
