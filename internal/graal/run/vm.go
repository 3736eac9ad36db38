// This file decides which VM made each compilation, and which files are that VM's own.
//
// The strongest evidence is the id of the process, which a dump has as vm.uuid. An id can recur, as
// it always does in a container, so a file that tells when its process ran also parts the dumps of
// that time from the others. A file that names no process is offered to each VM of its directory.
// The Join of a kind may still refuse a file, for contradicting the compilations themselves.

package run

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"bgvfs/internal/lists"
	"bgvfs/internal/parallel"
)

// VM is one process of a Java virtual machine, with its compilations and its files.
type VM struct {
	// Run is the name in runs/ of the source that has the VM's dumps.
	Run string
	// Process is the id of the process, or "". Started is zero unless the VM's own log tells it.
	Process string
	Started time.Time
	// Arguments are those of the process, joined by spaces, if a log tells them.
	Arguments string
	// Log is the VM's own log if that is joined, or else nil.
	Log *File
	// Profile is nil unless one is joined.
	Profile Profile
	// PrintsInlining is set if that log has the lines of Graal's inliner for some compilation.
	PrintsInlining bool
	// Caveats say what a joined file lacks, in words for the reader of a story.
	Caveats []string

	serial   uint64
	position int // among the VMs of its directory
	// dumped is in the order of the ids, and so is undumped once all files are joined.
	dumped, undumped []*Compilation
	undumpedAt       map[rank]int // the index in undumped
	unlistedByName   map[string][]*Compilation
	own              []*File // the files that name the VM
	joined           []*File
	directory        *directory
}

// Writer is what a file tells of the VM that wrote it. It is zero if the file names no process.
type Writer struct {
	Process string
	// Started is when the process started, or zero.
	Started time.Time
	// Ended has for the id of each compilation the latest time at which it can have ended.
	Ended map[string]time.Time
}

// claim is a process, with the files that name it as their writer.
type claim struct {
	// Writer is that of the file which tells of the most compilations.
	Writer
	files []*File
	// copies repeat one of the files, or its start.
	copies []*File
}

// Join returns the VMs that made some dumps of one directory, oldest first. The files are those in that directory and
// those that the user gave. They are joined in their order, after the files that name their VM.
func Join(ctx context.Context, sources []*Source, files []*File) ([]*VM, error) {
	found, err := parallel.Map(ctx, sources, func(ctx context.Context, s *Source) (*findings, error) {
		inSource, err := s.datedFindings(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.Path, err)
		}
		return inSource, nil
	})
	if err != nil {
		return nil, err
	}
	claims, unclaimed := claimsOf(ctx, files)
	vms := sortIntoVMs(partsOf(found), claims)
	slices.SortStableFunc(vms, func(a, b *VM) int { return a.dumped[0].date.clock.Compare(b.dumped[0].date.clock) })
	shared := newDirectory(files)
	for position, vm := range vms {
		vm.position = position
		vm.directory = shared
		vm.dumped = joinASTs(joinRetries(vm.dumped))
		slices.SortFunc(vm.dumped, byRank)
		vm.join(ctx, unclaimed)
	}
	return vms, ctx.Err() // A file is passed over if the wait for its scan was given up.
}

// partsOf returns a copy of the compilations in some dumps, for a join to change.
func partsOf(found []*findings) []Compilation {
	parts := make([]Compilation, 0, lists.Sum(found, func(f *findings) int { return len(f.compilations) }))
	for _, f := range found {
		for i, part := range f.compilations {
			part.process = f.process
			part.date = f.dates[i]
			parts = append(parts, part)
		}
	}
	return parts
}

// JoinLogs returns the VMs of some files that have no dumps. Each process that a file names is a VM,
// and they are oldest first. A file that names no process and fits none of them is of a further VM.
func JoinLogs(ctx context.Context, runName string, files []*File) (vms []*VM, err error) {
	for _, f := range lists.Without(files, func(f *File) bool { return f.Given }) {
		if _, _, err := f.Read(ctx); err != nil {
			return nil, fmt.Errorf("%s: %w", f.Path, err)
		}
	}
	claims, unclaimed := claimsOf(ctx, files)
	slices.SortStableFunc(claims, func(a, b *claim) int { return a.Started.Compare(b.Started) })
	shared := newDirectory(files)
	add := func(c *claim, offered []*File) {
		vm := newVM(runName, c.Process, c)
		vm.joined = c.copies
		vm.position = len(vms)
		vm.directory = shared
		vm.join(ctx, offered)
		vms = append(vms, vm)
	}
	for _, c := range claims {
		add(c, unclaimed)
	}
	isLeft := func(f *File) bool { return !slices.ContainsFunc(vms, func(vm *VM) bool { return vm.HasJoined(f) }) }
	for i, f := range unclaimed {
		switch {
		case !isLeft(f):
		case !f.Kind.IsProfile:
			add(&claim{files: []*File{f}}, nil)
		case len(claims) == 0:
			add(&claim{files: []*File{f}}, lists.Where(unclaimed[i+1:], isLeft))
		}
	}
	return vms, ctx.Err()
}

