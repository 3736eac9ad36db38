// This file has the judge by class files. Each source that a view prints is a claim that some
// bytecode does something. The claims of a whole run are collected, and then put to javap.

package oracle

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"bgvfs/testdata"
)

var javapJudge = judge{
	name: "javap",
	maxBlank: map[string]float64{
		"summary.txt: calls": 0.005, "summary.txt: allocations": 0.01, "summary.txt: branches": 0.03, "summary.txt: null checks": 0.03,
		"summary.txt: other checks": 0.03, "summary.txt: other rows": 0.02, "summary.txt: earlier graphs": 0.02,
		"asm.txt: calls and traps": 0.03, "asm.txt: branches": 0.04, "at/": 0.01,
		// A small run has only a dozen traps.
		"traps": 0.2,
		// A call site that left no node is known only from the optimization log, which has no lines.
		"inlining.txt": 0.25,
	},
	judge: judgeSources,
}

// claim says that the bytecode at a source can do something.
type claim struct {
	answer string
	in     *realCompilation
	// text is the row that makes the claim.
	text string
	// source is a frame, or the file and line of asm.txt, or "" if the row has none.
	source string
	can    func(*bytecode) bool
}

var (
	frameSource = regexp.MustCompile(`^([^(]+)\.([^.(]+)\((?:[^():]*:(\d+)|[^()]*)\) bci=(-?\d+)$`)
	// A class that has no lines is named in place of its file.
	lineSource = regexp.MustCompile(`(\S+\.\w+):(\d+)(?: in (\S+))?$|\bin (\S+)\.(\S+)$`)
	// The VM generates these classes, so that no file has them.
	generatedClass = regexp.MustCompile(`\$\$Lambda|\$[DB]?MH\b|\$VH\b|\$Species_|\$Proxy\d|\.Generated\w+Accessor\d`)
)

func judgeSources(t *testing.T, r *realRun, tallies map[string]*tally) {
	var claims []claim
	inlined := map[*realCompilation][]string{}
	named := map[string]bool{}
	for _, c := range r.compilations {
		claims = append(claims, claimsOf(t, c)...)
		inlined[c] = classesIn(t, c)
		for _, class := range inlined[c] {
			named[class] = true
		}
	}
	for _, each := range claims {
		if match := frameSource.FindStringSubmatch(each.source); match != nil {
			named[match[1]] = true
		}
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(named)), generatedClass.MatchString)
	classes := readClasses(t, r.graalVM, names)
	if lacking := slices.DeleteFunc(names, func(name string) bool { return len(classes[name]) > 0 }); len(lacking) > 0 {
		t.Logf("sources in these classes are not judged, as javap lacks them:%s", firstFew(lacking))
		if len(lacking) > len(classes)/10 {
			t.Fatalf("javap lacks %d classes: set BGVFS_REAL_CLASSPATH", len(lacking))
		}
	}
	for _, each := range claims {
		each.judge(t, classes, inlined[each.in], tallies[each.answer])
	}
}

func (c claim) judge(t *testing.T, classes classFiles, inlined []string, result *tally) {
	// Code that belongs to no bytecode, such as the search for a handler, has only a method and a negative bci.
	if c.source == "" || c.source == "-" || strings.Contains(c.source, ") bci=-") {
		result.blank()
		result.note("%v: %s", c.in, c.text)
		return
	}
	found, isKnown := classes.at(t, c.source, inlined)
	switch {
	case !isKnown:
	case slices.ContainsFunc(found, c.can), slices.ContainsFunc(found, c.isAtEntry):
		result.right()
	default:
		var has []string
		for _, b := range found {
			has = append(has, b.opcode+" "+b.operand)
		}
		result.wrong("%v: %s: the class file has %q", c.in, c.text, has)
	}
}

// isAtEntry reports whether a bytecode is where OSR enters the method. The code there checks the
// interpreter's variables and frees its frame, whichever bytecode comes next.
func (c claim) isAtEntry(b *bytecode) bool {
	method, entry, isOSR := strings.Cut(c.in.columns["method"], " OSR@")
	name, _, _ := strings.Cut(method, "(")
	return isOSR && b.method.class+"."+b.method.name == name && strconv.Itoa(b.bci) == entry
}

