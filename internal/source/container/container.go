// Package container walks the members of a file that holds other files. [Zip] and [Tar]
// are the kinds that it has, and another package may define a [Kind] too. [Kind.Walk]
// visits each member with its content and, where it has one, its offset, so that the index
// can later read the member in place. One [Budget] bounds the cost of a file with all
// containers nested in it. The package writes nothing under a member's name, so a name
// such as ../x does no harm.
package container

import (
	"io"
	"path"
	"slices"
	"strings"
	"time"
)

// Kind describes a format of containers.
type Kind struct {
	Name string
	// Seeks is set if a walk needs Content.Whole in place of Content.Stream.
	Seeks bool
	// Reassembles is set if every member is Scattered.
	Reassembles bool
	// Extensions are those of such files, in lower case.
	Extensions []string
	// Starts reports whether a file's first bytes show this kind.
	Starts func(head []byte) bool
	// Members is the part of [Kind.Walk] that differs between kinds. It must count each
	// entry in the budget.
	Members func(content Content, budget *Budget, visit func(Member) error) error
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
	return k.Members(content, budget, func(m Member) error {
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