// newVM takes the claim that fits the process, or nil.
func newVM(runName, process string, c *claim) *VM {
	vm := &VM{Run: runName, Process: process, serial: rand.Uint64(), undumpedAt: map[rank]int{}}
	if c != nil {
		vm.own = c.files
		vm.Started = c.Started
	}
	return vm
}

// claimsOf reads the files whose kinds have a Join, and parts those that name a process from the others.
func claimsOf(ctx context.Context, files []*File) (claims []*claim, unclaimed []*File) {
	writers := map[*File]Writer{}
	var claiming []*File
	for _, f := range files {
		if f.Kind.Join == nil {
			continue
		}
		facts, _, err := f.Read(ctx)
		if err != nil {
			continue
		}
		writers[f] = facts.Writer()
		if writers[f].Process == "" {
			unclaimed = append(unclaimed, f)
		} else {
			claiming = append(claiming, f)
		}
	}
	// Of several copies of one log, the longest is used.
	slices.SortStableFunc(claiming, func(a, b *File) int { return len(writers[b].Ended) - len(writers[a].Ended) })
	for _, f := range claiming {
		writer := writers[f]
		known := lists.Find(claims, func(c *claim) bool { return c.Process == writer.Process && c.Started.Equal(writer.Started) })
		if known == nil {
			claims = append(claims, &claim{Writer: writer, files: []*File{f}})
		} else {
			known.add(f)
		}
	}
	return claims, unclaimed
}

func (c *claim) add(f *File) {
	if first := lists.Find(c.files, func(other *File) bool { return other.Kind == f.Kind }); first != nil {
		f.Note(fmt.Errorf("it repeats %s", first.Path))
		c.copies = append(c.copies, f)
		return
	}
	c.files = append(c.files, f)
}

func (c *claim) refuse(reason string) {
	for _, f := range c.files {
		f.Note(errors.New(reason))
	}
}

// fits reports whether the process was running when a compilation was dumped, and had not yet ended it.
func (c *claim) fits(part *Compilation) bool {
	if c.Started.IsZero() {
		return true
	}
	ended, isKnown := c.Ended[part.ID]
	if !isKnown {
		ended = endOfTime
	}
	return part.date.liesBetween(c.Started.Add(-time.Second), ended) // A date has only whole seconds.
}

// sortIntoVMs gives each part of a compilation to the VM that made it.
func sortIntoVMs(parts []Compilation, claims []*claim) (vms []*VM) {
	type maker struct {
		process string
		claim   *claim // nil if no file fits, or those of several processes do
	}
	byMaker := map[maker]*VM{}
	byProcess := claimsByProcess(claims, parts)
	for i := range parts {
		part := &parts[i]
		key := maker{part.process, chooseClaim(part, byProcess[part.process])}
		if byMaker[key] == nil {
			vm := newVM(part.Graphs[0].Source.Run, part.process, key.claim)
			byMaker[key] = vm
			vms = append(vms, vm)
		}
		part.VM = byMaker[key]
		part.rank = rank{id: part.number(), position: i}
		part.VM.dumped = append(part.VM.dumped, part)
	}
	return vms
}

// claimsByProcess sorts some claims by their process, and notes on each why no dump may turn out to fit it.
func claimsByProcess(claims []*claim, parts []Compilation) map[string][]*claim {
	hasDumped := map[string]bool{}
	for i := range parts {
		hasDumped[parts[i].process] = true
	}
	byProcess := map[string][]*claim{}
	for _, c := range claims {
		byProcess[c.Process] = append(byProcess[c.Process], c)
		switch {
		case hasDumped[c.Process]:
			c.refuse("its process has the id of the dumps' VM, but ran at another time")
		case hasDumped[""]:
			c.refuse("the dumps do not name their VM (vm.uuid), so the log may be of another run")
		default:
			c.refuse("it is of process " + c.Process + ", which wrote none of the dumps")
		}
	}
	return byProcess
}

// chooseClaim returns the only claim that fits a part, or nil.
func chooseClaim(part *Compilation, claims []*claim) *claim {
	fitting := lists.Where(claims, func(c *claim) bool { return c.fits(part) })
	if len(fitting) == 1 {
		return fitting[0]
	}
	if len(fitting) > 1 {
		for _, either := range claims {
			either.refuse("several logs are of a process with the id " + either.Process)
		}
	}
	return nil
}

