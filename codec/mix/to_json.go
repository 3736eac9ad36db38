package mix

import (
	"bufio"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"bgvfs/codec"
	"bgvfs/codec/internal/jsonio"
	"bgvfs/internal/source/pcap/timed"
	"bgvfs/internal/text/plain"
)

// exactInJQ is the largest integer that jq does not round.
const exactInJQ = 1 << 53

// AppendJSON appends the frame's message as a line of JSON, with its time if it has one.
func (f *Frame) AppendJSON(dst []byte) []byte {
	m := &f.Message
	dst = append(dst, `{"event":"`+m.Event.String()+`","feature_type":"`+m.Feature.Type.String()+`"`...)
	switch n := m.Feature.number; {
	case m.Feature.Type.textual():
		dst = m.Feature.text.appendJSON(dst, "feature")
	case n > exactInJQ || n < -exactInJQ:
		dst = strconv.AppendInt(append(dst, `,"feature":"`...), n, 10)
		dst = append(dst, '"')
	default:
		dst = strconv.AppendInt(append(dst, `,"feature":`...), n, 10)
	}
	dst = jsonio.AppendFloat(append(dst, `,"weight":`...), float64(m.Weight), 32)
	dst = jsonio.AppendFloat(append(dst, `,"covariance":`...), float64(m.Covariance), 32)
	dst = fmt.Appendf(dst, `,"clock":%d,"delta_updates":%d,"cancel":%t`, m.Clock, m.DeltaUpdates, m.Cancel)
	dst = m.Group.appendJSON(dst, "group")
	dst = fmt.Appendf(dst, `,"weight_bits":"%08x","covariance_bits":"%08x"`, math.Float32bits(m.Weight), math.Float32bits(m.Covariance))
	if !f.Time.IsZero() {
		dst = f.Time.AppendFormat(append(dst, `,"time":"`...), timed.Layout)
		dst = append(dst, '"')
	}
	return append(dst, "}\n"...)
}

func (t Text) appendJSON(dst []byte, field string) []byte {
	dst = append(dst, `,"`+field+`":`...)
	if t.Null {
		return append(dst, "null"...)
	}
	text := t.wellFormed()
	dst, _ = plain.AppendJSONString(dst, text)
	if text != t.String() {
		dst = append(dst, `,"`+field+`_hex":"`...)
		dst = hex.AppendEncode(dst, []byte(t.raw))
		dst = append(dst, '"')
	}
	return dst
}

// ToJSON writes a capture as JSON Lines. It leaves out bad frames and holes, and then
// returns a [*codec.Damage] for the first, or another error if no frame is good.
func ToJSON(w io.Writer, r io.Reader) error { return rewrite(w, r, (*Frame).AppendJSON) }

// Transcode writes a capture again as Hivemall's encoder would. It treats bad
// frames as [ToJSON] does.
func Transcode(w io.Writer, r io.Reader) error { return rewrite(w, r, (*Frame).appendFrame) }

func rewrite(w io.Writer, r io.Reader, render func(*Frame, []byte) []byte) error {
	out := bufio.NewWriter(w)
	var damage error
	var gap *hole
	empty := true
	for frame, err := range newScanner(r).frames() {
		switch {
		case err == nil && frame.Err == nil:
			empty = false
			if _, err := out.Write(render(frame, out.AvailableBuffer())); err != nil {
				return err
			}
		case damage != nil:
		case errors.As(err, &gap):
			damage = codec.NewDamage(gap.offset, "", gap)
		case err != nil:
			damage = err
		default:
			damage = codec.NewDamage(frame.Offset, fmt.Sprint("frame ", frame.Number), frame.Err)
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	if empty && damage != nil {
		return notACapture(damage)
	}
	return damage
}
