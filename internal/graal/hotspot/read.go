// This file follows each compilation through the tty element of a log: the task is queued, its
// thread prints what it inlines, its code is installed, and the VM may give up on its method.

package hotspot

import (
	"bytes"
	"errors"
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
	extentSize = 16
)

type reader struct {
	tags split.Writer
	// visited is the offset of the latest tag that was visited. The text at 0 is no tag.
	visited  int64
	hasEnded bool
	// isPeeking makes the reader stop after the header.
	isPeeking bool

	log  Log
	room int // how many more bytes may be kept
	byID map[int]*Compilation
	// lastQueued and lastInstalled have the latest compilation of each method and sort of entry.
	lastQueued, lastInstalled map[variant]*Compilation

	text string // of an element of the header, until its end tag shows that it is whole
	// writer stands for the thread that writes now. printed has what each thread has printed since its last code.
	writer  string
	printed map[string][]run.Extent

	open        *openTrap       // whose frames are being read
	trapIndexes map[trapKey]int // in Compilation.Traps
	ended       map[int]bool    // the ids of the code whose end is explained
	broken      brokenDependencies

	task openTask
}

type variant struct {
	method Method
	isOSR  bool
}

func variantOf(a attributes) variant {
	return variant{Method(a.text("method")), a.text("compile_kind") == "osr" || a.text("osr") == "1"}
}

