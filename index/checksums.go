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

// A scan stores a CRC-32 for each 4 KiB block of a file, in lists of 4,096, and every
// later read checks the blocks that it touches. Comparing times and sizes would not be
// enough, because a file may change between a stat and a read. Files are read with
// pread and never mapped, because a mapped file that shrinks would kill the process.
const (
	blockSize     = 4 << 10
	blocksPerList = 4096
	listSpan      = blockSize * blocksPerList
	// maxSmallFile is the size up to which the only list of a file lies in its record, which spares a
	// run of thousands of dumps as many lookups and items in the cache.
	maxSmallFile = 64 * blockSize
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

var (
	errChanged = errors.New("the file has changed since it was indexed")
	errRemoved = errors.New("the file has been removed since it was indexed")
)

// listKey returns the key of a list of checksums. The key holds the offset at which the
// list ends. When a file grows, its last list therefore gets a new key, and the earlier
// Source can still read the shorter list.
func listKey(list, fileBytes int64) string {
	return fmt.Sprintf(".s%d", min((list+1)*listSpan, fileBytes))
}

// checksummer is a reader of a file that stores the checksums of the bytes that it
// returns.
type checksummer struct {
	file   io.Reader
	sink   codec.Sink
	offset int64
	list   []byte
	block  uint32
	ended  bool
	failed error // of the file or the sink, which is not damage
}

func (s *checksummer) Read(p []byte) (int, error) {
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

func (s *checksummer) endBlock() {
	s.list = binary.BigEndian.AppendUint32(s.list, s.block)
	s.block = 0
}

func (s *checksummer) endList() {
	s.failed = s.sink.Put(listKey((s.offset-1)/listSpan, s.offset), s.list)
	s.list = s.list[:0]
}

// finish stores the checksums of the last, partial block and list. It may be called
// twice.
func (s *checksummer) finish() error {
	if s.ended {
		return s.failed
	}
	s.ended = true
	if s.offset%blockSize != 0 {
		s.endBlock()
	}
	if s.failed == nil && len(s.list) > 0 && s.offset > maxSmallFile {
		s.endList()
	}
	return s.failed
}

// describe notes in a record what has been read, once finish has returned.
func (s *checksummer) describe(r *record) {
	r.FileBytes = s.offset
	r.Checksums = append([]byte(nil), s.list...) // The list of a larger file has been stored, and is empty.
}

func (s *Source) checksums(list int64) ([]byte, error) {
	if s.stream.FileBytes <= maxSmallFile {
		return s.stream.Checksums, nil
	}
	return s.lists.Get(list, func() ([]byte, int, error) {
		data, err := s.Get(listKey(list, s.stream.FileBytes))
		return data, cap(data), err
	})
}

// checkedFile reads the bytes of a source's file as they were indexed, or fails.
type checkedFile struct{ *Source }

const readSpan = 256 << 10

var readBuffers = sync.Pool{New: func() any { return new([readSpan]byte) }}

// ReadAt opens the file for each call, because there may be more sources than file
// descriptors. It avoids os.File, which would double the system calls for a typical
// graph.
func (f checkedFile) ReadAt(dst []byte, offset int64) (int, error) {
	fd, err := unix.Open(f.stream.Location(), readWithoutWaiting|unix.O_CLOEXEC, 0)
	if errors.Is(err, fs.ErrNotExist) {
		err = errRemoved
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w", f.stream.Path, err)
	}
	defer unix.Close(fd)
	buffer := readBuffers.Get().(*[readSpan]byte)
	defer readBuffers.Put(buffer)
	for rest := dst; len(rest) > 0; {
		start := offset - offset%blockSize
		end := (offset + int64(len(rest)) + blockSize - 1) / blockSize * blockSize
		blocks := buffer[:min(readSpan, end-start, f.stream.FileBytes-start)]
		if err := f.readBlocks(fd, blocks, start); err != nil {
			return 0, fmt.Errorf("%s: %w", f.stream.Path, err)
		}
		n := copy(rest, blocks[offset-start:])
		rest = rest[n:]
		offset += int64(n)
	}
	return len(dst), nil
}

// readBlocks fills dst from an offset at the start of a block, and verifies each block.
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
