// Package pcap finds the MIX captures in a pcap or pcapng file.
//
// It reads the file once. Each TCP segment goes to its direction, which is one side of one
// connection, and gopacket's assembler puts a direction's segments in order. The bytes are
// spooled in the framing of package timed, which keeps their arrival times and the gaps.
// At the end, each direction in whose first bytes a MIX message can be decoded is given to
// the caller. Port numbers play no part.
package pcap

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/reassembly"

	"bgvfs/codec/mix"
	"bgvfs/internal/source/container"
	"bgvfs/internal/source/pcap/timed"
)

const (
	// maxDirections bounds the directions of a file. A connection has two.
	maxDirections = 100_000
	// Segments that follow a missing segment wait in pages of 1,900 bytes, which they do
	// not share. At these limits, the missing segment counts as lost.
	maxPagesEach = 4096
	maxPages     = 16384
	// probeSize is how much of a stream is searched for a message. It is enough for the
	// end of one frame and the whole of the next, at their largest.
	probeSize = 3 << 20
)

// Kind shows a packet capture as a container, whose members are the directions that carry MIX.
var Kind = &container.Kind{Name: "pcap", Reassembles: true, Extensions: []string{".pcap", ".pcapng", ".cap"}, Starts: starts, Members: walk}

func walk(content container.Content, budget *container.Budget, visit func(container.Member) error) error {
	return streams(content.Stream, func(name string, stream io.Reader) error {
		if err := budget.CountEntries(1); err != nil {
			return err
		}
		return visit(container.Member{Name: name, Content: stream, Offset: container.Scattered})
	})
}

// streams calls each for every direction of a TCP connection that carries MIX,
// in order of first packet. The stream is in the framing of package timed, which
// package mix reads, and is valid until each returns.
//
// If the file is cut short, so are its open streams. A corrupt file gives the
// streams up to the fault, and then an error.
func streams(r io.Reader, each func(name string, stream io.Reader) error) error {
	next, err := openPackets(r)
	if err != nil {
		return fmt.Errorf("bad pcap header: %w", err)
	}
	c := newConnections()
	defer c.spool.close()
	var fault error
	for {
		var p packet
		p, fault = next()
		if fault != nil {
			break
		}
		if err := c.add(p); err != nil {
			return err
		}
	}
	c.assembler.FlushAll()
	found := false
	for _, d := range c.all {
		d.finish(!errors.Is(fault, io.EOF))
		if !carriesMIX(c.open(d)) {
			continue
		}
		found = true
		if err := each(d.name, c.open(d)); err != nil {
			return err
		}
	}
	switch {
	case !errors.Is(fault, io.EOF) && (!found || !errors.Is(fault, io.ErrUnexpectedEOF)):
		return fmt.Errorf("cannot read packet %d: %w", c.packets+1, fault)
	case !found:
		return c.obstacle
	}
	return nil
}

// connections reassembles all the TCP of a file.
type connections struct {
	assembler *reassembly.Assembler
	spool     spool
	all       []*direction
	latest    map[ends]*direction
	packets   int
	obstacle  error // the likely cause, to be reported if no capture is found
}

// ends identifies a direction by its source and destination.
type ends struct{ hosts, ports gopacket.Flow }

func newConnections() *connections {
	assembler := reassembly.NewAssembler(reassembly.NewStreamPool(factory{}))
	assembler.MaxBufferedPagesPerConnection = maxPagesEach
	assembler.MaxBufferedPagesTotal = maxPages
	return &connections{assembler: assembler, latest: map[ends]*direction{}}
}

func (c *connections) add(p packet) error {
	c.packets++
	if firstLayers[p.link] == nil {
		if c.obstacle == nil {
			c.obstacle = fmt.Errorf("the link type %d is not one that bgvfs reads: capture on Ethernet, loopback or `any`", p.link)
		}
		return nil
	}
	if p.info.CaptureLength < p.info.Length && c.obstacle == nil {
		c.obstacle = fmt.Errorf("no whole MIX message, and packets were cut to %d bytes: capture with `tcpdump -s 0`", p.info.CaptureLength)
	}
	s, isTCP := p.segment()
	if !isTCP {
		return nil
	}
	if s.SYN { // a SYN uses up one sequence number
		s.Seq++
	}
	d := c.directionOf(s)
	if len(c.all) > maxDirections {
		return fmt.Errorf("more than %d TCP connections: keep those of the MIX server, as with `tcpdump -r FILE -w NEW port 11212`", maxDirections/2)
	}
	if d == nil {
		return nil
	}
	d.closed = d.closed || s.FIN || s.RST
	if s.RST {
		return nil
	}
	end := reassembly.Sequence(s.Seq).Add(len(s.Payload))
	if sent := end.Add(s.snapped); (s.FIN || len(s.Payload)+s.snapped > 0) && d.sent.Difference(sent) > 0 {
		d.sent = sent
	}
	if s.SYN || len(s.Payload) > 0 || end == d.first {
		// The assembler gets no flags. A FIN would make it close the direction, although a
		// retransmission may still fill a gap.
		bare := &layers.TCP{Seq: s.Seq, BaseLayer: layers.BaseLayer{Payload: s.Payload}}
		c.assembler.AssembleWithContext(d.id, bare, &arrival{d, gopacket.CaptureInfo{Timestamp: p.info.Timestamp, Length: int(end)}})
	}
	return c.spool.makeRoom()
}

// directionOf returns the direction of a segment. A SYN that is no retransmission starts a
// new direction, as ports are reused. It returns nil for an empty segment of a direction
// that is not known.
func (c *connections) directionOf(s segment) *direction {
	key := ends{s.hosts, s.TransportFlow()}
	seq := reassembly.Sequence(s.Seq)
	earlier := c.latest[key]
	if earlier != nil && (!s.SYN || seq == earlier.first && !earlier.closed) {
		return earlier
	}
	if !s.SYN && len(s.Payload) == 0 {
		return nil
	}
	d := &direction{use: 1, spool: &c.spool, first: seq, next: seq, sent: seq}
	d.id = gopacket.NewFlow(layers.EndpointIPv4, binary.BigEndian.AppendUint32(nil, uint32(len(c.all)+1)), make([]byte, 4))
	d.name = fmt.Sprintf("%s.%d-%s.%d", s.hosts.Src(), uint16(s.SrcPort), s.hosts.Dst(), uint16(s.DstPort))
	if earlier != nil {
		d.use = earlier.use + 1
		d.name += fmt.Sprint("-", d.use)
	}
	d.name += ".mix"
	c.latest[key] = d
	c.all = append(c.all, d)
	return d
}

func (c *connections) open(d *direction) io.Reader {
	return io.MultiReader(strings.NewReader(timed.Magic), c.spool.open(&d.spooled))
}

func carriesMIX(stream io.Reader) bool {
	summary, err := mix.Scan(io.LimitReader(stream, probeSize), discard{})
	return err == nil && summary.Frames > summary.Bad
}

type discard struct{}

func (discard) Put(string, []byte) error { return nil }
