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
		if held := int(read.Load()) - got.Len(); held > 4*roundBytes {
			t.Fatalf("%d bytes are held after %d were shown", held, got.Len())
		}
		got.Write(result.Output)
	}
	testdata.Same(t, "the output is every line in order", bytes.Equal(got.Bytes(), want.Bytes()), true)
}
