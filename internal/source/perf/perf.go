// Package perf reads the text that "perf script" prints. A sample is a line such as
//
//	C1 CompilerThre  3891/3906  [001]  115.766292:  2004008 cpu-clock:  7f4b72d4cf99 [unknown] (/tmp/perf-3891.map)
//
// The names of threads and symbols may hold spaces. By default the id of the process is left out, and
// options leave out others of these fields. With call chains, the address is on the lines that
// follow, each of which starts with a tab.
package perf

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// Sample is one sample. What the text lacks is empty.
type Sample struct {
	// Command is the name of the thread, which Linux cuts to 15 bytes.
	Command         string
	Process, Thread string
	Seconds         float64
	Event           string
	// Stack has the sampled address, and then the addresses to which the callers return.
	Stack []Frame
}

// Frame is an address, with the symbol and the file that perf found for it.
type Frame struct {
	Address      uint64
	Symbol, File string
}

// ErrBinary is the refusal of the file that "perf record" writes.
var ErrBinary = errors.New("perf's own data, and only its text can be read: run perf script -F +pid > perf.txt")

const (
	binaryMagic   = "PERFILE2"
	byteOrderMark = "\ufeff"
	maxLine       = 1 << 20
	// maxFrames is far above the 127 that Linux records by default.
	maxFrames = 4096
)

// Recognises reports whether some bytes are the start of perf's text, or of its own data.
func Recognises(head []byte) bool {
	text := strings.TrimPrefix(string(head), byteOrderMark)
	first, rest, _ := strings.Cut(strings.TrimLeft(text, "\r\n"), "\n")
	sample, isSample := parseSample(first)
	hasAddress := len(sample.Stack) > 0 || strings.HasPrefix(rest, "\t")
	hasHeader := strings.HasPrefix(first, "# ========") && strings.HasPrefix(rest, "# captured on")
	return isSample && hasAddress || hasHeader || strings.HasPrefix(text, binaryMagic)
}

// Read calls visit for each sample, until visit fails. It passes over other lines.
func Read(r io.Reader, visit func(Sample) error) error {
	buffered := bufio.NewReader(r)
	if head, _ := buffered.Peek(len(binaryMagic)); bytes.Equal(head, []byte(binaryMagic)) {
		return ErrBinary
	}
	lines := bufio.NewScanner(buffered)
	lines.Buffer(nil, maxLine)
	var open Sample
	isOpen := false
	for lines.Scan() {
		line := strings.TrimPrefix(lines.Text(), byteOrderMark)
		if strings.HasPrefix(line, "\t") {
			// A function that was inlined into native code has a line of its own, with the address of the next.
			if frame, ok := parseFrame(line); ok && frame.File != "inlined" && len(open.Stack) < maxFrames {
				open.Stack = append(open.Stack, frame)
			}
			continue
		}
		next, isSample := parseSample(line)
		if isSample && isOpen {
			if err := visit(open); err != nil {
				return err
			}
		}
		if isSample {
			open = next
			isOpen = true
		}
	}
	if isOpen {
		return errors.Join(visit(open), lines.Err())
	}
	return lines.Err()
}

func parseSample(line string) (s Sample, ok bool) {
	// The name of a thread may hold a colon, so each is tried as the end of the time.
	const latestColon = 100
	for end := 0; end < min(len(line), latestColon) && !ok; end++ {
		if line[end] == ':' {
			s, ok = parseHead(line[:end])
		}
		if ok {
			s.parseTail(line[end+1:])
		}
	}
	return s, ok && !strings.HasPrefix(s.Event, "PERF_RECORD_")
}

// parseHead reads the fields up to the time, from the last backwards.
func parseHead(head string) (s Sample, ok bool) {
	head, word := cutLastWord(head)
	whole, fraction, _ := strings.Cut(word, ".")
	if !isNumber(whole) || !isNumber(fraction) {
		return s, false
	}
	s.Seconds, _ = strconv.ParseFloat(word, 64)
	head, word = cutLastWord(head)
	if isProcessor := strings.HasPrefix(word, "["); isProcessor {
		head, word = cutLastWord(head)
	}
	s.Thread = word
	if process, thread, hasBoth := strings.Cut(word, "/"); hasBoth {
		s.Process = process
		s.Thread = thread
	}
	s.Command = strings.TrimSpace(head)
	return s, isNumber(strings.TrimPrefix(s.Thread, "-")) // A thread that is ending has the id -1.
}

// parseTail reads the period, the event and the frame, any of which may be missing.
func (s *Sample) parseTail(tail string) {
	first, afterFirst := cutWord(tail)
	second, afterSecond := cutWord(afterFirst)
	switch {
	case strings.HasSuffix(first, ":") || strings.HasPrefix(first, "PERF_RECORD_"):
		s.Event = first
		tail = afterFirst
	case isNumber(first) && strings.HasSuffix(second, ":"):
		s.Event = second
		tail = afterSecond
	case isNumber(first) && (second == "" || address.MatchString(second)):
		tail = afterFirst
	}
	s.Event = strings.TrimSuffix(s.Event, ":")
	if frame, ok := parseFrame(tail); ok {
		s.Stack = []Frame{frame}
	}
}

// address has too many digits to be a symbol such as "add".
var address = regexp.MustCompile(`^[0-9a-f]{6,16}$`)

func parseFrame(text string) (f Frame, ok bool) {
	word, rest := cutWord(text)
	number, err := strconv.ParseUint(word, 16, 64)
	if err != nil {
		return f, false
	}
	f.Address = number
	f.Symbol = strings.TrimRight(rest, " ")
	// Both a symbol and a file may hold parentheses, but only a file starts with one of these.
	start := max(strings.LastIndex(rest, "(/"), strings.LastIndex(rest, "(["), strings.LastIndex(rest, "(inlined)"))
	if start >= 0 && (start == 0 || rest[start-1] == ' ') {
		f.File = strings.TrimSuffix(f.Symbol[start+1:], ")")
		f.Symbol = strings.TrimSpace(rest[:start])
	}
	f.Symbol, _, _ = strings.Cut(f.Symbol, "+0x")
	if f.Symbol == "[unknown]" {
		f.Symbol = ""
	}
	return f, true
}

func cutWord(text string) (word, rest string) {
	word, rest, _ = strings.Cut(strings.TrimLeft(text, " \t"), " ")
	return word, rest
}

func cutLastWord(text string) (rest, word string) {
	text = strings.TrimRight(text, " ")
	start := strings.LastIndexByte(text, ' ') + 1
	return text[:start], text[start:]
}

func isNumber(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool { return r < '0' || r > '9' })
}
