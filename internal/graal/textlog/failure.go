package textlog

import (
	"bytes"
	"io"
	"regexp"
	"strings"

	"bgvfs/internal/graal/ir"
)

// Failure is why a compilation failed.
type Failure struct {
	// Message is the first line of the exception, with its class.
	Message string
	// Source is the innermost frame of the user's code, or "" if the log has no such frame.
	Source string
}

var (
	// As in "\tat module/a.B.f(B.java:13)". The stack within a message has no "at".
	stackFrame = regexp.MustCompile(`^\s*(?:at )?(?:[\w.@-]*/)*(([^\s/()]+)\.[^\s.()]+\([^\s()]+:\d+\))`)
	// As in "Thread[#23,TruffleCompilerThread-23,10,main]: Compilation of deep failed:".
	failureHeading = regexp.MustCompile(`: Compilation of .* failed:\s*$`)
)

// messageIn returns an exception's first line without the colon that may lead to its stack.
func messageIn(line string) string { return strings.TrimSuffix(kept(line), ":") }

// addFrame reports whether a line is a frame of a stack. Stacks start with the innermost
// frame, so the first frame of the user's code becomes the source.
func (f *Failure) addFrame(line []byte) bool {
	parts := stackFrame.FindSubmatch(line)
	if parts != nil && f.Source == "" && !ir.IsPlatformClass(string(parts[2])) {
		f.Source = kept(string(parts[1]))
	}
	return parts != nil
}

// ScanRetry reads a retry.log. The message is empty if the file tells of no failure.
func ScanRetry(r io.Reader) (failure Failure, err error) {
	var hasHeading, isRetrying bool
	err = eachLine(r, func(line []byte, isEnded bool) {
		switch {
		case isRetrying:
		case !hasHeading:
			hasHeading = failureHeading.Match(line)
		case failure.Message == "":
			if isEnded {
				failure.Message = messageIn(string(line))
			}
		case bytes.HasPrefix(line, []byte("Retrying compilation of ")):
			isRetrying = true
		default:
			failure.addFrame(line)
		}
	})
	return failure, err
}
