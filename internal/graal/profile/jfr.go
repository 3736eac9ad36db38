// This file joins a recording of JFR.
//
// A sample has frames, and neither an address nor the id of a compilation. Its first frame that is
// not inlined names the method that was compiled. The time then leaves some of that method's code, and
// Graal's code is left only if its graph has the sample's inlined frames.

package profile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"bgvfs/internal/graal/hotspot"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/source/jfr"
)

// JFRKind is a recording of the JDK Flight Recorder, or of async-profiler.
var JFRKind = &run.Kind{
	Name:       "JFR profile",
	Recognises: func(_ string, head []byte) bool { return jfr.Recognises(head) },
	IsProfile:  true,
	NewScanner: func() run.Scanner { return new(jfrFacts) },
	Peek:       func(io.Reader) (run.Heading, error) { return run.Heading{WhyNoDumps: whyNoDumps}, nil },
	Join:       joinJFR,
}

// jfrFacts are what tells whether the file is of a certain VM.
type jfrFacts struct {
	run.Anonymous
	Process       string
	Started       time.Time
	HasSeveralVMs bool
	// Without JVMCI the VM cannot have used Graal.
	HasJVMCI           bool
	SeesOnlySafepoints bool
	// Sampled is in seconds since 1970.
	Sampled period
	// Allocations is the one kind of event by which allocations are counted.
	Allocations jfr.Kind
	// MarksInlining is false for async-profiler, whose allocations do not tell which frames are inlined.
	MarksInlining bool
	Fault         string
}

// Facts implements run.Scanner.
func (f *jfrFacts) Facts() run.Facts { return f }

// Problem implements run.Ending.
func (f *jfrFacts) Problem() string { return f.Fault }

// ReadOn implements run.Scanner.
func (f *jfrFacts) ReadOn(r io.Reader) {
	err := jfr.Read(r, func(e jfr.Event) error {
		f.note(e)
		return nil
	})
	if err != nil {
		f.Fault = err.Error()
	}
}

var namesJVMCI = regexp.MustCompile(`(?i)jvmci|graal`)

func (f *jfrFacts) note(e jfr.Event) {
	if e.Kind != jfr.Information {
		f.Sampled.add(float64(e.Time.UnixMicro()) / 1e6)
	}
	if e.Kind == jfr.AllocationSample || e.Kind == jfr.BufferAllocation && len(innermostCode(e.Stack)) > 1 {
		f.MarksInlining = true
	}
	switch {
	case e.Kind == jfr.AllocationSample, e.Kind == jfr.BufferAllocation && f.Allocations == 0:
		f.Allocations = e.Kind
	case e.Kind == jfr.Information && e.Process > 0:
		process := strconv.FormatInt(e.Process, 10)
		f.HasSeveralVMs = f.HasSeveralVMs || f.Process != "" && (f.Process != process || !f.Started.Equal(e.Started))
		f.Process = process
		f.Started = e.Started
		f.HasJVMCI = namesJVMCI.MatchString(e.Version + e.Arguments)
		f.SeesOnlySafepoints = !strings.Contains(e.Arguments, "+DebugNonSafepoints") && !strings.Contains(e.Arguments, "asyncProfiler")
	}
}

func joinJFR(ctx context.Context, vm *run.VM, f *run.File) error {
	facts, _, err := run.FactsOf[*jfrFacts](ctx, f)
	if err != nil {
		return err
	}
	if err := facts.refusalFor(vm); err != nil {
		return err
	}
	p := orNew(vm)
	for _, other := range p.jfr {
		joined, _, err := run.FactsOf[*jfrFacts](ctx, other)
		if err != nil {
			return err
		}
		if !joined.Started.Equal(facts.Started) {
			return errAnotherTime
		}
		if err := refuseRepeat(facts.Sampled, joined.Sampled, other); err != nil {
			return err
		}
	}
	p.jfr = append(p.jfr, f)
	vm.Profile = p
	vm.Process = facts.Process
	return nil
}

var errAnotherTime = errors.New("its process has the id of the VM, but ran at another time")

// maxStartup is how long a VM may take from starting its log's clock to the time that JFR calls its start.
const maxStartup = 5 * time.Second

func (f *jfrFacts) refusalFor(vm *run.VM) error {
	switch {
	case f.Sampled == period{} && f.Fault != "":
		return errors.New("it has no sample, and is " + f.Fault)
	case f.Sampled == period{}:
		return errors.New("it has no sample of time or of allocation")
	case f.HasSeveralVMs:
		return errors.New("it holds the recordings of several VMs: part them with jfr disassemble")
	case vm.IsBlank():
		return nil
	case f.Process == "":
		return errors.New("it does not name its VM, so it may be of another run: enable the event jdk.JVMInformation")
	case vm.Process == "":
		return errUnnamedVM
	case f.Process != vm.Process:
		return fmt.Errorf("it is of process %s, and the VM is process %s", f.Process, vm.Process)
	case vm.Started.IsZero() && !vm.BeganDumping(f.Started.Add(-maxStartup), time.Unix(int64(f.Sampled.Last)+1, 0)):
		return errAnotherTime
	case !vm.Started.IsZero() && (f.Started.Sub(vm.Started) < -100*time.Millisecond || f.Started.Sub(vm.Started) > maxStartup):
		return errAnotherTime
	}
	return nil
}

