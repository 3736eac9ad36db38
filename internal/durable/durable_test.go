package durable

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writing returns a function that writes text and then returns result.
func writing(text string, result error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return errors.Join(err, result)
	}
}

// expectFiles checks all of a directory, so that a leftover temporary file fails the test.
func expectFiles(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	got := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		must(t, err)
		got[entry.Name()] = string(content)
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestReplaceIsAllOrNothing(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a")
	must(t, Usual.Replace(path, dir, writing("old", nil)))
	if err := Usual.Replace(path, dir, writing("half", syscall.ENOSPC)); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
	expectFiles(t, dir, map[string]string{"a": "old"})
	if err := Usual.Replace(filepath.Join(dir, "missing", "a"), dir, writing("lost", nil)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	must(t, Usual.Replace(path, dir, writing("new", nil)))
	expectFiles(t, dir, map[string]string{"a": "new"})
}

func TestFreeNameAndCommitLeaveOtherFilesAlone(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a.bgv", "a_1.bgv", "a_2.bgv"} {
		prepared, err := Usual.Prepare(dir, writing(name, nil))
		must(t, err)
		path, err := FreeName(filepath.Join(dir, "a"), ".bgv", func(path string) error { return prepared.Commit(path, false) })
		must(t, err)
		prepared.Discard()
		if filepath.Base(path) != name {
			t.Errorf("got %s, want %s", path, name)
		}
	}
	if _, err := Usual.Create(filepath.Join(dir, "a.bgv")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("Create of an existing file: got %v", err)
	}
	expectFiles(t, dir, map[string]string{"a.bgv": "a.bgv", "a_1.bgv": "a_1.bgv", "a_2.bgv": "a_2.bgv"})
}

func TestAccessSetsTheModes(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	for access, want := range map[Access][2]fs.FileMode{Private: {0o700, 0o600}, Usual: {0o755, 0o644}} {
		dir := filepath.Join(t.TempDir(), "out")
		file := filepath.Join(dir, "a")
		must(t, access.MakeDir(dir))
		must(t, access.Replace(file, dir, writing("", nil)))
		for i, path := range []string{dir, file} {
			info, err := os.Stat(path)
			must(t, err)
			if info.Mode().Perm() != want[i] {
				t.Errorf("%s has mode %o, want %o", path, info.Mode().Perm(), want[i])
			}
		}
	}
}
