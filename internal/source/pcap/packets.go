package pcap

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"time"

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

// A pcapng file is a series of blocks, each with
// a type, a length, a body and the length again. A section block sets the byte order, an
// interface block gives a link type and a clock, and a packet block refers to an interface
// of its section. gopacket's reader is not used, because it miscalculates the times of a
// clock that counts seconds or binary fractions, and does not give the raw count.

const (
	blockInterface      = 1
	blockOldPacket      = 2
	blockSimplePacket   = 3
	blockEnhancedPacket = 6
	blockSection        = 0x0a0d0d0a

	optionResolution = 9
	optionOffset     = 14

	blockFraming = 12 // the type and both lengths
	maxBlock     = 16 << 20
)

// fixedSizes has, for each type of block that is read, the size of the fields that start its body.
var fixedSizes = map[uint32]int{blockSection: 16, blockInterface: 8, blockOldPacket: 20, blockSimplePacket: 4, blockEnhancedPacket: 20}

var errBlockLength = errors.New("a block's length does not fit its content")

type ngReader struct {
	in         *bufio.Reader
	order      binary.ByteOrder
	interfaces []ngInterface
	buffer     []byte
}

type ngInterface struct {
	link           layers.LinkType
	snapLength     int // 0 if there is none
	ticksPerSecond uint64
	offsetSeconds  int64
}

func (r *ngReader) next() (packet, error) {
	for {
		kind, body, err := r.readBlock()
		if err != nil {
			return packet{}, err
		}
		switch kind {
		case blockSection:
			r.interfaces = nil
			if major := r.order.Uint16(body[4:]); major != 1 {
				return packet{}, fmt.Errorf("pcapng version %d is not one that bgvfs reads", major)
			}
		case blockInterface:
			if err := r.addInterface(body); err != nil {
				return packet{}, err
			}
		case blockOldPacket, blockSimplePacket, blockEnhancedPacket:
			return r.packet(kind, body)
		}
	}
}

// readBlock returns io.EOF only between blocks. It gives no body for a type that is not in
// fixedSizes.
func (r *ngReader) readBlock() (kind uint32, body []byte, err error) {
	head, err := r.in.Peek(blockFraming)
	if len(head) == 0 {
		return 0, nil, err
	}
	if err != nil {
		return 0, nil, unexpected(err)
	}
	if string(head[:4]) == ngMagic {
		r.order = binary.LittleEndian
		if string(head[8:]) == ngBigEndian {
			r.order = binary.BigEndian
		}
	}
	kind = r.order.Uint32(head)
	length := int(r.order.Uint32(head[4:]))
	fixed, isRead := fixedSizes[kind]
	switch {
	case length < blockFraming+fixed:
		return 0, nil, errBlockLength
	case !isRead:
		_, err = r.in.Discard(length)
		return kind, nil, unexpected(err)
	case length > maxBlock:
		return 0, nil, fmt.Errorf("a block is longer than the limit of %d MiB", maxBlock>>20)
	}
	r.buffer = slices.Grow(r.buffer[:0], length)[:length]
	_, err = io.ReadFull(r.in, r.buffer)
	return kind, r.buffer[8 : length-4], err
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (r *ngReader) addInterface(body []byte) error {
	added := ngInterface{link: layers.LinkType(r.order.Uint16(body)), snapLength: int(r.order.Uint32(body[4:])), ticksPerSecond: 1e6}
	for options := body[fixedSizes[blockInterface]:]; len(options) >= 4; {
		code, size := r.order.Uint16(options), int(r.order.Uint16(options[2:]))
		value := options[4:]
		padded := (size + 3) &^ 3
		switch {
		case padded > len(value):
			return errBlockLength
		case code == optionResolution && size == 1:
			added.ticksPerSecond = ticksPerSecond(value[0])
		case code == optionOffset && size == 8:
			added.offsetSeconds = int64(r.order.Uint64(value))
		}
		options = value[padded:]
	}
	if added.ticksPerSecond == 0 {
		return errors.New("an interface's clock is too fine to count a second in 64 bits")
	}
	r.interfaces = append(r.interfaces, added)
	return nil
}

// ticksPerSecond decodes a resolution, which is a power of ten, or a power of two if its
// top bit is set. It returns 0 if the result does not fit.
func ticksPerSecond(resolution byte) uint64 {
	if resolution >= 0x80 {
		return 1 << (resolution - 0x80)
	}
	if resolution > 19 {
		return 0
	}
	ticks := uint64(1)
	for range resolution {
		ticks *= 10
	}
	return ticks
}

func (r *ngReader) packet(kind uint32, body []byte) (packet, error) {
	number := 0
	switch kind {
	case blockOldPacket:
		number = int(r.order.Uint16(body))
	case blockEnhancedPacket:
		number = int(r.order.Uint32(body))
	}
	if number >= len(r.interfaces) {
		return packet{}, fmt.Errorf("its interface %d is not described before it", number)
	}
	from := r.interfaces[number]
	p := packet{link: from.link, data: body[fixedSizes[kind]:]}
	if kind == blockSimplePacket { // it has no time
		p.info.Length = int(r.order.Uint32(body))
		p.info.CaptureLength = p.info.Length
		if from.snapLength > 0 {
			p.info.CaptureLength = min(p.info.Length, from.snapLength)
		}
	} else {
		p.info.Timestamp = from.timeOf(uint64(r.order.Uint32(body[4:]))<<32 | uint64(r.order.Uint32(body[8:])))
		p.info.CaptureLength = int(r.order.Uint32(body[12:]))
		p.info.Length = int(r.order.Uint32(body[16:]))
	}
	if p.info.CaptureLength > len(p.data) {
		return packet{}, errBlockLength
	}
	p.data = p.data[:p.info.CaptureLength]
	return p, nil
}

func (i ngInterface) timeOf(ticks uint64) time.Time {
	high, low := bits.Mul64(ticks%i.ticksPerSecond, uint64(time.Second))
	nanoseconds, _ := bits.Div64(high, low, i.ticksPerSecond)
	return time.Unix(int64(ticks/i.ticksPerSecond)+i.offsetSeconds, int64(nanoseconds))
}
