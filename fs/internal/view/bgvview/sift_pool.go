package bgvview

import (
	"context"
	"encoding/binary"
	"regexp"
	"strconv"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/grep"
	"bgvfs/internal/plain"
)

// ownWords has every run of letters that does not come from the pool in a graph's
// blocks, props/ and nodes/, subgraphs included.
const ownWords = `true false null NaN Infinity e graph of nodes input successor usage predecessor
	title edges blocks by name svg ID in a node inputs successors usages`

// joinsWords finds a place in a label's template where a value may run into other letters.
var joinsWords = regexp.MustCompile(`[A-Za-z}]\{|\}[A-Za-z]`)

// mayHold tells from the pool alone whether graph n is worth decoding. It relies
// on a run of letters in a file coming whole from one object, or from ownWords.
func (c *Contents) mayHold(n int, words grep.Words) (bool, error) {
	if words.MayBeIn([]byte(ownWords)) {
		return true, nil
	}
	batch, graph := c.Batch(n)
	users, err := c.dump.cached(context.Background(), fileKey{"grep " + words.String(), strconv.Itoa(batch), c.generation}, func(context.Context) ([]byte, error) {
		s := poolSifter{words: words, scratch: make([]byte, 0, 1024)}
		set, err := c.Archive.Users(batch, s.mayShow)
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
