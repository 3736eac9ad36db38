// This file reads class files through javap, and says what each bytecode can do. It knows the JVM's
// specification and the meaning of HotSpot's reasons for a trap, and nothing of Graal's nodes.

package oracle

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// method is a method of a class file.
type method struct {
	class, name, file string
	isSynchronized    bool
	code              []*bytecode
}

// bytecode is an instruction of a method.
type bytecode struct {
	method    *method
	bci, line int
	opcode    string
	// operand is the class, field or method that it names, as in "java/util/List.get:(I)Ljava/lang/Object;".
	operand  string
	isInLoop bool
	// target is the bci to which an if or a goto jumps.
	target int
}

// classFiles has the methods of each class.
type classFiles map[string][]*method

// readClasses returns those of some classes that the JDK or BGVFS_REAL_CLASSPATH has.
func readClasses(t *testing.T, graalVM string, names []string) classFiles {
	args := []string{"-J-XX:TieredStopAtLevel=1", "-J-Dfile.encoding=UTF-8", "-c", "-l", "-p"}
	if path := os.Getenv("BGVFS_REAL_CLASSPATH"); path != "" {
		args = append(args, "-cp", path)
	}
	output, err := exec.CommandContext(t.Context(), filepath.Join(graalVM, "bin", "javap"), append(args, names...)...).Output()
	var exit *exec.ExitError
	if err != nil && !errors.As(err, &exit) { // It exits with 1 if it lacks a class, and prints the others.
		t.Fatal(err)
	}
	p := javapParser{t: t, classes: classFiles{}}
	for line := range strings.Lines(string(output)) {
		p.read(strings.TrimRight(line, "\n"))
	}
	return p.classes
}

var (
	fileHeading   = regexp.MustCompile(`^Compiled from "(.*)"`)
	classHeading  = regexp.MustCompile(`^(?:\w+ )*(?:class|interface) ([^ <]+)`)
	methodHeading = regexp.MustCompile(`^  (?:\S.*? )??([^ (]+)\(`)
	instruction   = regexp.MustCompile(`^ +(\d+): ([a-z]\w*) *(\d*)[^/]*(?:// \w+ (.*))?`)
	lineEntry     = regexp.MustCompile(`^ +line (\d+): (\d+)$`)
)

type javapParser struct {
	t           *testing.T
	classes     classFiles
	file, class string
	method      *method
	lineStarts  map[*bytecode]int // the bci of the entry that gave each bytecode its line
}

func (p *javapParser) read(line string) {
	if match := instruction.FindStringSubmatch(line); match != nil {
		p.addBytecode(match)
	} else if match := lineEntry.FindStringSubmatch(line); match != nil {
		p.addLine(number(p.t, match[1]), number(p.t, match[2]))
	} else if match := fileHeading.FindStringSubmatch(line); match != nil {
		p.file = match[1]
	} else if match := classHeading.FindStringSubmatch(line); match != nil {
		p.class = match[1]
		p.classes[p.class] = nil
	} else if match := methodHeading.FindStringSubmatch(line); match != nil {
		p.addMethod(match[1], strings.Contains(line, " synchronized "))
	} else if line == "  static {};" {
		p.addMethod("<clinit>", false)
	}
}

func (p *javapParser) addMethod(name string, isSynchronized bool) {
	if name == p.class {
		name = "<init>"
	}
	p.method = &method{class: p.class, name: name, file: p.file, isSynchronized: isSynchronized}
	p.classes[p.class] = append(p.classes[p.class], p.method)
	p.lineStarts = map[*bytecode]int{}
}

func (p *javapParser) addBytecode(match []string) {
	b := &bytecode{method: p.method, bci: number(p.t, match[1]), opcode: match[2], operand: strings.ReplaceAll(match[4], `"`, "")}
	p.method.code = append(p.method.code, b)
	if !b.is("if", "goto") {
		return
	}
	b.target = number(p.t, match[3])
	for _, earlier := range p.method.code {
		earlier.isInLoop = earlier.isInLoop || earlier.bci >= b.target
	}
}

