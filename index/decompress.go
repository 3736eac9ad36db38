package index

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

const (
	// A stream may expand to freeExpansion plus maxRatio times its compressed size.
	// Real dumps expand 5 to 30 times, but crafted deflate can reach 1,000 and zstd
	// 30,000.
	freeExpansion = 256 << 20
	maxRatio      = 250
	// maxWindow is what the zstd command accepts unless it is told otherwise, and twice that of xz -9.
	maxWindow = 128 << 20
)

// Decompress undoes gzip, zstd, bzip2, xz or zlib, which it knows by their magic,
// and passes other data through. Reading fails once the data has expanded beyond
// 256 MiB plus 250 times its compressed size.
func Decompress(r io.Reader) (io.ReadCloser, error) {
	d, err := newDecompressor(r)
	if err != nil {
		return nil, err
	}
	return d, nil
}

// input is a buffered reader that knows its position.
type input struct {
	*bufio.Reader
	source counter
}

type counter struct {
	io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.n += int64(n)
	return n, err
}

// newInput has a small buffer, because only the head is read of most files in a run.
func newInput(r io.Reader, offset int64) *input {
	in := &input{source: counter{r, offset}}
	in.Reader = bufio.NewReaderSize(&in.source, HeadSize)
	return in
}

func (in *input) offset() int64 { return in.source.n - int64(in.Buffered()) }

// skipRest passes over the bytes that follow the last compressed stream, as the gzip and
// bzip2 commands do, and returns io.EOF. The bytes are read so that the checksum of an
// enclosing zip member is still checked.
func (in *input) skipRest() error {
	if _, err := io.Copy(io.Discard, in.Reader); err != nil {
		return err
	}
	return io.EOF
}

// decompressor reads a stream in any of the compressions that [Decompress] knows, or in
// none.
type decompressor struct {
	in   *input
	out  counter
	gzip *gunzipper
	zstd *zstd.Decoder
}

func newDecompressor(r io.Reader) (d *decompressor, err error) {
	d = &decompressor{in: newInput(r, 0)}
	d.out.Reader = d.in
	magic, _ := d.in.Peek(6) // an error comes again with the first Read
	switch {
	case bytes.HasPrefix(magic, []byte(gzipMagic)):
		d.gzip = &gunzipper{in: d.in}
		d.out.Reader = d.gzip
	case bytes.HasPrefix(magic, []byte("\x28\xb5\x2f\xfd")), isSkippableFrame(magic):
		d.zstd, err = zstd.NewReader(d.in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		d.out.Reader = d.zstd
	case bytes.HasPrefix(magic, []byte("BZh")):
		d.out.Reader = newBunzipper(d.in)
	case string(magic) == "\xfd7zXZ\x00":
		d.out.Reader, err = xz.NewReader(d.in, maxWindow)
	case isZlib(magic):
		d.out.Reader, err = zlib.NewReader(d.in)
	}
	return d, explained(err)
}

// isZlib recognizes the headers that Python's zlib writes. joblib saves models with
// them.
func isZlib(magic []byte) bool {
	return len(magic) >= 2 && magic[0] == 0x78 && bytes.IndexByte([]byte{0x01, 0x5e, 0x9c, 0xda}, magic[1]) >= 0
}

// explained adds advice to the libraries' errors about a window that is too large, and
// reports truncated xz as io.ErrUnexpectedEOF.
func explained(err error) error {
	const advice = "it was compressed with a window over the limit of %d MiB; unpack it first, with %s"
	switch {
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf(advice, maxWindow>>20, "zstd -d --long=31")
	case errors.Is(err, xz.ErrMemlimit):
		return fmt.Errorf(advice, maxWindow>>20, "xz -d")
	case errors.Is(err, xz.ErrBuf):
		return io.ErrUnexpectedEOF
	}
	return err
}

// isSkippableFrame recognizes a zstd skippable frame, with which pzstd starts its
// files.
func isSkippableFrame(magic []byte) bool {
	return len(magic) >= 4 && magic[0]>>4 == 5 && string(magic[1:4]) == "\x2a\x4d\x18"
}

func (d *decompressor) compressed() bool { return d.out.Reader != io.Reader(d.in) }

func (d *decompressor) Read(p []byte) (int, error) {
	if d.out.n > freeExpansion+maxRatio*d.in.offset() {
		return 0, fmt.Errorf("the data expands beyond the limit of %d MiB plus %d times its compressed size; decompress the file first",
			freeExpansion>>20, maxRatio)
	}
	n, err := d.out.Read(p)
	return n, explained(err)
}

func (d *decompressor) Close() error {
	if d.zstd != nil {
		d.zstd.Close()
	}
	return nil
}

// Other bytes may follow bzip2, such as the padding of a tape block, and compress/bzip2
// has no option for that. After a stream it reads two bytes, and has a distinct error if
// they start no other stream, but it takes a single byte for truncation. So two zeros are
// added to its input, and that error marks every sound end.

const errAfterBzip2 = bzip2.StructuralError("bad magic value in continuation file")

// bunzipper reads concatenated bzip2 streams, and ignores what follows the last of them.
type bunzipper struct {
	in      *zeroPadded
	streams io.Reader
	err     error
}

func newBunzipper(in *input) *bunzipper {
	padded := &zeroPadded{input: in}
	return &bunzipper{in: padded, streams: bzip2.NewReader(padded)}
}

func (b *bunzipper) Read(p []byte) (n int, err error) {
	if b.err != nil {
		return 0, b.err
	}
	n, b.err = b.streams.Read(p)
	switch {
	case errors.Is(b.err, errAfterBzip2):
		b.err = b.in.skipRest()
	case b.in.zeros > 0: // the zeros were taken for a part of the stream
		n, b.err = 0, io.ErrUnexpectedEOF
	}
	return n, b.err
}

// zeroPadded adds two zeros to an input. compress/bzip2 calls only its ReadByte.
type zeroPadded struct {
	*input
	zeros int // how many have been read
}

func (z *zeroPadded) ReadByte() (byte, error) {
	next, err := z.input.ReadByte()
	if err != nil && errors.Is(err, io.EOF) && z.zeros < 2 {
		z.zeros++
		return 0, nil
	}
	return next, err
}
