package textlog

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/graal/run"
)

// This file reads the lines of Truffle's TraceCompilationListener, such as
//
//	[engine] opt done   engine=1  id=24    root price    |Tier 1|IR     99/   190|CompId 3237   |Src a.sl:2
//
// The columns after the name differ between releases, so each is found by its label. A line
// about an invalidation names no compilation. It belongs to the latest code of its call target.

const (
	// MaxCompilations is how many compilations of one trace are kept.
	MaxCompilations = 1 << 18
	// maxCauses is how many different invalidations of one compilation are kept.
	maxCauses = 16
)

// Trace is what Truffle's log tells.
type Trace struct {
	run.Anonymous
	// Compilations are in the order in which they ended.
	Compilations []Compilation
	// Dropped counts the compilations beyond MaxCompilations.
	Dropped int
	// Mistaken says what the file is and what to give instead, if it starts as another output of the VM.
	Mistaken string
}

// Compilation is a compilation that was installed, or that failed. A number is 0, and a
// text is empty, if the log does not tell it.
type Compilation struct {
	Function string
	// Target is Truffle's id for the function, and Source its place, as in "a.py:2".
	Target, Source string
	// ID is the VM's number for the compilation, which Graal 25 logs when it is done.
	ID   string
	Tier int
	Took run.Timing
	// TruffleNodes and FinalNodes count the IR nodes after Truffle's tier, and after the low tier.
	TruffleNodes, FinalNodes int
	// Bytes and Address are those of the machine code.
	Bytes   int
	Address uint64
	// Failure has a message if the compilation failed.
	Failure run.Failure
	// Invalidations has the different reasons that were logged while this was the latest code.
	Invalidations []string
	// Deopts counts the calls that started in this code and ended in the interpreter.
	Deopts int
	// NextTier is the tier of the call target's next code.
	NextTier int
}

// HasFailed reports whether the compilation gave no code.
func (c *Compilation) HasFailed() bool { return c.Failure.Message != "" }

const (
	// enginePrefix starts each message of Truffle's engine.
	enginePrefix = "[engine] "
	marker       = enginePrefix + "opt "
)

var (
	// The parts are the event, the ids of the call target, and the rest.
	traceLine = regexp.MustCompile(`^(done|failed|fail|unque\.|inval\.|invalidated|deopt) +((?:engine=\d+ +)?(?:id=\d+ +)?)(.*)`)
	// A name or a reason may hold "|", so a column starts only at a known label.
	columnStart = regexp.MustCompile(`\| *(Tier|Time|AST|ASTSize|Inlined|DirectCallNodes|IR|GraalNodes|CodeSize|Addr|CodeAddress|` +
		`CompId|Count/Thres|Queue|Invalidated|Timestamp|UTC|Src|Source|Reason):? `)
	// The compiler as a native library starts an exception with a line of its class and superclasses, as in "a.B:a.C:".
	exceptionClasses = regexp.MustCompile(`^(?:[\w.$]+:)+$`)
)

// TraceKind is the output of engine.TraceCompilation, perhaps among a program's own output.
var TraceKind = &run.Kind{
	Name:       "Truffle log",
	Recognises: isTrace,
	Fallback:   true,
	NewScanner: func() run.Scanner { return newTraceScanner() },
	Peek:       peekTrace,
	Join:       joinTrace,
}

// isTrace reports whether the start of a file has a message of Truffle's engine. Warnings and
// other traces may fill the start, so any message counts.
func isTrace(_ string, head []byte) bool {
	return bytes.Contains(decoded(head), []byte(enginePrefix))
}

// peekTrace reads up to the first compilation.
func peekTrace(content io.Reader) (run.Heading, error) {
	const part = 64 << 10
	s := newTraceScanner()
	for limited := (&io.LimitedReader{R: content}); limited.N == 0 && len(s.trace.Compilations) == 0; {
		limited.N = part
		s.ReadOn(limited)
	}
	if trace := s.Facts().(*Trace); len(trace.Compilations) == 0 {
		return run.Heading{}, trace.refusal(run.ErrNoLog)
	}
	return run.Heading{WhyNoDumps: whyNoDumps}, nil
}

