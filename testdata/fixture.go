// Package testdata finds sample files for the tests of every package.
package testdata

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Path returns the absolute path of a bundled sample.
func Path(name string) string {
	_, self, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(self), name)
}

// Read returns the content of a file, or ends the test.
func Read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Corpus returns the files that match a pattern in the optional corpus of other
// producers' dumps, and skips the test if there is no corpus.
func Corpus(t testing.TB, pattern string) []string {
	t.Helper()
	return optionalFiles(t, "BGVFS_CORPUS", pattern)
}

// Cases returns the files that match a pattern in the optional folder of hard
// cases, and skips the test if there is no such folder.
func Cases(t testing.TB, pattern string) []string {
	t.Helper()
	return optionalFiles(t, "BGVFS_CASES", pattern)
}

func optionalFiles(t testing.TB, variable, pattern string) []string {
	t.Helper()
	root := os.Getenv(variable)
	if root == "" {
		t.Skip(variable + " is not set")
	}
	paths, err := filepath.Glob(filepath.Join(root, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing in %s matches %s (%v)", root, pattern, err)
	}
	return paths
}
