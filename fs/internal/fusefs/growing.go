package fusefs

import (
	"bytes"
	"context"
	"io"
	"sync"
	"syscall"

	"bgvfs/fs/internal/tree"
)

// growthStep is the most that a growingFile takes from its stream at a time.
const growthStep = 128 << 10

// growingFile shows a stream, which has no size, to a kernel that does not read past a file's size.
// The kernel asks for the size before each read, and the file then grows by the stream's next part if
// the last part has been read. The reader must open the file with O_DIRECT, so that each byte is asked
// for once and in order.
type growingFile struct {
	mu     sync.Mutex  // guards the fields below
	stream tree.Stream // nil once it has ended
	offset int64       // of the first unread byte
	unread bytes.Buffer
}

func isGrowing(content tree.Content) bool {
	_, ok := content.(*growingFile)
	return ok
}

// grow takes the stream's next part, if the last has been read. It needs g.mu.
func (g *growingFile) grow(ctx context.Context) error {
	if g.unread.Len() > 0 || g.stream == nil {
		return nil
	}
	g.unread.Grow(growthStep)
	part := g.unread.AvailableBuffer()[:growthStep]
	n, err := g.stream.ReadAt(ctx, part, g.offset)
	g.unread.Write(part[:n])
	if err == io.EOF { //nolint:errorlint // a wrapped io.EOF means that a source ended too early
		g.stream = nil
		return nil
	}
	return err
}

func (g *growingFile) Size(ctx context.Context) (int64, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	err := g.grow(ctx)
	return g.offset + int64(g.unread.Len()), err
}

func (g *growingFile) ReadAt(ctx context.Context, p []byte, offset int64) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if offset != g.offset {
		return 0, syscall.ESPIPE
	}
	if err := g.grow(ctx); err != nil { // A kernel that has opened the file does not ask for its size.
		return 0, err
	}
	n, err := g.unread.Read(p)
	g.offset += int64(n)
	return n, err
}
