package fusefs

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"bgvfs/fs/internal/tree"
	"bgvfs/testdata"
)

// counted is a file that counts its renderings, and makes its bytes from the count.
type counted struct {
	renderings atomic.Int32
	bytes      func(rendering int) []byte
}

func (c *counted) open(context.Context) (tree.Content, error) {
	return tree.Bytes(c.bytes(int(c.renderings.Add(1)))), nil
}

func TestAListingStoresSmallFiles(t *testing.T) {
	small := &counted{bytes: func(int) []byte { return []byte("small\n") }}
	point := mountTree(t, tree.Fixed{{Name: "small", File: small.open}}, false)
	_, err := os.ReadDir(point)
	testdata.Must(t, err)
	if got := testdata.Read(t, point+"/small"); string(got) != "small\n" {
		t.Errorf("read %q", got)
	}
	if n := small.renderings.Load(); n != 1 {
		t.Errorf("rendered %d times, want once, for the listing", n)
	}
}

// foreseen is content that was rendered ahead. It counts its READs.
type foreseen struct {
	tree.Content
	reads *atomic.Int32
}

func (foreseen) LendAhead(_ context.Context, use func([]byte)) { use(largeText) }

func (f foreseen) ReadAt(ctx context.Context, p []byte, offset int64) (int, error) {
	f.reads.Add(1)
	return f.Content.ReadAt(ctx, p, offset)
}

func TestAListingStoresAllForeseenFilesButTheLast(t *testing.T) {
	var reads atomic.Int32
	open := func(context.Context) (tree.Content, error) { return foreseen{tree.Bytes(largeText), &reads}, nil }
	point := mountTree(t, tree.Fixed{{Name: "first", File: open}, {Name: "last", File: open}}, false)
	_, err := os.ReadDir(point)
	testdata.Must(t, err)
	testdata.Must(t, readWhole(point+"/first"))
	testdata.Same(t, "READs of the first", reads.Load(), 0)
	testdata.Must(t, readWhole(point+"/last"))
	testdata.Same(t, "the last is read", reads.Load() > 0, true)
}

func TestALargeFileIsNotRenderedForEachRead(t *testing.T) {
	want := bytes.Repeat([]byte("0123456"), 1<<20)
	large := &counted{bytes: func(int) []byte { return want }}
	point := mountTree(t, tree.Fixed{{Name: "large", File: large.open}}, false)
	if !bytes.Equal(testdata.Read(t, point+"/large"), want) {
		t.Error("read other bytes")
	}
	if n := large.renderings.Load(); n != 2 {
		t.Errorf("rendered %d times, want once for the size and once for the bytes", n)
	}
}

func TestAChangingFileIsNeitherStaleNorTorn(t *testing.T) {
	for name, size := range map[string]func(int) int{
		"same size": func(int) int { return 1 << 20 },
		"growing":   func(n int) int { return 1<<20 + n },
		"shrinking": func(n int) int { return 1<<20 - n },
	} {
		t.Run(name, func(t *testing.T) {
			changing := &counted{bytes: func(n int) []byte { return bytes.Repeat([]byte{byte(n)}, size(n)) }}
			point := mountTree(t, tree.Fixed{{Name: "file", File: changing.open, Changing: true}}, false)
			early, err := os.Open(point + "/file")
			testdata.Must(t, err)
			defer early.Close()
			first := make([]byte, 1)
			_, err = early.Read(first)
			testdata.Must(t, err)

			_, err = os.ReadDir(point)
			testdata.Must(t, err)
			before := changing.renderings.Load()
			later := testdata.Read(t, point+"/file")
			if int32(later[0]) <= before || !bytes.Equal(later, changing.bytes(int(later[0]))) {
				t.Errorf("a later reader got %d bytes of rendering %d, after %d renderings", len(later), later[0], before)
			}

			rest, err := io.ReadAll(early)
			testdata.Must(t, err)
			if !bytes.Equal(append(first, rest...), changing.bytes(int(first[0]))) {
				t.Error("the early reader got a mixture")
			}
			opened, err := early.Stat()
			testdata.Must(t, err)
			named, err := os.Stat(point + "/file")
			testdata.Must(t, err)
			if opened.Size() != int64(1+len(rest)) || !os.SameFile(opened, named) {
				t.Errorf("the open file has %+v, and its name %+v", opened.Sys(), named.Sys())
			}
		})
	}
}

// yesStream is a stream that gives a line for each read.
type yesStream struct {
	tree.Bytes
	stopped chan struct{}
}

func (yesStream) ReadAt(_ context.Context, p []byte, _ int64) (int, error) {
	return copy(p, "y\n"), nil
}

