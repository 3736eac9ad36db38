package fusefs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"syscall"
	"time"

	"bgvfs/fs/internal/tree"
)

// growthStep is the most that a growingFile takes from its stream at a time.
const growthStep = 128 << 10

// growingFile shows a stream, which has no size, in an openless mount, where the kernel
// does not read past a file's size. The kernel asks for the size before each read, and the
// file then grows by the stream's next part if the last part has been read. The reader
// must open the file with O_DIRECT, so that each byte is asked for once and in order.
type growingFile struct {
	closed chan struct{}
	close  func()

	mu      sync.Mutex  // guards the fields below
	stream  tree.Stream // nil once it has ended or is closed
	watched bool        // whether a goroutine waits for the reader to exit
	offset  int64       // of the first unread byte
	unread  bytes.Buffer
}

func newGrowingFile(stream tree.Stream) *growingFile {
	g := &growingFile{stream: stream, closed: make(chan struct{})}
	g.close = sync.OnceFunc(func() {
		close(g.closed)
		g.mu.Lock()
		defer g.mu.Unlock()
		g.endStream()
		g.unread = bytes.Buffer{}
	})
	return g
}

// endStream needs g.mu.
func (g *growingFile) endStream() {
	if g.stream != nil {
		g.stream.Stop()
		g.stream = nil
	}
}

func (g *growingFile) Size(ctx context.Context) (int64, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if r, ok := ctx.(*request); ok && !g.watched && r.thread != 0 {
		g.watched = true
		go g.closeAfter(processOf(r.thread))
	}
	if g.unread.Len() == 0 && g.stream != nil {
		g.unread.Grow(growthStep)
		part := g.unread.AvailableBuffer()[:growthStep]
		n, err := g.stream.ReadAt(ctx, part, g.offset)
		g.unread.Write(part[:n])
		if errors.Is(err, io.EOF) {
			g.endStream()
		} else if err != nil {
			return 0, err
		}
	}
	return g.offset + int64(g.unread.Len()), nil
}

func (g *growingFile) ReadAt(_ context.Context, p []byte, offset int64) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if offset != g.offset {
		return 0, syscall.ESPIPE
	}
	n, err := g.unread.Read(p)
	g.offset += int64(n)
	return n, err
}

// closeAfter closes the file when a process has exited, which is the only sign that an
// openless mount gets of a reader's going.
func (g *growingFile) closeAfter(process uint32) {
	for !errors.Is(syscall.Kill(int(process), 0), syscall.ESRCH) {
		select {
		case <-g.closed:
			return
		case <-time.After(recheck):
		}
	}
	g.close()
}
