package container

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"path"
	"strings"
)

const (
	tarBlock = 512
	// tarNonFiles lists the type flags of a symbolic link, two kinds of device, a folder, a
	// named pipe and a global header, and then GNU's flags for a folder's listing, the rest
	// of a file from another volume, and a volume's label. As in tar itself, an entry of an
	// unknown type is a regular file.
	tarNonFiles = "23456gDMV"
)

// Tar is the kind of a tar file.
var Tar = &Kind{Name: "tar", Extensions: []string{".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tzst"}, Starts: startsTar, Members: walkTar}

// startsTar reports whether head starts with a tar header. It tests the header's checksum,
// because the oldest tar format has no magic number.
func startsTar(head []byte) bool {
	if len(head) < tarBlock || len(bytes.Trim(head[:tarBlock], "\x00")) == 0 {
		return false
	}
	_, err := tar.NewReader(bytes.NewReader(head[:tarBlock])).Next()
	return !errors.Is(err, tar.ErrHeader)
}

// counter counts the bytes that are read, which gives the offset of each member.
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
	archive := tar.NewReader(position) // tar.Reader does not read ahead, so the count is exact
	earlier := map[string]linkTarget{}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, position) // a compression's checksum comes last
			return err
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		if err := budget.CountEntries(1); err != nil {
			return err
		}
		member := Member{Name: header.Name, ModTime: header.ModTime, Content: archive, Offset: position.n}
		entriesBefore := budget.entries
		switch {
		case header.Typeflag == tar.TypeLink:
			target, found := earlier[path.Join("/", header.Linkname)]
			// A file that is given to tar twice is stored as a link to itself.
			if !found || path.Join("/", header.Linkname) == path.Join("/", header.Name) {
				continue
			}
			if err := budget.CountEntries(target.entries); err != nil {
				return err
			}
			member = Member{Name: header.Name, ModTime: header.ModTime, LinkTo: target.name}
		case strings.IndexByte(tarNonFiles, header.Typeflag) >= 0:
			continue
		case isSparse(header):
			member.Offset = Scattered
		}
		if err := visit(member); err != nil {
			return err
		}
		earlier[path.Join("/", header.Name)] = linkTarget{header.Name, budget.entries - entriesBefore}
	}
}

// linkTarget is a member to which a later hard link may refer.
type linkTarget struct {
	name string
	// entries counts what the member holds, if it is a container. Each link shows all of
	// those entries again, and so is charged for them.
	entries int
}

func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return header.Typeflag == tar.TypeGNUSparse
}