// addLine applies an entry of the table of lines, which need not be in order.
func (p *javapParser) addLine(line, start int) {
	for _, b := range p.method.code {
		if b.bci >= start && start >= p.lineStarts[b] {
			b.line = line
			p.lineStarts[b] = start
		}
	}
}

// from returns the bytecodes from a bci on.
func (m *method) from(bci int) []*bytecode {
	return m.code[slices.IndexFunc(m.code, func(b *bytecode) bool { return b.bci >= bci }):]
}

// leadsTo reports whether b is an if, and one of its two ways reaches a bytecode that passes a test
// before it reaches another jump.
func (b *bytecode) leadsTo(passes func(*bytecode) bool) bool {
	if !b.is("if") {
		return false
	}
	for _, way := range [][]*bytecode{b.method.from(b.bci + 1), b.method.from(b.target)} {
		end := slices.IndexFunc(way, func(next *bytecode) bool {
			return passes(next) || next.branches() || next.is("goto", "athrow") || strings.HasSuffix(next.opcode, "return")
		})
		if end >= 0 && passes(way[end]) {
			return true
		}
	}
	return false
}

// is reports whether the opcode starts with one of some words.
func (b *bytecode) is(starts ...string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(b.opcode, start) })
}

// callee returns the class and the name of the method that an invoke names.
func (b *bytecode) callee() (class, name string) {
	name, _, _ = strings.Cut(b.operand, ":")
	class, name, isOfOtherClass := strings.Cut(name, ".")
	if !isOfOtherClass {
		return b.method.class, class
	}
	return strings.ReplaceAll(class, "/", "."), name
}

// invokes reports whether b calls one of some methods, each of which is a name or a class and a name.
func (b *bytecode) invokes(methods *regexp.Regexp) bool {
	class, name := b.callee()
	return b.is("invoke") && methods.MatchString(class+"."+name)
}

// A compiler may do the work of these methods of the JDK itself, at the bytecode of the call.
var (
	allocatingMethods = regexp.MustCompile(`\.clone$|^java\.lang\.\w+\.valueOf$|^java\.util\.Arrays\.copyOf|Array\.new(Array|Instance)$|Unsafe\.allocate|^java\.lang\.StringUTF16\.(toBytes|newBytesFor)$`)
	checkingMethods   = regexp.MustCompile(`\.clone$|^java\.lang\.(System\.arraycopy|Class\.cast|String\w*\.\w+|Object\.equals|\w+\.valueOf|reflect\.Array\.\w+)$|^java\.util\.Arrays\.|^jdk\.internal\.util\.(Preconditions|ArraysSupport)\.|^java\.util\.Objects\.requireNonNull$`)
	dividingMethods   = regexp.MustCompile(`^java\.lang\.(Math\.\w+Exact|(Integer|Long)\.\w+Unsigned)$`)
	// The VM links a call of these to other methods.
	linkedMethods = regexp.MustCompile(`^java\.lang\.invoke\.(Method|Var)Handle\.`)
)

func (b *bytecode) accessesArray() bool {
	return b.opcode[1:] == "aload" || b.opcode[1:] == "astore"
}

func (b *bytecode) dereferences() bool {
	return b.accessesArray() || b.is("getfield", "putfield", "arraylength", "athrow", "monitor", "invokevirtual", "invokespecial", "invokeinterface")
}

func (b *bytecode) testsType() bool { return b.is("checkcast", "instanceof") }

func (b *bytecode) dispatches() bool { return b.is("invokevirtual", "invokeinterface") }

func (b *bytecode) branches() bool { return b.is("if", "tableswitch", "lookupswitch") }

func (b *bytecode) divides() bool {
	return b.is("idiv", "irem", "ldiv", "lrem") || b.invokes(dividingMethods)
}

func (b *bytecode) allocates() bool {
	return b.is("new", "anewarray", "multianewarray") || b.invokes(allocatingMethods)
}

func (b *bytecode) locks() bool {
	return b.is("monitorenter") || b.method.isSynchronized && b.bci == 0
}

