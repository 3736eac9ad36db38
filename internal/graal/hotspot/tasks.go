// This file reads the last part of a log, in which each compiler thread tells of its tasks:
//
//	<start_compile_thread name='C2 CompilerThread0' …/>
//	<task compile_id='61' method='p.A f (I)I' stamp='2.557'>
//	<failure reason='…'/>
//	<task_done success='0' stamp='2.603'/>
//
// C2 writes many other tags within a task, of which some have the names of tags in the tty element.

package hotspot

import (
	"math"
	"slices"
	"strings"

	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/plain"
)

// maxMessage is how much of a failure's message is kept.
const maxMessage = 1000

// neverStarted has the reasons for which the VM ends a task before a compiler has seen it.
var neverStarted = []string{"stale task", "in JVMCI shutdown", "compilation is disabled"}

// openTask is the task that a thread of the highest tier is logging.
type openTask struct {
	// isOfTopTier is about the thread, and lasts from task to task.
	isOfTopTier bool
	*Compilation
	began float64
	// failure is the latest. C2 may log one, try again with fewer optimizations, and succeed.
	failure string
}

func (r *reader) visitInTasks(name []byte, t tag) {
	switch string(name) {
	case "/hotspot_log":
		r.log.HasEnd = true
	case "compilation_log":
		r.task = openTask{}
	case "start_compile_thread":
		threadName, _, _ := strings.Cut(t.attributes().text("name"), " ")
		if compiler := compilerNamed([]byte(threadName)); compiler != "" {
			r.log.QueueCompiler = compiler
			r.task.isOfTopTier = true
		}
	case "task":
		r.task = openTask{isOfTopTier: r.task.isOfTopTier}
		if r.task.isOfTopTier {
			r.beginTask(t.attributes())
		}
	case "failure":
		if r.task.Compilation != nil {
			r.task.failure = t.attributes().text("reason")
		}
	case "task_done":
		if r.task.Compilation != nil {
			r.endTask(t.attributes())
		}
		r.task.Compilation = nil
	}
}

func (r *reader) beginTask(a attributes) {
	r.task.Compilation = r.compilationOf(a)
	r.task.began = a.seconds()
	if c := r.task.Compilation; c != nil && c.Stage == Queued {
		c.Stage = Started
	}
}

func (r *reader) endTask(a attributes) {
	c := r.task.Compilation
	switch success := a.text("success"); {
	case success == "":
		return // The tag is damaged.
	case success == "1" || c.Stage == Installed:
		c.Stage = Installed
	case slices.Contains(neverStarted, r.task.failure):
		c.Stage = Dropped
		return
	default:
		c.Stage = Failed
		c.Seconds = a.seconds()
		c.Failure = inOneLine(r.task.failure)
		r.keep(len(c.Failure))
	}
	if took := a.seconds() - r.task.began; r.task.began > 0 && 0 <= took && took < math.MaxInt32/1000 {
		c.Took = run.Timing{Milliseconds: int(math.Round(1000 * took)), IsKnown: true}
	}
}

// inOneLine joins the lines of a message, as the first often lacks the cause.
func inOneLine(message string) string {
	lines := lists.Map(strings.Split(message, "\n"), strings.TrimSpace)
	return strings.Clone(plain.Cut(plain.Join("; ", lines...), maxMessage))
}
