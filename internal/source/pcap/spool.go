package pcap

import (
	"bufio"
	"bytes"
	"io"
	"os"
)

// maxPending is how many bytes all streams together keep in memory.
const maxPending = 8 << 20

// spool holds many growing streams. New bytes wait in memory, and when there are too many,
// all of them are appended to one unlinked file. Each stream remembers which ranges of
// that file are its own.
type spool struct {
	file    *os.File // nil until memory is full
	size    int64
	waiting []*spooled // those with pending bytes
	pending int
}

// spooled is a stream: its extents in the file, and then its pending bytes.
type spooled struct {
	extents []extent
	pending []byte
}

type extent struct{ offset, size int64 }

func (s *spool) add(stream *spooled, data []byte) {
	if len(stream.pending) == 0 {
		s.waiting = append(s.waiting, stream)
	}
	stream.pending = append(stream.pending, data...)
	s.pending += len(data)
}

// makeRoom moves the pending bytes to the file, if they are too many.
func (s *spool) makeRoom() error {
	if s.pending < maxPending {
		return nil
	}
	if s.file == nil {
		file, err := os.CreateTemp("", "bgvfs-pcap-")
		if err != nil {
			return err
		}
		s.file = file
		if err := os.Remove(file.Name()); err != nil {
			return err
		}
	}
	out := bufio.NewWriterSize(s.file, 64<<10)
	for _, stream := range s.waiting {
		_, _ = out.Write(stream.pending) // Flush returns any error
		size := int64(len(stream.pending))
		stream.extents = append(stream.extents, extent{s.size, size})
		stream.pending = nil
		s.size += size
	}
	s.waiting = nil
	s.pending = 0
	return out.Flush()
}

func (s *spool) open(stream *spooled) io.Reader {
	var parts []io.Reader
	for _, e := range stream.extents {
		parts = append(parts, io.NewSectionReader(s.file, e.offset, e.size))
	}
	return io.MultiReader(append(parts, bytes.NewReader(stream.pending))...)
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is needed
	}
}
