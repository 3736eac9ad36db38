package pcap

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
)

const (
	ngMagic     = "\n\r\r\n"
	ngBigEndian = "\x1a\x2b\x3c\x4d"
)

// magics lists the starts of a pcap file: two byte orders, each with times in microseconds
// or nanoseconds.
var magics = []string{"\xa1\xb2\xc3\xd4", "\xd4\xc3\xb2\xa1", "\xa1\xb2\x3c\x4d", "\x4d\x3c\xb2\xa1"}

// starts reports whether head is the start of a pcap or pcapng file.
func starts(head []byte) bool {
	if len(head) >= 12 && string(head[:4]) == ngMagic {
		byteOrder := string(head[8:12])
		return byteOrder == ngBigEndian || byteOrder == "\x4d\x3c\x2b\x1a"
	}
	return len(head) >= 4 && slices.Contains(magics, string(head[:4]))
}

// packet is one captured frame. Its data is valid until the next packet is read.
type packet struct {
	data []byte
	info gopacket.CaptureInfo
	link layers.LinkType
}

// openPackets returns a function that gives each packet, and then an error.
func openPackets(r io.Reader) (func() (packet, error), error) {
	in := bufio.NewReaderSize(r, 64<<10)
	head, _ := in.Peek(len(ngMagic)) // an error comes again with the next read
	if !bytes.Equal(head, []byte(ngMagic)) {
		file, err := pcapgo.NewReader(in)
		return func() (packet, error) {
			data, info, err := file.ZeroCopyReadPacketData()
			if errors.Is(err, io.EOF) && info.CaptureLength > 0 {
				err = io.ErrUnexpectedEOF
			}
			return packet{data, info, file.LinkType()}, err
		}, err
	}
	return (&ngReader{in: in}).next, nil
}

// linkTypeOldRaw is the number that some systems write for raw IP.
const linkTypeOldRaw layers.LinkType = 12

// firstLayers has the decoder for each link type that bgvfs reads.
var firstLayers = map[layers.LinkType]gopacket.Decoder{
	layers.LinkTypeEthernet:  layers.LayerTypeEthernet,
	layers.LinkTypeNull:      layers.LayerTypeLoopback,
	layers.LinkTypeLoop:      layers.LayerTypeLoopback,
	layers.LinkTypeRaw:       layers.LinkTypeRaw,
	layers.LinkTypeIPv4:      layers.LayerTypeIPv4,
	layers.LinkTypeIPv6:      layers.LayerTypeIPv6,
	layers.LinkTypeLinuxSLL:  cookedHeader{size: 16, protocolAt: 14},
	layers.LinkTypeLinuxSLL2: cookedHeader{size: 20, protocolAt: 0},
	linkTypeOldRaw:           layers.LinkTypeRaw,
}

// cookedHeader decodes a version of the header that Linux puts in place of a link's own.
// gopacket's decoders refuse a link address of more than 8 bytes, as InfiniBand has, and
// take the packets of a GRE interface for Ethernet. Only the protocol matters here.
type cookedHeader struct{ size, protocolAt int }

func (h cookedHeader) Decode(data []byte, builder gopacket.PacketBuilder) error {
	if len(data) <= h.size {
		return io.ErrUnexpectedEOF
	}
	protocol := layers.EthernetType(binary.BigEndian.Uint16(data[h.protocolAt:]))
	if protocol == layers.LinuxSLL2EthernetTypeLLC {
		protocol = layers.EthernetTypeLLC
	}
	return protocol.Decode(data[h.size:], builder)
}

// segment is a packet of TCP.
type segment struct {
	*layers.TCP
	hosts   gopacket.Flow
	snapped int // bytes that the snap length cut from its end
}

func (p packet) segment() (s segment, isTCP bool) {
	decoded := gopacket.NewPacket(p.data, firstLayers[p.link], gopacket.DecodeOptions{Lazy: true, NoCopy: true})
	tcp, isTCP := decoded.Layer(layers.LayerTypeTCP).(*layers.TCP)
	if !isTCP || len(tcp.Contents) == 0 || decoded.NetworkLayer() == nil {
		return segment{}, false
	}
	s = segment{TCP: tcp, hosts: decoded.NetworkLayer().NetworkFlow()}
	if decoded.Metadata().Truncated {
		s.snapped = max(0, p.info.Length-p.info.CaptureLength)
	}
	return s, true
}
