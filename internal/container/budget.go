package container

import (
	"fmt"
	"io"
)

// The limits that docs/limits.md states.
const (
	maxEntries   = 100_000
	maxNesting   = 4
	maxName      = 1024
	maxDirectory = 16 << 20
	freeBytes    = 256 << 20
	maxRatio     = 250
)

var (
	errEntries  = fmt.Errorf("it has more than the limit of %d entries; unpack it first", maxEntries)
	errNesting  = fmt.Errorf("containers are nested beyond the limit of %d; unpack the outer ones first", maxNesting)
	errLongName = fmt.Errorf("a member's name is longer than the limit of %d bytes", maxName)
	errUnpacked = fmt.Errorf("the members expand beyond the limit of %d MiB plus %d times the file's size; unpack it first", freeBytes>>20, maxRatio)
)

// Budget is what one file may still cost, with all the containers within it.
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

func (b *Budget) countEntry() error {
	b.entries++
	if b.entries > maxEntries {
		b.spent = errEntries
	}
	return b.spent
}

// Meter charges what is read from a member's unpacked content, and fails past the limit.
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
