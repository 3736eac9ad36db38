// Package pickle takes the XGBoost models out of a Python pickle or a joblib file.
//
// A pickle is a program for a stack machine. [Walk] reads its opcodes in one pass, and never
// imports or calls what they name. In place of each Python object the stack holds a small
// summary (value.go), which is enough to skip the raw arrays that joblib puts between the
// opcodes, and to tell which steps of a pipeline precede a booster. Strings and bytes are
// streamed (content.go), and all that is kept has one bound (memory.go).
package pickle

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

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
	visit booster.Visitor
	// stepsBefore has, for each booster so far, the classes that transform its input.
	stepsBefore [][]string
}

// machine is the state of the walk of one pickle.
type machine struct {
	*findings
	in      *bufio.Reader
	content *bufio.Reader // reused for each string
	stack   []*value
	marks   []int // positions in stack
	memo    memo
}

// Walk visits each booster of an uncompressed pickle, and of any pickles that follow it. For
// each booster it returns the classes of the pipeline's steps before it, also after an error.
func Walk(r io.Reader, visit booster.Visitor) (stepsBefore [][]string, err error) {
	found := &findings{visit: visit}
	in := bufio.NewReader(r)
	for {
		err := found.walk(in)
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return found.stepsBefore, fmt.Errorf("the pickle cannot be read to its end: %w", err)
		}
		if next, _ := in.Peek(startSize); !Starts(next) {
			return found.stepsBefore, nil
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
