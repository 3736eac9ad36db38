// Package viewtest reads a dump's views for tests.
package viewtest

import (
	"strings"
	"testing"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/testdata"
)

// Find returns the entry at a path from the dump's directory, or ends the test.
func Find(t testing.TB, d view.Dump, path string) tree.Entry {
	t.Helper()
	trail, err := tree.Resolve(t.Context(), d.Dir(), path)
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return trail[len(trail)-1]
}

// Content returns all of a file, or ends the test.
func Content(t testing.TB, file tree.File) string {
	t.Helper()
	var out strings.Builder
	testdata.Must(t, file.Copy(t.Context(), &out))
	return out.String()
}

// Cat returns the Content of the file at a path.
func Cat(t testing.TB, d view.Dump, path string) string {
	t.Helper()
	return Content(t, Find(t, d, path).File)
}

// Source returns a scanned dump with a cache of its own, whose budget is in bytes.
func Source(store codec.Store, summary []byte, budget int64) view.Source {
	c := cache.New(budget)
	return view.Source{Store: store, Summary: summary, Cache: c, Files: view.NewFiles(c)}
}
