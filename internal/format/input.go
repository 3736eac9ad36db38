package format

import (
	"cmp"
	"errors"
	"io"

	"bgvfs/index"
)

// Input is content of a known format, which can be read any number of times,
// by one goroutine at a time.
type Input struct {
	Format string // BGV, UBJSON, MIX or JSON

	source    io.ReaderAt
	size      int64
	isPickled bool
	reading   io.ReadCloser
}

// Inspect tells the format of content that may be compressed, as [Tell] does.
func Inspect(r io.ReaderAt, size int64, suggested *Format, weight Weight) (*Input, error) {
	in := &Input{source: r, size: size}
	defer in.close()
	content, err := in.open()
	if err != nil {
		return nil, err
	}
	head, err := io.ReadAll(io.LimitReader(content, index.HeadSize))
	if len(head) == 0 { // a fault further on comes again in the conversion, with its place
		return nil, cmp.Or(err, errors.New("it is empty"))
	}
	told := Tell(head, suggested, weight)
	if told.refusal != nil {
		return nil, told.refusal
	}
	in.Format = told.Name
	in.isPickled = told == pickled
	if in.isPickled {
		return in, in.checkPickle()
	}
	return in, nil
}

// Describes returns the binary format that the input is, or that its JSON stands for.
func (in *Input) Describes() string {
	if in.Format != JSON {
		return in.Format
	}
	for _, f := range table {
		if f.isExport != nil && in.passes(f.isExport) {
			return f.Name
		}
	}
	return UBJSON
}

// passes leaves a failure to read for the conversion to report.
func (in *Input) passes(test func(io.Reader) bool) bool {
	defer in.close()
	content, err := in.open()
	return err == nil && test(content)
}

// open starts at the beginning, and ends the reading before it.
func (in *Input) open() (content io.Reader, err error) {
	in.close()
	in.reading, err = index.Decompress(io.NewSectionReader(in.source, 0, in.size))
	if err == nil && in.isPickled {
		in.reading = unpickled(in.reading)
	}
	return in.reading, err
}

func (in *Input) close() {
	if in.reading != nil {
		in.reading.Close()
		in.reading = nil
	}
}
