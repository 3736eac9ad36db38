package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"bgvfs/codec"
	"bgvfs/codec/bgv"
	"bgvfs/codec/mix"
	"bgvfs/codec/ubjson"
	"bgvfs/index"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/source/pcap/timed"
)

// This file weighs a file's first bytes against the format that a name or a flag suggests.
// Only BGV has a magic number, and JSON and UBJSON share their brackets, so a doubtful
// case is settled by scanning the first bytes with the codec itself.

// tell returns the format of a file that is to be read whatever it holds, from up to
// [index.HeadSize] of its first bytes. A format that was asked for holds for a given
// file. A name holds unless the content is plainly something else. In the inbox the
// content comes first.
func (c Clues) tell(head []byte) *Format {
	forced := c.Origin == Given && c.Asked != nil
	suggested := Suggested(c.Name)
	if forced || c.Origin == InInbox {
		suggested = c.Asked
	}
	if startsWrapped(head) && (!forced || suggested.Name == UBJSON) {
		return wrapped
	}
	if forced {
		return suggested
	}
	if refusing := stranger(head); refusing != nil {
		return refusing
	}
	if suggested == wrapped { // the name is that of a pickle, but the content is not
		suggested = nil
	}
	shown := shownBy(head)
	switch {
	case c.Origin != InInbox:
		return presume(head, suggested, shown)
	case shown != nil:
		return shown
	case isText(head): // JSON, or JSON with a mistake that is to be reported as such
		return Named(JSON)
	}
	return cmp.Or(suggested, Named(UBJSON)) // UBJSON has no magic, and its reader names XGBoost's legacy format
}

// presume chooses between the format that the name suggests and the format that the
// content shows. The name wins if its codec can read head. Either may be nil.
func presume(head []byte, named, shown *Format) *Format {
	if named != nil && (named == shown || len(head) == 0 || named.reads(head)) {
		return named
	}
	switch {
	case shown == Named(UBJSON):
		return guessedUBJSON
	case shown != nil:
		return shown
	case mayBeJSON(head):
		return Named(JSON)
	case named != nil:
		return named
	case len(head) > 0 && isText(head) && !Named(UBJSON).reads(head):
		return prose
	}
	return guessedUBJSON
}

// mayBeJSON accepts the text that startsJSON is too strict for: a lone value, an empty
// container, or JSON with a mistake near its start.
func mayBeJSON(head []byte) bool {
	trimmed := bytes.TrimSpace(head)
	return isText(head) && len(trimmed) > 0 && (trimmed[0] == '{' || trimmed[0] == '[' || Named(JSON).reads(head))
}

// shownBy returns the format that head alone points to, or nil.
func shownBy(head []byte) *Format {
	if !startsBGV(head) && startsMIXLate(head) {
		return Named(MIX)
	}
	for _, f := range table {
		if f.starts(head) {
			return f
		}
	}
	return nil
}

// reads reports whether the format's scan finds no fault in head, other than that head
// ends too early.
func (f *Format) reads(head []byte) bool {
	if f.Mirror != nil {
		return isWhole(f.Mirror(io.Discard, bytes.NewReader(head)))
	}
	encoded, err := f.Scan(bytes.NewReader(head), discard{})
	if err != nil {
		return false
	}
	summary, err := Summary[struct{ Damage *codec.Damage }](encoded)
	// Almost any short text is the start of some valid input, so a text that ends too
	// early counts only if the file is longer than head.
	mayGoOn := len(head) == index.HeadSize || !isText(head)
	return err == nil && (summary.Damage == nil || summary.Damage.Truncated && mayGoOn)
}

func isWhole(err error) bool {
	var damage *codec.Damage
	return err == nil || errors.As(err, &damage) && damage.Truncated
}

type discard struct{}

var _ codec.Sink = discard{}

func (discard) Put(string, []byte) error { return nil }

// guessedUBJSON is UBJSON that was recognized by its content alone. UBJSON has no magic
// number and much else starts like it, so its scan takes corruption to mean that the guess
// was wrong.
var guessedUBJSON = &Format{Format: index.Format{Name: UBJSON, Scan: summarize(scanGuess)}}

func scanGuess(r io.Reader, sink codec.Sink) (ubjson.Summary, error) {
	summary, err := ubjson.Scan(r, sink)
	if summary.Damage != nil && !summary.Damage.Truncated {
		err = summary.Damage
	}
	if err != nil {
		err = fmt.Errorf("not a BGV dump, nor UBJSON (%w); if it is a dump, say of which kind with --format %s", err, strings.Join(Names(), "|"))
	}
	return summary, err
}

