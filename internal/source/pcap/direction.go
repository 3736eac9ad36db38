package pcap

import (
	"bufio"
	"bytes"
	"io"
	"os"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/reassembly"

	"bgvfs/internal/source/pcap/timed"
)

// direction is what one end of one connection sent. It receives its bytes from the
// assembler, in order, and writes them to the spool as timed chunks.
type direction struct {
	name  string
	use   int           // counts the connections with these addresses and ports, from 1
	id    gopacket.Flow // a made-up pair of hosts, by which the assembler tells those connections apart
	spool *spool
	spooled

	first  reassembly.Sequence // of its first byte
	next   reassembly.Sequence // of the byte after those that are spooled
	sent   reassembly.Sequence // of the byte after the last that is known to have been sent
	time   int64               // of the last chunk
	closed bool
}

var _ reassembly.Stream = (*direction)(nil)

// arrival is what the assembler remembers of a segment.
type arrival struct {
	direction *direction
	// info is all that the assembler gives back of a segment, so its Length is used to
	// carry the sequence number that follows the segment.
	info gopacket.CaptureInfo
}

func (a *arrival) GetCaptureInfo() gopacket.CaptureInfo { return a.info }

// factory gives the assembler the direction that a segment was already assigned to.
type factory struct{}

func (factory) New(_, _ gopacket.Flow, _ *layers.TCP, context reassembly.AssemblerContext) reassembly.Stream {
	return context.(*arrival).direction
}

// Accept accepts every segment. It starts the stream without waiting for a SYN, because
// the capture may have begun after the SYN was sent.
func (d *direction) Accept(_ *layers.TCP, _ gopacket.CaptureInfo, _ reassembly.TCPFlowDirection, _ reassembly.Sequence, start *bool, _ reassembly.AssemblerContext) bool {
	*start = true
	return true
}

// ReassembledSG splits the bytes that are now in order into their original segments, so
// that each chunk has its own time.
func (d *direction) ReassembledSG(parts reassembly.ScatterGather, _ reassembly.AssemblerContext) {
	size, _ := parts.Lengths()
	_, _, _, lost := parts.Info()
	data := parts.Fetch(size)
	for done := 0; done < size; {
		lost = max(lost, 0)
		info := parts.CaptureInfo(done)
		length := d.next.Add(lost).Difference(reassembly.Sequence(info.Length))
		if length <= 0 || length > size-done {
			length = size - done
		}
		// A segment that arrived early could not be read until the bytes before it had
		// come, so times never go backwards.
		d.time = max(d.time, info.Timestamp.UnixNano())
		d.write(lost, data[done:done+length])
		done += length
		lost = 0
	}
}

func (d *direction) ReassemblyComplete(reassembly.AssemblerContext) bool { return true }

func (d *direction) write(lost int, data []byte) {
	header := timed.Header{Time: d.time, Lost: uint32(lost), Size: uint32(len(data))}
	d.spool.add(&d.spooled, header.Append(make([]byte, 0, timed.HeaderSize)))
	d.spool.add(&d.spooled, data)
	d.next = d.next.Add(lost + len(data))
}

// finish records the bytes that are missing at the end of the stream. If the file is cut
// short and the stream is still open, it adds an incomplete chunk header, so that the
// stream reads as cut short too.
func (d *direction) finish(fileIsCut bool) {
	if lost := d.next.Difference(d.sent); lost > 0 {
		d.write(lost, nil)
	}
	if fileIsCut && !d.closed {
		d.spool.add(&d.spooled, []byte{0})
	}
}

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
