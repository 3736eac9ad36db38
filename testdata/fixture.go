// Package testdata finds sample files for the tests of every package.
package testdata

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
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

// AwkwardTexts returns the same few thousand texts each time, made of
// separators, quotes, control characters and invalid UTF-8.
func AwkwardTexts() (texts []string) {
	parts := []string{"a", "plain text ", ".", "-", "/", "%", "\\", "'", "\"", "\t", "\n", "\x00", "\x1f", " ", "~", "\x7f", "\xff", "\xc2", "\u009b", "é", "\u2028", "😀"}
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		var text strings.Builder
		for range random.IntN(8) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		texts = append(texts, text.String())
	}
	return texts
}

// Store is a stream and the records of its scan, in memory. It is both a
// codec.Sink and a codec.Store.
type Store struct {
	*bytes.Reader
	records map[string][]byte
}

// NewStore returns a store of data with no records.
func NewStore(data []byte) *Store { return &Store{bytes.NewReader(data), map[string][]byte{}} }

// Put keeps a copy of value.
func (s *Store) Put(key string, value []byte) error {
	s.records[key] = bytes.Clone(value)
	return nil
}

// Get returns what Put kept.
func (s *Store) Get(key string) ([]byte, error) {
	if value, ok := s.records[key]; ok {
		return value, nil
	}
	return nil, fs.ErrNotExist
}
