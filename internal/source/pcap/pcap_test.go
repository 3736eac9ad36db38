package pcap

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"

	"bgvfs/codec/mix"
	"bgvfs/testdata"
)

// sent is a segment, which is captured as many seconds after 1970 as there are before it.
type sent struct {
	port int
	seq  uint32
	syn  bool
	data []byte
}

type medium struct {
	link     layers.LinkType
	ipv6, ng bool
	snap     int
}

var ethernet = medium{link: layers.LinkTypeEthernet}

func (m medium) packet(s sent) []byte {
	order := binary.BigEndian
	tcp := order.AppendUint32(order.AppendUint16(order.AppendUint16(nil, uint16(s.port)), 11212), s.seq)
	tcp = append(tcp, 0, 0, 0, 0, 0x50, 0x10, 1, 0, 0, 0, 0, 0)
	if s.syn {
		tcp[13] = 2
	}
	tcp = append(tcp, s.data...)
	ip := string(order.AppendUint16([]byte{0x45, 0}, uint16(20+len(tcp)))) + "\x00\x00\x40\x00\x40\x06\x00\x00\x0a\x00\x00\x01\x0a\x00\x00\x02"
	kind := "\x08\x00"
	family := "\x02\x00\x00\x00"
	zeros := func(n int) string { return string(make([]byte, n)) }
	if m.ipv6 {
		ip = string(order.AppendUint16([]byte{0x60, 0, 0, 0}, uint16(len(tcp)))) + "\x06\x40" + zeros(15) + "\x01" + zeros(15) + "\x02"
		kind = "\x86\xdd"
		family = "\x1e\x00\x00\x00"
	}
	header := map[layers.LinkType]string{
		layers.LinkTypeEthernet:  zeros(12) + kind,
		layers.LinkTypeNull:      family,
		layers.LinkTypeLinuxSLL:  "\x00\x00\x00\x01\x00\x06" + zeros(8) + kind,
		layers.LinkTypeLinuxSLL2: kind + zeros(6) + "\x00\x01\x00\x06" + zeros(8),
	}[m.link]
	return append([]byte(header+ip), tcp...)
}

func (m medium) file(t testing.TB, segments []sent) []byte {
	t.Helper()
	var out bytes.Buffer
	old := pcapgo.NewWriter(&out)
	write := old.WritePacket
	flush := func() error { return nil }
	if m.ng {
		ng, err := pcapgo.NewNgWriter(&out, m.link)
		testdata.Must(t, err)
		write = ng.WritePacket
		flush = ng.Flush
	} else {
		testdata.Must(t, old.WriteFileHeader(65535, m.link))
	}
	for i, s := range segments {
		data := m.packet(s)
		info := gopacket.CaptureInfo{Timestamp: time.Unix(int64(i), 0), Length: len(data), CaptureLength: len(data)}
		if m.snap > 0 {
			info.CaptureLength = min(m.snap, len(data))
		}
		testdata.Must(t, write(info, data[:info.CaptureLength]))
	}
	testdata.Must(t, flush())
	return out.Bytes()
}

// connection is a SYN, and then data in segments of a size.
func connection(port int, seq uint32, data []byte, size int) []sent {
	segments := []sent{{port: port, seq: seq, syn: true}}
	seq++
	for part := range slices.Chunk(data, size) {
		segments = append(segments, sent{port: port, seq: seq, data: part})
		seq += uint32(len(part))
	}
	return segments
}

// messages returns n frames of 40 bytes.
func messages(t testing.TB, n int) []byte {
	t.Helper()
	var lines, out bytes.Buffer
	for i := range n {
		fmt.Fprintf(&lines, `{"event":"average","feature_type":"Text","feature":"%05d","group":"job"}`, i)
	}
	testdata.Must(t, mix.FromJSON(&out, &lines))
	return out.Bytes()
}

type capture struct {
	name, json, problem string
	plain               []byte
}

func read(t testing.TB, file []byte) (all []capture) {
	t.Helper()
	testdata.Same(t, "Starts", Kind.Starts(file), true)
	testdata.Must(t, streams(bytes.NewReader(file), func(name string, r io.Reader) error {
		stream, err := io.ReadAll(r)
		var plain, text bytes.Buffer
		_ = mix.ToJSON(&text, bytes.NewReader(stream)) // it fails as Transcode does
		problem := fmt.Sprint(mix.Transcode(&plain, bytes.NewReader(stream)))
		all = append(all, capture{name, text.String(), problem, plain.Bytes()})
		return err
	}))
	return all
}

func wantOne(t *testing.T, file, want []byte, problem string) capture {
	t.Helper()
	all := read(t, file)
	if len(all) != 1 {
		t.Fatalf("%d captures", len(all))
	}
	if c := all[0]; !bytes.Equal(c.plain, want) || !strings.Contains(c.problem, problem) {
		t.Fatalf("%d bytes and %s, want %d and %s", len(c.plain), c.problem, len(want), problem)
	}
	return all[0]
}

