package beside

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
)

// kinds is filled while the package is initialized, and does not change afterwards.
var kinds []*Kind

// register adds a row to the table of kinds. Each kind's file calls it to initialize a variable.
func register(kind *Kind) *Kind {
	kinds = append(kinds, kind)
	return kind
}

// Named returns the kind with a name, or nil.
func Named(name string) *Kind {
	return first(func(kind *Kind) bool { return kind.Name == name })
}

// Recognise returns the kind of a file whose decompressed content starts with head, or nil.
// given says that the user named the file.
func Recognise(path string, head []byte, given bool) *Kind {
	path = Uncompressed(path)
	if kind := first(func(kind *Kind) bool { return !kind.Fallback && kind.Recognises(path, head) }); kind != nil {
		return kind
	}
	assumed := given || isOutput(path, head)
	return first(func(kind *Kind) bool { return kind.Fallback && (assumed || kind.Recognises(path, head)) })
}

// isOutput reports whether a file is text, and is named as people name a program's output.
// The lines of a log may start anywhere in such a file.
func isOutput(path string, head []byte) bool {
	name := strings.TrimSuffix(filepath.Base(path), ".txt")
	lastWord := name[strings.LastIndexAny(name, ".-_")+1:]
	isNamedSo := slices.Contains([]string{"log", "out", "err", "output", "stdout", "stderr"}, lastWord)
	return isNamedSo && !bytes.Contains(head, []byte{0})
}

func first(matches func(*Kind) bool) *Kind {
	if i := slices.IndexFunc(kinds, matches); i >= 0 {
		return kinds[i]
	}
	return nil
}

// Uncompressed returns a path without the extension of a compression.
func Uncompressed(path string) string {
	switch extension := filepath.Ext(path); extension {
	case ".gz", ".zst", ".xz", ".bz2":
		return strings.TrimSuffix(path, extension)
	}
	return path
}