// SeesOnlySafepoints reports whether the VM kept so little of its code's origin that JFR's lines may be wrong.
func (p *Profile) SeesOnlySafepoints(ctx context.Context) (bool, error) {
	if len(p.jfr) == 0 {
		return false, nil
	}
	facts, _, err := run.FactsOf[*jfrFacts](ctx, p.jfr[0])
	return err == nil && facts.SeesOnlySafepoints, err
}

// eachEvent calls use for the events of all recordings, with the facts of each event's file.
func (p *Profile) eachEvent(ctx context.Context, use func(jfr.Event, *jfrFacts) error) error {
	for _, f := range p.jfr {
		facts, content, err := run.FactsOf[*jfrFacts](ctx, f)
		if err != nil {
			return err
		}
		err = jfr.Read(run.FromStart(content), func(e jfr.Event) error { return errors.Join(ctx.Err(), use(e, facts)) })
		if err != nil && err.Error() != facts.Fault {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
	}
	return nil
}

// jfrSample is a sample of time. Its stack is nil if it is counted apart.
type jfrSample struct {
	place
	stack []jfr.Frame
}

func (p *Profile) eachOfJFR(ctx context.Context, use func(jfrSample)) error {
	m, err := p.codeMap(ctx)
	if err != nil {
		return err
	}
	placer := &jfrPlacer{code: m}
	return p.eachEvent(ctx, func(e jfr.Event, _ *jfrFacts) error {
		if e.Kind != jfr.ExecutionSample {
			return nil
		}
		if tier := ofThread(e.Thread); tier != "" {
			use(jfrSample{place: place{Owner: Owner{Tier: tier}}})
			return nil
		}
		at, err := placer.placeOf(ctx, e)
		use(jfrSample{at, e.Stack})
		return err
	})
}

type jfrPlacer struct {
	code   *codeMap
	names  methodNames
	chains map[*run.Compilation]map[chain]bool
}

// innermostCode returns the frames that the innermost piece of code stands for, or nil if the stack is cut within them.
func innermostCode(stack []jfr.Frame) []jfr.Frame {
	return stack[:1+slices.IndexFunc(stack, func(f jfr.Frame) bool { return f.Type != jfr.Inlined })]
}

// running returns the code that may have been running an event's frame.
func (p *jfrPlacer) running(e jfr.Event, root jfr.Frame) []*code {
	all := p.code.running(signatureOf(root.Method), e.Time.Sub(p.code.Started).Seconds())
	if root.Type == jfr.OfC1 {
		return lists.Where(all, func(c *code) bool { return c.Compiler == hotspot.C1 })
	}
	return all
}

func (p *jfrPlacer) placeOf(ctx context.Context, e jfr.Event) (place, error) {
	frames := innermostCode(e.Stack)
	if len(frames) == 0 {
		return place{Owner: Owner{Tier: Unplaced}, line: innermostLine(e.Stack)}, nil
	}
	root := frames[len(frames)-1]
	switch root.Type {
	case jfr.Interpreted:
		return place{Owner: Owner{Tier: Interpreter}, line: innermostLine(frames)}, nil
	case jfr.OfVM:
		return place{Owner: Owner{Tier: VM}}, nil
	case jfr.OfKernel:
		return place{Owner: Owner{Tier: Kernel}}, nil
	case jfr.Compiled, jfr.OfC1:
	default:
		return place{Owner: Owner{Tier: Native}}, nil
	}
	at := place{Owner: Owner{Tier: Compiled, Method: p.names.of(root.Method)}, chain: chainOfFrames(frames), line: innermostLine(frames)}
	candidates, err := p.fitting(ctx, ownersOf(p.running(e, root)), at.chain, frames)
	if len(candidates) > 0 && commonOwner(candidates).Method != "" {
		at.Owner = commonOwner(candidates)
	}
	return at, err
}

// fitting leaves out of several owners each compilation whose graph lacks a chain. The code at a method's
// entry has a frame, but no node.
func (p *jfrPlacer) fitting(ctx context.Context, owners []Owner, wanted chain, frames []jfr.Frame) (fitting []Owner, err error) {
	if isEntry := len(frames) == 1 && frames[0].BCI <= 0; isEntry || len(owners) < 2 {
		return owners, nil
	}
	for _, owner := range owners {
		chains, err := p.chainsIn(ctx, owner.Compilation)
		if err != nil {
			return nil, err
		}
		if chains == nil || chains[wanted] {
			fitting = append(fitting, owner)
		}
	}
	return fitting, nil
}

// chainsIn returns nil if the dump cannot tell which chains a compilation has.
func (p *jfrPlacer) chainsIn(ctx context.Context, c *run.Compilation) (map[chain]bool, error) {
	if chains, isKnown := p.chains[c]; isKnown {
		return chains, nil
	}
	g, err := finalGraph(ctx, c)
	if g == nil {
		return nil, err
	}
	if p.chains == nil {
		p.chains = map[*run.Compilation]map[chain]bool{}
	}
	p.chains[c] = allChainsIn(g)
	return p.chains[c], nil
}
