package grep

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"bgvfs/fs/internal/tree"
)

// blockSize is about how much GNU grep reads at a time. It matters because grep treats a
// file as binary from the first block that holds a NUL.
const blockSize = 96 << 10

// Result is a part of what a search finds.
type Result struct {
	Output []byte
	Found  bool
	Binary []string // files with a match that is not printed, as it is not text
	Faults []string
}

func (r *Result) isEmpty() bool { return !r.Found && len(r.Binary)+len(r.Faults) == 0 }

func (r *Result) add(more *Result) {
	r.Output = append(r.Output, more.Output...)
	r.Found = r.Found || more.Found
	r.Binary = append(r.Binary, more.Binary...)
	r.Faults = append(r.Faults, more.Faults...)
}

// fileSearch is the search of one file. As in grep, a matching line is withheld if the
// file is binary or the line is not UTF-8.
type fileSearch struct {
	*Pattern
	result   *Result
	path     string
	binary   bool
	withheld bool
}

func (w *worker) searchFile(ctx context.Context, path string, file tree.File) error {
	if !w.pattern.includes(path[strings.LastIndexByte(path, '/')+1:]) {
		return nil
	}
	content, err := file(ctx)
	if err != nil {
		return err
	}
	s := fileSearch{Pattern: w.pattern, result: &w.result, path: path}
	if whole, ok := content.(tree.Bytes); ok && len(whole) <= blockSize {
		s.block(whole)
	} else {
		blocks := blocksOf(tree.Reader(ctx, content, math.MaxInt64))
		for ctx.Err() == nil && blocks.Scan() && s.block(blocks.Bytes()) {
			w.flushIfFull()
		}
		err = blocks.Err()
	}
	if s.withheld {
		w.result.Binary = append(w.result.Binary, path)
	}
	w.flushIfFull()
	return err
}

func (w *worker) flushIfFull() {
	if len(w.result.Output) >= partBytes {
		w.flush()
		w.result.Output = make([]byte, 0, partBytes+partBytes/4) // More is likely to come.
	}
}

// blocksOf splits a file into blocks that end at the end of a line.
func blocksOf(r io.Reader) *bufio.Scanner {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, blockSize), math.MaxInt)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := bytes.LastIndexByte(data, '\n') + 1
		if atEOF {
			end = len(data)
		}
		if end == 0 {
			return 0, nil, nil
		}
		return end, data[:end], nil
	})
	return scanner
}

// block searches whole lines, and reports whether the rest of the file matters.
func (s *fileSearch) block(text []byte) (more bool) {
	s.binary = s.binary || bytes.IndexByte(text, 0) >= 0
	if !s.MayMatch(text) {
		return true
	}
	for line := range bytes.Lines(text) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			line = bytes.TrimSuffix(line, []byte{0})
		}
		line = bytes.TrimSuffix(line, []byte("\n"))
		if !s.Matches(line) {
			continue
		}
		s.result.Found = true
		switch {
		case s.options.NamesOnly:
			s.print(s.path, "", nil)
			return false
		case s.binary:
			s.withheld = true
			return false
		case !utf8.Valid(line):
			s.withheld = true
		case s.options.NoNames:
			s.print("", "", line)
		default:
			s.print(s.path, ":", line)
		}
	}
	return true
}

func (s *fileSearch) print(path, separator string, line []byte) {
	out := s.result.Output
	out = append(out, path...)
	out = append(out, separator...)
	out = append(out, line...)
	out = append(out, '\n')
	s.result.Output = out
}
