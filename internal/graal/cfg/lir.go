// This file writes the LIR of a pass, and finds its spills and reloads. The lines have no ids,
// because operations are numbered only during allocation, and every line would then differ.

package cfg

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/graal/listing"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/plain"
)

var (
	// The slots of arguments are named "in" and "out", and are no spills.
	spillSlot = regexp.MustCompile(`^v?stack:\d+`)
	// These operations name a slot without moving a value for the allocator. A return names the
	// slot of the caller's frame pointer.
	onlyNamesSlots = regexp.MustCompile(`LABEL|JUMP|LEA|LOCK|RETURN|UNWIND|SAVE|RESTORE|DEOPT`)
)

// IsSpill reports whether the operation writes a value to a slot in the frame.
func (o Operation) IsSpill() bool {
	return spillSlot.MatchString(o.Result) && !onlyNamesSlots.MatchString(o.Name)
}

// IsReload reports whether the operation reads a slot in the frame, by a move or as an operand.
func (o Operation) IsReload() bool {
	if !strings.Contains(o.Operands, "stack:") || onlyNamesSlots.MatchString(o.Name) {
		return false
	}
	return slices.ContainsFunc(o.fields(), func(f field) bool { return f.key != "backupSlot" && spillSlot.MatchString(f.value) })
}

// SpillsInLoops counts the spills and the reloads in the blocks that lie in a loop.
func (p *Pass) SpillsInLoops() (spills, reloads int) {
	for _, b := range p.Blocks {
		if b.LoopDepth != 0 {
			spills += lists.Count(b.Operations, Operation.IsSpill)
			reloads += lists.Count(b.Operations, Operation.IsReload)
		}
	}
	return spills, reloads
}

// Text returns a file of lir/.
func (p *Pass) Text(names Names) (text []byte) {
	for _, b := range p.Blocks {
		text = append(text, names.Heading(b)+"\n"...)
		for _, o := range b.Operations {
			line := o.Text(names)
			if line == "LABEL" { // The heading stands for a label that defines nothing.
				continue
			}
			if remarks := o.remarks(); remarks != nil {
				line = fmt.Sprintf("%-44s  ; %s", line, strings.Join(remarks, ", "))
			}
			text = append(plain.AppendEscaped(text, "  "+line), '\n')
		}
	}
	return text
}

func (o Operation) remarks() (remarks []string) {
	if o.IsSpill() {
		remarks = append(remarks, "spill")
	}
	if o.IsReload() {
		remarks = append(remarks, "reload")
	}
	if len(o.State) > 0 && o.State[0].File != "" {
		remarks = append(remarks, fmt.Sprintf("resumes=%s:%d", o.State[0].File, o.State[0].Line))
	}
	return remarks
}

// IsAllocated reports whether registers were allocated before the pass. The allocator numbers the operations.
func (p *Pass) IsAllocated() bool {
	return len(p.Blocks) > 0 && slices.ContainsFunc(p.Blocks[0].Operations, func(o Operation) bool { return o.ID >= 0 })
}

// An operation is rewritten for a reader. Graal prints every field of the operation's class,
// mostly as "key: value", and the kind of each register. Releases differ in the order of the fields
// and in which of them have a key. So the text is cut into fields, and each is kept, shortened or
// dropped by its key. A field with an unknown key is kept as key=value.

var (
	registerKind   = regexp.MustCompile(`\|[A-Z][A-Z0-9_]*(?:\([A-Z0-9_]+\))?(?:\[[._*+]*\])?`)
	primitive      = regexp.MustCompile(`\b(?:boolean|byte|short|char|int|long|float|double)\[([^|\]]+)\|0x[0-9a-f]+\]`)
	metaspaceType  = regexp.MustCompile(`meta\{HotSpotType<L?([^,;]+);?, \w+>(?:;compressed)?\}`)
	methodWrapper  = regexp.MustCompile(`HotSpotMethod<([^(]+)\([^)]*\)>`)
	linkage        = regexp.MustCompile(`^(?:Stub<([^(>]+)|Field\[name=(?:\w+::)*(\w+)|(?:\w*ForeignCallDescriptor\{)?([\w.]+)\(.*CallingConvention).*`)
	objectElements = regexp.MustCompile(`(\[\d+\])\{.*\}`)
	objectWrapper  = regexp.MustCompile(`^(?:Narrow)?Object\[(?:Instance<(.*)>|(.*))\]$`)
	identityHash   = regexp.MustCompile(`@[0-9a-f]{4,}\b|/0x[0-9a-f]{8,}`)
	compilerObject = regexp.MustCompile(`^(?:org\.graalvm|jdk\.graal|jdk\.vm\.ci|com\.oracle)\.\S+@[0-9a-f]+$`)
	edge           = regexp.MustCompile(`B\d+ -> (B\d+)`)
	fieldKey       = regexp.MustCompile(`^~?([a-zA-Z]\w*):$`)
	stateSuffix    = regexp.MustCompile(`(?:^| )\w+ \[bci:[-\d, ]*\]`)
)

var (
	// operandKeys add nothing to their values.
	operandKeys = strings.Fields(`input value x y address parameters outgoingValues result`)
	branchKeys  = strings.Fields(`condition destination trueDestination trueDestinationProbability falseDestination`)
	// droppedKeys are of settings of the compiler or the VM, or repeat what is shown otherwise.
	droppedKeys = strings.Fields(`moveKind slotKind label alignment numbPhis isStub thread temps
		scratchForSafepointOnReturn requiresReservedStackAccessCheck encoding base shift strategy baseRegister nonNull`)
)

