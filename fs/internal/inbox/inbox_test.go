package inbox

import (
	"bytes"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/library/librarytest"
	"bgvfs/fs/internal/locate"
	"bgvfs/internal/durable"
	"bgvfs/testdata"
)

// FuzzWrite checks that a write either is mounted whole, or is kept with a cause.
func FuzzWrite(f *testing.F) {
	fileNames := []string{"x.json", "x.bgv", "x.ubj", "x.mix", "x.bgv.gz"}
	for i, sample := range []string{"run.jsonl", "frozen/kinds.bgv", "xgboost/linear.json", "run.mix", "xgboost/linear.ubj"} {
		f.Add(uint8(i), testdata.Read(f, testdata.Path(sample)))
	}
	f.Add(uint8(4), []byte(`{"format":"bgv","graphs":[{"nodes":[{"id":0,"class":"A","inputs":{"v":[0]},"props":{"n":{"long":"1"}}}]}]}`))
	log.SetOutput(io.Discard)
	f.Setenv("TMPDIR", f.TempDir())
	dir, l := f.TempDir(), librarytest.Open(f)
	in := New(dir, durable.Private, locate.EditPaths{Finder: locate.Finder{Library: l}})
	f.Fuzz(func(t *testing.T, choice uint8, content []byte) {
		name := fileNames[int(choice)%len(fileNames)]
		file, err := in.Create(name, 0o600)
		if err != nil {
			t.Fatal(err)
		}
		handle, err := file.Open(t.Context(), true, 1)
		if err == nil {
			err = handle.Write(t.Context(), content, 0)
		}
		if err != nil {
			t.Fatal(err)
		}
		refusal := handle.Flush(t.Context())
		handle.Release()
		if err := in.Remove(t.Context(), name); err != nil {
			t.Fatal(err)
		}
		cause, _ := os.ReadFile(filepath.Join(dir, name+errorSuffix))
		kept, _ := os.ReadFile(filepath.Join(dir, name+rejectedSuffix))
		if len(content) > 0 && (refusal != nil) != (len(cause) > 0 && bytes.Equal(kept, content)) {
			t.Errorf("close said %v, with %q on record and %d bytes kept", refusal, cause, len(kept))
		}
		if request, _ := requestOf(name); refusal == nil && len(content) > 0 &&
			!slices.ContainsFunc(l.Dumps(), func(d *library.Dump) bool { return strings.HasPrefix(d.Name, request.stem) }) {
			t.Errorf("nothing is mounted for %s", name)
		}
		for _, state := range l.States() {
			if state.Dump == nil || state.Dump.View.Overview().Problem != "" {
				t.Fatalf("%s is not whole: %+v", state.Path, state)
			}
		}
	})
}