func startsBGV(head []byte) bool { return bytes.HasPrefix(head, []byte(bgv.Magic)) }

func startsJSON(head []byte) bool {
	for _, byteOrderMark := range []string{"\uFEFF", "\xff\xfe", "\xfe\xff"} {
		if bytes.HasPrefix(head, []byte(byteOrderMark)) {
			return true
		}
	}
	return afterBrackets(head, "\"0123456789- \t\r\n") && (head[0] == '[' || head[0] == '{')
}

func startsUBJSON(head []byte) bool {
	if !afterBrackets(head, "$#ZNTFiUIlLdDHCS") {
		return false
	}
	if !isText(head) {
		return true
	}
	// Only a scan tells [TF] from [True] and [NaN].
	summary, err := ubjson.Scan(bytes.NewReader(head), nil)
	return err == nil && (summary.Damage == nil || summary.Damage.Truncated && len(head) == index.HeadSize)
}

// afterBrackets reports whether the first byte after the leading brackets is in oneOf. The
// brackets themselves are the same in JSON and UBJSON.
func afterBrackets(head []byte, oneOf string) bool {
	inner := bytes.TrimLeft(head, "[]{}")
	return len(inner) > 0 && strings.IndexByte(oneOf, inner[0]) >= 0
}

func isText(head []byte) bool {
	return !bytes.ContainsFunc(head, func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' })
}

// A MIX capture has no magic number, and may have been started in the middle of a frame.
// So a capture is recognized by the shape of its first frames.

// startsMIX reports whether head starts a stream from a pcap, starts with a frame, or
// starts within a frame.
func startsMIX(head []byte) bool {
	if bytes.HasPrefix(head, []byte(timed.Magic)) || startsWithFrame(head) {
		return true
	}
	return startsMIXLate(head) && !startsBGV(head) && !startsJSON(head) && !startsUBJSON(head)
}

// startsWithFrame reports whether head starts with a frame length under 1 MiB, followed by
// a valid event code.
func startsWithFrame(head []byte) bool {
	return len(head) > 4 && head[0] == 0 && head[1] < 0x10 && head[4] >= 1 && head[4] <= 3
}

// startsMIXLate reports whether head is the end of a frame, followed only by whole
// messages. Such a head may by chance start as JSON or UBJSON does. The messages are the
// stronger evidence, so shownBy tries this test first.
func startsMIXLate(head []byte) bool {
	const (
		leastMessages = 3
		// An archive's header before a capture must not pass for the end of a frame. Such
		// a header is longer than this, or fails the test of the group below.
		longestEnd = 256
	)
	summary, err := mix.Scan(bytes.NewReader(head), discard{})
	if err != nil || summary.Holes != 1 || summary.Bad > 0 || summary.Frames < leastMessages || summary.FirstHoles[0].Offset != 0 {
		return false
	}
	var whole bytes.Buffer
	_ = mix.Transcode(&whole, bytes.NewReader(head)) // it writes the messages, and reports the hole
	end := len(head)
	if summary.Damage != nil {
		end = int(summary.Damage.Offset)
	}
	skipped := head[:max(0, end-whole.Len())]
	// A frame ends with the id of its group, so the last skipped bytes should also end one
	// of the whole frames.
	return len(skipped) <= longestEnd && bytes.Contains(whole.Bytes(), append(bytes.Clone(skipped[max(0, len(skipped)-8):]), 0, 0))
}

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
	{"<?xml version='1.0' encoding='UTF-8'?>\n<hotspot_log ", "it is HotSpot's log, which holds no graphs to convert: mount it"},
	{"booster[0]:", dumpedModel},
	{"0:[", dumpedModel},
	{"0:leaf=", dumpedModel},
	{"7z\xbc\xaf\x27\x1c", "it is a 7z archive: unpack it first, or send a zip or a tar"},
	{"Rar!\x1a\x07", "it is a RAR archive: unpack it first, or send a zip or a tar"},
	{"\x04\x22\x4d\x18", "it is compressed with LZ4: unpack it first, with lz4 -d"},
	{"\x5d\x00\x00", "it is compressed as .lzma: unpack it first, with xz -d"},
}

const dumpedModel = "it is the text of XGBoost's dump_model or get_dump, which XGBoost cannot load either: save the model with save_model(\"model.ubj\")"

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
var prose = &Format{Format: refusing(JSON, run.ErrNoLog)}
