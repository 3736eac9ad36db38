package grep

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"math"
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

	gone []string // the faults of dumps that were removed or replaced during the search
}

func (r *Result) add(more *Result) {
	r.Output = append(r.Output, more.Output...)
	r.Found = r.Found || more.Found
	r.Binary = append(r.Binary, more.Binary...)
	r.Faults = append(r.Faults, more.Faults...)
	r.gone = append(r.gone, more.gone...)
}

func (r *Result) fail(path string, err error) {
	fault := path + ": " + err.Error()
	if tree.IsGone(err) {
		r.gone = append(r.gone, fault)
		return
	}
	r.Faults = append(r.Faults, fault)
}

// fileSearch is the search of one file. As in grep, a matching line is withheld if the
// file is binary or the line is not UTF-8.
type fileSearch struct {
	*Pattern
	result   *Result
	path     string
	blocks   *bufio.Scanner
	binary   bool
	withheld bool
}

// searchFile searches a small file at once, and returns nil. For a large file it returns a
// search that the caller must advance.
func (p *Pattern) searchFile(ctx context.Context, result *Result, path string, file tree.File) *fileSearch {
	content, err := file(ctx)
	if err != nil {
		result.fail(path, err)
		return nil
	}
	if whole, ok := content.(tree.Bytes); ok && len(whole) <= blockSize {
		s := fileSearch{Pattern: p, result: result, path: path}
		s.block(whole)
		s.finish(nil)
		return nil
	}
	return &fileSearch{Pattern: p, result: result, path: path, blocks: blocksOf(tree.Reader(ctx, content, math.MaxInt64))}
}

// advance searches the next block of a large file, and reports whether more are to come.
func (s *fileSearch) advance() (more bool) {
	if s.blocks.Scan() && s.block(s.blocks.Bytes()) {
		return true
	}
	s.finish(s.blocks.Err())
	return false
}

func (s *fileSearch) finish(err error) {
	if s.withheld {
		s.result.Binary = append(s.result.Binary, s.path)
	}
	if err != nil {
		s.result.fail(s.path, err)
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
