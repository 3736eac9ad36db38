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

// blockSize is about how much grep reads at a time. From the first block with a NUL, a file is binary.
const blockSize = 96 << 10

// Result is a part of what a search finds.
type Result struct {
	Output []byte
	Found  bool
	Binary []string // files with a match that is not printed, as it is not text
	Faults []string
}

func (r *Result) add(more *Result) {
	r.Output = append(r.Output, more.Output...)
	r.Found = r.Found || more.Found
	r.Binary = append(r.Binary, more.Binary...)
	r.Faults = append(r.Faults, more.Faults...)
}

func (r *Result) fail(path string, err error) { r.Faults = append(r.Faults, path+": "+err.Error()) }

// fileSearch is the search of one file.
type fileSearch struct {
	*Pattern
	result   *Result
	path     string
	binary   bool
	withheld bool
}

func (p *Pattern) searchFile(ctx context.Context, result *Result, path string, file tree.File) error {
	content, err := file.Open(ctx)
	if err != nil {
		return err
	}
	s := fileSearch{Pattern: p, result: result, path: path}
	if whole, ok := content.(tree.Bytes); ok && len(whole) <= blockSize {
		s.block(whole)
	} else {
		err = s.blocks(tree.Reader(ctx, content))
	}
	if s.withheld {
		result.Binary = append(result.Binary, path)
	}
	return err
}

func (s *fileSearch) blocks(r io.Reader) error {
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
	for scanner.Scan() {
		if !s.block(scanner.Bytes()) {
			break
		}
	}
	return scanner.Err()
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