func (e yesStream) Stop() { close(e.stopped) }

func TestAStreamStopsWhenItsReaderExits(t *testing.T) {
	inEachKindOfMount(t, func(t *testing.T, needsOpen bool) {
		stream := yesStream{stopped: make(chan struct{})}
		open := func(context.Context) (tree.Content, error) { return stream, nil }
		point := mountTree(t, tree.Fixed{{Name: "stream", File: open, Changing: true}}, needsOpen)
		start(t, "dd", "if="+point+"/stream", "iflag=direct", "count=3", "status=none").wantOutput(t, "y\ny\ny\n")
		await(t, stream.stopped, "the stream stops")
	})
}

// numbers is a directory of the numbers from first up to end, which counts its listings.
type numbers struct {
	tree.Fixed
	first, end, listings atomic.Int32
}

func (n *numbers) Snapshot() tree.Dir {
	n.listings.Add(1)
	var entries tree.Fixed
	for _, name := range n.names() {
		entries = append(entries, tree.Entry{Name: name, Link: name})
	}
	return entries
}

func (n *numbers) names() (names []string) {
	for i := n.first.Load(); i < n.end.Load(); i++ {
		names = append(names, strconv.Itoa(int(i)))
	}
	return names
}

// openNumbers opens a mounted directory, and reads some names, or all if count is 0.
func openNumbers(t *testing.T, path string, count int) (*os.File, []string) {
	dir, err := os.Open(path)
	testdata.Must(t, err)
	t.Cleanup(func() { dir.Close() })
	names, err := dir.Readdirnames(count)
	testdata.Must(t, err)
	return dir, names
}

func TestAFixedDirectoryIsListedOnce(t *testing.T) {
	dir := new(numbers)
	dir.end.Store(manyEntries)
	point := mountTree(t, tree.Fixed{{Name: "dir", Dir: dir}}, false)
	for range 2 {
		_, names := openNumbers(t, point+"/dir", 0)
		testdata.Same(t, "names", names, dir.names())
	}
	testdata.Same(t, "listings", dir.listings.Load(), 1)
}

func TestEachListingOfAChangingDirectoryIsOneFreshState(t *testing.T) {
	inEachKindOfMount(t, func(t *testing.T, needsOpen bool) {
		dir := new(numbers)
		path := mountTree(t, tree.Fixed{{Name: "dir", Dir: dir, Changing: true}}, needsOpen) + "/dir"
		type pausedListing struct {
			file       *os.File
			read, want []string
		}
		var paused []pausedListing
		random := rand.New(rand.NewPCG(1, 1))
		for range 60 {
			dir.first.Store(random.Int32N(10))
			dir.end.Store(random.Int32N(1 << random.IntN(12)))
			count := random.IntN(2) * min(1, len(dir.names()))
			file, read := openNumbers(t, path, count)
			paused = append(paused, pausedListing{file, read, dir.names()})
			for len(paused) > 0 && random.IntN(3) > 0 {
				i := random.IntN(len(paused))
				rest, err := paused[i].file.Readdirnames(0)
				testdata.Must(t, err)
				testdata.Same(t, "names", strings.Join(append(paused[i].read, rest...), " "), strings.Join(paused[i].want, " "))
				paused = slices.Delete(paused, i, i+1)
			}
		}
	})
}

func TestOnlyTheLatestUnfinishedReadsAreKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var u unfinished[int]
		for id := range uint64(3 * maxUnfinished) {
			u.put(taskKey{node: id}, 0, reader{})
			u.get(taskKey{node: 0})
		}
		ids := u.nodes()
		slices.Sort(ids)
		testdata.Same(t, "their number, and the first two", []uint64{uint64(len(ids)), ids[0], ids[1]}, []uint64{maxUnfinished, 0, 2*maxUnfinished + 1})
	})
}

func TestAPausedReadIsKeptWhileItsFileIsOpen(t *testing.T) {
	file, err := os.Create(t.TempDir() + "/file")
	testdata.Must(t, err)
	var info syscall.Stat_t
	testdata.Must(t, syscall.Fstat(int(file.Fd()), &info))
	synctest.Test(t, func(t *testing.T) {
		var u unfinished[int]
		u.put(taskKey{node: 1}, 0, reader{uint32(os.Getpid()), info.Ino})
		time.Sleep(3*longPause + time.Second)
		testdata.Same(t, "while it is open", u.nodes(), []uint64{1})
		file.Close()
		time.Sleep(longPause)
		testdata.Same(t, "afterwards", len(u.nodes()), 0)
	})
}
