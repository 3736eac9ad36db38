package pcap

import (
	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/reassembly"

	"bgvfs/internal/pcap/timed"
)

// direction is what one end of one connection sent.
type direction struct {
	name  string
	use   int           // of these addresses and ports, from 1
	id    gopacket.Flow // stands for the hosts in the assembler, which so keeps the uses apart
	spool *spool
	spooled

	first  reassembly.Sequence // of its first byte
	next   reassembly.Sequence // after those written
	sent   reassembly.Sequence // after the last that is known to have been sent
	time   int64               // of the last chunk
	closed bool
}

var _ reassembly.Stream = (*direction)(nil)

// arrival is what the assembler remembers of a segment.
type arrival struct {
	direction *direction
	// The assembler gives back nothing but this, so its Length is the sequence number after the segment.
	info gopacket.CaptureInfo
}

func (a *arrival) GetCaptureInfo() gopacket.CaptureInfo { return a.info }

type factory struct{}

func (factory) New(_, _ gopacket.Flow, _ *layers.TCP, context reassembly.AssemblerContext) reassembly.Stream {
	return context.(*arrival).direction
}

// Accept does not wait for a SYN, as the capture may have started after it.
func (d *direction) Accept(_ *layers.TCP, _ gopacket.CaptureInfo, _ reassembly.TCPFlowDirection, _ reassembly.Sequence, start *bool, _ reassembly.AssemblerContext) bool {
	*start = true
	return true
}

func (d *direction) ReassembledSG(parts reassembly.ScatterGather, _ reassembly.AssemblerContext) {
	size, _ := parts.Lengths()
	_, _, _, lost := parts.Info()
	data := parts.Fetch(size)
	for done := 0; done < size; {
		lost = max(lost, 0)
		info := parts.CaptureInfo(done)
		length := d.next.Add(lost).Difference(reassembly.Sequence(info.Length))
		if length <= 0 || length > size-done {
			length = size - done
		}
		// Bytes that came early could be read only when those before them had come.
		d.time = max(d.time, info.Timestamp.UnixNano())
		d.write(lost, data[done:done+length])
		done += length
		lost = 0
	}
}

func (d *direction) ReassemblyComplete(reassembly.AssemblerContext) bool { return true }

func (d *direction) write(lost int, data []byte) {
	header := timed.Header{Time: d.time, Lost: uint32(lost), Size: uint32(len(data))}
	d.spool.add(&d.spooled, header.Append(make([]byte, 0, timed.HeaderSize)))
	d.spool.add(&d.spooled, data)
	d.next = d.next.Add(lost + len(data))
}

// finish notes what is missing at the end. If the file is cut short, so is a stream that was still open.
func (d *direction) finish(fileIsCut bool) {
	if lost := d.next.Difference(d.sent); lost > 0 {
		d.write(lost, nil)
	}
	if fileIsCut && !d.closed {
		d.spool.add(&d.spooled, []byte{0})
	}
}
