// Package beside reads the files that a VM writes beside its dumps, such as its logs.
//
// Each [Kind] of file is declared in a Go file of its own, with how it is recognised and
// scanned. A [File] is a file that has been recognised. It is scanned into an index only
// when it is first opened. Package run joins the files to the compilations of the same VM,
// and notes on each file whether it could.
package beside

import (
	"context"
	"io"
	"sync"

	"bgvfs/codec"
)

// Kind is a kind of file that a VM writes beside its dumps.
type Kind struct {
	// Name is shown in status, and is stored in the index.
	Name string
	// Recognises reports whether a file is of this kind. The path has no extension of a
	// compression, and head is up to 4096 bytes from the start of the decompressed content.
	Recognises func(path string, head []byte) bool
	// Fallback marks a kind whose first bytes may be any text. Such a kind is tried after
	// the others, and is assumed for a given file or a program's output that no kind recognises.
	Fallback bool
	// OnePerDump marks a kind of which a run has many files, and a reader often needs just one.
	OnePerDump bool
	// Scan reads the decompressed content once, and puts records into the sink under keys
	// that do not start with a dot. A cut or damaged file is no error: Scan keeps what is
	// whole. A change to the records or the summary must raise the index's schema.
	Scan func(r io.Reader, sink codec.Sink) (summary []byte, err error)
}

// Opener returns the records and the content of a scanned file, and its scan's summary.
type Opener func(ctx context.Context) (store codec.Store, summary []byte, err error)

// File is one version of a file beside the dumps. A file that changes gets a new File, so
// the pointer can serve as the key of a cache. It is safe for concurrent use.
type File struct {
	// Path is absolute. For a member of an archive it leads through the archive.
	Path string
	Kind *Kind
	// Given is set if the user named the file with --with. Such a file is offered to the
	// compilations of every directory.
	Given bool
	// Open scans the file unless the index has it already, which can take seconds.
	Open Opener

	mu     sync.Mutex // guards the fields below
	joined bool
	reason string
}

// NoteJoined records that the file tells of some compilation in the dumps.
func (f *File) NoteJoined() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.joined = true
}

// NoteUnjoined records why the file was not joined, in words for the user. It does not
// undo NoteJoined, because a given file may belong to just one of several directories.
func (f *File) NoteUnjoined(reason string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.reason = reason
}

// State says whether the file is joined, or why not.
func (f *File) State() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.joined:
		return "joined"
	case f.reason != "":
		return "not joined: " + f.reason
	}
	return "not read yet"
}

// OfKind returns the files of one kind, in their order.
func OfKind(files []*File, kind *Kind) (chosen []*File) {
	for _, f := range files {
		if f.Kind == kind {
			chosen = append(chosen, f)
		}
	}
	return chosen
}