// newReader returns a reader that may keep some bytes.
func newReader(room int) *reader {
	r := &reader{
		room: room, byID: map[int]*Compilation{}, printed: map[string][]run.Extent{},
		lastQueued: map[variant]*Compilation{}, lastInstalled: map[variant]*Compilation{},
		trapIndexes: map[trapKey]int{}, ended: map[int]bool{},
	}
	r.tags = split.Writer{Delimiter: '<', MaxHead: maxTag, Visit: r.visitEnded}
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

// visitEnded is given a tag together with all the text that follows it.
func (r *reader) visitEnded(piece split.Piece) (goOn bool) {
	r.visitOnce(piece)
	if !r.log.IsClosed && !r.hasEnded && hasInliningLines(piece.Head) {
		r.printed[r.writer] = append(r.printed[r.writer], run.Extent{Offset: piece.Offset, Length: piece.Length})
		r.spend(extentSize)
	}
	return !r.hasEnded
}

// hasInliningLines looks for a method as Graal's inliner prints it, as in "a.B.f(int):void (9 bytes)   trivial".
func hasInliningLines(text []byte) bool {
	return bytes.Contains(text, []byte("):")) && bytes.Contains(text, []byte(" bytes)   "))
}

func (r *reader) visitOnce(piece split.Piece) {
	if piece.Offset <= r.visited {
		return
	}
	r.visited = piece.Offset
	t := tag(piece.Head)
	switch name := t.name(); {
	case string(name) == "hotspot_log" && r.log.Process != "": // The log of another VM was appended.
		r.hasEnded = true
	case r.log.IsClosed:
		r.visitInTasks(name, t)
	default:
		r.visit(name, t)
	}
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

func (r *reader) visit(name []byte, t tag) {
	open := r.open
	r.open = nil // Any tag but a frame ends a trap, which counts only if that is its end tag.
	switch string(name) {
	case "hotspot_log":
		header := t.attributes()
		r.log.Process = header.text("process")
		r.log.Started, _ = strconv.ParseInt(header.text("time_ms"), 10, 64)
	case "release", "args":
		r.text = t.text()
	case "/release":
		r.log.Release = r.text
	case "/args":
		r.log.Arguments = r.text
	case "tty":
		r.hasEnded = r.isPeeking
	case "writer":
		r.writer = string(t[:max(0, bytes.IndexByte(t, '>'))])
	case "task_queued":
		r.queue(t)
	case "nmethod":
		r.install(t)
	case "make_not_compilable":
		r.abandon(t)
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
		r.log.IsClosed = true
	}
}

// keep accounts for a record with some bytes of text.
func (r *reader) keep(bytes int) { r.spend(recordSize + bytes) }

func (r *reader) spend(bytes int) {
	r.room -= bytes
	if r.room < 0 {
		r.log.IsPartial = true
		r.hasEnded = true
	}
}

// compilationOf returns the compilation that a tag names, and adds it if it is new. It returns nil for a damaged tag.
func (r *reader) compilationOf(a attributes) *Compilation {
	id := a.number("compile_id")
	if id != 0 && r.byID[id] == nil {
		c := &Compilation{ID: id, Method: Method(a.text("method")), Entry: a.text("osr_bci")}
		r.byID[id] = c
		r.log.Compilations = append(r.log.Compilations, c)
		r.keep(len(c.Method) + len(c.Entry))
	}
	return r.byID[id]
}

func (r *reader) queue(t tag) {
	if t.isOfC1() {
		return
	}
	a := t.attributes()
	c := r.compilationOf(a)
	if c == nil {
		return
	}
	// The VM queues a method only when its previous task has ended.
	if previous := r.lastQueued[variantOf(a)]; previous != nil && previous != c && previous.Stage == Queued {
		previous.Stage = Dropped
	}
	r.lastQueued[variantOf(a)] = c
}

// takePrinted returns what the writing thread has printed since it last ended a task in the tty element.
// Most failures leave no tag there, so the lines of a failed task may come first.
func (r *reader) takePrinted() []run.Extent {
	printed := r.printed[r.writer]
	delete(r.printed, r.writer)
	return printed
}

func (r *reader) install(t tag) {
	compiler := t.compiler()
	if compiler == "" {
		return
	}
	a := t.attributes()
	c := r.compilationOf(a)
	if c == nil || c.Stage == Installed {
		return
	}
	c.Stage = Installed
	c.Compiler = compiler
	c.Seconds = a.seconds()
	c.Bytes = sizeUpTo(a, laterSections)
	if r.lastQueued[variantOf(a)] == c {
		r.log.QueueCompiler = compiler
		r.lastInstalled[variantOf(a)] = c
		c.Printed = r.takePrinted()
	} else if ir.IsGuestRoot(c.Method.Name()) {
		c.Guest, c.Tier = splitTier(a.text("jvmci_mirror_name"))
		r.keep(len(c.Guest))
	}
	if c.Guest != "" {
		c.Address, _ = strconv.ParseUint(a.text("entry"), 0, 64)
	}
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

// These are the sections of installed code that follow its instructions, in order. Stubs are run too.
var (
	laterSections = []string{"stub_offset", "oops_offset", "metadata_offset", "scopes_data_offset"}
	dataSections  = laterSections[1:]
)

// sizeUpTo returns the bytes from the first instruction up to the first of some sections, or 0.
// HotSpot gives the offset of each section that is not empty. Newer JDKs keep some sections
// outside the code's block, and their offsets mean nothing.
func sizeUpTo(a attributes, sections []string) int {
	start := a.number("insts_offset")
	for _, next := range sections {
		if end := a.number(next); 0 < start && start < end && end <= a.number("size") {
			return end - start
		}
	}
	return 0
}

// abandon notes that the VM will not compile a method again. After a failure that is not worth a retry,
// the reason is the name of one of the VM's MethodCompilable constants. Other reasons are about the
// method's installed code, such as that it has been compiled too often.
func (r *reader) abandon(t tag) {
	if t.isOfC1() {
		return
	}
	a := t.attributes()
	reason := a.text("reason")
	key := variantOf(a)
	c := r.lastInstalled[key]
	if strings.HasPrefix(reason, "MethodCompilable_") {
		c = r.lastQueued[key]
		if c != nil && c.Stage == Queued {
			c.Stage = Failed
			c.Seconds = a.seconds()
			c.Printed = r.takePrinted()
		}
	} else if osr := r.lastInstalled[variant{key.method, true}]; osr != nil && (c == nil || osr.ID > c.ID) {
		c = osr // The VM gives up on the loops of a method together with the method.
	}
	if c != nil && c.Abandoned == "" {
		c.Abandoned = reason
		r.keep(len(reason))
	}
}
