package format

import (
	"bytes"
	"errors"
	"io"

	"bgvfs/codec"
	"bgvfs/index"
)

// strangers lists the files that people mistake for dumps: how each starts, and the advice
// to give.
var strangers = []struct{ magic, refusal string }{
	{"version https://git-lfs.github.com/spec/", "it is a Git LFS pointer, not the file itself: run git lfs pull"},
	{"/annex/objects/", "it is a git-annex pointer, not the file itself: run git annex get"},
	{"<!doctype html", "it is a web page: download the raw file"},
	{"<!DOCTYPE html", "it is a web page: download the raw file"},
	{"<html", "it is a web page: download the raw file"},
	{"<graphDocument", "it is IGV's XML, as C2 writes it; bgvfs reads Graal's BGV"},
	{"begin_compilation", "it is a .cfg file, which holds no graphs to convert: mount it, or give the .bgv file beside it"},
	{"7z\xbc\xaf\x27\x1c", "it is a 7z archive: unpack it first, or send a zip or a tar"},
	{"Rar!\x1a\x07", "it is a RAR archive: unpack it first, or send a zip or a tar"},
	{"\x04\x22\x4d\x18", "it is compressed with LZ4: unpack it first, with lz4 -d"},
	{"\x5d\x00\x00", "it is compressed as .lzma: unpack it first, with xz -d"},
}

// stranger returns a format whose scan fails with the advice for a file in strangers. For
// any other file it returns nil.
func stranger(head []byte) *Format {
	head = bytes.TrimLeft(bytes.TrimPrefix(head, []byte("\uFEFF")), "\r\n")
	for _, s := range strangers {
		if bytes.HasPrefix(head, []byte(s.magic)) {
			refusal := errors.New(s.refusal)
			return &Format{Format: refusing(UBJSON, refusal), refusal: refusal}
		}
	}
	return nil
}

func refusing(name string, refusal error) index.Format {
	return index.Format{Name: name, Scan: func(io.Reader, codec.Sink) ([]byte, error) { return nil, refusal }}
}

// prose is the format of text that does not start as JSON does. The index refuses it. A
// conversion reads it as JSON all the same, so that the error gives a position.
var prose = &Format{Format: refusing(JSON, errors.New("it is text, and neither JSON nor a dump"))}
