// Package container walks the members of a file that holds other files. [Zip] and [Tar]
// are the kinds that it has, and another package may define a [Kind] too. [Kind.Walk]
// visits each member with its content and, where it has one, its offset, so that the index
// can later read the member in place. One [Budget] bounds the cost of a file with all
// containers nested in it. The package writes nothing under a member's name, so a name
// such as ../x does no harm.
package container

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"bgvfs/internal/text/names"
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
func Extension(name string) string { return path.Ext(Uncompressed(strings.ToLower(name))) }

// Uncompressed returns a name without the extension of a compression.
func Uncompressed(name string) string {
	if slices.Contains([]string{".gz", ".zst", ".bz2", ".xz"}, path.Ext(name)) {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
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

// docs/reference/limits.md states these limits, and must change with them.
const (
	maxEntries   = 100_000
	maxNesting   = 4
	maxName      = 1024
	maxDirectory = 128 << 20 // room for maxEntries names of maxName bytes
	freeBytes    = 256 << 20
	maxRatio     = 250
)

var (
	errEntries  = fmt.Errorf("it has more than the limit of %d entries; unpack it first", maxEntries)
	errNesting  = fmt.Errorf("containers are nested beyond the limit of %d; unpack the outer ones first", maxNesting)
	errLongName = fmt.Errorf("a member's name is longer than the limit of %d bytes", maxName)
	errUnpacked = fmt.Errorf("the members expand beyond the limit of %d MiB plus %d times the file's size; unpack it first", freeBytes>>20, maxRatio)
)

// Budget bounds the entries, the depth and the unpacked bytes of one file, with all the
// containers within it. It keeps a small archive that expands enormously from filling the
// memory or the disk.
type Budget struct {
	entries, depth int
	bytes          int64
	spent          error // once it is set, every walk ends
}

// NewBudget returns the budget of a file with a size.
func NewBudget(size int64) *Budget { return &Budget{bytes: freeBytes + maxRatio*size} }

func (b *Budget) enter() error {
	if b.depth == maxNesting {
		return errNesting
	}
	b.depth++
	return nil
}

func (b *Budget) leave() { b.depth-- }

// CountEntries charges the budget for n entries, and returns an error once it is spent.
func (b *Budget) CountEntries(n int) error {
	b.entries += n
	if b.entries > maxEntries {
		b.spent = errEntries
	}
	return b.spent
}

// Meter returns a reader that charges the budget for each byte, and fails once the budget
// is spent.
func (b *Budget) Meter(unpacked io.Reader) io.Reader { return metered{unpacked, b} }

type metered struct {
	from   io.Reader
	budget *Budget
}

func (m metered) Read(p []byte) (int, error) {
	if m.budget.bytes < 0 {
		m.budget.spent = errUnpacked
		return 0, errUnpacked
	}
	n, err := m.from.Read(p)
	m.budget.bytes -= int64(n)
	return n, err
}

// Paths gives each member of one container a unique relative path. No path has a ".."
// component, or is also the folder of another member.
type Paths struct {
	budget  *Budget
	folders map[string]string // from a folder's wanted path to the path that it was given
	taken   names.Set
}

// NewPaths returns Paths that charge each folder as an entry.
func NewPaths(budget *Budget) *Paths { return &Paths{budget: budget, folders: map[string]string{}} }

// Claim returns the path for a member's name. A ".." becomes "_..", and a name that is
// taken gets ~2, ~3 and so on.
func (p *Paths) Claim(name string) string {
	var parts []string
	for part := range strings.SplitSeq(name, "/") {
		switch part {
		case "", ".":
		case "..":
			parts = append(parts, "_..")
		default:
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return p.taken.Claim("_")
	}
	var dir string
	for _, part := range parts[:len(parts)-1] {
		wanted := path.Join(dir, part)
		if p.folders[wanted] == "" {
			p.folders[wanted] = p.taken.Claim(wanted)
			_ = p.budget.CountEntries(1) // if this spends the budget, Walk fails once the member has been visited
		}
		dir = p.folders[wanted]
	}
	return p.taken.Claim(path.Join(dir, parts[len(parts)-1]))
}
