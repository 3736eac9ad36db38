// This file joins the text of "perf script".
//
// Its times count from the start of the machine, and those of HotSpot's log from the start of the VM.
// No file tells how far apart those are. But code is sampled only after its installation, and hot
// code is sampled very soon after it, which gives narrow bounds.

package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/memo"
	"bgvfs/internal/source/perf"
)

// PerfKind is the text of "perf script".
var PerfKind = &run.Kind{
	Name:       "perf profile",
	Recognises: func(_ string, head []byte) bool { return perf.Recognises(head) },
	IsProfile:  true,
	NewScanner: func() run.Scanner { return new(perfFacts) },
	Peek:       peekAtPerf,
	Join:       joinPerf,
}

const whyNoDumps = "a profile has none; bgvfs record makes both"

func peekAtPerf(r io.Reader) (run.Heading, error) {
	if err := perf.Read(r, func(perf.Sample) error { return io.EOF }); errors.Is(err, perf.ErrBinary) {
		return run.Heading{}, fmt.Errorf("it is %w", err)
	}
	return run.Heading{WhyNoDumps: whyNoDumps}, nil
}

// perfFacts are what tells whether the file is of a certain VM.
type perfFacts struct {
	run.Anonymous
	// Measure is that of the samples which are counted, and Event is that of the first sample.
	Measure, Event string
	HasCommands    bool
	Samples        int
	// VMs has the processes that ran generated code, by their ids.
	VMs map[string]*sampledVM
	// ProcessOf has the process of each thread of those, if the samples name only their threads.
	ProcessOf map[string]string
	Fault     string
}

// sampledVM is what some samples tell of a process, or of one of its threads.
type sampledVM struct {
	// Samples counts only those of the file's measure.
	Samples     int
	All, InCode period
	// FirstAt has some addresses in generated code, with the time of the first sample at each.
	FirstAt map[uint64]float64

	process string
	usesJVM bool
}

// maxAddresses bounds FirstAt, over all processes.
const maxAddresses = 50_000

var mapFile = regexp.MustCompile(`(?:/perf-|/jitted-|^\[JIT\] tid )(\d+)\b`)

// isGenerated reports whether an address lies in no file of the program.
func isGenerated(f perf.Frame) bool {
	isAnonymous := f.File == "" || hasAnyPrefix(f.File, "//anon", "[anon", "[unknown]", "[JIT]", "/anon_hugepage")
	return !isInKernel(f) && (isAnonymous || hasAnyPrefix(path.Base(f.File), "perf-", "jitted-"))
}

func isInKernel(f perf.Frame) bool { return f.Address >= 1<<63 }

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// measureOf returns the same word for the events that measure time in the same way, and "" for any other.
func measureOf(event string) string {
	switch {
	case event == "" || strings.Contains(event, "clock"):
		return "clock"
	case strings.Contains(event, "cycles") && !strings.Contains(event, "stall"):
		return "cycles"
	}
	return ""
}

// Facts implements run.Scanner.
func (f *perfFacts) Facts() run.Facts { return f }

// Problem implements run.Ending.
func (f *perfFacts) Problem() string { return f.Fault }

// ReadOn implements run.Scanner.
func (f *perfFacts) ReadOn(r io.Reader) {
	var tasks memo.Map[string, *sampledVM]
	room := maxAddresses
	err := perf.Read(r, func(s perf.Sample) error {
		f.Event = cmp.Or(f.Event, s.Event)
		f.Measure = cmp.Or(f.Measure, measureOf(s.Event))
		f.HasCommands = f.HasCommands || s.Command != ""
		task := tasks.Get(cmp.Or(s.Process, s.Thread), func() *sampledVM { return &sampledVM{process: s.Process, FirstAt: map[uint64]float64{}} })
		room -= task.note(s, room > 0)
		f.Samples++
		if f.counts(s) {
			task.Samples++
		}
		return nil
	})
	if err != nil {
		f.Fault = err.Error()
	}
	f.sortIntoVMs(tasks)
}

func (f *perfFacts) counts(s perf.Sample) bool {
	return f.Measure != "" && measureOf(s.Event) == f.Measure
}

// note returns how many addresses it has added.
func (v *sampledVM) note(s perf.Sample, hasRoom bool) (added int) {
	v.All.add(s.Seconds)
	if len(s.Stack) == 0 {
		return 0
	}
	top := s.Stack[0]
	v.usesJVM = v.usesJVM || strings.Contains(top.File, "/libjvm")
	if !isGenerated(top) {
		return 0
	}
	v.InCode.add(s.Seconds)
	if v.process == "" {
		if parts := mapFile.FindStringSubmatch(top.File); parts != nil {
			v.process = parts[1]
		}
	}
	if _, isKnown := v.FirstAt[top.Address]; isKnown || !hasRoom && len(v.FirstAt) >= maxAddresses/100 {
		return 0
	}
	v.FirstAt[top.Address] = s.Seconds
	return 1
}

