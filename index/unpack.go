package index

import (
	"errors"
	"io"

	"bgvfs/codec"
	"bgvfs/internal/container"
)

// place is where a stream's bytes can be read again, after the scan.
type place int

const (
	inFile   place = iota
	inParent       // in the stream of its container
	nowhere        // so the index has to hold them
)

// packed is a stream as a file or a container has it.
type packed struct {
	content io.Reader
	place   place
	gzipped bool // by its container, besides any compression of its own
}

// unpacked is a stream that is being decompressed.
type unpacked struct {
	io.ReadCloser
	stream     io.Reader // what is still to be scanned
	place      place
	compressed bool
	gzip       *gunzipper // if its restart points lead into the stream
}

// relay is a reader whose source can be replaced.
type relay struct{ io.Reader }

// unpack charges a member's bytes to the budget, which is nil for a file.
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
	in := &unpacked{ReadCloser: plain, stream: plain, place: from.place, compressed: from.gzipped || plain.compressed(), gzip: outer}
	if budget != nil {
		in.stream = budget.Meter(plain)
		if plain.compressed() { // any amount of padding decompresses to nothing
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
	return in, nil
}

func (in *unpacked) stopNoting() {
	if in.gzip != nil {
		in.gzip.noting = false
		in.gzip = nil
	}
}

// recorded is a stream whose faults end it, and are kept as damage.
type recorded interface {
	io.Reader
	outcome() (size int64, damage *codec.Damage)
}

func (in *unpacked) open(paged bool, out *sink) recorded {
	if in.place == nowhere {
		in.stopNoting()
	}
	if paged {
		return &pager{from: in.stream, gzip: in.gzip, sink: out}
	}
	return &unpaged{from: in.stream}
}

// unpaged passes on a stream of which the index keeps nothing.
type unpaged struct {
	from   io.Reader
	size   int64
	damage *codec.Damage
}

func (u *unpaged) Read(p []byte) (int, error) {
	if u.damage != nil {
		return 0, io.EOF
	}
	n, err := u.from.Read(p)
	u.size += int64(n)
	if err != nil && !errors.Is(err, io.EOF) {
		u.damage = codec.NewDamage(u.size, "the packed data", err)
		err = io.EOF
	}
	return n, err
}

func (u *unpaged) outcome() (int64, *codec.Damage) { return u.size, u.damage }