// at returns the bytecodes that a source may name. A frame does not tell overloads apart, and a
// line may be of any of the inlined classes. isKnown is false if no class file can tell.
func (f classFiles) at(t *testing.T, source string, inlined []string) (found []*bytecode, isKnown bool) {
	if match := frameSource.FindStringSubmatch(source); match != nil {
		bci := number(t, match[4])
		for _, m := range f[match[1]] {
			for _, b := range m.code {
				if b.bci == bci && m.name == match[2] && (match[3] == "" || b.line == number(t, match[3])) {
					found = append(found, b)
				}
			}
		}
		return found, f[match[1]] != nil
	}
	match := lineSource.FindStringSubmatch(source)
	if match == nil {
		return nil, true
	}
	file, line, name := match[1], number(t, cmp.Or(match[2], "0")), match[3]+match[5]
	for _, class := range inlined {
		for _, m := range f[class] {
			isThere := file != "" && m.file == file || strings.HasSuffix("."+class, "."+match[4])
			isKnown = isKnown || isThere
			if isThere && (name == "" || m.name == name) {
				found = append(found, slices.DeleteFunc(slices.Clone(m.code), func(b *bytecode) bool { return b.line != line })...)
			}
		}
	}
	return found, isKnown
}

// classesIn returns the classes of a compilation's method and of all that it has inlined.
func classesIn(t *testing.T, c *realCompilation) (classes []string) {
	methods := []string{c.columns["method"]}
	for _, r := range c.rows(t, "inlining.txt") {
		if r[0] == "inlined" {
			methods = append(methods, strings.TrimLeft(r[1], " []0123456789"))
		}
	}
	for _, m := range methods {
		m, _, _ = strings.Cut(m, "(")
		classes = append(classes, m[:max(0, strings.LastIndexByte(m, '.'))])
	}
	slices.Sort(classes)
	return slices.Compact(classes)
}

// rows returns the rows of a file of the compilation, and nothing if it lacks the file.
func (c *realCompilation) rows(t *testing.T, name string) []row {
	path := c.dir + "/" + name // Join would shorten "dump/..", which is a link.
	if _, err := os.Stat(path); os.IsNotExist(err) {
		return nil
	}
	return readRows(t, path)
}

func claimsOf(t *testing.T, c *realCompilation) []claim {
	claims := slices.Concat(summaryClaims(t, c), inliningClaims(t, c), trapClaims(t, c), machineClaims(t, c))
	for i := range claims {
		claims[i].in = c
	}
	return claims
}

func summaryClaims(t *testing.T, c *realCompilation) (claims []claim) {
	graphs, err := filepath.Glob(filepath.Join(c.dir, "dump", "[0-9]*"))
	testdata.Must(t, err)
	for i, graph := range graphs {
		for _, r := range readRows(t, filepath.Join(graph, "summary.txt")) {
			answer, can := summaryClaim(r)
			if i < len(graphs)-1 {
				answer = "earlier graphs"
			}
			if can != nil {
				claims = append(claims, claim{answer: "summary.txt: " + answer, text: filepath.Base(graph) + ": " + r.String(), source: r[3], can: can})
			}
		}
	}
	return claims
}

func summaryClaim(r row) (answer string, can func(*bytecode) bool) {
	switch r[0] {
	case "total", "class":
		return "", nil
	case "call":
		return "calls", callsMethod(r[2])
	case "alloc", "virtual", "box":
		return "allocations", makes(r[2])
	case "branch":
		return "branches", (*bytecode).decides
	case "guard", "deopt":
		if r[2] == "NullCheckException" {
			return "null checks", trapsWith(r[2])
		}
		return "other checks", trapsWith(r[2])
	case "lock":
		return "other rows", (*bytecode).locks
	case "loop":
		return "other rows", func(b *bytecode) bool { return b.isInLoop || b.usesVM() }
	}
	return "other rows", (*bytecode).usesVM
}

