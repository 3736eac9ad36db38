// This file adds what a log tells to the compilations of the VM that wrote it.

package hotspot

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
)

// Kind is the XML log of -XX:+LogCompilation.
var Kind = &run.Kind{
	Name:       "HotSpot log",
	Recognises: func(_ string, head []byte) bool { return bytes.Contains(head, []byte("<hotspot_log ")) },
	NewScanner: func() run.Scanner { return newReader(maxKept) },
	Peek:       peek,
	Join:       join,
}

const (
	tooLarge           = "larger than can be kept, so its later events are missing"
	unended            = "without its end, so later events are missing: it is cut, or the VM was killed or is still running"
	unexplainedFailure = "no code was installed; HotSpot's log lacks the message, which the VM adds when it exits"
)

// Writer implements run.Facts.
func (l *Log) Writer() run.Writer {
	writer := run.Writer{Process: l.Process, Ended: make(map[string]time.Time, len(l.Compilations))}
	if l.Started != 0 {
		writer.Started = time.UnixMilli(l.Started)
	}
	// The log's clock does not follow corrections of the time of day, and drifts from it.
	const slack, drift = 2, 1.01
	for _, logged := range l.Compilations {
		if logged.Seconds == 0 {
			continue
		}
		latest := time.Duration((logged.Seconds*drift + slack) * float64(time.Second))
		writer.Ended[strconv.Itoa(logged.ID)] = writer.Started.Add(latest)
	}
	return writer
}

// Problem implements run.Ending.
func (l *Log) Problem() string {
	switch {
	case l.IsPartial:
		return tooLarge
	case !l.HasEnd:
		return unended
	}
	return ""
}

func join(ctx context.Context, vm *run.VM, f *run.File) error {
	log, _, err := run.FactsOf[*Log](ctx, f)
	if err != nil {
		return err
	}
	if log.Process == "" {
		return errNoProcess
	}
	byID := lists.Index(log.Compilations, func(logged *Compilation) string { return strconv.Itoa(logged.ID) })
	for _, c := range vm.Dumped() {
		if logged := byID[c.ID]; logged != nil && logged.isOfAnotherMethod(c) {
			return fmt.Errorf("its compilation %s is of %s, and not of %s", c.ID, logged.Name(), c.Name)
		}
	}
	vm.Log = f
	vm.Arguments = log.Arguments
	vm.PrintsInlining = slices.ContainsFunc(log.Compilations, func(logged *Compilation) bool { return len(logged.Printed) > 0 })
	if log.IsPartial || !log.HasEnd && !vm.HasDumps() {
		vm.Caveats = append(vm.Caveats, "HotSpot's log is "+log.Problem())
	}
	isDumped := make(map[*Compilation]bool, len(vm.Dumped()))
	for _, c := range vm.Dumped() {
		if logged := byID[c.ID]; logged != nil {
			isDumped[logged] = true
			log.addTo(c, logged)
		} else if c.Unit.Guest && c.ID != "" && log.hasAllCode() {
			c.NoteUninstalled()
		}
	}
	undumped := lists.Where(log.Compilations, func(logged *Compilation) bool {
		// A run that has dumps is about Graal, although C2 may compile its Java methods.
		isWanted := log.compilerOf(logged) == run.Graal || !vm.HasDumps()
		return isWanted && logged.Stage >= Started && !isDumped[logged]
	})
	log.addUndumped(vm, undumped, byID)
	return nil
}

// hasAllCode reports whether the log tells of all code that the VM installed. With -XX:+LogVMOutput alone it tells of none.
func (l *Log) hasAllCode() bool { return l.IsClosed && len(l.Compilations) > 0 }

func (l *Log) compilerOf(c *Compilation) string { return cmp.Or(c.Compiler, l.QueueCompiler) }

func (c *Compilation) isOfAnotherMethod(dumped *run.Compilation) bool {
	if dumped.Unit.HasTitleOfFailure() {
		return false
	}
	name := c.Method.Name()
	if dumped.Unit.Guest {
		return !ir.IsGuestRoot(name)
	}
	// Titles spell classes in several ways, so only the method's own name is compared. Both may hold
	// spaces, and so only the last word surely belongs to the method.
	title := dumped.Unit.Name
	if parameters := strings.LastIndexByte(title, '('); parameters >= 0 {
		title = title[:parameters]
	}
	return lastWord(title) != lastWord(name)
}

func lastWord(name string) string { return name[strings.LastIndexAny(name, ". ")+1:] }

// addUndumped gives each compilation the names of a dumped one that the log calls the same, if there is any.
func (l *Log) addUndumped(vm *run.VM, undumped []*Compilation, byID map[string]*Compilation) {
	type subject struct {
		method       Method
		guest, entry string
	}
	dumpedNames := map[string]string{}
	dumped := map[subject]*run.Compilation{}
	for _, c := range vm.Dumped() {
		if logged := byID[c.ID]; logged != nil {
			dumpedNames[logged.Name()] = c.Name
			dumped[subject{logged.Method, logged.Guest, logged.Entry}] = c
		}
	}
	for _, logged := range undumped {
		c := run.Undumped(logged.unit(), logged.Entry)
		c.Name = cmp.Or(dumpedNames[logged.Name()], c.Name)
		if other := dumped[subject{logged.Method, logged.Guest, logged.Entry}]; other != nil {
			c.Unit.Name = other.Unit.Name
			c.Method = other.Method
		}
		l.addTo(c, logged)
		vm.AddUndumped(c)
	}
}

func (l *Log) addTo(known *run.Compilation, c *Compilation) {
	if !known.Unit.Guest { // To the VM, all guest functions are one method of Truffle.
		_, known.Identity.Signature = c.Method.parts()
	}
	if c.Stage == Queued && !l.IsClosed {
		return // The rest of the log may tell that it was installed.
	}
	fate := &known.Fate
	fate.IsLogged = true
	fate.Compiler = cmp.Or(fate.Compiler, l.compilerOf(c))
	fate.Took = c.Took
	fate.Bytes = c.Bytes
	fate.Address = c.Address
	fate.Abandoned = c.Abandoned
	fate.Printed = c.Printed
	fate.Trapped = c.Traps
	fate.Tier = cmp.Or(fate.Tier, c.Tier)
	switch {
	case c.Stage == Failed || c.Stage == Dropped: // A task that was dropped has been started if it has a dump.
		fate.NoteUninstalled()
		fate.Fail(run.Failure{Message: cmp.Or(fate.Failure, c.Failure, unexplainedFailure)})
	case c.Stage != Installed:
		fate.NoteUninstalled()
	case fate.Outcome != run.Failed: // A retry that succeeds is installed, and the compilation still counts as failed.
		fate.Outcome = run.Done
	}
	switch discard := c.Discarded; {
	case discard == nil:
	case discard.Dependency != "":
		fate.Events = []run.Event{run.Invalidated{Cause: discard.Dependency}}
	default:
		fate.Events = []run.Event{run.Invalidated{Cause: cmp.Or(discard.Reason, "made not entrant"), IsVague: true}}
	}
}
