// Package container walks the members of zip and tar archives and of packet
// captures, within limits. It writes no file: a member's name is only a name.
package container

import (
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"bgvfs/internal/pcap"
)

// Kind is a row of the table of containers.
type Kind struct {
	Name string
	// Seeks is set if a walk needs Content.Whole in place of Content.Stream.
	Seeks bool
	// Reassembles is set if every member is Scattered.
	Reassembles bool

	extensions []string // in lower case
	starts     func(head []byte) bool
	walk       func(Content, *Budget, func(Member) error) error
}

var table = []*Kind{
	{Name: "zip", Seeks: true, extensions: []string{".zip"}, starts: startsZip, walk: walkZip},
	{Name: "tar", extensions: []string{".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tzst"}, starts: startsTar, walk: walkTar},
	{Name: "pcap", Reassembles: true, extensions: []string{".pcap", ".pcapng", ".cap"}, starts: pcap.Starts, walk: walkPcap},
}

// Named returns the kind with a name, or nil.
func Named(name string) *Kind {
	for _, kind := range table {
		if kind.Name == name {
			return kind
		}
	}
	return nil
}

// ShownBy returns the kind of container that starts with head, or nil.
func ShownBy(head []byte) *Kind {
	for _, kind := range table {
		if kind.starts(head) {
			return kind
		}
	}
	return nil
}

// HasExtension reports whether a name is that of a container, which may be compressed.
func HasExtension(name string) bool {
	name = strings.ToLower(name)
	if slices.Contains([]string{".gz", ".zst", ".bz2", ".xz"}, path.Ext(name)) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return slices.ContainsFunc(table, func(kind *Kind) bool { return slices.Contains(kind.extensions, path.Ext(name)) })
}

// Content is a container's bytes, decompressed.
type Content struct {
	Stream io.Reader
	Whole  *io.SectionReader
}

// Scattered is the Offset of a member whose content is no one part of the container.
const Scattered = -1

// Member is a regular file in a container.
type Member struct {
	Name    string
	ModTime time.Time // may be zero
	// Err says why the member cannot be read. Nothing below is then set.
	Err error
	// Content can be read until the walk goes on.
	Content io.Reader
	// Offset is where Content starts in the container.
	Offset int64
	// Gzipped is set if the container deflated the member. Content then has a gzip
	// header and trailer, in whose place the container has other bytes.
	Gzipped bool
}

// Walk visits the members in order. It returns the damage or limit that ended it, or visit's error.
func (k *Kind) Walk(content Content, budget *Budget, visit func(Member) error) error {
	if err := budget.enter(); err != nil {
		return err
	}
	defer budget.leave()
	return k.walk(content, budget, func(m Member) error {
		if len(m.Name) > maxName {
			return errLongName
		}
		if strings.HasPrefix(path.Base(m.Name), "._") { // where macOS keeps a file's attributes
			return nil
		}
		if err := visit(m); err != nil {
			return err
		}
		return budget.spent
	})
}
