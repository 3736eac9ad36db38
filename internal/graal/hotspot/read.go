// This file follows each of Graal's compilations through the tags of a log: the task is queued,
// its code is installed or the method is refused, the code traps, and it is made not entrant.

package hotspot

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/split"
)

const (
	// maxKept bounds the bytes that are kept of one log. Each record counts as its texts and recordSize.
	maxKept    = 128 << 20
	recordSize = 200
	maxFrames  = 256
)

type reader struct {
	tags split.Writer
	// visited is the offset of the latest tag that was visited. The text at 0 is no tag.
	visited  int64
	hasEnded bool

	log  Log
	room int // how many more bytes may be kept

	installed map[int]*Compilation
	// queued has the latest task of the highest tier for each method and entry, until it ends.
	queued map[task]queuedTask
	// servesQueue is set once Graal has compiled a queued task. Otherwise C2 may serve the queue.
	servesQueue bool

	arguments   string          // until their end tag shows that they are whole
	open        *openTrap       // whose frames are being read
	trapIndexes map[trapKey]int // in Compilation.Traps
	ended       map[int]bool    // the ids of the code whose end is explained
	broken      brokenDependencies
}

type task struct {
	method Method
	isOSR  bool
}

type queuedTask struct {
	id    int
	entry string
}

type openTrap struct {
	run.Trap
	of *Compilation
	// stack has the frames with their descriptors, which tell overloads apart.
	stack []byte
}

type trapKey struct {
	id             int
	debugID        int32
	reason, frames string
}

// newReader returns a reader that may keep some bytes. It reads up to the end of the log's tty element.
func newReader(room int) *reader {
	r := &reader{
		room: room, installed: map[int]*Compilation{}, queued: map[task]queuedTask{},
		trapIndexes: map[trapKey]int{}, ended: map[int]bool{},
	}
	r.tags = split.Writer{Delimiter: '<', MaxHead: maxTag, Visit: r.visitOnce}
	return r
}

// ReadOn implements run.Scanner.
func (r *reader) ReadOn(part io.Reader) {
	_, err := io.Copy(&r.tags, part) // What came before a fault is kept.
	// The next "<" may come much later, or never.
	if last := r.tags.Pending(); !errors.Is(err, split.ErrStopped) && tag(last.Head).isWhole() {
		r.visitOnce(last)
	}
}

func (r *reader) visitOnce(piece split.Piece) (goOn bool) {
	if piece.Offset > r.visited {
		r.visited = piece.Offset
		r.hasEnded = !r.visit(piece.Head)
	}
	return !r.hasEnded
}

// Facts implements run.Scanner.
func (r *reader) Facts() run.Facts {
	log := r.log
	log.Compilations = lists.Map(r.log.Compilations, func(c *Compilation) *Compilation {
		copied := *c
		copied.Traps = slices.Clone(c.Traps)
		return &copied
	})
	return &log
}

func (r *reader) visit(t tag) (goOn bool) {
	open := r.open
	r.open = nil // Any tag but a frame ends a trap, which counts only if that is its end tag.
	switch string(t.name()) {
	case "hotspot_log":
		if r.log.Process != "" {
			return false // The log of another VM was appended.
		}
		header := t.attributes()
		r.log.Process = header.text("process")
		r.log.Started, _ = strconv.ParseInt(header.text("time_ms"), 10, 64)
	case "args":
		r.arguments = t.text()
	case "/args":
		r.log.Arguments = r.arguments
	case "task_queued":
		r.queue(t)
	case "nmethod":
		r.install(t)
	case "make_not_compilable":
		r.refuse(t.attributes())
	case "uncommon_trap":
		r.broken = brokenDependencies{}
		r.beginTrap(t)
	case "deoptimized":
		// With any other reason, this tag tells of a frame whose code was thrown away for another cause.
		if t.has(" reason='not_compiled_exception_handler'") {
			r.beginTrap(t)
		}
	case "jvms":
		r.addFrame(open, t)
	case "/uncommon_trap", "/deoptimized":
		r.endTrap(open)
	case "dependency_failed":
		r.broken.add(t.attributes())
	case "make_not_entrant":
		r.discard(t)
	case "/tty", "compilation_log":
		return false
	}
	return !r.log.IsPartial
}

// keep accounts for a record with some bytes of text.
func (r *reader) keep(bytes int) {
	r.room -= recordSize + bytes
	r.log.IsPartial = r.room < 0
}

