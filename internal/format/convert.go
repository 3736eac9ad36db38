package format

import (
	"errors"
	"fmt"
	"io"

	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/codec/mix"
	"bgvfs/codec/ubjson"
)

// Convert writes the input as the target says. For a damaged binary input it
// writes all that is whole, and returns the [*codec.Damage]. After any other
// error the output is of no use.
func Convert(w io.Writer, in *Input, to Target) error {
	if err := check(in, to); err != nil {
		return err
	}
	out, err := to.compress(w)
	if err != nil {
		return err
	}
	defer in.close()
	err = write(out, in, to)
	if closeErr := out.Close(); closeErr != nil && (err == nil || errors.As(err, new(*codec.Damage))) {
		return closeErr
	}
	return err
}

var formatNames = map[string]string{BGV: "BGV", UBJSON: "UBJSON", MIX: "MIX", JSON: "JSON"}

func check(in *Input, to Target) error {
	from, into := formatNames[in.Format], formatNames[to.Format]
	switch {
	case from == "":
		return fmt.Errorf("unknown format %q: use bgv, ubj, mix or json", in.Format)
	case into == "":
		return fmt.Errorf("unknown format %q: use bgv, ubj, mix or json", to.Format)
	case to.BGVVersion != (bgv.Version{}) && to.Format != BGV:
		return fmt.Errorf("a BGV version was given, but the output is %s", into)
	case in.Format == JSON && to.Format == JSON:
		return errors.New("the input is JSON already: convert it to bgv, ubj or mix")
	case in.Format != JSON && to.Format != JSON && in.Format != to.Format:
		return fmt.Errorf("%s cannot become %s, as they hold different things: convert it to json or %s", from, into, in.Format)
	}
	return nil
}

func write(w io.Writer, in *Input, to Target) error {
	switch [2]string{in.Format, to.Format} {
	case [2]string{BGV, JSON}:
		return bgv.ToJSON(w, in.open)
	case [2]string{JSON, BGV}:
		return bgv.FromJSON(w, in.open, to.BGVVersion)
	case [2]string{BGV, BGV}:
		return bgv.Transcode(w, in.open, to.BGVVersion)
	case [2]string{UBJSON, JSON}:
		return ubjson.ToJSON(w, in.open)
	case [2]string{JSON, UBJSON}:
		return ubjson.FromJSON(w, in.open)
	case [2]string{UBJSON, UBJSON}:
		return ubjson.Transcode(w, in.open)
	}
	content, err := in.open()
	switch {
	case err != nil:
		return err
	case in.Format == JSON:
		return mix.FromJSON(w, content)
	case to.Format == JSON:
		return mix.ToJSON(w, content)
	}
	return mix.Transcode(w, content)
}
