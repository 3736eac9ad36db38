package grep

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"bgvfs/fs/internal/tree"
)

// For a path in a mount, the daemon does the search, because only it knows what is mounted
// now. The command encodes its Request as a path below ServiceName, split into names of
// nameLength, and opens the file repliesName at the end of that path. Reading that file
// gives the replies, encoded with gob.
const (
	// ServiceName is the unlisted directory at a mount's root. It must change when the messages do.
	ServiceName = ".grep1"
	repliesName = "=" // not a letter of the request's encoding
	nameLength  = 240
)

// Request asks a mount for a search.
type Request struct {
	Options Options
	Start   string // from the mount's root
	Shown   string // what Start is printed as
}

type reply struct {
	Result Result
	Last   bool
}

// Path returns the file of replies, from the mount's root.
func (r Request) Path() (string, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(r)
	text := base64.RawURLEncoding.EncodeToString(encoded.Bytes())
	path := ServiceName
	for ; len(text) > nameLength; text = text[nameLength:] {
		path = filepath.Join(path, text[:nameLength])
	}
	return filepath.Join(path, text, repliesName), err
}

// Replies returns a function that reads one Result from a file of replies, and behaves as
// [Search.Next] does.
func Replies(file io.Reader) func(context.Context) (Result, error) {
	decoder := gob.NewDecoder(file)
	return func(ctx context.Context) (Result, error) {
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		var r reply
		err := decoder.Decode(&r)
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if r.Last {
			err = io.EOF
		}
		return r.Result, err
	}
}

// Service returns the entry that answers requests about root.
func Service(root tree.Dir, shortcut Shortcut) tree.Entry {
	return tree.Entry{Name: ServiceName, Dir: serviceDir{root: root, shortcut: shortcut}, Hidden: true}
}

// serviceDir is a directory on the path of a request. Every name exists in it, and adds to
// the request.
type serviceDir struct {
	root     tree.Dir
	shortcut Shortcut
	spelt    string // the request so far
}

func (serviceDir) At(context.Context, int) (tree.Entry, error) { return tree.Entry{}, io.EOF }

func (d serviceDir) Lookup(_ context.Context, name string) (tree.Entry, error) {
	entry := tree.Entry{Name: name, Slot: tree.NoSlot, Hidden: true}
	if name == repliesName {
		entry.File = d.open
		entry.Changing = true // so that the kernel reads past its size, and keeps nothing
		return entry, nil
	}
	d.spelt += name
	entry.Dir = d
	return entry, nil
}

func (d serviceDir) open(ctx context.Context) (tree.Content, error) {
	var request Request
	encoded, err := base64.RawURLEncoding.DecodeString(d.spelt)
	if err != nil || gob.NewDecoder(bytes.NewReader(encoded)).Decode(&request) != nil {
		return nil, fs.ErrInvalid
	}
	pattern, err := Compile(request.Options)
	if err != nil {
		return nil, fs.ErrInvalid
	}
	trail, err := tree.Resolve(ctx, d.root, request.Start)
	if err != nil {
		return nil, err
	}
	start := trail[len(trail)-1]
	for _, above := range slices.Backward(trail) { // An entry within a dump lasts as long as the dump.
		start.Lifetime = cmp.Or(start.Lifetime, above.Lifetime)
	}
	return newStream(pattern.Search(request.Shown, start, d.shortcut)), nil
}

// stream is an open file of replies. Like a pipe, it has no size and is read in order.
type stream struct {
	open context.Context // ends when the file is closed
	stop context.CancelFunc

	mu      sync.Mutex // guards the fields below
	search  *Search    // nil after the last reply
	encoder *gob.Encoder
	unread  bytes.Buffer
	offset  int64
}

var _ tree.Stream = (*stream)(nil)

func newStream(search *Search) *stream {
	s := &stream{search: search}
	s.open, s.stop = context.WithCancel(context.Background())
	s.encoder = gob.NewEncoder(&s.unread)
	return s
}

func (s *stream) Stop() { s.stop() }

func (*stream) Size(context.Context) (int64, error) { return 0, nil }

func (s *stream) ReadAt(_ context.Context, p []byte, offset int64) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if offset != s.offset {
		return 0, syscall.ESPIPE
	}
	if s.unread.Len() == 0 && s.search != nil {
		if err := s.encoder.Encode(s.nextReply()); err != nil {
			return 0, err
		}
	}
	n, err := s.unread.Read(p)
	s.offset += int64(n)
	return n, err
}

// nextReply waits a moment for what the search finds. It needs s.mu.
func (s *stream) nextReply() reply {
	result, end := s.search.Next(s.open)
	if end != nil {
		s.search = nil
		if !errors.Is(end, io.EOF) {
			result.Faults = []string{"the search stopped: " + end.Error()}
		}
	}
	return reply{result, end != nil}
}
