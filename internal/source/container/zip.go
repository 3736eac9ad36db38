package container

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"
)

// This file walks a zip by its central directory, in the order of the members' offsets.
// Members that overlap are refused. A zip whose directory cannot be read is walked by
// walkZipHeaders instead.

const (
	zipLocalMagic = "PK\x03\x04"
	zipEndMagic   = "PK\x05\x06"
	zipEncrypted  = 1 << 0
	gzipHeader    = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
)

var (
	errEncrypted    = errors.New("it is encrypted: unpack the zip with its password (unzip, or 7z x), and give the folder")
	errOverlap      = errors.New("the zip's members overlap, as in a zip bomb")
	errBigDirectory = fmt.Errorf("the zip's directory is larger than the limit of %d MiB; unpack it first", maxDirectory>>20)
)

// Zip is the kind of a zip file.
var Zip = &Kind{Name: "zip", Seeks: true, Extensions: []string{".zip"}, Starts: startsZip, Members: walkZip}

func startsZip(head []byte) bool {
	// A zip that was allowed to be split starts with either marker, even if it has one part.
	head = bytes.TrimPrefix(head, []byte("PK\x07\x08"))
	head = bytes.TrimPrefix(head, []byte("PK00"))
	return bytes.HasPrefix(head, []byte(zipLocalMagic)) || bytes.HasPrefix(head, []byte(zipEndMagic))
}

// unreadable returns the reason why a member with these flags and this compression
// method cannot be read, or nil if it can be read.
func unreadable(flags, method uint16) error {
	switch {
	case flags&zipEncrypted != 0:
		return errEncrypted
	case method != zip.Store && method != zip.Deflate:
		return fmt.Errorf("it is packed with zip method %d, and only deflate is read: unpack the zip (7z x), and give the folder", method)
	}
	return nil
}

// rationed is a reader that fails once it has given too many bytes or directory entries.
// It bounds the zip's directory, all of which archive/zip holds in memory.
type rationed struct {
	from           io.ReaderAt
	bytes, entries int
	lifted         bool // set once the directory has been read
}

func (r *rationed) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.from.ReadAt(p, offset)
	if r.lifted {
		return n, err
	}
	r.bytes += n
	r.entries += bytes.Count(p[:n], []byte(zipDirectoryMagic))
	switch {
	case r.bytes > maxDirectory:
		return 0, errBigDirectory
	case r.entries > 2*maxEntries: // the count is rough, as the end of the file is read repeatedly
		return 0, errEntries
	}
	return n, err
}

type zipEntry struct {
	*zip.File
	offset int64
	err    error
}

func walkZip(content Content, budget *Budget, visit func(Member) error) error {
	whole := &rationed{from: content.Whole}
	archive, err := zip.NewReader(whole, content.Whole.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		ended := walkZipHeaders(content.Whole, budget, visit)
		pastLimit := errors.Is(err, errBigDirectory) || errors.Is(err, errEntries)
		if pastLimit && (errors.Is(ended, errNoDirectory) || errors.Is(ended, errNoSize)) {
			return err
		}
		return ended
	}
	whole.lifted = true
	entries := make([]zipEntry, min(len(archive.File), maxEntries+1))
	for i := range entries {
		offset, err := archive.File[i].DataOffset()
		entries[i] = zipEntry{archive.File[i], offset, err}
	}
	slices.SortStableFunc(entries, func(a, b zipEntry) int { return cmp.Compare(a.offset, b.offset) })
	var end int64
	for _, entry := range entries {
		if err := budget.CountEntries(1); err != nil {
			return err
		}
		// What zip read from a pipe or a device has the mode of that source, and is a file.
		if entry.Mode()&(fs.ModeDir|fs.ModeSymlink) != 0 {
			continue
		}
		if entry.err == nil {
			if entry.offset <= end {
				return errOverlap
			}
			end = entry.offset + int64(min(entry.CompressedSize64, uint64(content.Whole.Size())))
		}
		if err := visit(entry.member()); err != nil {
			return err
		}
	}
	return nil
}

func (e zipEntry) member() Member {
	m := Member{Name: zipName(e.Name), ModTime: e.modTime(), Err: cmp.Or(e.err, unreadable(e.Flags, e.Method))}
	if m.Err != nil {
		return m
	}
	if e.Method == zip.Store {
		m.Offset = e.offset
		m.Content, m.Err = e.Open()
		return m
	}
	// The deflated bytes are wrapped as gzip, because the index can already read a gzip
	// stream from the middle.
	var deflated io.Reader
	deflated, m.Err = e.OpenRaw()
	trailer := binary.LittleEndian.AppendUint32(nil, e.CRC32)
	trailer = binary.LittleEndian.AppendUint32(trailer, uint32(e.UncompressedSize64))
	m.Content = io.MultiReader(strings.NewReader(gzipHeader), deflated, bytes.NewReader(trailer))
	m.Offset = e.offset - int64(len(gzipHeader))
	m.Gzipped = true
	return m
}

