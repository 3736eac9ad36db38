package pickle

import (
	"errors"
	"io"
	"math"
	"strconv"
)

// This file skips joblib's arrays. In place of a NumPy array joblib pickles a wrapper that
// has its shape and dtype. The elements follow the wrapper's BUILD as raw bytes, or as a
// pickle of their own if they are Python objects.

const dtypeClass = "numpy.dtype"

// array is what a dtype, or the state of a wrapper, tells of an array.
type array struct {
	count, itemSize int64
	holdsObjects    bool
	isPadded        bool // a byte comes first, which counts the bytes of padding after it
}

// dtypeNamed reads a dtype's code, such as f8. The dtype's state corrects the size of a string.
func dtypeNamed(code string) array {
	if code == "" {
		return array{}
	}
	size, _ := strconv.ParseInt(code[1:], 10, 64) // an unknown size is 0
	return array{itemSize: size, holdsObjects: code[0] == 'O'}
}

// dtypeState reads a tuple as the state of a dtype. The size there is -1 if the code has it.
func dtypeState(items []*value) (a array) {
	const sizeAt, flagsAt, hasObjectFlag = 5, 7, 1
	if len(items) <= flagsAt {
		return a
	}
	if size := items[sizeAt].number; size > 0 && size <= math.MaxInt32 {
		a.itemSize = size
	}
	a.holdsObjects = items[flagsAt].number&hasObjectFlag != 0
	return a
}

func (m *machine) skipArray(wrapper *value, a array) error {
	if a.holdsObjects {
		first := len(m.stepsBefore)
		err := m.walk(m.in)
		wrapper.boosters.add(span{first, len(m.stepsBefore)})
		return err
	}
	if a.count < 0 || a.itemSize < 0 || a.count > math.MaxInt64/2/max(a.itemSize, 1) {
		return errors.New("an array of joblib has an impossible size")
	}
	size := a.count * a.itemSize
	if a.isPadded {
		padding, err := m.in.ReadByte()
		if err != nil {
			return err
		}
		size += int64(padding)
	}
	_, err := io.CopyN(io.Discard, m.in, size)
	return err
}
