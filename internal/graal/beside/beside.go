// Package beside is the table of the files that a VM writes beside its dumps, such as its logs.
// To add a kind, declare a [run.Kind] in the package that reads it, and give it a row in [Kinds].
package beside

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"bgvfs/internal/graal/hotspot"
	"bgvfs/internal/graal/inlining"
	"bgvfs/internal/graal/profile"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/textlog"
	"bgvfs/internal/lists"
	"bgvfs/internal/source/container"
)

// Kinds are in the order in which they are joined, so each may build on those above it.
var Kinds = []*run.Kind{
	hotspot.Kind,
	textlog.TraceKind, // replaces HotSpot's general word for an invalidation
	textlog.RetryKind, // needs a failed compilation, which only Truffle's log may tell
	inlining.LogKind,
	run.CFG,
	profile.JFRKind,
	profile.PerfKind, // needs all of the VM's compilations, and the process, which only JFR may tell
}

// Compare orders files as [run.Join] takes them.
func Compare(a, b *run.File) int {
	return cmp.Or(slices.Index(Kinds, a.Kind)-slices.Index(Kinds, b.Kind), strings.Compare(a.Path, b.Path))
}

// Named returns the kind with a name, or nil.
func Named(name string) *run.Kind {
	return lists.Find(Kinds, func(kind *run.Kind) bool { return kind.Name == name })
}

// Recognise returns the kind of a file whose decompressed content starts with head, or nil.
// given says that the user named the file.
func Recognise(path string, head []byte, given bool) *run.Kind {
	if len(head) == 0 {
		return nil
	}
	path = container.Uncompressed(path)
	if kind := lists.Find(Kinds, func(kind *run.Kind) bool { return !kind.Fallback && kind.Recognises(path, head) }); kind != nil {
		return kind
	}
	assumed := given || isOutput(path, head)
	return lists.Find(Kinds, func(kind *run.Kind) bool { return kind.Fallback && (assumed || kind.Recognises(path, head)) })
}

// isOutput reports whether a file is text, and is named as people name a program's output.
// The lines of a log may start anywhere in such a file.
func isOutput(path string, head []byte) bool {
	name := strings.TrimSuffix(filepath.Base(path), ".txt")
	lastWord := name[strings.LastIndexAny(name, ".-_")+1:]
	isNamedSo := slices.Contains([]string{"log", "out", "err", "output", "stdout", "stderr"}, lastWord)
	return isNamedSo && !bytes.Contains(head, []byte{0})
}
