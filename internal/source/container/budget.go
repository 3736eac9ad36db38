package container

import (
	"fmt"
	"io"
)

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
