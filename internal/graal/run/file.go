// This file says what a file beside the dumps is, such as one of the VM's logs, and where a VM writes
// such files. Each kind is declared by the package that reads it, and has a row in package beside.

package run

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"

	"bgvfs/codec"
	"bgvfs/internal/lists"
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
	// IsProfile marks a kind that has samples. It tells of no compilation, so beside a log it makes no VM of its own.
	IsProfile  bool
	NewScanner func() Scanner
	// Peek is set for a log that opens without dumps. It delays the mount, so it reads only as much
	// as it must. Its error says why the file is of no use, or is [ErrNoLog].
	Peek func(r io.Reader) (Heading, error)
	// Join adds what a file tells to a VM, or else changes nothing and says why the file is not the
	// VM's own. It may change the compilations, but not the elements of the slices that they hold.
	// Every table waits for it, so a kind that only a few texts need has no Join: see [VM.Files].
	Join func(ctx context.Context, vm *VM, f *File) error
}

// Heading is what the start of a log tells. What it does not tell is "".
type Heading struct {
	// Release and Arguments are those of the VM.
	Release, Arguments string
	// WhyNoDumps is the likely reason why the log has no dumps beside it.
	WhyNoDumps string
	// IsMistake is set if the VM was asked for dumps in a way that cannot give any.
	IsMistake bool
}

// ErrNoLog is the refusal of a text that was only assumed to be a log.
var ErrNoLog = errors.New("it is text, and neither JSON nor a dump")

// Scanner reads one file from its start.
type Scanner interface {
	// ReadOn reads the next part of the decompressed content. Unless the kind is OnePerDump or IsProfile,
	// it is called again with what a growing file has gained. A cut or damaged file gives what is whole.
	ReadOn(r io.Reader)
	// Facts returns a pointer to what the file has told so far, which ReadOn does not change later.
	Facts() Facts
}

// Facts are what a file tells. The index keeps them as JSON, so a change to them must raise its schema.
type Facts interface {
	Writer() Writer
}

// Ending is the Facts of a file whose format shows whether it is whole.
type Ending interface {
	// Problem says what the file is, as in "cut at its end", or is "" if the file is whole.
	Problem() string
}

// Anonymous is embedded in the Facts of a file that does not name its VM.
type Anonymous struct{}

// Writer implements Facts.
func (Anonymous) Writer() Writer { return Writer{} }

// factsKey is the key of the only record of a file.
const factsKey = "facts"

// Scan reads a whole file into an index.
func (k *Kind) Scan(r io.Reader, sink codec.Sink) (summary []byte, err error) {
	return nil, ScanWith(k.NewScanner(), r, sink)
}

// ScanWith is [Kind.Scan] for a caller that keeps the scanner, so as to read on.
func ScanWith(scanner Scanner, r io.Reader, sink codec.Sink) error {
	scanner.ReadOn(r)
	record, err := json.Marshal(scanner.Facts())
	if err != nil {
		return err
	}
	return sink.Put(factsKey, record)
}

// Stored returns the facts that a scan has put into an index.
func (k *Kind) Stored(store codec.Store) (Facts, error) {
	record, err := store.Get(factsKey)
	if err != nil {
		return nil, err
	}
	facts := k.NewScanner().Facts() // Those of an empty file have the type to decode into.
	return facts, json.Unmarshal(record, facts)
}

// Reader returns what a file tells, and its decompressed content. Its first call can take seconds.
type Reader func(ctx context.Context) (Facts, io.ReaderAt, error)

// FromStart reads the content that a [Reader] has returned.
func FromStart(content io.ReaderAt) io.Reader {
	const bufferBytes = 256 << 10
	return bufio.NewReaderSize(io.NewSectionReader(content, 0, math.MaxInt64), bufferBytes)
}

// File is one version of a file beside the dumps. A file that changes gets a new File.
// It is safe for concurrent use.
type File struct {
	// Path is absolute. For a member of an archive it leads through the archive.
	Path string
	Kind *Kind
	// Given is set if the user named the file with --with. Such a file is offered to the
	// compilations of every directory.
	Given bool

	serial uint64
	read   Reader

	mu      sync.Mutex // guards verdict
	verdict Verdict
}