// sortIntoVMs takes processes, or else threads. A thread that ran generated code names its process in
// the file of that code. Any other thread of a JVM can be placed only if there is just one JVM.
func (f *perfFacts) sortIntoVMs(tasks map[string]*sampledVM) {
	f.VMs = map[string]*sampledVM{}
	f.ProcessOf = map[string]string{}
	for _, task := range tasks {
		if task.process != "" && (task.usesJVM || len(task.FirstAt) > 0) {
			f.VMs[task.process] = &sampledVM{FirstAt: map[uint64]float64{}}
		}
	}
	for id, task := range tasks {
		process := cmp.Or(task.process, id)
		if f.VMs[process] == nil && task.usesJVM && len(f.VMs) == 1 {
			process = slices.Collect(maps.Keys(f.VMs))[0]
		}
		if vm := f.VMs[process]; vm != nil {
			f.ProcessOf[id] = process
			vm.add(task)
		}
	}
}

func (v *sampledVM) add(thread *sampledVM) {
	v.Samples += thread.Samples
	v.All.add(thread.All.First)
	v.All.add(thread.All.Last)
	v.InCode.Last = max(v.InCode.Last, thread.InCode.Last)
	for address, seconds := range thread.FirstAt {
		v.FirstAt[address] = min(seconds, cmp.Or(v.FirstAt[address], seconds))
	}
}

// perfFile is a file that is joined.
type perfFile struct {
	*run.File
	facts *perfFacts
	// start bounds the time in the file at which the VM started.
	start period
}

func joinPerf(ctx context.Context, vm *run.VM, f *run.File) error {
	facts, _, err := run.FactsOf[*perfFacts](ctx, f)
	if err != nil {
		return err
	}
	process := vm.Process
	if vm.IsBlank() && len(facts.VMs) == 1 {
		process = slices.Collect(maps.Keys(facts.VMs))[0]
	}
	if err := facts.refusalFor(process); err != nil {
		return err
	}
	sampled := facts.VMs[process]
	p := orNew(vm)
	for _, other := range p.perf {
		if err := refuseRepeat(sampled.All, other.facts.VMs[process].All, other.File); err != nil {
			return err
		}
	}
	code, err := p.codeMap(ctx)
	if err != nil {
		return err
	}
	start := sampled.startOf(code)
	if !sampled.fits(code) || start.First > start.Last {
		return errors.New("its process has the id of the VM, but its addresses or times are not those of the VM's code")
	}
	p.perf = append(p.perf, perfFile{f, facts, start})
	vm.Profile = p
	vm.Process = process
	return nil
}

func (f *perfFacts) refusalFor(process string) error {
	switch {
	case len(f.VMs) == 0 && f.Fault != "":
		return errors.New("it is " + f.Fault)
	case len(f.VMs) == 0:
		return errors.New("it has no sample of a JVM that names its process: run perf script -F +pid")
	case f.Measure == "":
		return fmt.Errorf("its event %s does not measure time: record cpu-clock or cycles", f.Event)
	case !f.HasCommands:
		return errors.New("it does not name its threads, so the compiler's cannot be told: run perf script -F +comm")
	case process == "":
		return errUnnamedVM
	case f.VMs[process] == nil:
		others := slices.Sorted(maps.Keys(f.VMs))
		return fmt.Errorf("it is of process %s, and the VM is process %s", strings.Join(others[:min(len(others), 5)], ", "), process)
	}
	return nil
}

// fits reports whether the addresses can be of some code. Another run has its code far away. If the
// system does not choose addresses at random, its samples fall between this run's instructions.
func (v *sampledVM) fits(m *codeMap) bool {
	if len(m.Code) == 0 || len(v.FirstAt) == 0 {
		return true
	}
	const largestCodeCache = 2 << 30
	some := m.Code[0].Block.Start
	var near, held, strays int
	for address := range v.FirstAt {
		if max(address, some)-min(address, some) < largestCodeCache {
			near++
		}
		holders := m.holders(address)
		if len(holders) > 0 {
			held++
		}
		if len(holders) > 0 && !slices.ContainsFunc(holders, func(c *code) bool { return c.Instructions.Holds(address) }) {
			strays++
		}
	}
	// A stub may have taken the place of code that was thrown away.
	const fewStrays, strayIn = 2, 50
	return near > 0 && strays <= max(fewStrays, held/strayIn)
}

