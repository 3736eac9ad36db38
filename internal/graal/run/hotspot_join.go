package run

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"bgvfs/internal/graal/beside"
	"bgvfs/internal/graal/hotspot"
	"bgvfs/internal/graal/textlog"
)

// This file joins HotSpot's log to the compilations of the VM that wrote it. A dump names its VM by
// the id of the process, and one directory may hold the dumps and logs of several VMs. A process id
// can recur, as it always does in a container. So a log is also refused if it gives another method
// for some compilation's id, or if its times contradict the date of a dump.

// vmLog is a log that was joined.
type vmLog struct {
	*hotspot.Log
	// dumped counts the compilations in the dumps that the log was joined to.
	dumped int
	// undumped has the compilations that only the log knows, by their name.
	undumped   map[string][]*hotspot.Compilation
	isUndumped map[*hotspot.Compilation]bool
	// traced has what Truffle's log tells of the undumped compilations.
	traced map[*hotspot.Compilation]*textlog.Compilation
}

// candidateLog is a log that may be of a VM.
type candidateLog struct {
	*hotspot.Log
	file *beside.File
	byID map[string]*hotspot.Compilation
}

func joinHotSpotLogs(ctx context.Context, compilations []*Compilation, files []*beside.File) error {
	byProcess, err := groupByProcess(compilations)
	if err != nil {
		return err
	}
	candidates := map[string][]candidateLog{}
	for _, file := range files {
		log, err := beside.ReadHotSpotLog(ctx, file)
		switch {
		case err != nil:
			file.NoteUnjoined(err.Error())
		case byProcess[log.Process] != nil:
			candidates[log.Process] = append(candidates[log.Process], newCandidateLog(log, file))
		case byProcess[""] != nil:
			file.NoteUnjoined("the dumps do not name their VM (vm.uuid), so the log may be of another run")
		default:
			file.NoteUnjoined("it is of process " + log.Process + ", which wrote none of the dumps")
		}
	}
	for process, logs := range candidates {
		if err := joinProcess(ctx, byProcess[process], logs); err != nil {
			return err
		}
	}
	return nil
}

func newCandidateLog(log *hotspot.Log, file *beside.File) candidateLog {
	byID := make(map[string]*hotspot.Compilation, len(log.Compilations))
	for _, logged := range log.Compilations {
		byID[strconv.Itoa(logged.ID)] = logged
	}
	return candidateLog{log, file, byID}
}

// groupByProcess groups compilations by the vm.uuid of their dumps, which may be "".
func groupByProcess(all []*Compilation) (map[string][]*Compilation, error) {
	byProcess := map[string][]*Compilation{}
	for _, c := range all {
		g := c.Graphs[0]
		props, err := g.Source.Archive.Props(g.Contents.Catalogue)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", g.Source.Path, err)
		}
		process := props.Text("vm.uuid")
		byProcess[process] = append(byProcess[process], c)
	}
	return byProcess, nil
}

// joinProcess joins each compilation to the log that fits it, if that is the log of only one VM.
func joinProcess(ctx context.Context, compilations []*Compilation, logs []candidateLog) error {
	// Of several copies of one log, the longest is used.
	slices.SortStableFunc(logs, func(a, b candidateLog) int { return len(b.Compilations) - len(a.Compilations) })
	members := make([][]*Compilation, len(logs))
	for _, c := range compilations {
		date, err := c.date(ctx)
		if err != nil {
			return err
		}
		if chosen := chooseLog(c, date, logs); chosen >= 0 {
			members[chosen] = append(members[chosen], c)
		}
	}
	for i, log := range logs {
		if conflict := slices.IndexFunc(members[i], log.namesAnotherMethod); conflict >= 0 {
			c := members[i][conflict]
			log.file.NoteUnjoined("its compilation " + c.ID + " is of " + log.byID[c.ID].Name() + ", and not of " + c.Name)
		} else if len(members[i]) > 0 {
			log.joinTo(members[i])
		}
	}
	return nil
}

