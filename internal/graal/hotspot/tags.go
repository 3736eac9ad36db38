// This file decodes the tags of a log. HotSpot escapes "<" in all text, so every "<" starts a tag.
// Most tags are of other compilers, so a tag is decoded only when its attributes are asked for.

package hotspot

import (
	"bytes"
	"encoding/xml"
	"math"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"bgvfs/internal/lists"
)

// maxTag bounds a tag together with the text that follows it.
const maxTag = 1 << 20

// tag is the bytes from after one "<" up to the next.
type tag []byte

// name returns the name of the element. The name in an end tag starts with "/".
func (t tag) name() []byte { return t[:max(0, bytes.IndexAny(t, " >"))] }

func (t tag) has(text string) bool { return bytes.Contains(t, []byte(text)) }

// isOfGraal reports whether the tag is about code that was installed through JVMCI.
func (t tag) isOfGraal() bool { return t.has(" compiler='jvmci'") || t.has(" compiler='JVMCI'") }

func (t tag) decoder() *xml.Decoder {
	return xml.NewDecoder(bytes.NewReader(appendAsUTF8([]byte("<"), t)))
}

// appendAsUTF8 appends text in the JVM's own encoding, in which the log has the names of classes. That
// encoding writes a character beyond 16 bits as its two surrogates, which XML refuses.
func appendAsUTF8(dst, text []byte) []byte {
	const lead, size = 0xed, 3
	surrogate := func(b []byte) rune { return 0xd000 | rune(b[1]&0x3f)<<6 | rune(b[2]&0x3f) }
	for len(text) > 0 {
		if len(text) >= 2*size && text[0] == lead && text[1]&0xf0 == 0xa0 && text[size] == lead {
			dst = utf8.AppendRune(dst, utf16.DecodeRune(surrogate(text), surrogate(text[size:])))
			text = text[2*size:]
		} else {
			dst = append(dst, text[0])
			text = text[1:]
		}
	}
	return dst
}

// isWhole reports whether the last tag of a file means the same however the file goes on. It must have
// its ">", and must not be the one tag whose text is read.
func (t tag) isWhole() bool {
	_, err := t.decoder().RawToken()
	return err == nil && string(t.name()) != "args"
}

// attributes returns nothing if the tag is cut or damaged.
func (t tag) attributes() attributes {
	token, _ := t.decoder().RawToken()
	start, _ := token.(xml.StartElement)
	return start.Attr
}

// text returns the text that follows the tag, or "" if that is damaged.
func (t tag) text() string {
	decoder := t.decoder()
	if _, err := decoder.RawToken(); err != nil {
		return ""
	}
	token, _ := decoder.RawToken()
	text, _ := token.(xml.CharData)
	return string(bytes.TrimSpace(text))
}

type attributes []xml.Attr

func (a attributes) text(name string) string {
	return lists.Find(a, func(attribute xml.Attr) bool { return attribute.Name.Local == name }).Value
}

// number returns 0 for an attribute that is missing or is not a number of 32 bits.
func (a attributes) number(name string) int {
	n, err := strconv.ParseInt(a.text(name), 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}

// seconds returns the time since the start of the VM.
func (a attributes) seconds() float64 {
	stamp, err := strconv.ParseFloat(a.text("stamp"), 64)
	if err != nil || math.IsNaN(stamp) || math.IsInf(stamp, 0) {
		return 0
	}
	return stamp
}