func inliningClaims(t *testing.T, c *realCompilation) (claims []claim) {
	for _, r := range c.rows(t, "inlining.txt") {
		if !strings.HasPrefix(r[0], "#") {
			claims = append(claims, claim{answer: "inlining.txt", text: r.String(), source: r[2], can: callsMethod(r[1])})
		}
	}
	return claims
}

func trapClaims(t *testing.T, c *realCompilation) (claims []claim) {
	for _, r := range c.rows(t, "../story.txt") {
		if r[0] == "deopt" && r[1] == filepath.Base(c.dir) {
			claims = append(claims, claim{answer: "traps", text: r.String(), source: r[3], can: trapsWith(r[2])})
		}
	}
	return claims
}

var (
	asmInstruction = regexp.MustCompile(`^  0x([0-9a-f]+)  (\w+)[^;]*(?:; (.*))?$`)
	deoptRemark    = regexp.MustCompile(`\bdeopt ([A-Z][\w|]+)`)
	arithmetic     = regexp.MustCompile(`^[ilfd](add|sub|mul|and|or|xor|2[a-z])$`)
	allocationCall = regexp.MustCompile(`\bnew_(instance|array|multi_array)`)
)

// instructionClaim returns what the bytecode of an instruction must be able to do, or nil if any bytecode could give it.
func instructionClaim(mnemonic, comment string) func(*bytecode) bool {
	switch reason := deoptRemark.FindStringSubmatch(comment); {
	case mnemonic == "idiv" || mnemonic == "div":
		return (*bytecode).divides
	case mnemonic == "call" && allocationCall.MatchString(comment):
		return (*bytecode).allocates
	case mnemonic == "call" && strings.HasPrefix(comment, "CALL_"):
		return func(b *bytecode) bool { return b.is("invoke") }
	case reason != nil:
		return trapsWith(reason[1])
	case strings.Contains(comment, "may trap"):
		// The instruction also serves as the null check of a branch or of another access, and may compute with what it reads.
		return func(b *bytecode) bool { return b.usesVM() || b.branches() || arithmetic.MatchString(b.opcode) }
	case strings.HasPrefix(comment, "-> stubs"): // A return polls for a safepoint, whichever bytecode ends the method.
	case mnemonic != "jmp" && mnemonic[0] == 'j' && strings.HasPrefix(comment, "-> "):
		return (*bytecode).decides
	}
	return nil
}

// machineClaims returns the claims of asm.txt, and those of at/ for some of its instructions.
func machineClaims(t *testing.T, c *realCompilation) (claims []claim) {
	asked := map[string]bool{}
	for _, r := range c.rows(t, "asm.txt") {
		match := asmInstruction.FindStringSubmatch(r[0])
		if match == nil {
			continue
		}
		offset, mnemonic, comment := match[1], match[2], match[3]
		can := instructionClaim(mnemonic, comment)
		if can == nil {
			continue
		}
		answer := "asm.txt: calls and traps"
		if mnemonic[0] == 'j' {
			answer = "asm.txt: branches"
		}
		claims = append(claims, claim{answer: answer, text: r[0], source: lineSource.FindString(comment), can: can})
		// Each answer of at/ parses a .cfg file, so it is asked for the first instruction of each sort only.
		if sort := fmt.Sprint(mnemonic[:1], allocationCall.MatchString(comment)); !asked[sort] {
			asked[sort] = true
			claims = append(claims, addressClaims(t, c, offset, can)...)
		}
	}
	return claims
}

// addressClaims returns the claim of at/ on an instruction, and that each frame around it calls the one before.
func addressClaims(t *testing.T, c *realCompilation, offset string, can func(*bytecode) bool) (claims []claim) {
	rows := c.rows(t, "at/"+offset)
	for _, r := range rows {
		key, source, _ := strings.Cut(r[0], ": ")
		if (key == "source" || key == "inlined in" && len(claims) > 0) && frameSource.MatchString(source) {
			claims = append(claims, claim{answer: "at/", text: fmt.Sprint(rows), source: source, can: can})
			can = callsMethod(source)
		}
	}
	if len(claims) == 0 {
		return []claim{{answer: "at/", text: fmt.Sprint(rows)}}
	}
	return claims
}
