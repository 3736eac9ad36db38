// This file adds what a log tells to the compilations of the VM that wrote it.

package hotspot

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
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
	Join:       join,
}

const partialLog = "HotSpot's log tells more than can be kept, so its later events are missing"

// Writer implements run.Facts.
func (l *Log) Writer() run.Writer {
	writer := run.Writer{Process: l.Process, Ended: make(map[string]time.Time, len(l.Compilations))}
	if l.Started != 0 {
		writer.Started = time.UnixMilli(l.Started)
	}
	// The log's clock does not follow corrections of the time of day, and drifts from it.
	const slack, drift = 2, 1.01
	for _, logged := range l.Compilations {
		latest := time.Duration((logged.Seconds*drift + slack) * float64(time.Second))
		writer.Ended[strconv.Itoa(logged.ID)] = writer.Started.Add(latest)
	}
	return writer
}

func join(ctx context.Context, vm *run.VM, f *run.File) error {
	log, _, err := run.FactsOf[*Log](ctx, f)
	if err != nil {
		return err
	}
	if log.Process == "" {
		return errors.New("no <hotspot_log> element names a process")
	}
	byID := lists.Index(log.Compilations, func(logged *Compilation) string { return strconv.Itoa(logged.ID) })
	for _, c := range vm.Dumped() {
		if logged := byID[c.ID]; logged != nil && logged.isOfAnotherMethod(c) {
			return fmt.Errorf("its compilation %s is of %s, and not of %s", c.ID, logged.Name(), c.Name)
		}
	}
	vm.HasLog = true
	vm.Arguments = log.Arguments
	if log.IsPartial {
		vm.Caveats = append(vm.Caveats, partialLog)
	}
	isDumped := make(map[*Compilation]bool, len(vm.Dumped()))
	for _, c := range vm.Dumped() {
		if logged := byID[c.ID]; logged != nil {
			isDumped[logged] = true
			logged.addTo(c)
		}
	}
	undumped := lists.Without(log.Compilations, func(logged *Compilation) bool { return isDumped[logged] || logged.MayBeOfC2 })
	if len(undumped) > 0 {
		addUndumped(vm, undumped, byID)
	}
	return nil
}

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
func addUndumped(vm *run.VM, undumped []*Compilation, byID map[string]*Compilation) {
	type variant struct {
		method       Method
		guest, entry string
	}
	dumpedNames := map[string]string{}
	dumped := map[variant]*run.Compilation{}
	for _, c := range vm.Dumped() {
		if logged := byID[c.ID]; logged != nil {
			dumpedNames[logged.Name()] = c.Name
			dumped[variant{logged.Method, logged.Guest, logged.Entry}] = c
		}
	}
	for _, logged := range undumped {
		name := logged.Name()
		c := &run.Compilation{ID: strconv.Itoa(logged.ID), Entry: logged.Entry, Method: name, Name: cmp.Or(dumpedNames[name], name)}
		c.Unit = ir.Unit{ID: c.ID, Name: name, Guest: logged.Guest != ""}
		if other := dumped[variant{logged.Method, logged.Guest, logged.Entry}]; other != nil {
			c.Unit.Name = other.Unit.Name
			c.Method = other.Method
		}
		logged.addTo(c)
		vm.AddUndumped(c)
	}
}

func (c *Compilation) addTo(known *run.Compilation) {
	if !known.Unit.Guest { // To the VM, all guest functions are one method of Truffle.
		_, known.Identity.Signature = c.Method.parts()
	}
	fate := &known.Fate
	fate.IsLogged = true
	fate.Bytes = c.Bytes
	fate.Address = c.Address
	fate.Trapped = c.Traps
	fate.Tier = cmp.Or(fate.Tier, c.Tier)
	switch {
	case c.Refusal != "":
		fate.Outcome = run.Failed
	case fate.Outcome != run.Failed: // A retry that succeeds is installed, and the compilation still counts as failed.
		fate.Outcome = run.Done
	}
	switch discard := c.Discarded; {
	case c.Refusal != "" && fate.Failure == "":
		fate.Events = []run.Event{run.Failure{Message: "the VM gave up on the method (" + c.Refusal + ")"}}
	case discard == nil:
	case discard.Dependency != "":
		fate.Events = []run.Event{run.Invalidated{Cause: discard.Dependency}}
	default:
		fate.Events = []run.Event{run.Invalidated{Cause: cmp.Or(discard.Reason, "made not entrant"), IsVague: true}}
	}
}
