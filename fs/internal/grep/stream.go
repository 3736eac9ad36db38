package grep

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"sync"
	"syscall"
	"time"

	"bgvfs/fs/internal/tree"
)

// heartbeat is the longest that a read waits before it gets an empty reply. The command
// catches signals, and can act on one only between reads.
const heartbeat = 50 * time.Millisecond

// stream is an open file of replies. Like a pipe, it has no size and is read in order.
type stream struct {
	open context.Context // ends when the file is closed
	stop context.CancelFunc

	mu      sync.Mutex // guards the fields below
	search  *Search    // nil after the last reply
	round   chan reply // nil unless a round is under way
	encoder *gob.Encoder
	unread  bytes.Buffer
	offset  int64
}

var _ tree.Stream = (*stream)(nil)

func newStream(search *Search) *stream {
	s := &stream{search: search}
	s.open, s.stop = context.WithCancel(context.Background())
	s.encoder = gob.NewEncoder(&s.unread)
	return s
}

func (s *stream) Stop() { s.stop() }

func (*stream) Size(context.Context) (int64, error) { return 0, nil }

func (s *stream) ReadAt(_ context.Context, p []byte, offset int64) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if offset != s.offset {
		return 0, syscall.ESPIPE
	}
	if s.unread.Len() == 0 && s.search != nil {
		if err := s.encoder.Encode(s.nextReply()); err != nil {
			return 0, err
		}
	}
	n, err := s.unread.Read(p)
	s.offset += int64(n)
	return n, err
}

// nextReply waits a moment for a round of the search. It needs s.mu.
func (s *stream) nextReply() reply {
	if s.round == nil {
		s.round = startRound(s.open, s.search)
	}
	select {
	case r := <-s.round:
		s.round = nil
		if r.Last {
			s.search = nil
		}
		return r
	case <-time.After(heartbeat):
		return reply{}
	}
}

func startRound(ctx context.Context, search *Search) chan reply {
	round := make(chan reply, 1)
	go func() {
		result, end := search.Next(ctx)
		if end != nil && !errors.Is(end, io.EOF) {
			result.fail("the search stopped", end)
		}
		round <- reply{result, end != nil}
	}()
	return round
}
