package index

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/zstd"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/testdata"
)

// rig indexes one file, in a format whose scan only reads.
type rig struct {
	testing.TB
	root, path string
	scanned    atomic.Int64
}

func newRig(t testing.TB) *rig {
	t.Setenv("TMPDIR", t.TempDir())
	return &rig{TB: t, root: t.TempDir(), path: filepath.Join(t.TempDir(), "dump")}
}

func (r *rig) scan(stream io.Reader, sink codec.Sink) ([]byte, error) {
	n, err := io.Copy(io.Discard, stream)
	r.scanned.Add(n)
	return []byte("summary"), errors.Join(err, sink.Put("key", []byte("value")))
}

func (r *rig) write(data []byte) {
	if err := os.WriteFile(r.path, data, 0o600); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) open() (*Index, *Source) {
	r.Helper()
	format := Format{Name: "plain", Scan: r.scan, Resume: func(from func(int64) io.Reader, sink codec.Sink, _ []byte, _ codec.Store) ([]byte, error) {
		return r.scan(from(r.scanned.Load()), sink)
	}}
	ix, sources, err := Open(r.Context(), Options{
		Root: r.root, Arguments: []string{r.path}, Cache: cache.New(4 << 20), Progress: func(int64, int64) {},
		Choose: func(File, []byte) (Format, error) { return format, nil }, Warn: func(message string) { r.Error(message) },
	}, []File{{Path: r.path}})
	if err != nil {
		r.Fatal(err)
	}
	return ix, sources[0]
}

// wantStream reads a source at random places.
func (r *rig) wantStream(s *Source, want []byte) {
	r.Helper()
	if s.Err != nil {
		r.Fatal(s.Err)
	}
	random := rand.New(rand.NewPCG(3, 3))
	for i := range 25 {
		offset, got := random.IntN(len(want)+1), make([]byte, 1+random.IntN(100_000))
		if i == 0 {
			offset = max(0, len(want)-10)
		}
		n, err := s.ReadAt(got, int64(offset))
		if expected := want[offset:min(len(want), offset+len(got))]; !bytes.Equal(got[:n], expected) || (n < len(got)) != errors.Is(err, io.EOF) {
			r.Fatalf("%d bytes at %d: got %d, not the %d that are there (%v)", len(got), offset, n, len(expected), err)
		}
	}
}

func gzipped(data []byte, level int) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, level)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func zstandard(data []byte) []byte {
	w, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))
	return w.EncodeAll(data, nil)
}

func sample(t testing.TB) []byte { return bytes.Repeat(testdata.Read(t, testdata.Path("shop.bgv")), 4) }

func TestAnyPartOfAStreamIsReadBack(t *testing.T) {
	plain := sample(t)
	for name, file := range map[string][]byte{
		"plain":        plain,
		"gzip":         gzipped(plain, gzip.BestSpeed),
		"gzip, stored": gzipped(plain, gzip.NoCompression),
		"gzip members": bytes.Join([][]byte{gzipped(plain[:700_001], 1), gzipped(nil, 1), gzipped(plain[700_001:], 2), make([]byte, 512)}, nil),
		"zstd frames":  append(zstandard(plain[:999]), zstandard(plain[999:])...),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.write(file)
			for range 2 {
				ix, s := r.open()
				r.wantStream(s, plain)
				if value, err := s.Get("key"); string(value) != "value" || string(s.Summary) != "summary" || s.Damage != nil || ix.Close() != nil {
					t.Errorf("the record is %q (%v), in %+v", value, err, s)
				}
			}
			if r.scanned.Load() != int64(len(plain)) {
				t.Errorf("two opens scanned %d bytes of %d", r.scanned.Load(), len(plain))
			}
		})
	}
}

func TestCutCompressionIsDamage(t *testing.T) {
	plain := sample(t)
	for _, file := range [][]byte{gzipped(plain, 1), zstandard(plain)} {
		r := newRig(t)
		r.write(file[:len(file)*2/3])
		ix, s := r.open()
		if s.Damage == nil || !s.Damage.Truncated || s.Damage.Offset == 0 {
			t.Fatalf("the damage is %v", s.Damage)
		}
		r.wantStream(s, plain[:s.Damage.Offset])
		ix.Close()
	}
}

func TestOnlyWhatAFileGainsIsScanned(t *testing.T) {
	plain, r := sample(t), newRig(t)
	r.write(plain[:5])
	ix, s := r.open()
	defer ix.Close()
	for _, size := range []int{blockSize, blockSize + 1, maxSmallFile, maxSmallFile + 1, 1_000_003, len(plain)} {
		r.write(plain[:size])
		earlier, before := s, r.scanned.Load()
		var grew bool
		if s, grew = ix.Update(File{Path: r.path}, earlier); !grew || r.scanned.Load() != int64(size) {
			t.Fatalf("at %d bytes, %d have been scanned", size, r.scanned.Load())
		}
		r.wantStream(s, plain[:size])
		r.wantStream(earlier, plain[:before])
	}
	r.write(append([]byte("other"), plain...))
	if _, grew := ix.Update(File{Path: r.path}, s); grew {
		t.Error("another file is taken for the same")
	}
	if _, err := s.ReadAt(make([]byte, 10), 1_000_000); !errors.Is(err, errChanged) {
		t.Errorf("reading through old offsets: %v", err)
	}
}

func TestAChangedByteIsNeverRead(t *testing.T) {
	for _, size := range []int{100, maxSmallFile, maxSmallFile + 1} {
		plain, r := sample(t)[:size], newRig(t)
		r.write(plain)
		ix, s := r.open()
		plain[size-1]++
		r.write(plain)
		if _, err := s.ReadAt(make([]byte, 1), int64(size-1)); !errors.Is(err, errChanged) {
			t.Errorf("in %d bytes, the error is %v", size, err)
		}
		testdata.Must(t, ix.Close())
	}
}

func TestDecompressionBombIsRefused(t *testing.T) {
	bomb, err := Decompress(bytes.NewReader(bytes.Repeat(zstandard(make([]byte, 8<<20)), 1000)))
	if err != nil {
		t.Fatal(err)
	}
	defer bomb.Close()
	if n, err := io.Copy(io.Discard, bomb); err == nil || !strings.Contains(err.Error(), "limit") || n > 2*freeExpansion {
		t.Errorf("%d bytes came out (%v)", n, err)
	}
}

// FuzzGunzip holds our framing of gzip members against the standard library's.
func FuzzGunzip(f *testing.F) {
	start := testdata.Read(f, testdata.Path("shop.bgv"))[:2000]
	f.Add(append(gzipped(start, 6), gzipped(start[:50], 0)...))
	f.Fuzz(func(t *testing.T, file []byte) {
		ours := &gunzipper{in: newInput(bytes.NewReader(file), 0), noting: true}
		got, gotErr := io.ReadAll(ours)
		theirs, err := gzip.NewReader(bytes.NewReader(file))
		if err != nil {
			return
		}
		if want, err := io.ReadAll(theirs); err == nil && (gotErr != nil || !bytes.Equal(got, want)) {
			t.Errorf("got %d bytes (%v), want %d", len(got), gotErr, len(want))
		}
		for _, point := range ours.points {
			rest, _ := io.ReadAll(resumeGunzip(bytes.NewReader(file), int64(len(file)), point))
			if gotErr == nil && !bytes.Equal(rest, got[point.uncompressed:]) {
				t.Errorf("from %d on it reads otherwise", point.uncompressed)
			}
		}
	})
}
