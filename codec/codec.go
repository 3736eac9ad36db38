// Package codec defines what the format packages bgv, ubjson and mix have in common.
//
// A dump can be far larger than memory, so each format is read in two steps. Its Scan
// function reads the uncompressed stream once, and puts records into a [Sink] that say
// where each part is. Its reader later takes a [Store], which returns those records and
// the stream's bytes at any offset, and decodes only the part that is asked for.
// Package index provides both the Sink and the Store.
//
// The records are private to their format and may change in any release. A change to
// one must raise the constant schema in index/seal.go, so that older indexes are
// rebuilt.
//
// A stream that is cut short or corrupt is still read as far as it is whole, and a
// [Damage] describes the fault.
package codec

import (
	"errors"
	"fmt"
	"io"
)

// Sink stores the records that a scan makes. Put must copy value if it keeps it,
// because the scan reuses that memory.
type Sink interface {
	Put(key string, value []byte) error
}

// Store returns the bytes of a scanned stream, and the records that its scan put into a
// [Sink]. For an unknown key, the error of Get is [io/fs.ErrNotExist].
type Store interface {
	io.ReaderAt
	Get(key string) ([]byte, error)
}

// Opener returns a reader at the start of the same input each time it is called.
// Conversions that need two passes over their input take an Opener.
type Opener func() (io.Reader, error)

// Damage says where and why a stream stops being readable. What comes before
// Offset is whole.
type Damage struct {
	Truncated bool
	Offset    int64  // in the uncompressed stream
	Within    string // such as "graph 3"; may be empty
	Cause     string
}

// NewDamage returns the Damage for an error at an offset. The stream counts as
// truncated if err wraps [io.ErrUnexpectedEOF].
func NewDamage(offset int64, within string, err error) *Damage {
	d := &Damage{Truncated: errors.Is(err, io.ErrUnexpectedEOF), Offset: offset, Within: within, Cause: err.Error()}
	if d.Cause == io.ErrUnexpectedEOF.Error() {
		d.Cause = "the data ends there"
	}
	return d
}

func (d *Damage) Error() string {
	state, within := "corrupt", ""
	if d.Truncated {
		state = "truncated"
	}
	if d.Within != "" {
		within = ", in " + d.Within
	}
	return fmt.Sprintf("%s at byte %d%s: %s", state, d.Offset, within, d.Cause)
}
