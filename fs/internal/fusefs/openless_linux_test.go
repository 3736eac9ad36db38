package fusefs

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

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
	point := mountTree(t, tree.Fixed{{Name: "small", File: small.open}}, true)
	_, err := os.ReadDir(point)
	testdata.Must(t, err)
	if got := testdata.Read(t, point+"/small"); string(got) != "small\n" {
		t.Errorf("read %q", got)
	}
	if n := small.renderings.Load(); n != 1 {
		t.Errorf("rendered %d times, want once, for the listing", n)
	}
}

func TestALargeFileIsNotRenderedForEachRead(t *testing.T) {
	want := bytes.Repeat([]byte("0123456"), 1<<20)
	large := &counted{bytes: func(int) []byte { return want }}
	point := mountTree(t, tree.Fixed{{Name: "large", File: large.open}}, true)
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
			point := mountTree(t, tree.Fixed{{Name: "file", File: changing.open, Changing: true}}, true)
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
	stream := yesStream{stopped: make(chan struct{})}
	open := func(context.Context) (tree.Content, error) { return stream, nil }
	point := mountTree(t, tree.Fixed{{Name: "stream", File: open, Changing: true}}, true)
	startReader(t, "dd", "if="+point+"/stream", "iflag=direct", "count=3", "status=none").wantOutput(t, "y\ny\ny\n")
	await(t, stream.stopped, "the stream stops")
}

func TestChildrenDoNotInheritTheDevice(t *testing.T) {
	mountTree(t, tree.Fixed{}, false)
	descriptors, err := exec.CommandContext(t.Context(), "ls", "-l", "/proc/self/fd/").Output()
	testdata.Must(t, err)
	if strings.Contains(string(descriptors), "/dev/fuse") {
		t.Errorf("a child has:\n%s", descriptors)
	}
}

func TestOnlyMacOSGetsNovncache(t *testing.T) {
	for system, want := range map[string]bool{"darwin": true, "linux": false} {
		if got := (Options{}).forKernel(system).Options; slices.Contains(got, "novncache") != want {
			t.Errorf("%s gets %v", system, got)
		}
	}
}
