package index

import (
	"io"

	"bgvfs/internal/source/container"
)

// origin says from where a stream's bytes can be read again after the scan.
type origin int

const (
	inFile   origin = iota
	inParent        // in the stream of its container
	nowhere         // the bytes cannot be read again, so the index stores a copy
)

// packed is a stream that may be compressed, as it lies in a file or a container.
type packed struct {
	content io.Reader
	origin  origin
	gzipped bool // the container has deflated it, and its content may be compressed as well
}

// unpacked is a stream that is being decompressed.
type unpacked struct {
	io.ReadCloser
	stream     io.Reader // what is still to be scanned
	origin     origin
	compressed bool
	// gzip is set if the stream can be read back from this reader's restart points.
	gzip *gunzipper
}

// relay is a reader whose source can be replaced.
type relay struct{ io.Reader }

// unpack starts to decompress a stream. For a member, the bytes read count against the
// container's budget. For a file, budget is nil.
func unpack(from packed, budget *container.Budget) (*unpacked, error) {
	var outer *gunzipper
	if from.gzipped {
		outer = &gunzipper{in: newInput(from.content, 0), noting: true}
		from.content = outer
	}
	content := &relay{from.content}
	plain, err := newDecompressor(content)
	if err != nil {
		return nil, err
	}
	in := &unpacked{ReadCloser: plain, stream: plain, origin: from.origin, compressed: from.gzipped || plain.compressed(), gzip: outer}
	if budget != nil {
		in.stream = budget.Meter(plain)
		// The compressed bytes count too. Padding after a stream gives no output, so a member
		// could otherwise have any amount of it read at no cost to the budget.
		if plain.compressed() {
			content.Reader = budget.Meter(content.Reader)
		}
	}
	switch {
	case outer != nil && plain.compressed():
		in.stopNoting()
	case plain.gzip != nil:
		in.gzip = plain.gzip
		in.gzip.noting = true
	}
	if from.origin == nowhere { // a restart point is of no use without the compressed bytes
		in.stopNoting()
	}
	return in, nil
}

// stopNoting gives up restart points, so that any pages of the stream are stored whole.
func (in *unpacked) stopNoting() {
	if in.gzip != nil {
		in.gzip.noting = false
		in.gzip = nil
	}
}
