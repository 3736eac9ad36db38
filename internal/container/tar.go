package container

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"strings"
)

const tarBlock = 512

// startsTar goes by the header's checksum, as the oldest tar has no magic.
func startsTar(head []byte) bool {
	if len(head) < tarBlock || len(bytes.Trim(head[:tarBlock], "\x00")) == 0 {
		return false
	}
	_, err := tar.NewReader(bytes.NewReader(head[:tarBlock])).Next()
	return !errors.Is(err, tar.ErrHeader)
}

type counter struct {
	from io.Reader
	n    int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.from.Read(p)
	c.n += int64(n)
	return n, err
}

func walkTar(content Content, budget *Budget, visit func(Member) error) error {
	position := &counter{from: content.Stream}
	archive := tar.NewReader(position) // which does not read ahead
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, position) // a compression's checksum comes last
			return err
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		if err := budget.countEntry(); err != nil {
			return err
		}
		member := Member{Name: header.Name, ModTime: header.ModTime, Content: archive, Offset: position.n}
		switch {
		case isSparse(header):
			member.Offset = Scattered
		case header.Typeflag != tar.TypeReg:
			continue
		}
		if err := visit(member); err != nil {
			return err
		}
	}
}

func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return header.Typeflag == tar.TypeGNUSparse
}
