package asm

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/java"
	"bgvfs/internal/text/plain"
)

// This part turns what the .cfg file says of an offset into a short remark. Graal writes Java's
// toString of its own objects there, from which only the name that a reader knows is kept.

const (
	maxRemark = 100
	// maxRemarks keeps the time for the remarks on one instruction linear.
	maxRemarks = 16
)

func (in *Instruction) remark(text string) {
	if text = plain.Cut(text, maxRemark); text != "" && len(in.Remarks) < maxRemarks && !slices.Contains(in.Remarks, text) {
		in.Remarks = append(in.Remarks, text)
	}
}

// marks has the words for those of HotSpot's marks that tell a reader something.
var marks = map[string]string{
	"UNVERIFIED_ENTRY":        "entry that checks the receiver",
	"VERIFIED_ENTRY":          "entry",
	"OSR_ENTRY":               "OSR entry",
	"[stack overflow check]":  "stack overflow check",
	"ENTRY_BARRIER_PATCH":     "entry barrier",
	"POLL_RETURN_FAR":         "safepoint poll",
	"POLL_RETURN_NEAR":        "safepoint poll",
	"EXCEPTION_HANDLER_ENTRY": "exception handler",
	"DEOPT_HANDLER_ENTRY":     "deopt handler",
	"DEOPT_MH_HANDLER_ENTRY":  "deopt handler for method handles",
}

func (l *Listing) remarkOnMarks(code *cfg.Code) {
	for _, c := range code.Comments {
		if in := l.note(c.Offset); in != nil {
			in.remark(marks[c.Text])
		}
	}
}

var (
	// backEndPrefix is the part of an operation's name that comes from the name of its class.
	backEndPrefix = regexp.MustCompile(`^(AMD64|AARCH64)?(HOTSPOT)?`)
	// lirConstant matches the constants that an operation may keep outside the code.
	lirConstant = regexp.MustCompile(`\b(?:double|float|long)\[([^|\]]+)\||meta\{[^}]*\}|(?:Object|NarrowOop)\[Instance<[^>]*>\]`)
)

func (l *Listing) remarkOnOperations(code *cfg.Code) {
	// Of the operations at one offset only the last has code, so it replaces the others.
	for _, o := range code.Operations {
		if in := l.note(o.Offset); in != nil {
			in.Operation = strings.TrimPrefix(backEndPrefix.ReplaceAllString(o.Name, ""), "LABEL")
		}
	}
	constants := func() string { return "" } // of the current operation, which may have many comments
	later := code.Operations
	for _, c := range code.OperandComments {
		for ; len(later) > 0 && later[0].Offset <= c.Offset; later = later[1:] {
			operands := later[0].Operands
			constants = sync.OnceValue(func() string { return constantsIn(operands) })
		}
		in := l.note(c.Offset)
		switch kind, isTrap := strings.CutPrefix(c.Text, "infopoint: "); {
		case in == nil:
		case isTrap:
			in.remark(map[string]string{"IMPLICIT_EXCEPTION": "may trap", "SAFEPOINT": "safepoint poll"}[kind])
		case !strings.HasPrefix(c.Text, "DataSection["):
			in.remark(shortName(c.Text))
		case in.Block.ID != NoBlock:
			in.remark(constants())
		}
	}
}

// constantsIn names what an operation reads from the data beside the code. The file does not
// have that data, and does not say which constant of a switch an instruction reads.
func constantsIn(operands string) string {
	matches := lirConstant.FindAllStringSubmatch(operands, maxRemark)
	names := lists.Map(matches, func(match []string) string { return cmp.Or(match[1], shortName(match[0])) })
	return strings.Join(names, " or ")
}