func TestLinks(t *testing.T) {
	data := messages(t, 10)
	for _, link := range []layers.LinkType{layers.LinkTypeEthernet, layers.LinkTypeNull, layers.LinkTypeRaw, layers.LinkTypeLinuxSLL, layers.LinkTypeLinuxSLL2} {
		for _, m := range []medium{{link: link}, {link: link, ipv6: true}, {link: link, ng: true}} {
			t.Run(fmt.Sprint(m), func(t *testing.T) { wantOne(t, m.file(t, connection(1, 1<<32-150, data, 70)), data, "<nil>") })
		}
	}
}

func TestReorderingAndRetransmission(t *testing.T) {
	data := messages(t, 4)
	s := connection(1, 0, data, 40)
	overlap := sent{port: 1, seq: 21, data: data[20:80]}
	c := wantOne(t, ethernet.file(t, []sent{s[0], s[0], s[1], s[3], s[1], overlap, s[2], s[4]}), data, "<nil>")
	var seconds string
	for line := range strings.Lines(c.json) {
		_, rest, _ := strings.Cut(line, `"time":"1970-01-01T00:00:0`)
		seconds += rest[:1]
	}
	testdata.Same(t, "the seconds", seconds, "2557")
	var back bytes.Buffer
	testdata.Must(t, mix.FromJSON(&back, strings.NewReader(c.json)))
	testdata.Same(t, "the JSON encoded", back.Bytes(), data)
}

func TestHoles(t *testing.T) {
	data := messages(t, 10)
	s := connection(1, 0, data, 100)
	t.Run("late start", func(t *testing.T) { wantOne(t, ethernet.file(t, s[2:]), data[120:], "a hole") })
	t.Run("lost segment", func(t *testing.T) {
		c := wantOne(t, ethernet.file(t, slices.Concat(s[:2], s[3:])), slices.Concat(data[:80], data[200:]), "120 bytes, of which 100")
		testdata.Same(t, "messages at second 2", strings.Count(c.json, ":02."), 2)
	})
	t.Run("snap length", func(t *testing.T) {
		m := medium{link: layers.LinkTypeEthernet, snap: 54 + 90}
		wantOne(t, m.file(t, connection(1, 0, data, 200)), slices.Concat(data[:80], data[200:280]), "of which 110")
		m.snap = 68
		testdata.WantError(t, streams(bytes.NewReader(m.file(t, s)), nil), "cut to 68 bytes")
	})
	for _, m := range []medium{ethernet, {link: layers.LinkTypeRaw, ng: true}} {
		file := m.file(t, s)
		wantOne(t, file[:len(file)-30], data[:280], "truncated")
	}
}

func TestConnectionsStayApart(t *testing.T) {
	data := messages(t, 10)
	web := connection(2, 0, []byte("GET / HTTP/1.1\r\n\r\n"), 100)
	var got []string
	for _, c := range read(t, ethernet.file(t, slices.Concat(connection(1, 900, data, 70), web, connection(1, 5, data[:80], 70)))) {
		got = append(got, fmt.Sprint(c.name, " ", len(c.plain)))
	}
	testdata.Same(t, "the captures", got, []string{"10.0.0.1.1-10.0.0.2.11212.mix 400", "10.0.0.1.1-10.0.0.2.11212-2.mix 80"})
}

func TestMoreThanMemoryHolds(t *testing.T) {
	data := bytes.Repeat(messages(t, 100), maxPending/3500)
	testdata.Must(t, streams(bytes.NewReader(ethernet.file(t, connection(1, 0, data, 1448))), func(_ string, r io.Reader) error {
		defer func() { data = nil }()
		var got bytes.Buffer
		err := mix.Transcode(&got, r)
		testdata.Same(t, "it is what was sent", bytes.Equal(got.Bytes(), data), true)
		return err
	}))
	testdata.Same(t, "it was found", data == nil, true)
}

func TestTooManyConnections(t *testing.T) {
	segments := make([]sent, maxDirections+1)
	for i := range segments {
		segments[i] = sent{seq: uint32(i), syn: true}
	}
	testdata.WantError(t, streams(bytes.NewReader(ethernet.file(t, segments)), nil), "more than 50000 TCP connections")
}

func TestCase(t *testing.T) {
	for _, path := range testdata.Cases(t, "sources/c.pcap") {
		want := testdata.Read(t, testdata.Corpus(t, "mix/session_average_requests.mix")[0])
		wantOne(t, testdata.Read(t, path), want, "<nil>")
	}
}

func FuzzStreams(f *testing.F) {
	segments := connection(1, 0, messages(f, 4), 50)
	f.Add(ethernet.file(f, segments))
	f.Add(medium{link: layers.LinkTypeLinuxSLL2, ipv6: true, ng: true}.file(f, slices.Concat(segments[3:], segments[:2])))
	f.Fuzz(func(t *testing.T, file []byte) {
		// Any file may be refused, but no stream that is given.
		_ = streams(bytes.NewReader(file), func(_ string, r io.Reader) error {
			_, err := mix.Scan(r, discard{})
			testdata.Must(t, err)
			return nil
		})
	})
}
