package grep

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"bgvfs/fs/internal/tree"
	"bgvfs/testdata"
)

// countedBytes is content that counts how much of it has been read.
type countedBytes struct {
	tree.Bytes
	read *atomic.Int64
}

func (c countedBytes) ReadAt(ctx context.Context, p []byte, offset int64) (int, error) {
	n, err := c.Bytes.ReadAt(ctx, p, offset)
	c.read.Add(int64(n))
	return n, err
}

func TestASearchThatMatchesEverythingHoldsLittleAndKeepsItsOrder(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	var read atomic.Int64
	var want bytes.Buffer
	file := func(name string, lines int) tree.Entry {
		var text []byte
		for n := range lines {
			text = fmt.Appendf(text, "%s %d%s\n", name, n, strings.Repeat(".", 1000))
		}
		want.Write(text)
		return tree.Entry{Name: name, File: func(context.Context) (tree.Content, error) { return countedBytes{text, &read}, nil }}
	}
	sifted := func(name string) tree.Entry {
		var files tree.Fixed
		for n := range 2000 {
			files = append(files, file(name+strconv.Itoa(n), 10))
		}
		return tree.Entry{Name: name, Dir: &files}
	}
	root := tree.Fixed{file("a", 20_000), file("b", 1), sifted("c"), sifted("d"), file("e", 0), file("f", 9000), file("g", 1)}
	pattern, err := Compile(Options{Pattern: "^", NoNames: true})
	testdata.Must(t, err)
	search := pattern.Search("", tree.Entry{Dir: root}, func(dir tree.Dir) Sift {
		if _, ok := dir.(*tree.Fixed); !ok {
			return nil
		}
		return func(_ context.Context, _ *Pattern, walk func(tree.Dir)) error {
			walk(dir)
			return nil
		}
	})
	var got bytes.Buffer
	for {
		result, err := search.Next(t.Context())
		if errors.Is(err, io.EOF) {
			break
		}
		testdata.Must(t, err)
		if held := int(read.Load()) - got.Len(); held > 4<<20 {
			t.Fatalf("%d bytes are held after %d were shown", held, got.Len())
		}
		got.Write(result.Output)
	}
	testdata.Same(t, "the output is every line in order", bytes.Equal(got.Bytes(), want.Bytes()), true)
}

func wholeResult(t *testing.T, search *Search) (whole Result) {
	t.Helper()
	for {
		result, err := search.Next(t.Context())
		if errors.Is(err, io.EOF) {
			return whole
		}
		testdata.Must(t, err)
		whole.add(&result)
	}
}

// failingDir cannot be listed.
type failingDir struct {
	tree.Dir
	fail func() error
}

func (d failingDir) At(context.Context, int) (tree.Entry, error) { return tree.Entry{}, d.fail() }

func TestFaultsComeInOrderAndAGoneDumpCountsOnlyIfItWasNamed(t *testing.T) {
	root := tree.Fixed{
		{Name: "a", File: func(context.Context) (tree.Content, error) { return nil, io.ErrUnexpectedEOF }},
		{Name: "b", Dir: failingDir{fail: func() error { panic("as planned") }}},
		{Name: "c", Dir: failingDir{fail: func() error { return tree.ErrGone }}},
		{Name: "d", File: func(context.Context) (tree.Content, error) { return tree.Bytes("found\n"), nil }},
	}
	pattern, err := Compile(Options{Pattern: "found"})
	testdata.Must(t, err)
	faults := []string{"a: unexpected EOF", "b: a bug in bgvfs: as planned"}
	lifetime, end := context.WithCancel(t.Context())
	result := wholeResult(t, pattern.Search("", tree.Entry{Dir: root, Lifetime: lifetime}, nil))
	testdata.Same(t, "output", string(result.Output), "d:found\n")
	testdata.Same(t, "faults", result.Faults, faults)
	end()
	result = wholeResult(t, pattern.Search("", tree.Entry{Dir: root, Lifetime: lifetime}, nil))
	testdata.Same(t, "faults of a named dump", result.Faults, append(faults, "c: "+tree.ErrGone.Error()))
}
