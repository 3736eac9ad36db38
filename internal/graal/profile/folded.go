// This file writes hot.folded. A line is a stack from its outermost frame on, joined by semicolons,
// and then a space and its number of samples.

package profile

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/memo"
	"bgvfs/internal/parallel"
	"bgvfs/internal/source/jfr"
	"bgvfs/internal/text/plain"
)

// Folded returns hot.folded. With several VMs, the first frame names the VM.
func Folded(ctx context.Context, r *run.Run) (text []byte, err error) {
	profiles := profilesOf(r)
	samples := map[string]int{}
	for _, p := range profiles {
		stacks, err := p.stacks(ctx, len(p.perf) > 0, func(o Owner) bool { return o.Tier != Foreign && r.Shows(p.vm, o.Compilation) })
		if err != nil {
			return nil, err
		}
		first := ""
		if len(profiles) > 1 {
			first = frameText(p.vm.Run+" "+p.vm.Process) + ";"
		}
		for stack, count := range stacks {
			samples[first+stack] += count
		}
	}
	for _, stack := range slices.Sorted(maps.Keys(samples)) {
		text = fmt.Appendf(text, "%s %d\n", stack, samples[stack])
	}
	return text, nil
}

// Stacks are the samples that one profiler took of the program's own threads.
type Stacks struct {
	run.Samples
	// Folded has the samples of each stack, which is spelled as in hot.folded.
	Folded map[string]int
}

// StacksOfEachTool returns the stacks that a run shows, first of perf and then of JFR.
func (p *Profile) StacksOfEachTool(ctx context.Context, r *run.Run) (all []Stacks, err error) {
	for _, count := range []func(context.Context) (*Counts, error){p.Counts, p.CountsOfJFR} {
		counts, err := count(ctx)
		if err != nil {
			return nil, err
		}
		if counts.Total == 0 || len(all) > 0 && all[0].Tool == counts.Tool {
			continue
		}
		folded, err := p.stacks(ctx, counts.Tool == Perf, func(o Owner) bool { return !o.IsApart() && r.Shows(p.vm, o.Compilation) })
		if err != nil {
			return nil, err
		}
		all = append(all, Stacks{counts.Samples, folded})
	}
	return all, nil
}

func (p *Profile) stacks(ctx context.Context, isOfPerf bool, isShown func(Owner) bool) (map[string]int, error) {
	f := folder{numbers: map[place]uint32{}, samples: map[string]int{}}
	if err := f.read(ctx, p, isOfPerf, isShown); err != nil {
		return nil, err
	}
	frames, err := f.framesOfPlaces(ctx)
	if err != nil {
		return nil, err
	}
	samples := map[string]int{}
	for key, count := range f.samples {
		var stack []string
		for rest := []byte(key); len(rest) > 0; rest = rest[numberBytes:] {
			stack = append(stack, frames[binary.BigEndian.Uint32(rest)])
		}
		samples[strings.Join(stack, ";")] += count
	}
	return samples, nil
}

const numberBytes = 4

// folder counts the samples of each stack of places.
type folder struct {
	places  []place
	numbers map[place]uint32
	// samples has as its keys the numbers of a stack's places, outermost first.
	samples map[string]int
}

func (f *folder) add(stack []place) {
	key := make([]byte, 0, numberBytes*len(stack))
	for _, at := range slices.Backward(stack) {
		if _, isKnown := f.numbers[at]; !isKnown {
			f.numbers[at] = uint32(len(f.places))
			f.places = append(f.places, at)
		}
		key = binary.BigEndian.AppendUint32(key, f.numbers[at])
	}
	f.samples[string(key)]++
}

func (f *folder) read(ctx context.Context, p *Profile, isOfPerf bool, isShown func(Owner) bool) error {
	if isOfPerf {
		return p.eachOfPerf(ctx, true, func(stack []place) {
			if isShown(stack[0].Owner) {
				f.add(stack)
			}
		})
	}
	return p.eachOfJFR(ctx, func(s jfrSample) {
		if isShown(s.Owner) {
			f.add(s.places())
		}
	})
}

// places returns a place for each frame, which has only a symbol. A guest function takes the place of
// the frames of its interpreter.
func (s jfrSample) places() (stack []place) {
	frames := s.stack
	if isGuest := s.Compilation != nil && s.Compilation.Unit.Guest; isGuest || len(frames) == 0 {
		stack = []place{s.place}
		frames = frames[len(innermostCode(frames)):]
	}
	return append(stack, lists.Map(frames, func(f jfr.Frame) place { return place{symbol: plain.Join(".", f.Class, f.Name)} })...)
}

// framesOfPlaces returns the part of a line that each place stands for.
func (f *folder) framesOfPlaces(ctx context.Context) ([]string, error) {
	groups := slices.Collect(maps.Values(lists.Group(f.places, func(at place) Owner { return at.Owner })))
	traced, err := parallel.Map(ctx, groups, func(ctx context.Context, places []place) (map[place]spot, error) {
		return trace(ctx, places[0].Owner, places)
	})
	frames := make([]string, len(f.places))
	var texts memo.Map[string, string]
	for _, spots := range traced {
		for at, s := range spots {
			names := lists.Map(namesOf(at, s), func(name string) string { return texts.Get(name, func() string { return frameText(name) }) })
			frames[f.numbers[at]] = strings.Join(names, ";")
		}
	}
	return frames, err
}

// namesOf returns the frames of a place, outermost first.
func namesOf(at place, s spot) (names []string) {
	switch {
	case at.Tier == "":
		return []string{at.symbol}
	case at.Method == "":
		return slices.Compact([]string{at.Name(), cmp.Or(at.symbol, at.Name())})
	case at.Compilation != nil && at.Compilation.Unit.Guest:
		names = []string{at.Compilation.Name}
	case len(s.lines) == 0:
		name, _, _ := strings.Cut(at.Method, "(")
		return []string{name}
	}
	for _, line := range slices.Backward(s.lines) {
		names = append(names, cmp.Or(line.Method, path.Base(line.Text())))
	}
	return names
}

// frameText keeps a name from ending its frame or its line.
func frameText(name string) string {
	return strings.ReplaceAll(plain.Escape(ir.WithoutRunDetails(name)), ";", `\x3b`)
}
