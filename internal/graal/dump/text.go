package dump

import (
	"context"
	"math/bits"
	"sync"
	"sync/atomic"
)

// Text is the text of a graph, with a line for each node. Its memory is used again
// once all its holders have called Release, as fresh memory for each text would cost
// more than rendering does. A holder that never calls Release is safe: the memory is
// then left to the collector, and not reused.
type Text struct {
	Bytes   []byte
	holders atomic.Int32
}

// maxRecycled is the size of the largest text whose memory is used again.
const maxRecycled = 8 << 20

// spareTexts holds released texts, by the logarithm of their capacity.
var spareTexts [bits.UintSize]sync.Pool

// newText returns an empty text with room for about size bytes. It has two holders:
// its reader, and the follower that will copy lines from it.
func newText(size int) *Text {
	class := bits.Len(uint(size))
	t, ok := spareTexts[class].Get().(*Text)
	switch {
	case ok:
	case size > maxRecycled:
		t = &Text{Bytes: make([]byte, size)}
	default:
		t = &Text{Bytes: make([]byte, 1<<class)}
	}
	t.Bytes = t.Bytes[:0]
	t.holders.Store(2)
	return t
}

// Release says that the caller no longer uses the bytes.
func (t *Text) Release() {
	if t != nil && t.holders.Add(-1) == 0 && cap(t.Bytes) <= maxRecycled {
		spareTexts[bits.Len(uint(cap(t.Bytes)))-1].Put(t)
	}
}

// Text renders graph n.
func (c *Contents) Text(ctx context.Context, n int) (*Text, error) {
	f := takeFollower(c.Dump, n)
	g, err := f.decode(ctx, c, n)
	if err != nil {
		return nil, err
	}
	text := newText(c.TextSize(n))
	text.Bytes, err = f.writer.AppendGraph(ctx, text.Bytes, c.Entry(n).Title, g)
	if err != nil {
		return nil, err
	}
	f.written.Release()
	f.written = text
	f.release()
	return text, nil
}

// TextSize estimates the size of the text of graph n, without decoding the graph.
func (c *Contents) TextSize(n int) int {
	const bytesPerProp, bytesPerFile = 52, 2048
	return bytesPerProp*c.Entry(n).NodeProps + bytesPerFile
}
