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

	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
)

// maxTag bounds a tag together with the text that follows it.
const maxTag = 1 << 20

// tag is the bytes from after one "<" up to the next.
type tag []byte

// name returns the name of the element. The name in an end tag starts with "/".
func (t tag) name() []byte { return t[:max(0, bytes.IndexAny(t, " >"))] }

func (t tag) has(text string) bool { return bytes.Contains(t, []byte(text)) }

// compiler returns the compiler of the code that the tag is about, if that is of the highest tier, or else "".
func (t tag) compiler() string {
	_, rest, _ := bytes.Cut(t, []byte(" compiler='"))
	name, _, _ := bytes.Cut(rest, []byte("'"))
	return compilerNamed(name)
}

// compilerNamed takes the VM's name for a compiler, which old releases write in capitals.
func compilerNamed(name []byte) string {
	switch string(name) {
	case "jvmci", "JVMCI", "JVMCI-native":
		return run.Graal
	case "c2", "C2":
		return run.C2
	}
	return ""
}

// isOfC1 reports whether the tag names a level below the highest.
func (t tag) isOfC1() bool { return t.has(" level='1'") || t.has(" level='2'") || t.has(" level='3'") }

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
// its ">", and must not be a tag whose text is read.
func (t tag) isWhole() bool {
	_, err := t.decoder().RawToken()
	return err == nil && string(t.name()) != "args" && string(t.name()) != "release"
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
