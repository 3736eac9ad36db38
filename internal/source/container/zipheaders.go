package container

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/klauspost/compress/flate"
)

// This file reads a zip whose central directory, at the end of the file, is cut off or
// damaged. Each member is preceded by a local header, so the members can be read in order
// from the start. The walk always ends in an error, which says what is wrong with the rest
// of the file.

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