const whyNoDumps = "Truffle's log does not tell; dump with -Djdk.graal.Dump=Truffle:1, or up to GraalVM for JDK 21 with -Dgraal.Dump=Truffle:1, " +
	"and keep the log in the folder of the dumps"

// refusal says why a trace with no compilations is of no use.
func (t *Trace) refusal(otherwise error) error {
	if t.Mistaken == "" {
		return otherwise
	}
	return errors.New(t.Mistaken)
}

func newTraceScanner() *traceScanner {
	s := &traceScanner{latest: map[string]int{}, unprinted: map[string]int{}}
	s.lines = newLines(func(line []byte) { s.addLine(line, true) })
	return s
}

// Facts implements run.Scanner. It adds an unended line to a copy, as the rest of that line may yet come.
func (s *traceScanner) Facts() run.Facts {
	ended := *s
	ended.trace.Compilations = slices.Clone(s.trace.Compilations)
	if last := s.unended(); len(last) > 0 {
		ended.latest = maps.Clone(s.latest)
		ended.unprinted = maps.Clone(s.unprinted)
		ended.addLine(last, false)
	}
	trace := ended.trace // A copy lets the scanner's map be freed.
	return &trace
}

type traceScanner struct {
	*lines
	trace Trace
	// latest has the index of each call target's latest code.
	latest map[string]int
	// unprinted has the index of each function's latest failure, until "opt fail" tells of it again.
	unprinted map[string]int
	// linesRead counts up to maxLinesOfStart.
	linesRead int

	// within says which part of a failure the next line may be, and failed is the index of that failure.
	within partOfFailure
	failed int
	// failing is the function of an "opt fail" line, until its exception is read.
	failing string
}

// partOfFailure is a part of the lines that follow "opt failed" or "opt fail".
type partOfFailure int

const (
	noPart partOfFailure = iota
	// inReason is the further lines of the message of "opt failed", up to the columns that follow it.
	inReason
	// beforeException is the lines between "opt fail" and the message of its exception.
	beforeException
	// beforeStack is the further lines of that message.
	beforeStack
	inStack
)

func (s *traceScanner) addLine(line []byte, isEnded bool) {
	_, rest, isMarked := bytes.Cut(line, []byte(marker))
	if s.trace.Mistaken == "" && s.linesRead < maxLinesOfStart {
		s.linesRead++
		s.trace.Mistaken = mistakenFor(line)
	}
	if !isMarked {
		s.continueFailure(line, isEnded)
		return
	}
	s.within = noPart
	parts := traceLine.FindStringSubmatch(string(rest))
	if parts == nil {
		return
	}
	function, columns := columnsOf(parts[3])
	// The source follows every column that is used, except for a reason.
	isWhole := isEnded || columns["Src"] != "" && columns["Reason"] == ""
	if isWhole && function != "" {
		s.addEvent(parts[1], kept(strings.Join(strings.Fields(parts[2]), " ")), function, columns)
	}
}

// columnsOf splits what follows the ids into the function's name and the values by label.
func columnsOf(text string) (function string, columns map[string]string) {
	columns = map[string]string{}
	end := len(text)
	for _, at := range slices.Backward(columnStart.FindAllStringSubmatchIndex(text, -1)) {
		columns[text[at[2]:at[3]]] = strings.TrimSpace(text[at[1]:end])
		end = at[0]
	}
	// The line of a deoptimization has an empty column after the name.
	return kept(strings.TrimSuffix(strings.TrimSpace(text[:end]), " |")), columns
}

func (s *traceScanner) addEvent(event, id, function string, columns map[string]string) {
	source, _, _ := strings.Cut(columns["Src"], " 0x") // Graal 25 adds a hash of the file.
	compilation := Compilation{Function: function, Target: id, Source: kept(strings.TrimSuffix(source, "n/a")), Tier: number(columns["Tier"])}
	if milliseconds, _, isTimed := strings.Cut(columns["Time"], "("); isTimed {
		compilation.Took = run.Timing{Milliseconds: number(milliseconds), IsKnown: true}
	}
	target := id + " " + function
	reason := columns["Reason"]
	switch event {
	case "done":
		s.addCode(target, compilation, columns)
	case "failed", "unque.":
		// A compilation that fails in a way that may pass is logged as leaving the queue.
		if reason != "" && (event == "failed" || strings.HasPrefix(reason, "Non permanent bailout: ")) {
			compilation.Failure.Message = messageIn(reason)
			s.addFailure(compilation, event == "failed", columns["Src"] == "")
		}
	case "fail":
		s.within = beforeException
		s.failing = function
	case "deopt":
		if code := s.codeOf(target); code != nil {
			code.Deopts++
		}
	default:
		code := s.codeOf(target)
		cause := kept(reason)
		if code != nil && len(code.Invalidations) < maxCauses && !slices.Contains(code.Invalidations, cause) {
			code.Invalidations = append(slices.Clip(code.Invalidations), cause) // Earlier Facts share the slice.
		}
	}
}

