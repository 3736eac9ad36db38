// This file judges the sources of instructions by HotSpot's own listing, which PrintAssembly writes
// into the log.
//
// A scope in that listing is recorded at an offset, and printed beside the instruction that ends
// there. Graal records the position of each LIR operation at the operation's end, so the scope
// speaks for all instructions of that operation, and for no earlier one. The judge takes the bounds
// of the operations from the comments in the .cfg file. It passes over three sorts of scope:
//
//   - A state, which is where the interpreter would resume. That of a call to a Java method is judged.
//   - One that may belong to an operation with no code, such as the next block's label. Of the positions
//     at one offset Graal keeps the first. But the register allocator's moves and some nodes have none, and
//     Graal drops the position of an operation that touches a site, such as a call or a constant to be patched.
//   - One on the way to a deoptimization. Graal merges those, and gives all the position of one check.

package oracle

import (
	"bufio"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"bgvfs/testdata"
)

var listingJudge = judge{"listing", map[string]float64{"asm.txt": 0.015, "at": 0.04}, judgeByListing}

// printedCode is HotSpot's listing of a compilation.
type printedCode struct {
	start        uint64
	instructions []*printedInstruction
	// indexAt finds an instruction by its offset.
	indexAt map[int]int
}

type printedInstruction struct {
	offset int
	// text has the comments too, other than the frames.
	text  string
	scope []printedFrame
}

type printedFrame struct {
	// method is such as "java.util.HashMap.putVal".
	method string
	// line is "" if the method has no lines.
	bci, line string
}

// scopedOperation is the code for which a scope speaks.
type scopedOperation struct {
	start, end int
	scope      []printedFrame
}

func judgeByListing(t *testing.T, r *realRun, tallies map[string]*tally) {
	printed := readListings(t, filepath.Join(r.dir, "hotspot.log"))
	if len(printed) == 0 {
		stop := t.Skip
		if os.Getenv("BGVFS_REAL_RUNS") == "" {
			stop = t.Fatal // The test has made this run itself.
		}
		stop("the log has no listings: make the run with -XX:+PrintAssembly")
	}
	cfgs := cfgFilesByID(t, r.dir)
	for i, c := range r.compilations {
		id := firstNumber.FindString(c.columns["id"])
		code := printed[id]
		if code == nil || cfgs[id] == "" {
			continue // It was not installed, or not printed.
		}
		operations := scopedOperations(code, readBounds(t, cfgs[id]))
		judgeAsm(t, c, code, operations, tallies["asm.txt"])
		if len(operations) == 0 {
			continue
		}
		// Each read of at/ disassembles the code, so one operation of each compilation is asked for.
		o := operations[i*7%len(operations)]
		path := filepath.Join(c.dir, "at", fmt.Sprintf("%x", o.start))
		if i%2 == 0 {
			path = filepath.Join(r.point, "methods", "at", fmt.Sprintf("%x", code.start+uint64(o.end-1)))
		}
		judgeAt(t, r, c, path, o.scope, tallies["at"])
	}
}

var (
	firstNumber = regexp.MustCompile(`\d+`)
	asmLine     = regexp.MustCompile(`^  0x([0-9a-f]+)  `)
	asmSource   = regexp.MustCompile(`  (?:\S+\.\w+:(\d+)(?: in (\S+))?|in \S+\.(\S+))$`)
	atFrame     = regexp.MustCompile(`(?m)^(?:source|inlined in): ([^(]+)\((?:[^:)]*:(\d+)|.*)\) bci=(-?\d+)$`)
)

func judgeAsm(t *testing.T, c *realCompilation, code *printedCode, operations []scopedOperation, result *tally) {
	for line := range strings.SplitSeq(string(testdata.Read(t, filepath.Join(c.dir, "asm.txt"))), "\n") {
		match := asmLine.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		offset := int(hexNumber(t, match[1]))
		for len(operations) > 0 && operations[0].end <= offset {
			operations = operations[1:]
		}
		if len(operations) == 0 || offset < operations[0].start || strings.Contains(line, "  bytes ") {
			continue
		}
		scope := operations[0].scope
		switch source := asmSource.FindStringSubmatch(line); {
		case source == nil:
			result.blank()
			result.note("%s: %s lacks %v", c, line, scope[0])
		case slices.Contains(linesOf(scope), source[1]+" "+source[2]+source[3]):
			result.right()
		default:
			result.wrong("%s at %#x: %s, but HotSpot has %v", c, code.start, line, scope)
		}
	}
}

// linesOf returns each line, with the method if asm.txt names that, which agrees with a scope.
func linesOf(scope []printedFrame) []string {
	name := scope[0].method[strings.LastIndexByte(scope[0].method, '.')+1:]
	if len(scope) == 1 && scope[0].line != "" {
		name = ""
	}
	lines := []string{scope[0].line + " " + name}
	if mayBeIntrinsic(scope) {
		lines = append(lines, linesOf(scope[1:])...)
	}
	return lines
}

