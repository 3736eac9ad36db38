package index

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"sync"

	"golang.org/x/sys/unix"

	"bgvfs/codec"
)

// Every block that is read from a source is checked against what was indexed.
// Times and sizes cannot promise that: a file may change between a stat and a read.
const (
	blockSize     = 4 << 10
	blocksPerList = 4096
	listSpan      = blockSize * blocksPerList
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

var (
	errChanged = errors.New("the file has changed since it was indexed")
	errRemoved = errors.New("the file has been removed since it was indexed")
)

// listKey names a list of checksums by where it ends, as a growing file's last
// list is written again while the earlier one is in use.
func listKey(list, fileBytes int64) string {
	return fmt.Sprintf(".s%d", min((list+1)*listSpan, fileBytes))
}

// summer passes a file on, and records the checksums of what was read.
type summer struct {
	file   io.Reader
	sink   codec.Sink
	offset int64
	list   []byte
	block  uint32
	ended  bool
	failed error // of the file or the sink, which is not damage
}

func (s *summer) Read(p []byte) (int, error) {
	n, err := s.file.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		s.failed = err
	}
	for rest := p[:n]; len(rest) > 0 && s.failed == nil; {
		part := min(len(rest), int(blockSize-s.offset%blockSize))
		s.block = crc32.Update(s.block, castagnoli, rest[:part])
		rest = rest[part:]
		s.offset += int64(part)
		if s.offset%blockSize == 0 {
			s.endBlock()
		}
		if s.offset%listSpan == 0 {
			s.endList()
		}
	}
	if s.failed != nil {
		return 0, s.failed
	}
	return n, err
}

func (s *summer) endBlock() {
	s.list = binary.BigEndian.AppendUint32(s.list, s.block)
	s.block = 0
}

func (s *summer) endList() {
	s.failed = s.sink.Put(listKey((s.offset-1)/listSpan, s.offset), s.list)
	s.list = s.list[:0]
}

func (s *summer) finish() error {
	if s.ended {
		return s.failed
	}
	s.ended = true
	if s.offset%blockSize != 0 {
		s.endBlock()
	}
	if s.failed == nil && len(s.list) > 0 {
		s.endList()
	}
	return s.failed
}

func (s *Source) checksums(list int64) ([]byte, error) {
	return s.lists.Get(list, func() ([]byte, int, error) {
		data, err := s.Get(listKey(list, s.record.FileBytes))
		return data, cap(data), err
	})
}

// checkedFile reads the bytes of a source's file as they were indexed, or fails.
type checkedFile struct{ *Source }

const readSpan = 256 << 10

var readBuffers = sync.Pool{New: func() any { return new([readSpan]byte) }}

// ReadAt opens the file each time, as there may be more sources than
// descriptors. An os.File would double the system calls for a typical graph.
func (f checkedFile) ReadAt(dst []byte, offset int64) (int, error) {
	fd, err := unix.Open(f.record.location(), readWithoutWaiting|unix.O_CLOEXEC, 0)
	if errors.Is(err, fs.ErrNotExist) {
		err = errRemoved
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w", f.record.Path, err)
	}
	defer unix.Close(fd)
	buffer := readBuffers.Get().(*[readSpan]byte)
	defer readBuffers.Put(buffer)
	for rest := dst; len(rest) > 0; {
		start := offset - offset%blockSize
		end := (offset + int64(len(rest)) + blockSize - 1) / blockSize * blockSize
		blocks := buffer[:min(readSpan, end-start, f.record.FileBytes-start)]
		if err := f.readBlocks(fd, blocks, start); err != nil {
			return 0, fmt.Errorf("%s: %w", f.record.Path, err)
		}
		n := copy(rest, blocks[offset-start:])
		rest = rest[n:]
		offset += int64(n)
	}
	return len(dst), nil
}

func (f checkedFile) readBlocks(fd int, dst []byte, offset int64) error {
	for done := 0; done < len(dst); {
		n, err := unix.Pread(fd, dst[done:], offset+int64(done))
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return err
		case n == 0:
			return errChanged
		default:
			done += n
		}
	}
	var list []byte
	for ; len(dst) > 0; offset += blockSize {
		if list == nil || offset%listSpan == 0 {
			var err error
			list, err = f.checksums(offset / listSpan)
			if err != nil {
				return err
			}
		}
		n := min(len(dst), blockSize)
		if crc32.Checksum(dst[:n], castagnoli) != binary.BigEndian.Uint32(list[offset%listSpan/blockSize*4:]) {
			f.differs.Store(true)
			return errChanged
		}
		dst = dst[n:]
	}
	return nil
}