// usesVM reports whether the bytecode has a slow path or a check, as it may throw, use the heap or unlock.
func (b *bytecode) usesVM() bool {
	unlocks := b.method.isSynchronized && strings.HasSuffix(b.opcode, "return")
	registersFinalizer := b.method.class == "java.lang.Object" && b.method.name == "<init>"
	return b.dereferences() || b.testsType() || b.divides() || b.allocates() || b.locks() || b.is("invoke", "putstatic") || unlocks || registersFinalizer
}

// decides reports whether compiled code may have a conditional jump for the bytecode.
func (b *bytecode) decides() bool {
	if b.branches() || b.usesVM() || b.is("lcmp", "fcmp", "dcmp", "f2i", "f2l", "d2i", "d2l") {
		return true
	}
	// The test that a loop's counter cannot overflow belongs to the counter's step, or to the loop's head.
	isJumpedTo := slices.ContainsFunc(b.method.code, func(jump *bytecode) bool { return jump.is("if", "goto") && jump.target == b.bci })
	return b.isInLoop && (b.is("iinc", "iadd", "isub") || isJumpedTo)
}

// indexes reports whether the bytecode checks an index. A switch on an enum is a load from a table
// and a switch on the result, and may be compiled as one step.
func (b *bytecode) indexes() bool {
	return b.accessesArray() || b.invokes(checkingMethods) || b.is("tableswitch", "lookupswitch") && b.method.from(b.bci - 1)[0].is("iaload")
}

// callsMethod returns a test of whether a bytecode can call a method, which is given with its class.
func callsMethod(target string) func(*bytecode) bool {
	target, _, _ = strings.Cut(target, "(")
	return func(b *bytecode) bool {
		_, name := b.callee()
		return b.is("invoke") && strings.HasSuffix(target, "."+name) || b.is("invokedynamic") || b.invokes(linkedMethods)
	}
}

// makes returns a test of whether a bytecode can allocate an object of a type, or of any type for "?".
func makes(javaType string) func(*bytecode) bool {
	return func(b *bytecode) bool {
		switch {
		case !b.allocates() || b.is("invoke") || javaType == "?":
			return b.allocates()
		case b.opcode == "new":
			return strings.ReplaceAll(b.operand, "/", ".") == javaType
		}
		return strings.HasSuffix(javaType, "[]")
	}
}

// trapsFor says at which bytecodes code can deoptimize for each reason.
var trapsFor = map[string]func(*bytecode) bool{
	// A test of a type or for null whose profile has seen no null assumes that there is none.
	"NullCheckException": func(b *bytecode) bool {
		return b.dereferences() || b.testsType() || b.is("ifnull", "ifnonnull") || b.invokes(checkingMethods)
	},
	"BoundsCheckException":        (*bytecode).indexes,
	"ClassCastException":          func(b *bytecode) bool { return b.is("checkcast") || b.invokes(checkingMethods) },
	"ArrayStoreException":         func(b *bytecode) bool { return b.is("aastore") || b.invokes(checkingMethods) },
	"ArithmeticException":         (*bytecode).divides,
	"UnreachedCode":               func(b *bytecode) bool { return b.branches() || b.invokes(checkingMethods) },
	"TypeCheckedInliningViolated": func(b *bytecode) bool { return b.dispatches() || b.testsType() },
	"OptimizedTypeCheckViolated":  func(b *bytecode) bool { return b.testsType() || b.is("aastore", "invokeinterface") },
	"NotCompiledExceptionHandler": (*bytecode).usesVM,
	"RuntimeConstraint":           (*bytecode).usesVM,
	"LoopLimitCheck":              func(b *bytecode) bool { return b.isInLoop },
	"Unresolved":                  func(b *bytecode) bool { return b.operand != "" },
}

// trapsWith returns a test of whether a bytecode can deoptimize for one of some reasons, as in "A|B".
// A check that is certain to fail is made by the branch that leads to it.
func trapsWith(reasons string) func(*bytecode) bool {
	return func(b *bytecode) bool {
		for reason := range strings.SplitSeq(reasons, "|") {
			if traps, isKnown := trapsFor[reason]; isKnown && (traps(b) || b.leadsTo(traps)) || !isKnown && b.decides() {
				return true
			}
		}
		return false
	}
}
