package format

import (
	"io"

	"bgvfs/codec"
	"bgvfs/codec/ubjson"
)

func encodeUBJSON(w io.Writer, open codec.Opener, _ *job) error { return ubjson.FromJSON(w, open) }

func copyUBJSON(w io.Writer, open codec.Opener, _ *job) error { return ubjson.Transcode(w, open) }