// shortenings are applied in order to the text of a call's target or of a constant.
var shortenings = []struct {
	pattern *regexp.Regexp
	short   string
}{
	{regexp.MustCompile(`^Field\[name=(?:\w+::)*_?(?:SharedRuntime_)?(?:deopt_blob_)?(\w+),.*`), "$1"},
	{regexp.MustCompile(`^Stub<(?:\w+\.)?([^(>]+).*`), "$1"},
	{regexp.MustCompile(`^(?:meta\{)?HotSpotMethod<([^(]+)\(.*`), "$1"},
	{regexp.MustCompile(`^(?:Object|NarrowOop)\[Instance<(?:[^./<>]+\.)*(.*)>\]$`), "$1 object"},
	{regexp.MustCompile(`^(?:Object|NarrowOop)\[(?:[^.\[{]+\.)*([^.\[{]+\[\d+\][\[\]]*)\{.*`), "$1"},
	{regexp.MustCompile(`^(?:Object|NarrowOop)\[(.*)\]$`), "$1"},
	{regexp.MustCompile(`^(\w+)(?:\([^)]*\)\w*)?[@:]0x[0-9a-f]+.*`), "$1"},
	{regexp.MustCompile(`[/.+]0x[0-9a-f]{8,}|@[0-9a-f]{4,}\b`), ""},
}

// typeConstant matches a class by its descriptor: the dimensions, and then a name or a primitive's letter.
var typeConstant = regexp.MustCompile(`^meta\{HotSpotType<(\[*)(?:L(?:[^/;]+/)*?([^/.+;]+)(?:[/.+]0x\w+)?;|(\w)),`)

func shortName(text string) string {
	if match := typeConstant.FindStringSubmatch(text); match != nil {
		return match[2] + java.TypeName(match[3]) + strings.Repeat("[]", len(match[1])) + ".class"
	}
	for _, s := range shortenings {
		text = s.pattern.ReplaceAllString(text, s.short)
	}
	return text
}

// remarkOnJump names the block that a jump goes to. A jump within an operation gets no remark.
func (l *Listing) remarkOnJump(in *Instruction) {
	if !in.hasTarget || in.isCall || len(in.Remarks) > 0 && in.Kind == Decoded || l.Index(in.target) < 0 {
		return
	}
	if to := l.blockAt(in.target); to != in.Block || in.target <= to.entry {
		in.remark("-> " + to.Name)
	}
}

// This part names the reasons of deoptimizations. Before it calls HotSpot, the code stores a
// negative int in which the reason is packed. Several blocks may each load such a constant and
// then share the call.

var (
	// movedCode matches the constant in the operands of a move or a store of the LIR.
	movedCode = regexp.MustCompile(`(?:\bint\[|\by: )(-\d+)\b`)
	// storedCode matches the store to the thread in the stub of a null check, which has no LIR.
	storedCode = regexp.MustCompile(`^mov dword \[r15\+\w+\], (-\w+)$`)
)

func (l *Listing) remarkOnMovedReasons(code *cfg.Code, blocks map[int]*cfg.Block) {
	for _, o := range code.Operations {
		if in := l.note(o.Offset); in != nil && strings.HasPrefix(o.Name, "MOV") && leadsToDeopt(blocks, in.Block.ID) {
			l.remarkOnReason(in, movedCode.FindStringSubmatch(o.Operands))
		}
	}
}

func (l *Listing) remarkOnStoredReason(in *Instruction) {
	if in.Block.ID == NoBlock {
		l.remarkOnReason(in, storedCode.FindStringSubmatch(in.Text))
	}
}

func (l *Listing) remarkOnReason(in *Instruction, match []string) {
	code, ok := codeIn(match)
	if !ok {
		return
	}
	if reason := l.reasonOf(code); reason != "" {
		in.remark("deopt " + reason)
	}
}

// codeIn returns the number in a match of movedCode or storedCode.
func codeIn(match []string) (int32, bool) {
	if match == nil {
		return 0, false
	}
	code, err := strconv.ParseInt(match[1], 0, 32)
	return int32(code), err == nil
}

// leadsToDeopt reports whether a block deoptimizes, or goes straight on to a block that does.
func leadsToDeopt(blocks map[int]*cfg.Block, id int) bool {
	const longestChain = 8
	for range longestChain {
		b := blocks[id]
		if b == nil || len(b.Operations) == 0 {
			return false
		}
		if len(b.Successors) != 1 {
			return strings.HasPrefix(b.Operations[len(b.Operations)-1].Name, "DEOPT")
		}
		id = b.Successors[0]
	}
	return false
}
