package format

import (
	"bytes"

	"bgvfs/codec/mix"
	"bgvfs/internal/source/pcap/timed"
)

// A MIX capture has no magic number, and may have been started in the middle of a frame.
// This file recognizes a capture by the shape of its first frames.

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
