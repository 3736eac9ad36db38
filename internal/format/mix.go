package format

import (
	"bytes"

	"bgvfs/codec/mix"
	"bgvfs/internal/pcap/timed"
)

// startsMIX knows a capture from a pcap, one that starts with a frame, and one that starts within a frame.
func startsMIX(head []byte) bool {
	if bytes.HasPrefix(head, []byte(timed.Magic)) || startsWithFrame(head) {
		return true
	}
	return startsMIXLate(head) && !startsBGV(head) && !startsJSON(head) && !startsUBJSON(head)
}

// startsWithFrame knows the length of a frame, which is under 1 MiB, and its event.
func startsWithFrame(head []byte) bool {
	return len(head) > 4 && head[0] == 0 && head[1] < 0x10 && head[4] >= 1 && head[4] <= 3
}

// startsMIXLate reports whether head is the end of a frame, and then only
// messages. Such a head may by chance start as another format does, and is the better evidence.
func startsMIXLate(head []byte) bool {
	const (
		leastMessages = 3
		// What precedes a capture in an archive is a header, which is longer or does not end as a frame does.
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
	// A frame ends with its group, which others are likely to share.
	return len(skipped) <= longestEnd && bytes.Contains(whole.Bytes(), append(bytes.Clone(skipped[max(0, len(skipped)-8):]), 0, 0))
}
