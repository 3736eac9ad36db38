package run

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/summary"
	"bgvfs/internal/text/row"
)

// This file makes story.txt, which tells the compilations of one method in order, and
// what changed from each to the next. Each kind of row is a type that implements Event.

// Story is what happened to one method, in order.
type Story []StoryRow

// StoryRow is an event of the compilation with a number, which counts from 1. The number is 0
// if the dumps lack the compilation.
type StoryRow struct {
	Number int
	Event  Event
}

// Event is something that happened to a compilation.
type Event interface {
	// fields returns the event as story.txt shows it.
	fields() (kind, what, source string, details []row.Detail)
}

// Compiled says that there was a compilation, and how it ended.
type Compiled struct {
	*Compilation
	// Totals are those of the last IR graph, if there is one.
	Totals summary.Totals
	// Size is that of the machine code in bytes, or 0.
	Size int
	// IsAmbiguous is set if the story is also of other signatures or entries.
	IsAmbiguous bool
}

// Recompiled is one way in which a compilation differs from an earlier compilation.
type Recompiled struct {
	compare.Cause
	// Since is the number of the earlier compilation.
	Since int
}

// Note is a line for the reader that is about no single compilation.
type Note string

const partialLog = "HotSpot's log tells more than can be kept, so its later events are missing"

const withoutLog = "To see which checks failed, run with -XX:+UnlockDiagnosticVMOptions -XX:+LogCompilation -XX:LogFile=DUMPS/hotspot.log"

func (n Note) fields() (kind, what, source string, details []row.Detail) {
	return "#", string(n), "", nil
}

// InOrder returns the compilations of each VM in the order of their ids. The VMs keep the
// order in which they first appear.
func InOrder(all []*Compilation) []*Compilation {
	firstOfVM := map[peers]int{}
	rank := map[*Compilation]int{}
	for i, c := range all {
		vm := c.peers("", "")
		if _, seen := firstOfVM[vm]; !seen {
			firstOfVM[vm] = i
		}
		rank[c] = firstOfVM[vm]
	}
	return slices.SortedStableFunc(slices.Values(all), func(a, b *Compilation) int {
		return cmp.Or(cmp.Compare(rank[a], rank[b]), byNumber(a, b))
	})
}

// StoryOf returns the story of some compilations that have the same Name, and are in order.
func StoryOf(ctx context.Context, all []*Compilation) (story Story, err error) {
	type variant struct {
		method, entry string
		tier          int
	}
	latest := map[variant]int{} // the number of each variant's latest whole compilation
	isAmbiguous := slices.ContainsFunc(all, func(c *Compilation) bool { return c.Method != all[0].Method })
	undumped := newUndumpedQueue(all)
	for i, c := range all {
		story = append(story, undumped.before(all, i)...)
		story = append(story, c.traced.before...)
		number := i + 1
		compiled := Compiled{Compilation: c, IsAmbiguous: isAmbiguous}
		if last := c.Last(); last != nil {
			if compiled.Totals, err = last.totals(ctx); err != nil {
				return nil, err
			}
		}
		if compiled.Size, err = c.CodeBytes(ctx); err != nil {
			return nil, err
		}
		story = append(story, StoryRow{number, compiled})

		// The last graph of a compilation that stopped early differs from any final graph.
		isWhole := c.Last() != nil && c.Outcome != Failed && c.Outcome != Unfinished
		key := variant{c.Method, c.Entry, c.Tier}
		if earlier := latest[key]; isWhole && earlier > 0 {
			causes, err := Causes(ctx, all[earlier-1], c)
			if err != nil {
				return nil, err
			}
			for _, cause := range withoutRepeats(causes) {
				story = append(story, StoryRow{number, Recompiled{cause, earlier}})
			}
		}
		if isWhole {
			latest[key] = number
		}

		ends, err := c.ends(ctx)
		if err != nil {
			return nil, err
		}
		for _, event := range ends {
			story = append(story, StoryRow{number, event})
		}
		story = append(story, c.traced.after...)
	}
	story = append(story, undumped.before(all, len(all))...)
	if !slices.ContainsFunc(all, func(c *Compilation) bool { return c.vm != nil }) {
		story = append(story, StoryRow{Event: Note(withoutLog)})
	}
	if slices.ContainsFunc(all, func(c *Compilation) bool { return c.vm != nil && c.vm.IsPartial }) {
		story = append(story, StoryRow{Event: Note(partialLog)})
	}
	if slices.ContainsFunc(all, func(c *Compilation) bool { return c.traced.isPartial }) {
		story = append(story, StoryRow{Event: Note(partialTrace)})
	}
	return story, nil
}

// withoutRepeats drops each cause that differs from an earlier cause only in its node.
func withoutRepeats(causes []compare.Cause) []compare.Cause {
	seen := map[compare.Cause]bool{}
	return slices.DeleteFunc(causes, func(cause compare.Cause) bool {
		cause.Node = ""
		isRepeat := seen[cause]
		seen[cause] = true
		return isRepeat
	})
}

// ends returns what happened to a compilation after its last graph.
func (c *Compilation) ends(ctx context.Context) (events []Event, err error) {
	deopts, err := c.Deoptimizations(ctx)
	for _, d := range deopts {
		events = append(events, d)
	}
	events = append(events, c.Events...)
	isFailure := func(event Event) bool {
		_, ok := event.(Failure)
		return ok
	}
	if message := cmp.Or(c.Failure, refusalOf(c.logged)); message != "" && !slices.ContainsFunc(events, isFailure) {
		events = append(events, Failure{Message: message})
	}
	return events, err
}

// Text returns story.txt.
func (s Story) Text() (text []byte) {
	for _, r := range s {
		kind, what, source, details := r.Event.fields()
		if _, isNote := r.Event.(Note); isNote {
			text = row.Append(text, kind+" "+what)
			continue
		}
		text = row.AppendDetailed(text, []string{kind, unlessZero(r.Number), what, source}, details...)
	}
	return text
}

func (c Compiled) fields() (kind, what, source string, details []row.Detail) {
	details = []row.Detail{{Key: "id", Value: c.ID}, tierDetail(c.Tier), {Key: "osr", Value: c.Entry}}
	if last := c.Last(); last != nil {
		details = append(details,
			row.Detail{Key: "nodes", Value: strconv.Itoa(last.Nodes())},
			row.Detail{Key: "calls", Value: strconv.Itoa(c.Totals.Calls)},
			row.Detail{Key: "allocs", Value: strconv.Itoa(c.Totals.Allocs)})
	}
	details = append(details, row.Detail{Key: "bytes", Value: unlessZero(c.Size)})
	if c.IsAmbiguous {
		details = append(details, row.Detail{Key: "method", Value: c.Method})
	}
	return "compiled", string(c.Outcome), "", details
}

func (r Recompiled) fields() (kind, what, source string, details []row.Detail) {
	return "changed", string(r.Kind) + " " + r.Label, r.Source, []row.Detail{
		{Key: "since", Value: strconv.Itoa(r.Since)}, {Key: "node", Value: r.Node},
		{Key: "key", Value: r.Key}, {Key: "a", Value: r.Old}, {Key: "b", Value: r.New},
	}
}
