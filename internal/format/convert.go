package format

import (
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize/english"

	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/codec/ubjson"
	"bgvfs/internal/edit"
)

// Remarks are what a conversion has to say of an output that it wrote.
type Remarks struct {
	Notes    []string // what it filled in or masked
	Warnings []string // what other programs may fail on
}

// job holds the options of one conversion, and collects its remarks.
type job struct {
	Remarks
	version   bgv.Version
	unchecked bool
	unmasked  bool
	fromJSON  bool
	edits     []edit.Edit
}

// Convert writes the input as the target says. For a damaged binary input it
// writes all that is whole, and returns the [*codec.Damage]. After any other
// error the output is of no use.
func Convert(w io.Writer, in *Input, to Target) (Remarks, error) {
	write, err := conversionOf(in.Format, to)
	if err == nil && len(to.Edits) > 0 {
		write, err = editing(in.Format, to, write)
	}
	if err != nil {
		return Remarks{}, err
	}
	out, err := to.compress(w)
	if err != nil {
		return Remarks{}, err
	}
	defer in.close()
	j := &job{version: to.BGVVersion, unchecked: to.Unchecked, unmasked: to.Unmasked, fromJSON: in.Format == JSON, edits: to.Edits}
	j.Warnings = append(j.Warnings, in.warnings...)
	err = write(out, in.open, j)
	if in.damage != nil && (err == nil || errors.As(err, new(*codec.Damage))) {
		err = in.damage
	}
	closeErr := out.Close()
	if closeErr != nil && (err == nil || errors.As(err, new(*codec.Damage))) {
		return Remarks{}, closeErr
	}
	return j.Remarks, err
}

// Choices lists the formats for a message.
func Choices() string { return english.WordSeries(Names(), "or") }

// conversionOf finds the function that turns the input's format into the target, or says
// why there is none.
func conversionOf(input string, to Target) (conversion, error) {
	from, into := Named(input), Named(to.Format)
	switch {
	case into == nil:
		return nil, fmt.Errorf("unknown format %q: use %s", to.Format, Choices())
	case to.BGVVersion != (bgv.Version{}) && into.Name != BGV:
		return nil, fmt.Errorf("a BGV version was given, but the output is %s", into.title)
	case to.Exact && from.Name == UBJSON && into.Name == JSON:
		return plainly(ubjson.ToExactJSON), nil
	case to.Exact:
		return nil, fmt.Errorf("--exact is for turning UBJSON into JSON, not %s into %s: leave it out", from.title, into.title)
	case from.Name == JSON && into.Name == JSON:
		return nil, errors.New("the input is JSON already: convert it to bgv, ubj or mix")
	case from.Name == JSON:
		return into.fromJSON, nil
	case into.Name == JSON:
		return plainly(from.toJSON), nil
	case from == into:
		return from.transcode, nil
	}
	return nil, fmt.Errorf("%s cannot become %s, as they hold different things: convert it to json or %s", from.title, into.title, from.Name)
}

// plainly adapts a function that takes no options and makes no remarks.
func plainly(convert func(io.Writer, codec.Opener) error) conversion {
	return func(w io.Writer, open codec.Opener, _ *job) error { return convert(w, open) }
}

// onePass adapts a conversion that reads its input only once.
func onePass(convert func(io.Writer, io.Reader) error) func(io.Writer, codec.Opener) error {
	return func(w io.Writer, open codec.Opener) error {
		content, err := open()
		if err != nil {
			return err
		}
		return convert(w, content)
	}
}
