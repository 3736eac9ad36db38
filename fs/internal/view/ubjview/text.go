package ubjview

import (
	"cmp"
	"slices"
	"strconv"
	"sync"

	"bgvfs/codec/ubjson"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/text/names"
	"bgvfs/internal/text/plain"
)

// flattener renders a document as text, with a line for each file under data/: its
// path, a tab and its value. It reads the tokens in order and lists no directory. A
// copy of a flattener is the saved state from which the next piece resumes.
type flattener struct {
	cursor  *ubjson.Cursor
	open    []container
	path    []byte
	scratch []byte
}

type container struct {
	pathLength int
	members    int       // so far
	scalars    bool      // it is an array that takes one line
	keys       *keyNames // of an object
}

func (f flattener) clone() flattener {
	return flattener{cursor: f.cursor.Clone(), open: slices.Clone(f.open), path: slices.Clone(f.path)}
}

func (f flattener) piece() (out []byte, next tree.Piece, err error) {
	f = f.clone()
	for len(out) < tree.PieceSize {
		out, err = f.appendToken(out)
		if err != nil || len(f.open) == 0 {
			return out, nil, err
		}
	}
	return out, f.clone().piece, nil
}

func (f *flattener) appendToken(out []byte) ([]byte, error) {
	t, err := f.cursor.Next()
	if err != nil {
		return nil, err
	}
	if len(f.open) == 0 {
		f.path = append(f.path, dataName...)
		return f.appendMember(out, t)
	}
	in := &f.open[len(f.open)-1]
	position := in.members
	in.members++
	switch {
	case t.Closes():
		f.open = f.open[:len(f.open)-1]
		if in.scalars {
			out = append(out, '\n')
		} else if in.keys != nil {
			in.keys.close()
		}
		return out, nil
	case in.scalars:
		if position > 0 {
			out = append(out, ", "...)
		}
		return f.appendScalar(out, t), nil
	case in.keys != nil:
		f.path = append(f.path[:in.pathLength], '/')
		f.path = append(f.path, in.keys.name(position, t.Key)...)
	default:
		f.path = append(f.path[:in.pathLength], '/')
		f.path = strconv.AppendInt(f.path, int64(position), 10)
	}
	return f.appendMember(out, t)
}

func (f *flattener) appendMember(out []byte, t *ubjson.Token) (_ []byte, err error) {
	opened := container{pathLength: len(f.path)}
	switch t.Marker {
	case '{':
		opened.keys = &keyNames{}
	case '[':
		opened.scalars, err = f.cursor.AllScalars()
		if opened.scalars {
			out = f.startLine(out)
		}
	default:
		out = f.startLine(out)
		out = f.appendScalar(out, t)
		return append(out, '\n'), nil
	}
	f.open = append(f.open, opened)
	return out, err
}

func (f *flattener) startLine(out []byte) []byte {
	out = append(out, f.path...)
	return append(out, '\t')
}

func (f *flattener) appendScalar(out []byte, t *ubjson.Token) []byte {
	f.scratch = t.AppendText(f.scratch[:0])
	return plain.AppendEscaped(out, f.scratch)
}

// keyNames gives an object's members the names that they have in its directory. It is
// shared by all the pieces that the object spans, and remembers which members were
// renamed, so that a piece that is rendered again gets the same names.
type keyNames struct {
	mu      sync.Mutex // guards the rest
	met     int        // how many members have claimed a name
	taken   names.Set
	renamed map[int]string
}

func (k *keyNames) name(position int, key []byte) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	name := names.Key(string(key))
	if position == k.met {
		k.met++
		if unique := k.taken.Claim(name); unique != name {
			if k.renamed == nil {
				k.renamed = map[int]string{}
			}
			k.renamed[position] = unique
		}
	}
	return cmp.Or(k.renamed[position], name)
}

func (k *keyNames) close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.taken = names.Set{}
}
