package format

import (
	"errors"
	"fmt"
	"io"

	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/internal/edit/bgvedit"
	"bgvfs/internal/edit/ubjedit"
	"bgvfs/internal/parallel"
	"bgvfs/internal/spool"
)

// This file holds the conversions that make edits while they copy a dump.

// editing returns the conversion that edits a dump and writes it as the target says. unedited
// is the conversion to that target without edits.
func editing(input string, to Target, unedited conversion) (conversion, error) {
	from := Named(input)
	switch {
	case from.Name == JSON:
		return nil, errors.New("it is JSON, which cannot be edited: convert the JSON file to a dump first")
	case from.edit == nil:
		return nil, fmt.Errorf("only BGV and UBJSON take edits, and this is %s", from.title)
	case to.Format == from.Name:
		return from.edit, nil
	}
	return func(w io.Writer, open codec.Opener, j *job) error {
		// The second conversion may read its input twice, so the edited dump is spooled.
		var editErr error
		edited := parallel.Pipe(func(w io.Writer) error {
			editErr = from.edit(w, open, j)
			if errors.As(editErr, new(*codec.Damage)) {
				return nil // what is whole goes on to the second conversion
			}
			return editErr
		})
		file, size, err := spool.Copy(edited)
		edited.Close()
		if err != nil {
			return err
		}
		defer file.Close()
		if err := unedited(w, func() (io.Reader, error) { return io.NewSectionReader(file, 0, size), nil }, j); err != nil {
			return err
		}
		return editErr
	}, nil
}

func editBGV(w io.Writer, open codec.Opener, j *job) error {
	masked := false
	apply := func(w io.Writer, open codec.Opener, version bgv.Version) (err error) {
		masked, err = bgvedit.Apply(w, open, j.edits, bgvedit.Options{Version: version, Unmasked: j.unmasked})
		return err
	}
	err := warningOfMissingNodes(apply)(w, open, j)
	if masked {
		j.Notes = append(j.Notes, "the cut masks what may be secret in the VM's command line; convert --no-mask keeps it")
	}
	return err
}

// editUBJSON checks a model while it is being written, unless the user opts out.
func editUBJSON(w io.Writer, open codec.Opener, j *job) error {
	if j.unchecked {
		return ubjedit.Apply(w, open, j.edits)
	}
	written := parallel.Pipe(func(copied io.Writer) error { return ubjedit.Apply(io.MultiWriter(w, copied), open, j.edits) })
	faults := refuseFaulty(written, j)
	_, _ = io.Copy(io.Discard, written) // the check stops early on a document that is no model
	if err := written.Close(); err != nil {
		return err
	}
	if faults != nil {
		return fmt.Errorf("after the edits: %w", faults)
	}
	return nil
}
