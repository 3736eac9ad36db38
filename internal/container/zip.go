package container

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

const (
	zipLocalMagic = "PK\x03\x04"
	zipEndMagic   = "PK\x05\x06"
	zipEncrypted  = 1 << 0
	gzipHeader    = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
)

var (
	errEncrypted    = errors.New("it is encrypted: unpack the zip with its password (unzip, or 7z x), and give the folder")
	errOverlap      = errors.New("the zip's members overlap, as in a zip bomb")
	errBigDirectory = errors.New("the zip's directory is too large to hold")
)

func startsZip(head []byte) bool {
	return bytes.HasPrefix(head, []byte(zipLocalMagic)) || bytes.HasPrefix(head, []byte(zipEndMagic))
}

// unreadable says why a member with such a header cannot be read, or returns nil.
func unreadable(flags, method uint16) error {
	switch {
	case flags&zipEncrypted != 0:
		return errEncrypted
	case method != zip.Store && method != zip.Deflate:
		return fmt.Errorf("it is packed with zip method %d, and only deflate is read: unpack the zip (7z x), and give the folder", method)
	}
	return nil
}

// rationed bounds what archive/zip reads of a directory, as it holds all of that in memory.
type rationed struct {
	from io.ReaderAt
	left int64
}

func (r *rationed) ReadAt(p []byte, offset int64) (int, error) {
	r.left -= int64(len(p))
	if r.left < 0 {
		return 0, errBigDirectory
	}
	return r.from.ReadAt(p, offset)
}

type zipEntry struct {
	*zip.File
	offset int64
	err    error
}

func walkZip(content Content, budget *Budget, visit func(Member) error) error {
	whole := &rationed{content.Whole, maxDirectory}
	archive, err := zip.NewReader(whole, content.Whole.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return walkZipHeaders(content.Whole, budget, visit)
	}
	whole.left = math.MaxInt64
	entries := make([]zipEntry, min(len(archive.File), maxEntries+1))
	for i := range entries {
		offset, err := archive.File[i].DataOffset()
		entries[i] = zipEntry{archive.File[i], offset, err}
	}
	slices.SortStableFunc(entries, func(a, b zipEntry) int { return cmp.Compare(a.offset, b.offset) })
	var end int64
	for _, entry := range entries {
		if err := budget.countEntry(); err != nil {
			return err
		}
		if !entry.Mode().IsRegular() {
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
	m := Member{Name: zipName(e.Name), Err: cmp.Or(e.err, unreadable(e.Flags, e.Method))}
	if e.Modified.Year() >= 1980 { // an earlier one stands for none
		m.ModTime = e.Modified
	}
	if m.Err != nil {
		return m
	}
	if e.Method == zip.Store {
		m.Offset = e.offset
		m.Content, m.Err = e.Open()
		return m
	}
	// As gzip, it can be read from the middle as any gzip file can.
	var deflated io.Reader
	deflated, m.Err = e.OpenRaw()
	trailer := binary.LittleEndian.AppendUint32(nil, e.CRC32)
	trailer = binary.LittleEndian.AppendUint32(trailer, uint32(e.UncompressedSize64))
	m.Content = io.MultiReader(strings.NewReader(gzipHeader), deflated, bytes.NewReader(trailer))
	m.Offset = e.offset - int64(len(gzipHeader))
	m.Gzipped = true
	return m
}

// zipName allows for the Windows tools that part folders with backslashes.
func zipName(name string) string { return strings.ReplaceAll(name, `\`, "/") }