func (s *traceScanner) addCode(target string, code Compilation, columns map[string]string) {
	// Releases before 21 have the second label of each pair.
	truffleNodes, finalNodes, hasNodes := strings.Cut(columns["IR"]+columns["GraalNodes"], "/")
	if !hasNodes {
		return
	}
	code.Address, _ = strconv.ParseUint(columns["Addr"]+columns["CodeAddress"], 0, 64)
	code.TruffleNodes = number(truffleNodes)
	code.FinalNodes = number(finalNodes)
	code.Bytes = number(columns["CodeSize"])
	if id := number(columns["CompId"]); id > 0 {
		code.ID = strconv.Itoa(id)
	}
	if earlier := s.codeOf(target); earlier != nil {
		earlier.NextTier = code.Tier
	}
	delete(s.latest, target)
	delete(s.unprinted, code.Function)
	if s.add(code) {
		s.latest[target] = len(s.trace.Compilations) - 1
	}
}

// add reports whether there was room for the compilation.
func (s *traceScanner) add(c Compilation) bool {
	if len(s.trace.Compilations) == MaxCompilations {
		s.trace.Dropped++
		return false
	}
	s.trace.Compilations = append(s.trace.Compilations, c)
	return true
}

func (s *traceScanner) codeOf(target string) *Compilation {
	index, ok := s.latest[target]
	if !ok {
		return nil
	}
	return &s.trace.Compilations[index]
}

// addFailure takes a line of engine.TraceCompilation. goesOn says that its message has further lines.
func (s *traceScanner) addFailure(c Compilation, isPermanent, goesOn bool) {
	if !s.add(c) {
		return
	}
	s.failed = len(s.trace.Compilations) - 1
	if isPermanent {
		s.unprinted[c.Function] = s.failed
	}
	if goesOn {
		s.within = inReason
	}
}

// addException takes the first line of the exception that follows "opt fail". Truffle prints that with
// CompilationFailureAction=Print, whether or not it has traced the same failure before.
func (s *traceScanner) addException(line []byte) {
	s.within = noPart
	index, isTraced := s.unprinted[s.failing]
	delete(s.unprinted, s.failing)
	if !isTraced {
		index = len(s.trace.Compilations)
		if !s.add(Compilation{Function: s.failing, Failure: run.Failure{Message: messageIn(string(line))}}) {
			return
		}
	}
	s.failed = index
	s.within = beforeStack
}

// continueFailure looks for the source of the latest failure. The program may print stacks of
// its own, so a frame counts only within the message, or directly after a copy of the message.
func (s *traceScanner) continueFailure(line []byte, isEnded bool) {
	if s.within == beforeException {
		if isEnded && messageIn(string(line)) != "" && !exceptionClasses.Match(line) {
			s.addException(line)
		}
		return
	}
	if len(s.trace.Compilations) == 0 {
		return
	}
	failure := &s.trace.Compilations[s.failed].Failure
	switch {
	case failure.Message == "" || failure.Source != "":
	case s.within == inReason:
		addFrame(failure, line)
		if bytes.Contains(line, []byte("|Src ")) {
			s.within = noPart
		}
	case s.within == noPart:
		if messageIn(string(line)) == failure.Message {
			s.within = inStack
		}
	case addFrame(failure, line):
		s.within = inStack
	case s.within == inStack:
		s.within = noPart
	}
}

// number returns the count in a column, or 0 if there is none.
func number(text string) int {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil {
		return 0
	}
	return max(n, 0)
}