// Verdict is what has come of a file. It is zero until the file has been tried.
type Verdict struct {
	// IsJoined is set if the file tells of some compilations.
	IsJoined bool
	// Refusal is otherwise the latest reason why it does not.
	Refusal string
}

// NewFile returns a file that is not read yet.
func NewFile(path string, kind *Kind, read Reader) *File {
	return &File{Path: path, Kind: kind, serial: rand.Uint64(), read: read}
}

// Read calls the file's [Reader], and notes its failure.
func (f *File) Read(ctx context.Context) (Facts, io.ReaderAt, error) {
	facts, content, err := f.read(ctx)
	if err != nil && ctx.Err() == nil {
		f.Note(err)
	}
	return facts, content, err
}

// FactsOf is [File.Read] for a caller that knows the type of the facts.
func FactsOf[F Facts](ctx context.Context, f *File) (facts F, content io.ReaderAt, err error) {
	read, content, err := f.Read(ctx)
	if err != nil {
		return facts, nil, err
	}
	return read.(F), content, nil
}

// Note records that the file tells of some compilation in the dumps, or else why it was refused.
func (f *File) Note(refusal error) {
	if refusal == nil {
		f.Adopt(Verdict{IsJoined: true})
	} else {
		f.Adopt(Verdict{Refusal: refusal.Error()})
	}
}

// Adopt takes over a verdict. A refusal does not undo a join, because a file is offered to several VMs or compilations.
func (f *File) Adopt(verdict Verdict) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.verdict.IsJoined && verdict != (Verdict{}) {
		f.verdict = verdict
	}
}

// Verdict returns what has come of the file so far.
func (f *File) Verdict() Verdict {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.verdict
}

// IsRefused reports whether the file has been tried, and is not joined.
func (f *File) IsRefused() bool { return f.Verdict().Refusal != "" }

// State says whether the file is joined, or why not.
func (f *File) State() string {
	switch verdict := f.Verdict(); {
	case verdict.IsJoined:
		return "joined"
	case verdict.Refusal != "":
		return "not joined: " + verdict.Refusal
	}
	return "not read yet"
}

// VersionOf returns a number that changes when one of some files does.
func VersionOf(files []*File) uint64 {
	return lists.Sum(files, func(f *File) uint64 { return f.serial })
}

// directory has the files that the VMs of one directory share.
type directory struct {
	byKind     map[*Kind][]*File
	cfgsByStem func() map[string][]*File
}

func newDirectory(files []*File) *directory {
	d := &directory{byKind: lists.Group(files, func(f *File) *Kind { return f.Kind })}
	d.cfgsByStem = sync.OnceValue(func() map[string][]*File { return byStem(d.byKind[CFG]) })
	return d
}

// OptimizationFolder is the folder that holds the files of the optimization log.
const OptimizationFolder = "optimization_log"

// isDiagnostics reports whether a path is the folder, or the zip of the folder, that Graal
// makes to diagnose failures. That folder has a folder for each method that failed.
func isDiagnostics(path string) bool {
	return strings.HasPrefix(filepath.Base(path), "graal_diagnostics_")
}

// IsFolderOfVM reports whether a path is named as a folder that a VM makes in its directory.
func IsFolderOfVM(path string) bool {
	return filepath.Base(path) == OptimizationFolder || isDiagnostics(path) || isDiagnostics(filepath.Dir(path))
}

// DirectoryOf returns the directory into which the VM was dumping when it wrote a file.
func DirectoryOf(path string) string {
	directory := filepath.Dir(path)
	above := filepath.Dir(directory)
	if filepath.Base(directory) == OptimizationFolder {
		directory = above
		above = filepath.Dir(directory)
	}
	if !isDiagnostics(above) {
		return directory
	}
	for isDiagnostics(above) { // The zip holds a folder of the same name.
		above = filepath.Dir(above)
	}
	return above
}
