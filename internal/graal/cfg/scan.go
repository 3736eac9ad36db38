// This file finds the sections of a file. Their first and last lines are the only structure that
// is not indented. A section counts once its last line is read, so a cut file gives what is whole.
//
// Graal writes a header whenever it turns to another compilation, and again before the installed
// code. So the sections under headers with the same title belong together, until a second
// schedule shows that a new attempt has begun.

package cfg

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
	"sync"
)

const (
	// maxSections and maxTitleBytes bound the memory of a scan.
	maxSections   = 1 << 16
	maxTitleBytes = 512
	lineHeadBytes = 64 << 10
)

// Recognises reports whether some bytes are the start of a .cfg file.
func Recognises(head []byte) bool {
	return bytes.HasPrefix(bytes.TrimPrefix(head, byteOrderMark), []byte("begin_compilation"))
}

var byteOrderMark = []byte("\ufeff")

type scanner struct {
	all     []*Compilation
	byTitle map[string]*Compilation
	current *Compilation
	date    int64 // of the latest header
	count   int
	open    openSection
}

// openSection is what the lines of a section have told so far.
type openSection struct {
	Section
	kind           string
	hasHIR, hasLIR bool
	start          uint64
	bytes          int
}

// lineReaders are reused, because a run has thousands of files that are smaller than the buffer.
var lineReaders = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, lineHeadBytes) }}

// Scan returns the compilations in a file. A damaged stream ends like a stream that is cut.
func Scan(r io.Reader) []*Compilation {
	s := scanner{byTitle: map[string]*Compilation{}}
	lines := lineReaders.Get().(*bufio.Reader)
	defer lineReaders.Put(lines)
	lines.Reset(r)
	for offset := int64(0); s.count < maxSections; {
		part, err := lines.ReadSlice('\n')
		s.line(bytes.TrimPrefix(part, byteOrderMark), offset, offset+int64(len(part)))
		offset += int64(len(part))
		digits, isCode := bytes.CutPrefix(part, []byte("  HexCode "))
		if isCode {
			var address []byte
			address, digits, _ = bytes.Cut(digits, []byte(" "))
			s.open.start, _ = strconv.ParseUint(string(address), 16, 64)
		}
		count := countDigits(digits, isCode)
		for errors.Is(err, bufio.ErrBufferFull) {
			part, err = lines.ReadSlice('\n')
			offset += int64(len(part))
			count += countDigits(part, isCode)
		}
		if isCode {
			s.open.bytes = count / 2
		}
		if err != nil {
			break
		}
	}
	return s.all
}

// countDigits counts the digits in a part of the line that holds the machine code.
func countDigits(part []byte, isCode bool) int {
	if !isCode {
		return 0
	}
	return len(bytes.TrimRight(part, " <|@\r\n"))
}

func (s *scanner) line(line []byte, start, end int64) {
	line = bytes.TrimRight(line, "\r\n")
	switch string(line) {
	case "begin_compilation", "begin_cfg", "begin_nmethod":
		s.open = openSection{Section: Section{Offset: start}, kind: string(line[len("begin_"):])}
	case "end_compilation", "end_cfg", "end_nmethod":
		if s.open.kind == string(line[len("end_"):]) {
			s.open.Length = end - s.open.Offset
			s.close()
		}
		s.open = openSection{}
	case "      HIR":
		s.open.hasHIR = true
	case "      LIR":
		s.open.hasLIR = true
	}
	if title, ok := bytes.CutPrefix(line, []byte(`  name "`)); ok && s.open.Title == "" {
		title = bytes.TrimSuffix(title, []byte(`"`))
		s.open.Title = strings.TrimSpace(string(title[:min(len(title), maxTitleBytes)]))
	}
	if date, ok := bytes.CutPrefix(line, []byte("  date ")); ok && s.open.kind == "compilation" {
		s.date, _ = strconv.ParseInt(string(date), 10, 64)
	}
}

func (s *scanner) close() {
	s.count++
	section := s.open
	switch {
	case section.kind == "compilation":
		if s.current = s.byTitle[section.Title]; s.current == nil {
			s.begin(section.Title)
		}
	case s.current == nil:
	case section.kind == "nmethod":
		if section.start == 0 && section.bytes > 0 {
			s.current.Emitted = section.bytes
		}
		// Graal may write a section for each of several disassemblers, and only one has the bytes.
		if section.bytes > 0 && (section.start != 0 || s.current.Start == 0) {
			s.current.Machine = section.Section
			s.current.Machine.Title = "machine code"
			s.current.Start = section.start
			s.current.Bytes = section.bytes
		}
	case section.hasLIR:
		s.current.Passes = append(s.current.Passes, section.Section)
		if section.hasHIR && s.current.Schedule.Length == 0 {
			s.current.Schedule = section.Section
		}
	case section.hasHIR:
		if len(s.current.Passes) > 0 || s.current.Bytes > 0 {
			s.begin(s.current.Title)
		}
		s.current.Schedule = section.Section
	}
}

func (s *scanner) begin(title string) {
	s.current = &Compilation{Title: title, Date: s.date}
	s.byTitle[title] = s.current
	s.all = append(s.all, s.current)
}