// join adds what the VM's own files and some others tell, and then works out what depends on all of them.
func (vm *VM) join(ctx context.Context, offered []*File) {
	for _, f := range slices.Concat(vm.own, offered) {
		refusal := f.Kind.Join(ctx, vm, f)
		f.Note(refusal)
		if refusal == nil {
			vm.joined = append(vm.joined, f)
		}
	}
	slices.SortFunc(vm.undumped, byRank)
	all := slices.Concat(vm.dumped, vm.undumped)
	identify(ctx, all)
	seen := make(map[MethodKey]int, len(vm.dumped))
	for _, c := range lists.Where(all, (*Compilation).isListed) {
		seen[c.MethodInVM()]++
		c.Nth = seen[c.MethodInVM()]
	}
	vm.unlistedByName = lists.Group(lists.Without(all, (*Compilation).isListed), func(c *Compilation) string { return c.Name })
}

func byRank(a, b *Compilation) int { return a.rank.compare(b.rank) }

// HasDumps is false for a VM that is known only from its logs.
func (vm *VM) HasDumps() bool { return len(vm.dumped) > 0 }

// IsBlank reports whether no file has told anything of the VM yet.
func (vm *VM) IsBlank() bool { return !vm.HasDumps() && vm.Process == "" && len(vm.joined) == 0 }

// BeganDumping reports whether the first dump can be from between two times. It is true if there is none.
func (vm *VM) BeganDumping(after, before time.Time) bool {
	return !vm.HasDumps() || vm.dumped[0].date.liesBetween(after, before)
}

// HasJoined reports whether a file has told of the VM's compilations.
func (vm *VM) HasJoined(f *File) bool { return slices.Contains(vm.joined, f) }

// number returns the id, or 0 if there is none.
func (c *Compilation) number() int {
	n, _ := strconv.Atoi(c.ID)
	return n
}

// Dumped returns the compilations that have graphs, in the order of their ids.
func (vm *VM) Dumped() []*Compilation { return vm.dumped }

// Undumped returns the compilations of which only a log tells.
func (vm *VM) Undumped() []*Compilation { return vm.undumped }

// AddUndumped adds a compilation that has an id and no graphs. Only a Join may call it.
func (vm *VM) AddUndumped(c *Compilation) { vm.addAt(c, rank{id: c.number()}) }

// AddUndumpedNear is AddUndumped for a log that tells only the order of compilations. An offset of -1
// puts c just before another compilation, and 1 just after it. It replaces what a copy of the log put there.
func (vm *VM) AddUndumpedNear(c, other *Compilation, offset int) {
	near := other.rank
	near.offset = offset
	vm.addAt(c, near)
}

func (vm *VM) addAt(c *Compilation, r rank) {
	c.VM = vm
	c.rank = r
	if earlier, isTaken := vm.undumpedAt[r]; isTaken {
		vm.undumped[earlier] = c
		return
	}
	vm.undumpedAt[r] = len(vm.undumped)
	vm.undumped = append(vm.undumped, c)
}

// Files returns the files of a kind in the VM's directory, and those that the user gave. It is for a
// kind with no Join, whose files may be of another compilation or of another run.
func (vm *VM) Files(kind *Kind) []*File { return vm.directory.byKind[kind] }

// date is when a dump says that its compilation began, to the second. It is zero if the dump does not say.
type date struct {
	// clock is the time of day as it was written, taken as UTC.
	clock time.Time
	isUTC bool
}

var endOfTime = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// parseDate reads a date as Java prints it, such as "Thu Jan 01 05:45:10 NPT 1970".
func parseDate(text string) date {
	words := strings.Fields(text)
	const zone = 4
	if len(words) <= zone {
		return date{}
	}
	isUTC := words[zone] == "UTC" || words[zone] == "GMT"
	clock, _ := time.Parse(time.ANSIC, strings.Join(slices.Delete(words, zone, zone+1), " "))
	return date{clock, isUTC}
}

// liesBetween reports whether the date can be after one time and before another. The name of a zone
// does not tell its offset, but every offset is a whole number of quarters of an hour.
func (d date) liesBetween(after, before time.Time) bool {
	if d.clock.IsZero() {
		return true
	}
	const quarter = 15 * time.Minute
	widest := 15 * time.Hour
	if d.isUTC {
		widest = 0
	}
	for offset := -widest; offset <= widest; offset += quarter {
		if moment := d.clock.Add(offset); moment.After(after) {
			return moment.Before(before)
		}
	}
	return false
}