// startOf returns the earliest and the latest time at which the VM can have started.
func (v *sampledVM) startOf(m *codeMap) period {
	start := period{math.Inf(-1), math.Inf(1)}
	for address, seconds := range v.FirstAt {
		if holders := m.holders(address); len(holders) > 0 && holders[0].Installed > 0 {
			start.Last = min(start.Last, seconds-holders[0].Installed+logPrecision)
		}
	}
	// Threads may run Java for a moment after the log's end, and the launcher may not have been sampled.
	const afterEnd, beforeFirstSample = 0.5, 0.05
	start.First = v.InCode.Last - m.Ended - afterEnd
	// If perf was attached later, its first samples are in code that was installed before them.
	if coversStart := v.All.First-beforeFirstSample <= start.Last; coversStart {
		start.First = max(start.First, v.All.First-beforeFirstSample)
	}
	return start
}

// eachOfPerf calls use with the place of each sample, and with those of its callers if they are wanted
// and sound. Without PreserveFramePointer, compiled code keeps other values where perf looks for its caller.
func (p *Profile) eachOfPerf(ctx context.Context, withCallers bool, use func(stack []place)) error {
	m, err := p.codeMap(ctx)
	if err != nil {
		return err
	}
	withCallers = withCallers && strings.Contains(p.vm.Arguments, "-XX:+PreserveFramePointer")
	var stack []place
	for _, f := range p.perf {
		_, content, err := f.Read(ctx)
		if err != nil {
			return err
		}
		placer := perfPlacer{perfFile: f, code: m, process: p.vm.Process}
		err = perf.Read(run.FromStart(content), func(s perf.Sample) error {
			stack = placer.appendPlaces(stack[:0], s, withCallers)
			use(stack)
			return ctx.Err()
		})
		if err != nil && err.Error() != f.facts.Fault {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
	}
	return nil
}

type perfPlacer struct {
	perfFile
	code    *codeMap
	process string
	holders memo.Map[uint64, []*code]
}

func (p *perfPlacer) appendPlaces(stack []place, s perf.Sample, withCallers bool) []place {
	switch tier := ofThread(s.Command); {
	case p.facts.ProcessOf[cmp.Or(s.Process, s.Thread)] != p.process || !p.facts.counts(s):
		return append(stack, place{Owner: Owner{Tier: Foreign}})
	case tier != "":
		return append(stack, place{Owner: Owner{Tier: tier}})
	case len(s.Stack) == 0:
		return append(stack, place{Owner: Owner{Tier: Unplaced}})
	}
	stack = append(stack, p.placeOf(s.Stack[0], s.Seconds))
	for i := 1; withCallers && i < len(s.Stack); i++ {
		caller := s.Stack[i]
		caller.Address-- // The call is the instruction before the one to which it returns.
		at := p.placeOf(caller, s.Seconds)
		if at.symbol != "" {
			at.Owner = Owner{} // Its symbol says enough.
		}
		stack = append(stack, at)
	}
	return stack
}

// javaMethod matches the symbols of HotSpot's and of perf's agents, but not Graal's "Stub<A.f(int)>".
var javaMethod = regexp.MustCompile(`^[^<]*(\.\S+\(|::|;)`)

func (p *perfPlacer) placeOf(f perf.Frame, seconds float64) place {
	if !isGenerated(f) {
		return place{Owner: Owner{Tier: tierOfFile(f)}, symbol: f.Symbol}
	}
	holders := p.holders.Get(f.Address, func() []*code { return p.code.holders(f.Address) })
	holders = holdersDuring(holders, seconds-p.start.Last, seconds-p.start.First)
	holders = lists.Where(holders, func(c *code) bool { return c.Instructions.Holds(f.Address) })
	// The symbols are those of the VM's end. That is sound for a stub, which is never thrown away.
	switch isOfMethod := javaMethod.MatchString(f.Symbol); {
	case len(holders) == 1 && holders[0].owner.Tier == Stub:
		return place{Owner: holders[0].owner, symbol: holders[0].Method.Name()}
	case len(holders) == 1 && holders[0].owner.Compilation != nil:
		return place{Owner: holders[0].owner, address: f.Address}
	case len(holders) > 0:
		return place{Owner: commonOwner(ownersOf(holders))}
	case f.Symbol == "Interpreter":
		return place{Owner: Owner{Tier: Interpreter}}
	case f.Symbol != "" && !isOfMethod:
		return place{Owner: Owner{Tier: Stub}, symbol: f.Symbol}
	case p.code.isWhole() && mapFile.MatchString(f.File) && !isOfMethod:
		return place{Owner: Owner{Tier: InterpreterOrStub}}
	}
	return place{Owner: Owner{Tier: Unplaced}}
}

func tierOfFile(f perf.Frame) Tier {
	switch name := path.Base(f.File); {
	case isInKernel(f):
		return Kernel
	case strings.HasPrefix(name, "libjvm"):
		return VM
	}
	return Native
}
