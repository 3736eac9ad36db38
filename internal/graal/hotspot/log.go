// Package hotspot reads the XML log that HotSpot writes with -XX:+LogCompilation, and keeps what
// the log tells of the compilations of the highest tier. join.go adds that to the compilations of a VM.
//
// A log has three parts. The header describes the VM (heading.go). The tty element has the events of
// all threads as they happened (read.go, traps.go). When the VM exits, it appends what each compiler
// thread has logged of its tasks (tasks.go). That part is by far the largest, and a VM that is killed
// never writes it.
//
// The log is not read as one document, because a VM that is killed leaves it unclosed, and the VM
// does not escape every attribute. It is split into tags (tags.go), each of which is decoded on its
// own, so damage costs only the tags that it touches. Memory grows with the number of compilations
// and of their distinct traps, up to a limit, and not with the size of the log.
package hotspot

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/text/java"
)

// Log is what one VM has logged.
type Log struct {
	// Process is the id of the VM's process, which Graal writes into its dumps as vm.uuid.
	Process string
	// Started is the time at which the VM started, in milliseconds since 1970.
	Started int64
	// Release is the VM's version, and Arguments are its arguments, joined by spaces.
	Release, Arguments string
	// QueueCompiler serves the VM's queue of the highest tier. It is "" until the log shows which does.
	QueueCompiler string
	// Compilations are in the order in which they were queued. Truffle has its own queue, so each of
	// its compilations is there only from its installation.
	Compilations []*Compilation
	// IsClosed is set if the VM has exited, so that no more code can have been installed.
	IsClosed bool
	// HasEnd is set if the tasks that follow are all there too.
	HasEnd bool
	// IsPartial is set if the log tells more than the limit on memory allows to keep.
	IsPartial bool
}

// Stage is how far a compilation is known to have come.
type Stage int

// The stages.
const (
	// Queued is the stage of a task that may never have been started.
	Queued Stage = iota
	// Dropped means that the task left the queue and gave no code. It may never have been started.
	Dropped
	Started
	Failed
	Installed
)

// Compilation is one task of the highest tier.
type Compilation struct {
	ID     int
	Method Method
	Stage  Stage
	// Compiler is that of the installed code, or "".
	Compiler string
	// Guest is the function that Truffle compiled, or "" for a Java method.
	Guest string
	// Tier is Truffle's tier, or 0.
	Tier int
	// Entry is the bytecode index of the loop for OSR, and "" otherwise.
	Entry string
	// Seconds is the time from the start of the VM to the end of the compilation, or 0.
	Seconds float64
	Took    run.Timing
	// Bytes is the size of the installed instructions, or 0 if the log does not tell it.
	Bytes int
	// Address is the entry of a guest function's code, which Truffle's log names too. It is 0 otherwise.
	Address uint64
	// Failure is the message of a failed compilation, if the log has it.
	Failure string
	// Abandoned is the VM's word for why it will not compile the method again.
	Abandoned string
	// Printed has the parts of the log with the lines of Graal's HotSpotPrintInlining.
	Printed []run.Extent
	// Traps are in the order of their first occurrence.
	Traps []run.Trap
	// Discarded is set if the VM threw the code away, and no trap was the cause.
	Discarded *Discard
}

// Name returns the guest function, or the class and method.
func (c *Compilation) Name() string {
	if c.Guest != "" {
		return c.Guest
	}
	return c.Method.Name()
}

// unit returns what was compiled, spelt as in the title of a dump.
func (c *Compilation) unit() ir.Unit {
	unit := ir.Unit{ID: strconv.Itoa(c.ID), Name: c.Name(), Guest: c.Guest != ""}
	if !unit.Guest {
		_, descriptor := c.Method.parts()
		unit.Name += java.Parameters(descriptor)
	}
	return unit
}

// Discard is what the log tells of why code was thrown away. Both fields may be empty.
type Discard struct {
	// Reason is the VM's general word, which JDK 25 gives and JDK 17 does not.
	Reason string
	// Dependency is the assumption about classes that stopped holding. If the VM reported
	// several together, it is all of them, joined by " or ".
	Dependency string
}

// Method is a class, a name and a descriptor, as in "java.lang.String length ()I".
type Method string

// parts returns the class with the name, and the descriptor.
func (m Method) parts() (name, descriptor string) {
	text := unescaped(string(m))
	end := strings.LastIndex(text, " (")
	if end < 0 {
		return text, ""
	}
	return text[:end], text[end+1:]
}

// Name returns the class and method, as in "java.lang.String.length". Kotlin and Groovy allow spaces in
// the name of a method, and Kotlin repeats that name in the classes of its lambdas, as in "A$a b$1".
func (m Method) Name() string {
	name, _ := m.parts()
	nested := strings.LastIndexByte(name, '$')
	if nested < 0 || !strings.Contains(name[nested:], " ") {
		nested = 0
	}
	return javaClass(name[:nested] + strings.Replace(name[nested:], " ", ".", 1))
}

var escapes = regexp.MustCompile(`(?:\\u[0-9a-f]{4})+`)

// unescaped decodes the escapes with which the VM writes all but ASCII in a name. JSON has the same.
func unescaped(name string) string {
	if !strings.Contains(name, `\u`) {
		return name
	}
	return escapes.ReplaceAllStringFunc(name, func(escaped string) (text string) {
		_ = json.Unmarshal([]byte(`"`+escaped+`"`), &text) // The pattern admits only what is valid.
		return text
	})
}

// javaClass replaces the slashes with which the VM separates packages in some places.
func javaClass(class string) string { return java.ClassName(unescaped(class)) }
