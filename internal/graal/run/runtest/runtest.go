// Package runtest makes the dumps of a run and the files beside them in memory, for tests that need no index.
package runtest

import (
	"bytes"
	"context"
	"io"
	"reflect"
	"strings"
	"testing"

	"bgvfs/cache"
	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/run"
	"bgvfs/testdata"
)

// Source returns a dump of the run called "run".
func Source(t testing.TB, path string, data []byte) *run.Source {
	t.Helper()
	store := testdata.NewStore(data)
	scanned, err := bgv.Scan(bytes.NewReader(data), store)
	testdata.Must(t, err)
	c := cache.New(64 << 20)
	return run.NewSource(dump.New(path, store, scanned, c), "run", path, c)
}

// SourceOfJSON is Source for a dump that is given as JSON.
func SourceOfJSON(t testing.TB, path, document string) *run.Source {
	t.Helper()
	var data bytes.Buffer
	testdata.Must(t, bgv.FromJSON(&data, func() (io.Reader, error) { return strings.NewReader(document), nil }, bgv.Version{}))
	return Source(t, path, data.Bytes())
}

// File returns a file of a kind, whose facts go through a store as they go through the index.
func File(path string, kind *run.Kind, content string) *run.File {
	return run.NewFile(path, kind, func(context.Context) (run.Facts, io.ReaderAt, error) {
		store := testdata.NewStore([]byte(content))
		if _, err := kind.Scan(strings.NewReader(content), store); err != nil {
			return nil, nil, err
		}
		facts, err := kind.Stored(store)
		return facts, store, err
	})
}

// Of returns the run of some dumps and of some files, which are offered to each of their directories.
func Of(t testing.TB, sources []*run.Source, files ...*run.File) *run.Run {
	t.Helper()
	byDirectory := map[string][]*run.Source{}
	for _, s := range sources {
		byDirectory[s.Directory] = append(byDirectory[s.Directory], s)
	}
	var vms []*run.VM
	for _, together := range byDirectory {
		found, err := run.Join(t.Context(), together, files)
		testdata.Must(t, err)
		vms = append(vms, found...)
	}
	return run.Of(sources, vms)
}

// Facts returns what a scanner of a kind tells of a whole file.
func Facts[F run.Facts](kind *run.Kind, content string) F {
	scanner := kind.NewScanner()
	scanner.ReadOn(strings.NewReader(content))
	return scanner.Facts().(F)
}

// CheckReadingOn lets a file grow byte by byte. The scanner that reads on must tell at each length
// what a new scanner tells, and must not change what it has told before.
func CheckReadingOn(t *testing.T, kind *run.Kind, content string) {
	t.Helper()
	scanner := kind.NewScanner()
	var told []run.Facts
	for i := range len(content) {
		scanner.ReadOn(strings.NewReader(content[i : i+1]))
		told = append(told, scanner.Facts())
	}
	for i, facts := range told {
		if want := Facts[run.Facts](kind, content[:i+1]); !reflect.DeepEqual(facts, want) {
			t.Fatalf("after %q:\ngot  %+v\nwant %+v", content[:i+1], facts, want)
		}
	}
}
