// Package hotspot reads the XML log that HotSpot writes with -XX:+LogCompilation, and keeps what
// the log tells of Graal's compilations. join.go adds that to the compilations in the dumps.
//
// The log is not read as one document, because a VM that is killed leaves it unclosed, and the VM
// does not escape every attribute. It is split into tags (tags.go), each of which is decoded on its
// own, so damage costs only the tags that it touches. Reading stops at </tty>. What follows are the
// logs of the compiler threads, which are far larger. Memory grows with the number of Graal's
// compilations and of their distinct traps, up to a limit, and not with the size of the log.
package hotspot

import (
	"encoding/json"
	"regexp"
	"strings"

	"bgvfs/internal/graal/run"
)

// Log is what one VM has logged.
type Log struct {
	// Process is the id of the VM's process, which Graal writes into its dumps as vm.uuid.
	Process string
	// Started is the time at which the VM started, in milliseconds since 1970.
	Started int64
	// Arguments are the VM's arguments, joined by spaces.
	Arguments string
	// Compilations are those of Graal that were installed or that failed, in the order in which they ended.
	Compilations []*Compilation
	// IsPartial is set if the log tells more than the limit on memory allows to keep.
	IsPartial bool
}

// Compilation is one compilation by Graal.
type Compilation struct {
	ID     int
	Method Method
	// Guest is the function that Truffle compiled, or "" for a Java method.
	Guest string
	// Tier is Truffle's tier, or 0.
	Tier int
	// Entry is the bytecode index of the loop for OSR, and "" otherwise.
	Entry string
	// Seconds is the time from the start of the VM to the end of the compilation.
	Seconds float64
	// Bytes is the size of the installed instructions, or 0 if the log does not tell it.
	Bytes int
	// Address is the entry of a guest function's code, which Truffle's log names too. It is 0 otherwise.
	Address uint64
	// Refusal is the VM's word for why it will not compile the method again. It is set only if
	// the compilation failed.
	Refusal string
	// MayBeOfC2 is set for a failure if the log has not yet shown which compiler serves the highest tier.
	MayBeOfC2 bool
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
func javaClass(class string) string { return strings.ReplaceAll(unescaped(class), "/", ".") }

// graalReasons gives Graal's word for each of HotSpot's. HotSpot has joined names for the
// reasons that C2 and Graal use differently.
var graalReasons = map[string]string{
	"none":                               "None",
	"null_check":                         "NullCheckException",
	"null_assert_or_unreached0":          "UnreachedCode",
	"range_check":                        "BoundsCheckException",
	"class_check":                        "ClassCastException",
	"array_check":                        "ArrayStoreException",
	"intrinsic_or_type_checked_inlining": "TypeCheckedInliningViolated",
	"bimorphic_or_optimized_type_check":  "OptimizedTypeCheckViolated",
	"constraint":                         "RuntimeConstraint",
	"div0_check":                         "ArithmeticException",
	"loop_limit_check":                   "LoopLimitCheck",
	"aliasing":                           "Aliasing",
	"transfer_to_interpreter":            "TransferToInterpreter",
	"not_compiled_exception_handler":     "NotCompiledExceptionHandler",
	"unresolved":                         "Unresolved",
	"jsr_mismatch":                       "JavaSubroutineMismatch",
}
