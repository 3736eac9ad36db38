package format

import (
	"io"

	"bgvfs/codec"
	"bgvfs/codec/ubjson"
	"bgvfs/internal/xgboost/check"
)

// encodeUBJSON repairs and checks a model. Exact JSON says what every byte is, so it is only checked.
func encodeUBJSON(w io.Writer, open codec.Opener, job *job) error {
	if job.unchecked {
		return ubjson.FromJSON(w, open)
	}
	json, err := open()
	if err != nil {
		return err
	}
	kind := ubjson.KindOfJSON(json)
	if kind == ubjson.ExactJSON {
		if err := checkExact(open); err != nil {
			return err
		}
	}
	if json, err = open(); err != nil {
		return err
	}
	if kind != ubjson.ModelJSON {
		return kind.Encode(w, json)
	}
	notes, err := check.Encode(w, json)
	for _, note := range notes {
		job.note(note)
	}
	return err
}

func checkExact(open codec.Opener) error {
	json, err := open()
	if err != nil {
		return err
	}
	encoded, pipe := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		pipe.CloseWithError(ubjson.ExactJSON.Encode(pipe, json))
	}()
	err = refuseFaulty(encoded)
	encoded.CloseWithError(io.ErrClosedPipe)
	<-done // the input is opened again next
	return err
}

func copyUBJSON(w io.Writer, open codec.Opener, job *job) error {
	if !job.unchecked {
		content, err := open()
		if err != nil {
			return err
		}
		if err := refuseFaulty(content); err != nil {
			return err
		}
	}
	return ubjson.Transcode(w, open)
}

// refuseFaulty leaves what cannot be read to the conversion, which says more of it.
func refuseFaulty(encoded io.Reader) error {
	if faults, _ := check.UBJSON(ubjson.NewCursor(encoded)); faults != nil {
		return faults
	}
	return nil
}