// chooseLog returns the index of the log for a compilation, or -1.
func chooseLog(c *Compilation, date time.Time, logs []candidateLog) int {
	chosen := -1
	for i, log := range logs {
		switch {
		case !log.fitsDate(c, date):
			log.file.NoteUnjoined("its process has the id of the dumps' VM, but ran at another time")
		case chosen < 0:
			chosen = i
		case log.Started == logs[chosen].Started:
			log.file.NoteUnjoined("it repeats " + logs[chosen].file.Path)
		default:
			for _, either := range logs {
				either.file.NoteUnjoined("several logs are of a process with the id " + log.Process)
			}
			return -1
		}
	}
	return chosen
}

// date returns when the compilation was dumped, to the second. It returns the zero time unless the
// dump gives the date in UTC, because the abbreviation of another zone does not tell its offset.
func (c *Compilation) date(ctx context.Context) (time.Time, error) {
	text, err := c.groupText(ctx, "date")
	date, _ := time.Parse("Mon Jan 02 15:04:05 UTC 2006", strings.Replace(text, " GMT ", " UTC ", 1))
	return date, err
}

// fitsDate reports whether the VM was running at a date, and had not yet ended the compilation.
func (l candidateLog) fitsDate(c *Compilation, date time.Time) bool {
	if date.IsZero() || l.Started == 0 {
		return true
	}
	age := date.Sub(time.UnixMilli(l.Started)).Seconds()
	// The log's clock does not follow corrections of the time of day, and drifts from it.
	const slack, drift = 2, 1.01
	logged := l.byID[c.ID]
	return age > -1 && (logged == nil || age < logged.Seconds*drift+slack)
}

func (l candidateLog) namesAnotherMethod(c *Compilation) bool {
	logged := l.byID[c.ID]
	if logged == nil || c.hasTitleOfFailure() {
		return false
	}
	if c.unit.Guest {
		return !strings.Contains(logged.Method.Name(), "CallTarget.")
	}
	// Titles spell classes in several ways, so only the method's own name is compared.
	name := logged.Method.Name()
	return !strings.HasSuffix(c.Name, name[strings.LastIndex(name, "."):])
}

func (l candidateLog) joinTo(compilations []*Compilation) {
	l.file.NoteJoined()
	vm := &vmLog{Log: l.Log, dumped: len(compilations), undumped: map[string][]*hotspot.Compilation{}, isUndumped: map[*hotspot.Compilation]bool{}}
	for _, logged := range l.Compilations {
		vm.isUndumped[logged] = !logged.MayBeOfC2
	}
	for _, c := range compilations {
		c.vm = vm
		if logged := l.byID[c.ID]; logged != nil {
			vm.isUndumped[logged] = false
			c.learnFrom(logged)
		}
	}
	for _, logged := range l.Compilations {
		if vm.isUndumped[logged] {
			vm.undumped[logged.Name()] = append(vm.undumped[logged.Name()], logged)
		}
	}
}

func (c *Compilation) learnFrom(logged *hotspot.Compilation) {
	c.logged = logged
	c.Bytes = logged.Bytes
	if c.Tier == 0 {
		c.Tier = logged.Tier
	}
	// A retry that succeeds is installed, and the compilation still counts as failed.
	if c.Outcome != Failed {
		c.Outcome = outcomeOf(logged)
	}
	c.Events = slices.Concat(c.Events, invalidationOf(logged))
}

func outcomeOf(logged *hotspot.Compilation) Outcome {
	if logged.Refusal != "" {
		return Failed
	}
	return Done
}

// refusalOf returns what the log tells of a failure, or "". logged may be nil.
func refusalOf(logged *hotspot.Compilation) string {
	if logged == nil || logged.Refusal == "" {
		return ""
	}
	return "the VM gave up on the method (" + logged.Refusal + ")"
}

// invalidationOf returns an event if the VM threw the code away for a cause other than a trap.
func invalidationOf(logged *hotspot.Compilation) []Event {
	switch discard := logged.Discarded; {
	case discard == nil:
		return nil
	case discard.Dependency != "":
		return []Event{Invalidated{Cause: discard.Dependency}}
	case discard.Reason != "":
		return []Event{Invalidated{Cause: discard.Reason, IsVague: true}}
	}
	return []Event{Invalidated{Cause: "made not entrant", IsVague: true}}
}
