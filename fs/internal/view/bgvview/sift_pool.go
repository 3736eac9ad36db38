package bgvview

import (
	"context"
	"encoding/binary"
	"regexp"
	"strconv"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/grep"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/text/plain"
)

// ownWords lists the words that bgvfs itself writes in a graph's blocks, props/ and
// nodes/, subgraphs included. Every other run of letters there comes from the pool.
const ownWords = `true false null NaN Infinity e graph of nodes input successor usage predecessor
	title edges blocks by name svg ID in a node inputs successors usages`

// joinsWords matches a placeholder in a label's template that touches a letter or
// another placeholder. The label may then have a word that is in no single pool object.
var joinsWords = regexp.MustCompile(`[A-Za-z}]\{|\}[A-Za-z]`)

// mayHold tells from the pool alone whether graph n is worth decoding. It may return true
// for a graph that has none of the words, but never false for a graph that has any. That holds
// because each run of letters in a file comes whole from one pool object, or from ownWords.
func (d *Dump) mayHold(ctx context.Context, c *dump.Contents, n int, words grep.Words) (bool, error) {
	if words.MayBeIn([]byte(ownWords)) {
		return true, nil
	}
	batch, graph := c.Batch(n)
	users, err := d.cached(ctx, fileKey{"grep " + words.String(), strconv.Itoa(batch), c.Generation}, func(context.Context) ([]byte, error) {
		s := poolSifter{words: words, scratch: make([]byte, 0, 1024)}
		set, err := c.Dump.Archive.Users(batch, s.mayShow)
		return binary.LittleEndian.AppendUint64(nil, set), err
	})
	if err != nil {
		return false, err
	}
	return binary.LittleEndian.Uint64(users)&graph != 0, nil
}

type poolSifter struct {
	words   grep.Words
	scratch []byte
}

// mayShow reports whether any way of showing a pool object may have one of the words.
func (s poolSifter) mayShow(object bgv.Value) bool {
	for item := range bgv.Items(object, s.scratch) {
		if s.words.MayBeIn(item) {
			return true
		}
	}
	switch v := object.(type) {
	case *bgv.String: // as the title of a subgraph
		return s.inEscaped(v.Text())
	case *bgv.Class:
		return s.in(v.Name)
	case *bgv.Method:
		return s.in(v.Name) || s.in(v.Class.Name)
	case *bgv.Field:
		return s.in(v.Name) || s.in(v.Class.Name)
	case *bgv.NodeClass:
		return s.inClass(v)
	}
	return false
}

func (s poolSifter) in(text string) bool { return s.words.MayBeIn(append(s.scratch, text...)) }

func (s poolSifter) inEscaped(text string) bool {
	return s.words.MayBeIn(plain.AppendEscaped(s.scratch, text))
}

func (s poolSifter) inClass(class *bgv.NodeClass) bool {
	if s.in(class.Name) || s.in(class.Template) || joinsWords.MatchString(class.Template) {
		return true
	}
	for _, ports := range [...][]bgv.Port{class.Inputs, class.Successors} {
		for _, port := range ports {
			if s.inEscaped(port.Name) || port.Type != nil && s.inEscaped(port.Type.Text()) {
				return true
			}
		}
	}
	return false
}
