package inbox

import (
	"errors"
	"path/filepath"
	"syscall"
	"testing"

	"bgvfs/fs/internal/library/librarytest"
	"bgvfs/fs/internal/locate"
	"bgvfs/internal/durable"
	"bgvfs/testdata"
)

func TestCloseKeepsWhatIsNowhereElseAndRefusesMore(t *testing.T) {
	dir := t.TempDir()
	in := New(dir, durable.Private, locate.EditPaths{Finder: locate.Finder{Library: librarytest.Open(t)}})
	write := func(name, content string) *Handle {
		file, err := in.Create(name, 0o600)
		testdata.Must(t, err)
		handle, err := file.Open(t.Context(), true, 1)
		testdata.Must(t, err)
		t.Cleanup(handle.Release)
		testdata.Must(t, handle.Write(t.Context(), []byte(content), 0))
		return handle
	}
	testdata.Must(t, write("encoded.json", "[1]").Flush(t.Context()))
	testdata.Must(t, in.Rename(t.Context(), "encoded.json", "encoded.tmp"))
	for _, name := range []string{"rejected.json", "renamed.json"} {
		if err := write(name, "[1,").Flush(t.Context()); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
	testdata.Must(t, in.Rename(t.Context(), "renamed.json", "renamed.tmp"))
	open := write("open.json", "[2]")

	kept, err := in.Close()
	testdata.Must(t, err)
	testdata.Same(t, "kept", kept, []string{filepath.Join(dir, "open.json.unencoded"), filepath.Join(dir, "renamed.tmp.unencoded")})
	_, createErr := in.Create("late.json", 0o600)
	for what, err := range map[string]error{"create": createErr, "write": open.Write(t.Context(), []byte("x"), 0), "flush": open.Flush(t.Context())} {
		if !errors.Is(err, syscall.EROFS) {
			t.Errorf("a %s after Close got %v", what, err)
		}
	}
	testdata.Same(t, "the open file", string(testdata.Read(t, kept[0])), "[2]")
}