func taskOf(a attributes) task {
	return task{Method(a.text("method")), a.text("compile_kind") == "osr" || a.text("osr") == "1"}
}

// isOfC1 reports whether a tag names a level below the highest.
func isOfC1(t tag) bool { return t.has(" level='") && !t.has(" level='4'") }

func (r *reader) queue(t tag) {
	if isOfC1(t) {
		return
	}
	a := t.attributes()
	key := taskOf(a)
	if _, known := r.queued[key]; !known {
		r.keep(len(key.method))
	}
	r.queued[key] = queuedTask{a.number("compile_id"), strconv.Itoa(a.number("osr_bci"))}
}

// dequeue forgets a task.
func (r *reader) dequeue(key task) {
	delete(r.queued, key)
	r.room += recordSize + len(key.method)
}

func (r *reader) install(t tag) {
	if isOfC1(t) {
		return
	}
	a := t.attributes()
	key := taskOf(a)
	c := &Compilation{ID: a.number("compile_id"), Method: key.method, Seconds: a.seconds(), Bytes: codeSize(a)}
	if queued, ok := r.queued[key]; ok && queued.id == c.ID {
		r.dequeue(key)
		r.servesQueue = r.servesQueue || t.isOfGraal()
		if key.isOSR {
			c.Entry = queued.entry
		}
	}
	if !t.isOfGraal() || c.ID == 0 || r.installed[c.ID] != nil {
		return
	}
	if ir.IsGuestRoot(c.Method.Name()) {
		c.Guest, c.Tier = splitTier(a.text("jvmci_mirror_name"))
	}
	if c.Guest != "" {
		c.Address, _ = strconv.ParseUint(a.text("entry"), 0, 64)
	}
	r.installed[c.ID] = c
	r.add(c)
}

func (r *reader) add(c *Compilation) {
	r.keep(len(c.Method) + len(c.Guest) + len(c.Refusal))
	r.log.Compilations = append(r.log.Compilations, c)
}

// splitTier splits the name that Truffle gives to installed code, as in "root price#2".
func splitTier(name string) (function string, tier int) {
	for tier := 1; tier <= 2; tier++ {
		if function, ok := strings.CutSuffix(name, "#"+strconv.Itoa(tier)); ok {
			return function, tier
		}
	}
	return name, 0
}

// codeSize returns the size of the section that holds the instructions. HotSpot gives the
// offset of each section that is not empty. Newer JDKs keep some sections outside the code's
// block, and their offsets mean nothing.
func codeSize(a attributes) int {
	start := a.number("insts_offset")
	for _, next := range []string{"stub_offset", "oops_offset", "metadata_offset", "scopes_data_offset"} {
		if end := a.number(next); 0 < start && start < end && end <= a.number("size") {
			return end - start
		}
	}
	return 0
}

// refuse notes a failure. After a failure that is not worth a retry, the VM marks the method as
// not compilable, and gives the name of one of its MethodCompilable constants as the reason.
func (r *reader) refuse(a attributes) {
	key := taskOf(a)
	queued, ok := r.queued[key]
	reason := a.text("reason")
	isOfC1 := 1 <= a.number("level") && a.number("level") <= 3
	if !ok || isOfC1 || !strings.HasPrefix(reason, "MethodCompilable_") {
		return
	}
	r.dequeue(key)
	c := &Compilation{ID: queued.id, Method: key.method, Seconds: a.seconds(), Refusal: reason, MayBeOfC2: !r.servesQueue}
	if key.isOSR {
		c.Entry = queued.entry
	}
	r.add(c)
}

func (r *reader) beginTrap(t tag) {
	if !t.isOfGraal() {
		return
	}
	a := t.attributes()
	c := r.installed[a.number("compile_id")]
	if c == nil {
		return
	}
	reason := cmp.Or(graalReasons[a.text("reason")], a.text("reason"))
	r.open = &openTrap{Trap: run.Trap{Reason: reason, DebugID: int32(a.number("debug_id"))}, of: c}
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
	key := trapKey{open.of.ID, open.DebugID, open.Reason, string(open.stack)}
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
	if t.has(" zombie='1'") || !t.isOfGraal() && r.broken.left == 0 {
		return
	}
	a := t.attributes()
	dependency := r.broken.take(a)
	c := r.installed[a.number("compile_id")]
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
