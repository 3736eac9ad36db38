package grep

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"path/filepath"

	"bgvfs/fs/internal/tree"
)

// A mount's daemon searches for the command, as only it knows what is mounted
// now. The request is spelt as a path below ServiceName, and the file at its
// end is a stream of replies.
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

// Replies returns what is like Search.Next, for a file of replies.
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

type serviceDir struct {
	root     tree.Dir
	shortcut Shortcut
	spelt    string // the request so far
}

func (serviceDir) At(int) (tree.Entry, error) { return tree.Entry{}, io.EOF }

func (d serviceDir) Lookup(name string) (tree.Entry, error) {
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

func (d serviceDir) open() (tree.Content, error) {
	var request Request
	encoded, err := base64.RawURLEncoding.DecodeString(d.spelt)
	if err != nil || gob.NewDecoder(bytes.NewReader(encoded)).Decode(&request) != nil {
		return nil, fs.ErrInvalid
	}
	pattern, err := Compile(request.Options)
	if err != nil {
		return nil, fs.ErrInvalid
	}
	trail, err := tree.Resolve(d.root, request.Start)
	if err != nil {
		return nil, err
	}
	return newStream(pattern.Search(request.Shown, trail[len(trail)-1], d.shortcut)), nil
}
