package mix

import (
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"bgvfs/internal/source/pcap/timed"
	"bgvfs/testdata"
)

// session is what two jobs with like ids might send.
func session() (data []byte) {
	r := rand.New(rand.NewPCG(2, 0))
	for range 200 {
		m := inventMessage(r)
		m.Weight = r.Float32()
		m.Group = Text{raw: string(appendUTF16(nil, []byte([]string{`"job_01"`, `"job_02"`, `"other"`}[r.IntN(3)]))), utf16: true}
		data = m.appendFrame(data)
	}
	return data
}

// isSeamless reports whether data is what an encoder could have written, so that no reader can see a hole.
func isSeamless(data []byte) bool {
	in := newInput(bytes.NewReader(data))
	for in.exactAt(0) {
		size, _ := in.sizeAt(0)
		in.skip(size)
	}
	return len(in.peek(1)) == 0
}

func checkCuts(t *testing.T, data []byte) {
	t.Helper()
	_, whole := scan(t, data)
	sent := map[string]bool{}
	for _, f := range whole {
		sent[string(f.appendFrame(nil))] = true
	}
	r := rand.New(rand.NewPCG(3, 0))
	for i := range 300 {
		from := r.IntN(len(data) - 1700)
		if i%10 == 0 {
			from = 0
		}
		to := from + 1 + r.IntN(1500)
		cut := slices.Concat(data[:from], data[to:])
		if isSeamless(cut) {
			continue
		}
		summary, frames := scan(t, cut)
		for _, f := range frames {
			if f.Err == nil && !sent[string(f.appendFrame(nil))] {
				t.Fatalf("without %d to %d, it invents %s", from, to, f.AppendJSON(nil))
			}
		}
		untouched := 0
		for _, f := range whole {
			if int(f.Offset) >= to || int(f.Offset)+len(f.appendFrame(nil)) <= from {
				untouched++
			}
		}
		// The frame before the hole may be in doubt.
		if summary.Frames-summary.Bad < untouched-1 || summary.Holes+summary.Bad == 0 {
			t.Fatalf("without %d to %d, %d frames are whole: %+v", from, to, untouched, summary)
		}
	}
}

func TestCutsInventNothing(t *testing.T) { checkCuts(t, session()) }

func TestCorpusCutsInventNothing(t *testing.T) {
	for _, path := range testdata.Corpus(t, "mix/session_a*.mix") {
		checkCuts(t, testdata.Read(t, path))
	}
}

func TestCasesWithHoles(t *testing.T) {
	for _, path := range testdata.Cases(t, "sources/[mg][ia][dp].mix") {
		whole := testdata.Read(t, testdata.Corpus(t, "mix/session_average_requests.mix")[0])
		data := testdata.Read(t, path)
		from := 0
		for bytes.Equal(data[:from+1], whole[:from+1]) && !bytes.HasSuffix(whole, data[from:]) {
			from++
		}
		to := from + len(whole) - len(data)
		var want []byte
		_, frames := scan(t, whole)
		for _, f := range frames {
			if wire := f.appendFrame(nil); int(f.Offset) >= to || int(f.Offset)+len(wire) <= from {
				want = append(want, wire...)
			}
		}
		var got bytes.Buffer
		testdata.WantError(t, Transcode(&got, bytes.NewReader(data)), "a hole")
		if !bytes.Equal(got.Bytes(), want) {
			t.Errorf("%s: %d bytes of messages, want %d", path, got.Len(), len(want))
		}
	}
}

func TestZerosAreAHole(t *testing.T) {
	data := session()
	_, whole := scan(t, data)
	clear(data[whole[50].Offset-4 : whole[60].Offset])
	summary, _ := scan(t, data)
	testdata.Same(t, "frames, bad ones, holes and groups", []int{summary.Frames, summary.Bad, summary.Holes, summary.Groups}, []int{189, 0, 1, 3})
}

func TestNoiseIsRefusedEarly(t *testing.T) {
	noise := &io.LimitedReader{R: rand.NewChaCha8([32]byte{}), N: 64 << 20}
	_, err := Scan(noise, testdata.NewStore(nil))
	testdata.WantError(t, err, "not a MIX capture")
	testdata.Same(t, "most is left unread", noise.N > 50<<20, true)
}

func TestNoUpdatesChangeNothing(t *testing.T) {
	var server Server
	server.Receive(&Message{Event: argminKLD, Weight: 2, Covariance: 1, DeltaUpdates: 1})
	server.Receive(&Message{Event: argminKLD, Weight: 10, Covariance: 1})
	weight, _ := server.Weights[0].Value()
	testdata.Same(t, "the weight", weight, 2)
}

// FuzzTimed wants each block to be read again as it was scanned.
func FuzzTimed(f *testing.F) {
	data := sample(f)
	chunk := func(lost uint32, part []byte) []byte {
		return append(timed.Header{Time: 1, Lost: lost, Size: uint32(len(part))}.Append(nil), part...)
	}
	f.Add(slices.Concat(chunk(0, data[:60]), chunk(0, data[60:100]), chunk(50, data[150:])))
	f.Fuzz(func(t *testing.T, chunks []byte) {
		data := append([]byte(timed.Magic), chunks...)
		if _, err := Scan(bytes.NewReader(data), testdata.NewStore(nil)); err != nil {
			return
		}
		var got, want bytes.Buffer
		_ = ToJSON(&want, bytes.NewReader(data)) // it writes the good frames in any case
		_, frames := scan(t, data)
		for _, frame := range frames {
			if frame.Err == nil {
				got.Write(frame.AppendJSON(nil))
			}
		}
		testdata.Same(t, "the messages", got.String(), want.String())
	})
}

func BenchmarkScan(b *testing.B) {
	for name, data := range map[string][]byte{
		"whole": bytes.Repeat(session(), 100),
		"holes": bytes.Repeat(session()[7:500], 2000),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				_, err := Scan(bytes.NewReader(data), testdata.NewStore(nil))
				testdata.Must(b, err)
			}
		})
	}
}
