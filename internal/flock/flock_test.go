package flock

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"bgvfs/testdata"
)

func TestSweepTakesOnlyWhatIsAbandoned(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	held, err := NewDir(temp, "x-")
	testdata.Must(t, err)
	defer held.Close()
	abandoned, err := NewDir(temp, "x-")
	testdata.Must(t, err)
	abandoned.Close()
	stays := map[string]bool{held.Name(): true, abandoned.Name(): false}
	notes, link := filepath.Join(temp, "x-notes"), filepath.Join(temp, "x-1")
	testdata.Must(t, os.Mkdir(notes, 0o700))
	testdata.Must(t, os.Symlink(notes, link))
	stays[notes] = true
	stays[link] = true

	SweepTemp("x-")
	for path, want := range stays {
		if _, err := os.Lstat(path); (err == nil) != want {
			t.Errorf("%s should stay: %v, but lstat says %v", path, want, err)
		}
	}
}

func TestShareLetsOnlyReadersIn(t *testing.T) {
	dir, err := NewDir(t.TempDir(), "x-")
	testdata.Must(t, err)
	defer dir.Close()
	if _, err := Try(dir.Name(), Shared); !errors.Is(err, ErrLocked) {
		t.Errorf("a reader beside a writer got %v", err)
	}
	testdata.Must(t, Share(dir))
	reader, err := Try(dir.Name(), Shared)
	testdata.Must(t, err)
	reader.Close()
	if _, err := Try(dir.Name(), Exclusive); !errors.Is(err, ErrLocked) {
		t.Errorf("a writer beside a reader got %v", err)
	}
}
