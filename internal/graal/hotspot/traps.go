// This file reads what happened to installed code: it traps, and it is made not entrant.

package hotspot

import (
	"cmp"
	"fmt"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
)

const maxFrames = 256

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

// graalActions gives Graal's word for each of HotSpot's.
var graalActions = map[string]string{
	"none":                "None",
	"maybe_recompile":     "RecompileIfTooManyDeopts",
	"reinterpret":         "InvalidateReprofile",
	"make_not_entrant":    "InvalidateRecompile",
	"make_not_compilable": "InvalidateStopCompiling",
}

// reasonFor returns a compiler's own word for a reason in the log.
func reasonFor(compiler, logged string) string {
	if compiler == run.C2 {
		ofC2, _, _ := strings.Cut(logged, "_or_")
		return ofC2
	}
	return cmp.Or(graalReasons[logged], logged)
}

type openTrap struct {
	run.Trap
	of *Compilation
	// stack has the frames with their descriptors, which tell overloads apart.
	stack []byte
}

type trapKey struct {
	id                     int
	debugID                int32
	reason, action, frames string
}

// installed returns the compilation whose code a tag is about, or nil.
func (r *reader) installed(a attributes) *Compilation {
	if c := r.byID[a.number("compile_id")]; c != nil && c.Stage == Installed {
		return c
	}
	return nil
}

func (r *reader) beginTrap(t tag) {
	if t.compiler() == "" {
		return
	}
	a := t.attributes()
	c := r.installed(a)
	if c == nil {
		return
	}
	trap := run.Trap{Reason: reasonFor(c.Compiler, a.text("reason")), Action: graalActions[a.text("action")], DebugID: int32(a.number("debug_id"))}
	r.open = &openTrap{Trap: trap, of: c}
	switch a.text("action") {
	case "none", "maybe_recompile": // The code stays in use.
	case "":
		// The VM throws the code away before it logs an exception that has no compiled handler.
		if c.Discarded != nil && c.Discarded.Dependency == "" {
			c.Discarded = nil
		}
	default:
		r.ended[c.ID] = true
	}
}

func (r *reader) addFrame(open *openTrap, t tag) {
	if open == nil {
		return
	}
	a := t.attributes()
	if a == nil {
		return // The trap is damaged, and is dropped.
	}
	r.open = open
	if len(open.Frames) < maxFrames {
		method := Method(a.text("method"))
		bci := int32(a.number("bci"))
		open.Frames = append(open.Frames, ir.Frame{Method: method.Name(), BCI: bci})
		open.stack = fmt.Appendln(open.stack, method, bci)
	}
}

func (r *reader) endTrap(open *openTrap) {
	if open == nil {
		return
	}
	key := trapKey{open.of.ID, open.DebugID, open.Reason, open.Action, string(open.stack)}
	index, known := r.trapIndexes[key]
	if !known {
		index = len(open.of.Traps)
		r.trapIndexes[key] = index
		open.of.Traps = append(open.of.Traps, open.Trap)
		r.keep(len(key.reason) + 2*len(key.frames)) // The trap and its key both hold the frames.
	}
	open.of.Traps[index].Times++
}

func (r *reader) discard(t tag) {
	if t.has(" zombie='1'") || t.compiler() == "" && r.broken.left == 0 {
		return
	}
	a := t.attributes()
	dependency := r.broken.take(a)
	c := r.installed(a)
	if c == nil || r.ended[c.ID] {
		return
	}
	r.ended[c.ID] = true
	c.Discarded = &Discard{a.text("reason"), dependency}
	r.keep(len(c.Discarded.Reason) + len(dependency))
}

// A broken dependency is tied to the code that it ends by time. When a class is loaded, the VM logs
// a dependency_failed tag for each piece of code that assumed otherwise, without naming the code.
// It then logs make_not_entrant for all those pieces at once. So the cause of each is one of the
// dependencies of that batch, and nearly always they are all the same.

const (
	// batchSeconds is how soon after a broken dependency its code must be made not entrant.
	batchSeconds = 0.05
	// maxAlternatives is the most dependencies that are named as the possible cause.
	maxAlternatives = 3
)

// brokenDependencies is the latest batch.
type brokenDependencies struct {
	texts   []string
	left    int // how many more pieces of code the batch can explain
	seconds float64
	isTaken bool // some code was made not entrant, so the next dependency starts a new batch
}

func (b *brokenDependencies) add(a attributes) {
	if a == nil {
		return
	}
	if b.isTaken || a.seconds() > b.seconds+batchSeconds {
		*b = brokenDependencies{}
	}
	b.left++
	b.seconds = a.seconds()
	subject := javaClass(a.text("ctxk"))
	if method := cmp.Or(a.text("x"), a.text("x0")); strings.Contains(method, " (") {
		subject = Method(method).Name()
	}
	text := strings.TrimSpace(a.text("type") + " " + subject)
	if witness, _, _ := strings.Cut(a.text("witness"), " "); witness != "" {
		text += ", broken by " + javaClass(witness)
	}
	if len(b.texts) <= maxAlternatives {
		b.texts = lists.AppendNew(b.texts, text)
	}
}

// take returns the cause for a make_not_entrant tag, or "" if the batch does not explain the tag.
func (b *brokenDependencies) take(a attributes) string {
	reason := a.text("reason")
	if b.left == 0 || a.seconds() > b.seconds+batchSeconds || reason != "" && reason != "marked for deoptimization" {
		return ""
	}
	b.left--
	b.isTaken = true
	if len(b.texts) > maxAlternatives {
		return ""
	}
	return strings.Join(b.texts, " or ")
}
