package fs

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
	"weak"

	"bgvfs/internal/graal/dump"
	"bgvfs/testdata"
)

// mountWatched mounts a directory with a.bgv and sub/b.bgv under --watch.
func mountWatched(t *testing.T, readOnly bool) (w watchedDir, point string) {
	t.Setenv("TMPDIR", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	w = watchedDir{T: t, dir: filepath.Join(t.TempDir(), "run")}
	testdata.Must(t, os.MkdirAll(w.path("sub"), 0o700))
	w.write("a.bgv", "shop.bgv")
	w.write("sub/b.bgv", "shop.bgv")
	point = t.TempDir()
	options := MountOptions{Options: Options{Index: t.TempDir()}, Out: t.TempDir(), Watch: true, ReadOnly: readOnly}
	m, err := Mount(t.Context(), []string{w.dir}, point, options)
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("needs FUSE: %v", err)
	}
	testdata.Must(t, err)
	t.Cleanup(func() { testdata.Must(t, m.Wait(t.Context())) })
	w.Dumps = m.dumps
	return w, point
}

// await has a limit only so that a failure ends.
func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for !holds() {
		if ctx.Err() != nil {
			t.Fatal("waited in vain until " + what)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// visit reads a file, or lists a directory as ls -l does.
func visit(t *testing.T, path string) {
	t.Helper()
	entries, err := os.ReadDir(path)
	if err != nil {
		testdata.Read(t, path)
	}
	for _, entry := range entries {
		_, err := entry.Info()
		testdata.Must(t, err)
	}
}

// The records in the temporary index last as long as their dump is in memory, so it is enough to watch the dump.
func TestARemovedDumpIsFreedThoughItsNameIsNeverAskedForAgain(t *testing.T) {
	for name, readOnly := range map[string]bool{"with an inbox": false, "read-only": true} {
		t.Run(name, func(t *testing.T) {
			w, point := mountWatched(t, readOnly)
			for _, path := range []string{
				"dumps", "dumps/sub", "text", "text/sub", "runs/run", "dumps/a.bgv/3/nodes", "dumps/sub/b.bgv/3/graph.txt",
				"compilations.tsv", "phases.tsv", "deopts.tsv", "dumps/sub/compilations.tsv", "status",
				"methods/Shop.checkout", "methods/Shop.checkout/story.txt", "methods/Shop.checkout/2/phases",
				"methods/Shop.checkout/1/code.txt", "methods/at/1000", "search/class=StartNode", "search/@outcome=done/@graph=last/class~Ret",
			} {
				visit(t, filepath.Join(point, path))
			}
			var dumps []weak.Pointer[dump.Dump]
			for _, mounted := range w.library.Dumps() {
				dumps = append(dumps, weak.Make(mounted.Graphs.Dump))
			}
			w.write("a.bgv", "truffle.bgv.gz")
			testdata.Must(t, os.RemoveAll(w.path("sub")))
			await(t, "the replaced and the removed dump are freed", func() bool {
				runtime.GC()
				return dumps[0].Value() == nil && dumps[1].Value() == nil
			})
		})
	}
}

func TestAnOpenFileOutlastsItsDump(t *testing.T) {
	w, point := mountWatched(t, false)
	path := filepath.Join(point, "dumps/a.bgv/3/graph.txt")
	want := testdata.Read(t, path)
	file, err := os.Open(path)
	testdata.Must(t, err)
	defer file.Close()
	testdata.Must(t, os.Remove(w.path("a.bgv")))
	await(t, "the dump has gone", func() bool { return len(w.library.Dumps()) == 1 })
	runtime.GC()
	_, err = file.Stat()
	testdata.Must(t, err)
	got, err := io.ReadAll(file)
	testdata.Must(t, err)
	testdata.Same(t, "content", string(got), string(want))
}