// mayBeIntrinsic reports whether the innermost frame may be at no bytecode, so that its call is a true
// source too. Graal's inliner gives the bci 0 to the code with which Graal replaces a method of the JDK.
func mayBeIntrinsic(scope []printedFrame) bool {
	return len(scope) > 1 && scope[0].bci == "0" && jdkMethod.MatchString(scope[0].method)
}

var jdkMethod = regexp.MustCompile(`^(java|jdk|sun|com\.sun)\.`)

// judgeAt compares the whole stack. An address has a paragraph for each compilation that used it.
func judgeAt(t *testing.T, r *realRun, c *realCompilation, path string, scope []printedFrame, result *tally) {
	paragraphs := strings.Split(string(testdata.Read(t, path)), "\n\n")
	heading := "compilation: " + strings.TrimPrefix(c.dir, r.point+"/") + "\n"
	own := slices.IndexFunc(paragraphs, func(p string) bool { return strings.HasPrefix(p, heading) || strings.HasPrefix(p, "offset: ") })
	if own < 0 {
		result.wrong("%s: %s does not name it: %q", c, path, paragraphs)
		return
	}
	var stack []printedFrame
	for _, match := range atFrame.FindAllStringSubmatch(paragraphs[own], -1) {
		stack = append(stack, printedFrame{hiddenSuffix.ReplaceAllString(match[1], ""), match[3], match[2]})
	}
	switch {
	case stack == nil:
		result.blank()
		result.note("%s: %s lacks %v", c, path, scope[0])
	case slices.Equal(stack, scope), mayBeIntrinsic(scope) && slices.Equal(stack, scope[1:]):
		result.right()
	default:
		result.wrong("%s: %s has %v, but HotSpot has %v", c, path, stack, scope)
	}
}

// This part finds the code for which each scope speaks.

// bounds is what the comments on the installed code in a .cfg file tell, by offset.
type bounds struct {
	// operations has those that start at an offset. Only the last of them has code.
	operations    map[int][]*printedOperation
	sites, states map[int]bool
}

type printedOperation struct {
	isLabel, mayLackPosition bool
}

var (
	cfgComment    = regexp.MustCompile(`(?m)^ *(?:Operand)?Comment (\d+) (.*)`)
	cfgOperation  = regexp.MustCompile(`^-?\d+ `)
	allocatorMove = regexp.MustCompile(` = (V?MOVE|STACKMOVE|\w+CONSTANT) `)
	ownPosition   = regexp.MustCompile(`\nnodeSourcePosition: .*\]\n`)
	javaCall      = regexp.MustCompile(`\{(static|virtual|optimized virtual)_call\}`)
)

func readBounds(t *testing.T, path string) bounds {
	b := bounds{map[int][]*printedOperation{}, map[int]bool{}, map[int]bool{}}
	before, installed, _ := strings.Cut(string(testdata.Read(t, path)), `name "After code installation"`)
	hasPosition := positionsOfBlockEnds(before)
	block, last := "", &printedOperation{}
	for _, match := range cfgComment.FindAllStringSubmatch(installed, -1) {
		switch offset, text := number(t, match[1]), match[2]; {
		case cfgOperation.MatchString(text):
			last = &printedOperation{strings.Contains(text, " = LABEL "), allocatorMove.MatchString(text)}
			b.operations[offset] = append(b.operations[offset], last)
		case strings.HasPrefix(text, "block B"):
			last.mayLackPosition = !hasPosition[block]
			block = firstNumber.FindString(text)
		case strings.Contains(text, "[bci: "):
			b.states[offset] = true
		default:
			b.sites[offset] = true
		}
	}
	return b
}

// positionsOfBlockEnds tells, by the number of a block, whether its last node has a position.
func positionsOfBlockEnds(cfg string) map[string]bool {
	schedule, _, _ := strings.Cut(cfg, "\nend_cfg")
	hasPosition := map[string]bool{}
	for _, block := range strings.Split(schedule, "begin_block")[1:] {
		lastNode := block[strings.LastIndex(block, "\ntid ")+1:]
		hasPosition[firstNumber.FindString(block)] = ownPosition.MatchString(lastNode)
	}
	return hasPosition
}

