package format

import (
	"io"

	"bgvfs/codec"
	"bgvfs/codec/ubjson"
	"bgvfs/internal/parallel"
	"bgvfs/internal/xgboost/check"
)

// This file holds the conversions that write UBJSON. Unless the user opts out, they check
// an XGBoost model first, and refuse a model that XGBoost would misread.

// encodeUBJSON writes JSON as UBJSON. A model in ordinary JSON is repaired and checked. A
// model in exact JSON is only checked, as that form fixes every byte.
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
		if err := checkExact(open, job); err != nil {
			return err
		}
	}
	if json, err = open(); err != nil {
		return err
	}
	if kind != ubjson.ModelJSON {
		start := &startRecorder{Writer: w}
		err := kind.Encode(start, json)
		if kind == ubjson.PlainJSON && start.length == 1 && start.first == 'Z' {
			job.Warnings = append(job.Warnings, "the whole document is null, which is what jq gives for a path that does not exist")
		}
		return err
	}
	notes, warnings, err := check.Encode(w, json)
	job.Notes = append(job.Notes, notes...)
	job.Warnings = append(job.Warnings, warnings...)
	return err
}

// startRecorder records the first byte and the length of what is written through it.
type startRecorder struct {
	io.Writer
	first  byte
	length int
}

func (s *startRecorder) Write(p []byte) (int, error) {
	if s.length == 0 && len(p) > 0 {
		s.first = p[0]
	}
	s.length += len(p)
	return s.Writer.Write(p)
}

// checkExact encodes exact JSON only to check the result, and writes nothing.
func checkExact(open codec.Opener, job *job) error {
	json, err := open()
	if err != nil {
		return err
	}
	encoded := parallel.Pipe(func(w io.Writer) error { return ubjson.ExactJSON.Encode(w, json) })
	defer encoded.Close()
	return refuseFaulty(encoded, nil, job)
}

func copyUBJSON(w io.Writer, open codec.Opener, job *job) error {
	if !job.unchecked {
		content, err := open()
		if err != nil {
			return err
		}
		if err := refuseFaulty(content, nil, job); err != nil {
			return err
		}
	}
	return ubjson.Transcode(w, open)
}

// refuseFaulty returns the faults of an encoded model. It ignores a failure to read, which
// the conversion meets again and describes better. source is as for [check.Review].
func refuseFaulty(encoded io.Reader, source func() (*ubjson.Cursor, error), job *job) error {
	warnings, faults, _ := check.Review(ubjson.NewCursor(encoded), source)
	job.Warnings = append(job.Warnings, warnings...)
	if faults != nil {
		return faults
	}
	return nil
}
