package textlog

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
)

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
func addFrame(f *run.Failure, line []byte) bool {
	parts := stackFrame.FindSubmatch(line)
	if parts != nil && f.Source == "" && !ir.IsPlatformClass(string(parts[2])) {
		f.Source = kept(string(parts[1]))
	}
	return parts != nil
}

// RetryKind is the log that Graal writes beside the dump with which it diagnoses a failure.
var RetryKind = &run.Kind{
	Name:       "retry log",
	Recognises: func(path string, _ []byte) bool { return filepath.Base(path) == "retry.log" },
	NewScanner: newRetryScanner,
	Join:       joinRetry,
}

// retry is what a retry.log tells. The message is empty if the file tells of no failure.
type retry struct {
	run.Anonymous
	Failure run.Failure
}

type retryScanner struct {
	*lines
	failure                run.Failure
	hasHeading, isRetrying bool
}

func newRetryScanner() run.Scanner {
	s := &retryScanner{}
	s.lines = newLines(s.addLine)
	return s
}

func (s *retryScanner) addLine(line []byte) {
	switch {
	case s.isRetrying:
	case !s.hasHeading:
		s.hasHeading = failureHeading.Match(line)
	case s.failure.Message == "":
		s.failure.Message = messageIn(string(line))
	case bytes.HasPrefix(line, []byte("Retrying compilation of ")):
		s.isRetrying = true
	default:
		addFrame(&s.failure, line)
	}
}

// Facts implements run.Scanner.
func (s *retryScanner) Facts() run.Facts {
	ended := *s
	if s.failure.Message != "" { // A frame that is cut matches nothing, but a message that is cut would be taken.
		ended.addLine(s.unended())
	}
	return &retry{Failure: ended.failure}
}

// joinRetry gives the failure to a compilation whose dump lies in the folder of the log.
func joinRetry(ctx context.Context, vm *run.VM, f *run.File) error {
	told, _, err := run.FactsOf[*retry](ctx, f)
	if err != nil {
		return err
	}
	if told.Failure.Message == "" {
		return errors.New("it tells of no failure")
	}
	liesBeside := func(s *run.Source) bool { return filepath.Dir(s.Path) == filepath.Dir(f.Path) }
	// Graal writes the file again if the same method fails again.
	for _, c := range slices.Backward(vm.Dumped()) {
		if c.Outcome == run.Failed && slices.ContainsFunc(c.Sources(), liesBeside) {
			c.Fail(told.Failure)
			return nil
		}
	}
	return errors.New("its folder has no dump of a failed compilation")
}
