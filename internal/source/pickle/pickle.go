// Package pickle takes the XGBoost models out of a Python pickle or a joblib file.
//
// A pickle is a program for a stack machine. [Walk] reads its opcodes in one pass, and never
// imports or calls what they name. In place of each Python object the stack holds a small
// summary (value.go), which is enough to skip the raw arrays that joblib puts between the
// opcodes, to tell what the objects around a booster do to its prediction (wrappers.go), and to
// spell an estimator's settings (repr.go). Strings and bytes are streamed (content.go), and all
// that is kept is bounded.
package pickle

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unsafe"

	"bgvfs/internal/source/booster"
)

// ErrNoModel means that no XGBoost booster was found in a pickle.
var ErrNoModel = errors.New("it is a Python pickle in which no XGBoost booster is found; one in the legacy binary format must be saved with save_model")

// headerless lists how protocols 0 and 1, which have no header, start an object of a class, a
// dictionary and a list.
var headerless = []string{"ccopy_reg\n", "ccopyreg\n", "(dp0\n", "(lp0\n", "}q\x00", "]q\x00"}

// Starts reports whether head starts a pickle.
func Starts(head []byte) bool {
	if len(head) >= 2 && head[0] == opProto && head[1] >= 2 && head[1] <= 5 {
		return true
	}
	return slices.ContainsFunc(headerless, func(start string) bool { return bytes.HasPrefix(head, []byte(start)) })
}

const maxNesting = 8 // of pickles within pickles

// findings are shared by a pickle and the pickles within it.
type findings struct {
	memory
	visit    booster.Visitor
	boosters []*found
	// transformers are the first few classes of scikit-learn's transformers that the file holds.
	transformers []string
	// settingBytes counts the settings that boosters have been given.
	settingBytes int
}

// machine is the state of the walk of one pickle.
type machine struct {
	*findings
	in      *bufio.Reader
	content *bufio.Reader // reused for each string
	stack   []*value
	marks   []int // positions in stack
	memo    memo
	// inEstimator is set while the attributes of one of XGBoost's estimators are read.
	inEstimator bool
}

// Walk visits each booster of an uncompressed pickle, and of any pickles that follow it.
func Walk(r io.Reader, visit booster.Visitor) error {
	f := &findings{visit: visit}
	defer f.finish()
	in := bufio.NewReader(r)
	for {
		err := f.walk(in)
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return fmt.Errorf("the pickle cannot be read to its end: %w", err)
		}
		if next, _ := in.Peek(startSize); !Starts(next) {
			return nil
		}
	}
}

// walk reads one pickle, up to its STOP.
func (f *findings) walk(in *bufio.Reader) error {
	if len(f.machines) > maxNesting {
		return errors.New("pickles are nested too deeply")
	}
	m := &machine{findings: f, in: in, content: bufio.NewReaderSize(nil, 2*maxText)}
	f.machines = append(f.machines, m)
	defer func() { f.machines = slices.Delete(f.machines, len(f.machines)-1, len(f.machines)) }()
	for {
		opcode, err := in.ReadByte()
		if err != nil || opcode == opStop {
			return err
		}
		if err := m.step(opcode); err != nil {
			return err
		}
		if err := f.countOpcode(); err != nil {
			return err
		}
	}
}

// This part bounds the memory of a walk. One bound covers a pickle and all the pickles within it.
//
// A value can grow while the memo or another place on the stack refers to it, so no running total
// would be right. The values are measured from time to time instead. One opcode adds little, as
// maxText, maxRepr, maxSteps and maxAttributes bound a value.

const (
	maxBytes          = 96 << 20
	opcodesPerMeasure = 1 << 17

	wordBytes      = 8
	stringBytes    = 2 * wordBytes
	memoEntryBytes = 4 * wordBytes // A map has room for about twice its entries.
	boosterBytes   = 2 << 10       // The caller keeps a record of each booster.
)

var errTooLarge = fmt.Errorf("its stack, memo and list of boosters take more than %d MiB", maxBytes>>20)

// maxSettingBytes is a bound of its own, so that a file with very many boosters still shows them all.
const maxSettingBytes = 32 << 20

// limitSettings counts the settings that a booster has by now, and takes them away if there is no room.
func (f *findings) limitSettings(saved *booster.Saved) {
	f.settingBytes += booster.Size(saved.Settings)
	if f.settingBytes > maxSettingBytes {
		saved.Settings = []booster.Setting{booster.LeftOut}
	}
}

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
	if v == opaque || v == none || v == pythonTrue || v == pythonFalse {
		return 0
	}
	bytes := int(unsafe.Sizeof(*v)) + len(v.text) + len(v.repr)
	for _, a := range v.attributes {
		bytes += int(unsafe.Sizeof(a)) + len(a.key) + len(a.text)
	}
	for _, s := range v.steps {
		bytes += int(unsafe.Sizeof(s)) + len(s.class)
	}
	return bytes
}