// Plain returns a value without register kinds, hashes and the wrappers of constants.
func Plain(value string) string {
	if !strings.ContainsAny(value, "|<[@(") {
		return value
	}
	value = linkage.ReplaceAllString(value, "$1$2$3")
	value = registerKind.ReplaceAllString(value, "")
	value = primitive.ReplaceAllString(value, "$1")
	value = metaspaceType.ReplaceAllStringFunc(value, func(match string) string {
		return strings.ReplaceAll(metaspaceType.FindStringSubmatch(match)[1], "/", ".") + ".class"
	})
	value = methodWrapper.ReplaceAllString(value, "$1")
	value = objectElements.ReplaceAllString(value, "$1")
	value = objectWrapper.ReplaceAllString(value, "$1$2")
	return identityHash.ReplaceAllString(value, "")
}

// field is a part of an operation's text. Its key may be "".
type field struct{ key, value string }

// fieldsOf cuts a text into fields. The fields of a leading group take the group's place.
func fieldsOf(text string) (fields []field) {
	words := splitOutsideBrackets(text)
	for len(words) > 0 && isGroup(words[0]) {
		group := splitOutsideBrackets(words[0][1 : len(words[0])-1])
		group = lists.Map(group, func(word string) string { return strings.TrimSuffix(word, ",") })
		fields = append(fields, joinWords(group)...)
		words = words[1:]
	}
	return append(fields, joinWords(words)...)
}

// isGroup reports whether a word holds an operation's inputs, or its temporary registers.
func isGroup(word string) bool {
	ends := word[:1] + word[len(word)-1:]
	return ends == "()" || ends == "{}"
}

// joinWords makes fields of words. A word continues the value of the last key, if there is one.
func joinWords(words []string) (fields []field) {
	for _, word := range words {
		last := len(fields) - 1
		switch match := fieldKey.FindStringSubmatch(word); {
		case match != nil:
			fields = append(fields, field{key: match[1]})
		case last >= 0 && fields[last].key != "" && len(fields[last].value) < maxValueBytes:
			fields[last].value = strings.TrimSpace(fields[last].value + " " + word)
		default:
			fields = append(fields, field{value: strings.TrimPrefix(word, "~")})
		}
	}
	return fields
}

// maxValueBytes keeps the time for joining the words of a value linear.
const maxValueBytes = 4096

// splitOutsideBrackets splits a text at the spaces that no bracket encloses.
func splitOutsideBrackets(text string) []string {
	depth := 0
	var words []string
	start := 0
	for i := range len(text) + 1 {
		switch {
		case i == len(text) || text[i] == ' ' && depth == 0:
			if i > start {
				words = append(words, text[start:i])
			}
			start = i + 1
		case strings.IndexByte("([{", text[i]) >= 0:
			depth++
		case strings.IndexByte(")]}", text[i]) >= 0:
			depth = max(depth-1, 0)
		}
	}
	return words
}

func (o Operation) fields() []field { return fieldsOf(stateSuffix.ReplaceAllString(o.Operands, "")) }

// Text returns the operation as lir/ shows it, such as "rax = ADD.dword rax, 1".
func (o Operation) Text(names Names) string {
	name := o.Name
	var operands, details []string
	branch := map[string]string{}
	for _, f := range o.fields() {
		if slices.Contains(droppedKeys, f.key) || compilerObject.MatchString(f.value) || isClobberList(f.value) {
			continue
		}
		value := edge.ReplaceAllStringFunc(Plain(f.value), func(match string) string {
			return names.Of(blockID(edge.FindStringSubmatch(match)[1]))
		})
		switch {
		case isNothing(value):
		case f.key == "callTarget":
			name += " " + value
		case f.key == "size":
			name += "." + strings.ToLower(value)
		case slices.Contains(branchKeys, f.key):
			branch[f.key] = value
		case f.key == "" || slices.Contains(operandKeys, f.key):
			operands = append(operands, value)
		default:
			details = append(details, f.key+"="+value)
		}
	}
	parts := slices.Concat([]string{o.resultText(), name, strings.Join(operands, ", ")}, details, branchText(branch))
	return plain.Join(" ", parts...)
}

func isNothing(value string) bool {
	return value == "" || value == "-" || value == "[]" || value == "null"
}

// isClobberList reports whether a value lists the registers that a call destroys.
func isClobberList(value string) bool {
	return strings.HasPrefix(value, "[") && strings.Count(value, "|ILLEGAL") == strings.Count(value, ",")+1
}

func (o Operation) resultText() string {
	var results []string
	for _, f := range fieldsOf(o.Result) {
		if !isNothing(f.value) {
			results = append(results, Plain(f.value))
		}
	}
	if results == nil {
		return ""
	}
	return strings.Join(results, ", ") + " ="
}

// branchText writes a condition and its targets, as in "if < -> b12 90%, b15".
func branchText(branch map[string]string) (parts []string) {
	if condition := branch["condition"]; condition != "" {
		parts = append(parts, "if", condition)
	}
	if target := branch["destination"]; target != "" {
		parts = append(parts, "->", target)
	}
	if target := branch["trueDestination"]; target != "" {
		if probability, err := strconv.ParseFloat(branch["trueDestinationProbability"], 64); err == nil {
			target += " " + listing.Percent(probability)
		}
		parts = append(parts, "->", target+",", branch["falseDestination"])
	}
	return parts
}
