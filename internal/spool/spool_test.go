package spool

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"bgvfs/testdata"
)

// newPipe returns the path of a pipe, and its writing end.
func newPipe(t *testing.T) (string, *os.File) {
	t.Helper()
	r, w, err := os.Pipe()
	testdata.Must(t, err)
	t.Cleanup(func() {
		r.Close()
		w.Close()
	})
	return PathOf(r), w
}

func TestADrainedPipeCanBeOpenedAgain(t *testing.T) {
	path, w := newPipe(t)
	_, err := w.WriteString("content")
	testdata.Must(t, errors.Join(err, w.Close()))
	copied, err := Drain(t.Context(), path)
	testdata.Must(t, err)
	defer copied.Close()
	again, err := os.Open(PathOf(copied))
	testdata.Must(t, err)
	defer again.Close()
	content := make([]byte, len("content"))
	_, err = again.ReadAt(content, 0)
	testdata.Must(t, err)
	testdata.Same(t, "the copy", string(content), "content")
}

func TestAnEmptyPipeIsRefusedByName(t *testing.T) {
	path, w := newPipe(t)
	testdata.Must(t, w.Close())
	_, err := Drain(t.Context(), path)
	testdata.WantError(t, err, path+": it is empty")
}

func TestDrainDoesNotWaitForASilentPipeOnceItsContextHasEnded(t *testing.T) {
	// The read outlives this test, and by the number of a descriptor it could open the pipe of a later one.
	path := filepath.Join(t.TempDir(), "pipe")
	testdata.Must(t, syscall.Mkfifo(path, 0o600))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Drain(ctx, path); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
