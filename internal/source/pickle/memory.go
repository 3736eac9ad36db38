package pickle

import (
	"fmt"
	"unsafe"
)

// This file bounds the memory of a walk. One bound covers a pickle and all the pickles within it.
//
// A value can grow while the memo or another place on the stack refers to it, so no running total
// would be right. The values are measured from time to time instead. One opcode adds little, as
// maxText and maxSteps bound a value.

const (
	maxBytes          = 64 << 20
	opcodesPerMeasure = 1 << 17

	wordBytes      = 8
	stringBytes    = 2 * wordBytes
	memoEntryBytes = 4 * wordBytes // A map has room for about twice its entries.
	boosterBytes   = 2 << 10       // The caller keeps a record of each booster.
)

var errTooLarge = fmt.Errorf("its stack, memo and list of boosters take more than %d MiB", maxBytes>>20)

// memory is what a walk holds.
type memory struct {
	// machines are those of the pickles that are being read, outermost first.
	machines []*machine
	opcodes  int
	// valueBytes is what the machines held when they were last measured.
	valueBytes int
	// lastingBytes stay until the walk ends.
	lastingBytes int
}

// keep counts bytes that stay until the walk ends.
func (m *memory) keep(bytes int) error {
	m.lastingBytes += bytes
	return m.check()
}

func (m *memory) countOpcode() error {
	m.opcodes++
	if m.opcodes%opcodesPerMeasure != 0 {
		return nil
	}
	m.valueBytes = 0
	for _, machine := range m.machines {
		m.valueBytes += machine.measure()
	}
	return m.check()
}

func (m *memory) check() error {
	if m.valueBytes+m.lastingBytes > maxBytes {
		return errTooLarge
	}
	return nil
}

// measure returns the bytes that a machine holds. A value counts once for each place that has it.
func (m *machine) measure() int {
	clear(m.stack[len(m.stack):cap(m.stack)]) // Values that were taken off the stack would stay alive there.
	bytes := wordBytes * (cap(m.stack) + cap(m.marks))
	for _, v := range m.stack {
		bytes += v.bytes()
	}
	for _, v := range m.memo.values {
		bytes += memoEntryBytes + v.bytes()
	}
	return bytes
}

func (v *value) bytes() int {
	if v == opaque || v == none {
		return 0
	}
	bytes := int(unsafe.Sizeof(*v)) + len(v.text)
	for _, s := range v.steps {
		bytes += int(unsafe.Sizeof(s)) + len(s.class)
	}
	return bytes
}