func scopedOperations(code *printedCode, b bounds) (all []scopedOperation) {
	start, hasSite := -1, false // of the current operation
	for i, in := range code.instructions[:len(code.instructions)-1] {
		if b.operations[in.offset] != nil {
			start, hasSite = in.offset, false
		}
		end := code.instructions[i+1].offset
		for offset := in.offset; offset <= end; offset++ {
			hasSite = hasSite || b.sites[offset]
			if in.offset < offset && offset < end && b.operations[offset] != nil {
				start = -1 // HotSpot has read a jump table as code, and is out of step.
			}
		}
		scope := withoutIntrinsics(in.scope)
		if start < 0 || len(scope) == 0 {
			continue
		}
		operation := b.operations[start][len(b.operations[start])-1]
		if operation.isLabel {
			continue // Its code is padding, and its position is left over from another block.
		}
		mayLackPosition := hasSite || operation.mayLackPosition
		isOwn := len(b.operations[end]) == 1 || len(b.operations[end]) > 1 && !mayLackPosition
		if javaCall.MatchString(in.text) || isOwn && !b.states[end] && !code.deoptimizesFrom(i) {
			all = append(all, scopedOperation{start, end, scope})
		}
	}
	return all
}

// withoutIntrinsics leaves out the innermost frames that are at no bytecode.
func withoutIntrinsics(scope []printedFrame) []printedFrame {
	for len(scope) > 0 && strings.HasPrefix(scope[0].bci, "-") {
		scope = scope[1:]
	}
	return scope
}

var plainJump = regexp.MustCompile(`^jmp +0x([0-9a-f]+)`)

// deoptimizesFrom reports whether only moves and jumps lie between an instruction and a deoptimization.
func (code *printedCode) deoptimizesFrom(i int) bool {
	for range code.instructions {
		text := code.instructions[i].text
		if match := plainJump.FindStringSubmatch(text); match != nil {
			target, _ := strconv.ParseUint(match[1], 16, 64)
			i = code.indexAt[int(target-code.start)]
		} else if moveOrNop.MatchString(text) && i+1 < len(code.instructions) {
			i++
		} else {
			return strings.Contains(text, "{runtime_call DeoptimizationBlob}")
		}
	}
	return false
}

var moveOrNop = regexp.MustCompile(`^(v?mov|nop|data16|xchg +ax,ax)`)

// This part reads the listings.

var (
	printedHeading = regexp.MustCompile(`^Compiled method \((\w+)\) +(\d+)`)
	printedStart   = regexp.MustCompile(`^ main code +\[0x([0-9a-f]+)`)
	printedAddress = regexp.MustCompile(`^  0x([0-9a-f]+): +(.*)`)
	printedScope   = regexp.MustCompile(`; - (?:\(reexecute\) )?(\S+)::(\S+)@(-?\d+)(?: \(line (\d+)\))?`)
	// hiddenSuffix matches the address in the name of a hidden class, which is spelled in several ways.
	hiddenSuffix = regexp.MustCompile(`[/.+]0x[0-9a-f]+`)
)

// readListings returns the listings of Graal's compilations, by their ids.
func readListings(t *testing.T, log string) map[string]*printedCode {
	file, err := os.Open(log)
	testdata.Must(t, err)
	defer file.Close()
	all := map[string]*printedCode{}
	var id string
	var code *printedCode
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		line := lines.Text()
		if match := printedHeading.FindStringSubmatch(line); match != nil && match[1] == "JVMCI" {
			id, code = match[2], &printedCode{indexAt: map[int]int{}}
		}
		switch {
		case code == nil:
		case line == "[/Disassembly]":
			all[id], code = code, nil
		default:
			code.read(t, html.UnescapeString(line))
		}
	}
	testdata.Must(t, lines.Err())
	return all
}

func (code *printedCode) read(t *testing.T, line string) {
	if match := printedStart.FindStringSubmatch(line); match != nil {
		code.start = hexNumber(t, match[1])
	}
	if match := printedAddress.FindStringSubmatch(line); match != nil {
		offset := int(hexNumber(t, match[1]) - code.start)
		code.indexAt[offset] = len(code.instructions)
		code.instructions = append(code.instructions, &printedInstruction{offset: offset})
		line = match[2]
	}
	if len(code.instructions) == 0 {
		return
	}
	in := code.instructions[len(code.instructions)-1]
	if match := printedScope.FindStringSubmatch(line); match != nil {
		in.scope = append(in.scope, printedFrame{hiddenSuffix.ReplaceAllString(match[1], "") + "." + match[2], match[3], match[4]})
	} else {
		in.text += line
	}
}

func cfgFilesByID(t *testing.T, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	testdata.Must(t, err)
	paths := map[string]string{}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "HotSpot") && filepath.Ext(entry.Name()) == ".cfg" {
			paths[firstNumber.FindString(entry.Name())] = filepath.Join(dir, entry.Name())
		}
	}
	return paths
}

func hexNumber(t *testing.T, digits string) uint64 {
	value, err := strconv.ParseUint(digits, 16, 64)
	testdata.Must(t, err)
	return value
}
