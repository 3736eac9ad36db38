package pcap

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/gopacket/gopacket/layers"

	"bgvfs/testdata"
)

func TestUnusualLinks(t *testing.T) {
	ip := medium{link: layers.LinkTypeRaw}.packet(sent{port: 1, data: []byte("payload")})
	const address = "12345678"
	for name, c := range map[string]struct {
		link   layers.LinkType
		header string
	}{
		"raw as 12":      {12, ""},
		"InfiniBand, v1": {layers.LinkTypeLinuxSLL, "\x00\x00\x00\x20\x00\x14" + address + "\x08\x00"},
		"InfiniBand, v2": {layers.LinkTypeLinuxSLL2, "\x08\x00\x00\x00\x00\x00\x00\x01\x00\x20\x00\x14" + address},
		"GRE, v2":        {layers.LinkTypeLinuxSLL2, "\x08\x00\x00\x00\x00\x00\x00\x01\x03\x0a\x00\x04" + address},
	} {
		s, isTCP := packet{data: append([]byte(c.header), ip...), link: c.link}.segment()
		if !isTCP || string(s.Payload) != "payload" || s.hosts.String() != "10.0.0.1->10.0.0.2" {
			t.Errorf("%s: got %+v", name, s)
		}
	}
}

// ngSection returns a section with one packet, whose clock starts 100 seconds after 1970.
func ngSection(order binary.AppendByteOrder, resolution byte, ticks uint64) []byte {
	words := func(values ...uint32) (out []byte) {
		for _, value := range values {
			out = order.AppendUint32(out, value)
		}
		return out
	}
	halves := func(a, b uint16) []byte { return order.AppendUint16(order.AppendUint16(nil, a), b) }
	block := func(kind uint32, parts ...[]byte) []byte {
		body := slices.Concat(parts...)
		return slices.Concat(words(kind, uint32(12+len(body))), body, words(uint32(12+len(body))))
	}
	return slices.Concat(
		block(0x0a0d0d0a, words(0x1a2b3c4d), halves(1, 0), words(0, 0)),
		block(1, halves(1, 0), words(0), halves(9, 1), []byte{resolution, 0, 0, 0}, halves(14, 8), order.AppendUint64(nil, 100)),
		block(0xbad, words(7)),
		block(6, words(0, uint32(ticks>>32), uint32(ticks), 3, 3), []byte("abc\x00")),
	)
}

func TestPcapngClocks(t *testing.T) {
	var file []byte
	var want []time.Duration
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		for resolution, ticks := range map[byte]uint64{3: 7750, 9: 7750e6, 12: 7750e9, 0x82: 31, 0x94: 31 << 18, 0x9e: 31 << 28, 0xa8: 31 << 38} {
			file = append(file, ngSection(order, resolution, ticks)...)
			want = append(want, 107750*time.Millisecond)
		}
		file = append(file, ngSection(order, 0, 7)...)
		want = append(want, 107*time.Second)
	}
	next, err := openPackets(bytes.NewReader(file))
	testdata.Must(t, err)
	for i, since1970 := range want {
		p, err := next()
		testdata.Must(t, err)
		testdata.Same(t, fmt.Sprint("time ", i), time.Duration(p.info.Timestamp.UnixNano()), since1970)
		testdata.Same(t, "data", string(p.data), "abc")
	}
	_, err = next()
	testdata.WantError(t, err, io.EOF.Error())
}

func TestDamagedPcapngGivesAnErrorOrAPacket(t *testing.T) {
	sound := ngSection(binary.LittleEndian, 6, 1)
	for i := 12; i < len(sound); i++ {
		next, _ := openPackets(bytes.NewReader(sound[:i]))
		if _, err := next(); err == nil {
			t.Errorf("the first %d bytes gave a packet", i)
		}
		for _, wrong := range []byte{0, 0x7f, 0xff} {
			damaged := slices.Clone(sound)
			damaged[i] = wrong
			next, _ = openPackets(bytes.NewReader(damaged))
			if p, err := next(); err == nil && len(p.data) != p.info.CaptureLength {
				t.Errorf("%#x at %d gave %+v", wrong, i, p)
			}
		}
	}
}
