// Package container walks the members of zip and tar archives and of packet captures.
// [ShownBy] finds the [Kind] from a file's first bytes, and [Kind.Walk] visits each member
// with its content and, where it has one, its offset, so that the index can later read the
// member in place. One [Budget] bounds the cost of a file with all containers nested in
// it. The package writes nothing under a member's name, so a name such as ../x does no
// harm.
package container

import (
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"bgvfs/internal/source/pcap"
)

// Kind describes a container format: zip, tar or pcap.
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

// Extension returns a name's extension in lower case, passing over that of a
// compression: for "run.TAR.gz" it returns ".tar".
func Extension(name string) string {
	name = strings.ToLower(name)
	if slices.Contains([]string{".gz", ".zst", ".bz2", ".xz"}, path.Ext(name)) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return path.Ext(name)
}

// HasExtension reports whether a name has the [Extension] of a container.
func HasExtension(name string) bool {
	return slices.ContainsFunc(table, func(kind *Kind) bool { return slices.Contains(kind.extensions, Extension(name)) })
}

// Content is a container's decompressed bytes. Whole is set if the kind Seeks, and Stream
// otherwise.
type Content struct {
	Stream io.Reader
	Whole  *io.SectionReader
}

// Scattered is the Offset of a member that cannot be read from one range of the
// container's bytes.
const Scattered = -1

// Member is a regular file in a container, or a hard link to such a file.
type Member struct {
	Name    string
	ModTime time.Time // may be zero
	// Err says why the member cannot be read. Nothing below is then set.
	Err error
	// LinkTo is set for a hard link, and is the Name of the latest member that has the
	// link's content. Nothing below is then set.
	LinkTo string
	// Content is valid until the visit returns.
	Content io.Reader
	// Offset is where Content starts in the container.
	Offset int64
	// Gzipped is set if the container deflated the member. Content is then the deflated
	// bytes within a made-up gzip header and trailer, and Offset is where that header
	// would start.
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
