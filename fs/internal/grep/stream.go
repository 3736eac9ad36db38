package grep

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"sync"
	"syscall"

	"bgvfs/fs/internal/tree"
)

// stream is an open file of replies. Like a pipe, it has no size and is read in order.
type stream struct {
	open context.Context // ends when the file is closed
	stop context.CancelFunc

	mu      sync.Mutex // guards the fields below
	search  *Search    // nil after the last reply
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

// nextReply waits a moment for what the search finds. It needs s.mu.
func (s *stream) nextReply() reply {
	result, end := s.search.Next(s.open)
	if end != nil {
		s.search = nil
		if !errors.Is(end, io.EOF) {
			result.Faults = []string{"the search stopped: " + end.Error()}
		}
	}
	return reply{result, end != nil}
}
