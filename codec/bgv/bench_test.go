package bgv

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"bgvfs/testdata"
)

// benchmarkDumps runs work on the dumps in $BGVFS_BENCH_DUMPS, or else on a
// sample. It reports CPU time too, which other processes disturb less.
func benchmarkDumps(b *testing.B, prepare func(data []byte) (work func())) {
	paths := []string{testdata.Path("shop.bgv")}
	if dir := os.Getenv("BGVFS_BENCH_DUMPS"); dir != "" {
		paths, _ = filepath.Glob(filepath.Join(dir, "*.bgv"))
	}
	var jobs []func()
	size := 0
	for _, path := range paths {
		data := load(b, path)
		jobs, size = append(jobs, prepare(data)), size+len(data)
	}
	b.SetBytes(int64(size))
	b.ReportAllocs()
	start := cpuNanoseconds(b)
	for b.Loop() {
		for _, work := range jobs {
			work()
		}
	}
	b.ReportMetric(float64(cpuNanoseconds(b)-start)/1e6/float64(b.N), "cpu-ms/op")
}

func cpuNanoseconds(b *testing.B) int64 {
	var usage syscall.Rusage
	testdata.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}

type discardRecords struct{}

func (discardRecords) Put(string, []byte) error { return nil }

func BenchmarkScan(b *testing.B) {
	benchmarkDumps(b, func(data []byte) func() {
		return func() {
			_, err := Scan(bytes.NewReader(data), discardRecords{})
			testdata.Must(b, err)
		}
	})
}

// BenchmarkDecoder builds the nodes that a scan skims. Beside BenchmarkScan it shows what
// skim.go gains.
func BenchmarkDecoder(b *testing.B) {
	benchmarkDumps(b, func(data []byte) func() {
		return func() {
			_, _, err := eachRecord(opener(data), func(Record) error { return nil })
			testdata.Must(b, err)
		}
	})
}

// BenchmarkFollow decodes each graph in turn, from an empty cache, as the first grep of a
// mount does. Its two cases show what the sharing of nodes gains.
func BenchmarkFollow(b *testing.B) {
	b.Run("sharing", func(b *testing.B) {
		f := new(Follower)
		benchmarkFollow(b, func() *Follower { return f })
	})
	b.Run("alone", func(b *testing.B) {
		benchmarkFollow(b, func() *Follower { return new(Follower) })
	})
}

func benchmarkFollow(b *testing.B, follower func() *Follower) {
	benchmarkDumps(b, func(data []byte) func() {
		store := testdata.NewStore(data)
		summary, err := Scan(bytes.NewReader(data), store)
		testdata.Must(b, err)
		return func() {
			a, c := open(b, store, summary)
			for n := range c.NumGraphs() {
				_, _, err := a.Follow(b.Context(), follower(), c, n)
				testdata.Must(b, err)
			}
		}
	})
}

func BenchmarkTranscode(b *testing.B) {
	benchmarkDumps(b, func(data []byte) func() {
		return func() { testdata.Must(b, Transcode(io.Discard, opener(data), Version{})) }
	})
}

func BenchmarkToJSON(b *testing.B) {
	benchmarkDumps(b, func(data []byte) func() {
		return func() { testdata.Must(b, ToJSON(io.Discard, opener(data))) }
	})
}

func BenchmarkFromJSON(b *testing.B) {
	benchmarkDumps(b, func(data []byte) func() {
		text := toJSON(b, data)
		return func() { testdata.Must(b, FromJSON(io.Discard, opener(text), Version{})) }
	})
}
