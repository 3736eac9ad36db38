package jsonio

import (
	"bufio"
	"bytes"
	"fmt"
)

// maxToken bounds what the decoder buffers: one token and the space before it.
const maxToken = 128 << 20

var bareWords = [][]byte{[]byte("NaN"), []byte("Infinity"), []byte("-Infinity")}

// filter is the reader from which the JSON decoder takes its input. The decoder
// refuses the bare NaN and Infinity that XGBoost and Python write, so the filter
// overwrites each such word with a zero and spaces, and records its offset for
// Reader.Next to restore it. The filter also records where lines start.
type filter struct {
	source   *bufio.Reader
	consumed func() int64 // how far the decoder has come
	err      error
	offset   int64

	inString, escaped bool
	blanks            int // left of the word being overwritten
	words             []bareWord

	linesPassed int
	lineStarts  []int64
}

type bareWord struct {
	offset int64
	text   []byte
}

func (f *filter) Read(p []byte) (int, error) {
	consumed := f.consumed()
	if f.offset-consumed > maxToken {
		f.err = fmt.Errorf("a JSON token is over the limit of %d MiB", maxToken>>20)
		return 0, f.err
	}
	f.lineAt(consumed - 1)

	n, err := f.source.Read(p)
	f.rewrite(p[:n])
	f.offset += int64(n)
	f.err = err
	return n, err
}

var notable = [256]bool{'"': true, '\\': true, '\n': true, 'N': true, 'I': true, '-': true}

func (f *filter) rewrite(p []byte) {
	for i := f.blank(p); i < len(p); i++ {
		if f.escaped {
			f.escaped = false
			continue
		}
		for i < len(p)-1 && !notable[p[i]] {
			i++
		}
		switch c := p[i]; {
		case c == '"':
			f.inString = !f.inString
		case f.inString:
			f.escaped = c == '\\'
		case c == '\n':
			f.lineStarts = append(f.lineStarts, f.offset+int64(i)+1)
		case notable[c]:
			if word := f.wordAt(p[i:]); word != nil {
				f.words = append(f.words, bareWord{f.offset + int64(i), word})
				p[i] = '0'
				f.blanks = len(word) - 1
				i += f.blank(p[i+1:])
			}
		}
	}
}

func (f *filter) blank(p []byte) int {
	n := min(f.blanks, len(p))
	for i := range n {
		p[i] = ' '
	}
	f.blanks -= n
	return n
}

func (f *filter) wordAt(p []byte) []byte {
	const longest = len("-Infinity")
	if len(p) < longest {
		ahead, _ := f.source.Peek(longest) // an error comes again at the next Read
		p = append(bytes.Clone(p), ahead...)
	}
	for _, word := range bareWords {
		if bytes.HasPrefix(p, word) {
			return word
		}
	}
	return nil
}

// lineAt returns the number of the line that holds an offset. It forgets all earlier
// lines, so offsets must not go back.
func (f *filter) lineAt(offset int64) int {
	for len(f.lineStarts) > 1 && f.lineStarts[1] <= offset {
		f.linesPassed++
		f.lineStarts = f.lineStarts[1:]
	}
	return f.linesPassed + 1
}

func (f *filter) lineAndColumn(offset int64) (line, column int) {
	line = f.lineAt(offset)
	return line, int(offset-f.lineStarts[0]) + 1
}