// modTime returns the zero time if the zip recorded none. A DOS time has no zone, and is
// local time, as it is for unzip. archive/zip gives it in UTC, and gives another zone if
// the entry has an exact time as well.
func (e zipEntry) modTime() time.Time {
	t := e.Modified
	hasDOSTime := e.ModifiedDate != 0
	switch {
	case t.Year() < 1980:
		return time.Time{}
	case hasDOSTime && t.Location() == time.UTC:
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, time.Local)
	}
	return t
}

// zipName turns the backslashes that some Windows tools write between folders into
// slashes. A name that is not UTF-8 is in a code page that the zip does not state. In
// Shift JIS, GBK and Big5, the second byte of a character may equal a backslash, so a byte
// that may be such a second byte is left alone.
func zipName(name string) string {
	if utf8.ValidString(name) {
		return strings.ReplaceAll(name, `\`, "/")
	}
	slashed := []byte(name)
	for i := 0; i < len(slashed); i++ {
		switch {
		case slashed[i] > 0x80:
			i++
		case slashed[i] == '\\':
			slashed[i] = '/'
		}
	}
	return string(slashed)
}

// A zip's central directory is at the end of the file, and may be cut off or damaged. Each
// member is preceded by a local header, so the members can still be read in order from
// the start. That walk always ends in an error, which says what is wrong with the rest of
// the file.

const (
	zipDirectoryMagic = "PK\x01\x02"
	zipSizesFollow    = 1 << 3
	// maxDescriptor is the most that lies between a member and the next header.
	maxDescriptor = 24
)

var (
	errNoDirectory = errors.New("the zip's directory is cut off or damaged")
	errNoSize      = errors.New("the zip's directory cannot be read, and a member's size is only there")
)

// localHeader comes before each member of a zip, after its magic.
type localHeader struct {
	Version, Flags, Method, Time, Date uint16
	CRC32, Packed, Unpacked            uint32
	NameLength, ExtraLength            uint16
}

// walkZipHeaders visits the members of a zip by their local headers.
func walkZipHeaders(whole *io.SectionReader, budget *Budget, visit func(Member) error) error {
	in := bufio.NewReaderSize(io.NewSectionReader(whole, 0, whole.Size()), 64<<10)
	for {
		ahead, _ := in.Peek(maxDescriptor + len(zipLocalMagic))
		gap := strings.Index(string(ahead), zipLocalMagic)
		switch {
		case gap < 0 && strings.Contains(string(ahead), zipDirectoryMagic):
			return errNoDirectory
		case gap < 0 && len(ahead) <= maxDescriptor:
			return io.ErrUnexpectedEOF
		case gap < 0:
			return zip.ErrFormat
		}
		_, _ = in.Discard(gap + len(zipLocalMagic))
		if err := budget.CountEntries(1); err != nil {
			return err
		}
		err := visitAtHeader(in, budget, visit)
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		}
		if err != nil {
			return err
		}
	}
}

// visitAtHeader visits the member whose local header is next, and reads past its content.
func visitAtHeader(in *bufio.Reader, budget *Budget, visit func(Member) error) error {
	var header localHeader
	if err := binary.Read(in, binary.LittleEndian, &header); err != nil {
		return err
	}
	name := make([]byte, header.NameLength)
	if _, err := io.ReadFull(in, name); err != nil {
		return err
	}
	if _, err := in.Discard(int(header.ExtraLength)); err != nil {
		return err
	}
	if err := unreadable(header.Flags, header.Method); err != nil {
		return err
	}
	member := Member{Name: zipName(string(name)), Offset: Scattered}
	isFolder := strings.HasSuffix(member.Name, "/")
	switch {
	case header.Method == zip.Deflate:
		member.Content = flate.NewReader(in) // given a bufio.Reader, flate reads nothing past the member
	case header.Packed == math.MaxUint32, header.Packed == 0 && header.Flags&zipSizesFollow != 0 && !isFolder:
		return errNoSize
	default:
		member.Content = io.LimitReader(in, int64(header.Packed))
	}
	if !isFolder {
		if err := visit(member); err != nil {
			return err
		}
	}
	_, err := io.Copy(io.Discard, budget.Meter(member.Content))
	return err
}
