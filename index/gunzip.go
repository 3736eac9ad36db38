package index

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
)

// This file gives random access to gzip. Inflating can start at the boundary of any
// deflate block, given the boundary's position in bits and the 32 KiB of output before
// it. During a scan the gunzipper notes such restart points, and the pager stores the
// nearest one for each page. A file may concatenate several gzip streams.

const gzipMagic = "\x1f\x8b"

// restartPoint holds all that is needed to inflate from a boundary between two deflate
// blocks.
type restartPoint struct {
	compressed, uncompressed int64
	bit                      uint8
	window                   []byte
}

func (p restartPoint) appendTo(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint64(dst, uint64(p.compressed))
	dst = binary.BigEndian.AppendUint64(dst, uint64(p.uncompressed))
	dst = append(dst, p.bit)
	return append(dst, p.window...)
}

func parseRestartPoint(data []byte) restartPoint {
	return restartPoint{int64(binary.BigEndian.Uint64(data)), int64(binary.BigEndian.Uint64(data[8:])), data[16], data[17:]}
}

// gunzipper reads gzip. Unlike the library's reader it can note restart
// points, and start from one.
type gunzipper struct {
	in       *input
	inflater io.Reader // nil between streams
	resumed  bool      // reading began inside this stream, so its checksum cannot be checked
	checksum uint32
	produced int64

	noting bool
	points []restartPoint
}

func resumeGunzip(file io.ReaderAt, size int64, from restartPoint) *gunzipper {
	const bytesPerRead = 32 << 10 // Each read opens the file.
	rest := bufio.NewReaderSize(io.NewSectionReader(file, from.compressed, size-from.compressed), bytesPerRead)
	in := newInput(rest, from.compressed)
	inflater := flate.NewReaderOpts(in.Reader, flate.WithResumeFrom(flate.InflateCheckpoint{BitOffset: from.bit, Window: from.window}))
	return &gunzipper{in: in, inflater: inflater, resumed: true}
}

func (g *gunzipper) Read(p []byte) (int, error) {
	for {
		if g.inflater == nil {
			if err := g.startStream(); err != nil {
				return 0, err
			}
		}
		n, err := g.inflater.Read(p)
		g.checksum = crc32.Update(g.checksum, crc32.IEEETable, p[:n])
		g.produced += int64(n)
		if errors.Is(err, io.EOF) {
			err = g.endStream()
		}
		if n > 0 || err != nil || len(p) == 0 {
			return n, err
		}
	}
}

func (g *gunzipper) startStream() error {
	// Like gzip itself, pass over the zeros that block devices and tar pad with.
	for {
		next, _ := g.in.Peek(1)
		if len(next) == 0 || next[0] != 0 {
			break
		}
		_, _ = g.in.Discard(1)
	}
	next, err := g.in.Peek(len(gzipMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if !bytes.HasPrefix([]byte(gzipMagic), next) {
		return g.in.skipRest()
	}
	if _, err := gzip.NewReader(g.in.Reader); err != nil { // reads the header and no more
		return err
	}
	g.resumed = false
	g.checksum = 0
	if !g.noting {
		g.inflater = flate.NewReader(g.in.Reader)
		return nil
	}
	start := restartPoint{compressed: g.in.offset(), uncompressed: g.produced}
	g.note(start)
	g.inflater = flate.NewReaderOpts(g.in.Reader, flate.WithEobCallback(func(c flate.InflateCheckpoint) {
		if !c.Final {
			g.note(restartPoint{start.compressed + c.CompressedOffset, start.uncompressed + c.UncompressedOffset, c.BitOffset, c.Window})
		}
	}))
	return nil
}

func (g *gunzipper) endStream() error {
	var trailer [8]byte
	if _, err := io.ReadFull(g.in, trailer[:]); err != nil {
		return io.ErrUnexpectedEOF
	}
	g.inflater = nil
	if !g.resumed && binary.LittleEndian.Uint32(trailer[:]) != g.checksum {
		return gzip.ErrChecksum
	}
	return nil
}

// note keeps a restart point, unless it is close to the previous one.
func (g *gunzipper) note(p restartPoint) {
	const spacing = 32 << 10
	if g.noting && (len(g.points) == 0 || p.uncompressed-g.points[len(g.points)-1].uncompressed >= spacing) {
		p.window = bytes.Clone(p.window)
		g.points = append(g.points, p)
	}
}

// pointBefore returns the last restart point at or before an uncompressed offset. It
// drops the earlier points, so offsets must not decrease from one call to the next.
func (g *gunzipper) pointBefore(offset int64) restartPoint {
	for len(g.points) > 1 && g.points[1].uncompressed <= offset {
		g.points = g.points[1:]
	}
	return g.points[0]
}
