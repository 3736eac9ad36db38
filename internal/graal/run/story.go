package run

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"bgvfs/internal/graal/compare"
	"bgvfs/internal/graal/summary"
	"bgvfs/internal/lists"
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
	// Which tells the method from others in the story that have the same name and parameters.
	Which string
}

// Recompiled is one way in which a compilation differs from an earlier compilation.
type Recompiled struct {
	compare.Cause
	// Since is the number of the earlier compilation.
	Since int
}

// Note is a line for the reader that is about no single compilation.
type Note string

const withoutLog = "To see which checks failed, run with -XX:+UnlockDiagnosticVMOptions -XX:+LogCompilation -XX:LogFile=DUMPS/hotspot.log"

func (n Note) fields() (kind, what, source string, details []row.Detail) {
	return "#", string(n), "", nil
}

// WithUndumped returns some listed compilations that have the same Name, together with the unlisted
// compilations of that Name by the same VMs. All are in order.
func WithUndumped(listed []*Compilation) []*Compilation {
	all := slices.Clone(listed)
	type method struct {
		vm   *VM
		name string
	}
	for _, c := range lists.DistinctBy(listed, func(c *Compilation) method { return method{c.VM, c.Name} }) {
		all = append(all, c.VM.unlistedByName[c.Name]...)
	}
	return InOrder(all)
}

// StoryOf returns the story of some compilations that have the same Name, and are in order.
func StoryOf(ctx context.Context, all []*Compilation) (Story, error) {
	listed := lists.Where(all, (*Compilation).isListed)
	methods, err := Methods(ctx, listed)
	if err != nil {
		return nil, err
	}
	t := teller{methods: methods, latest: map[variant]int{}}
	distinct := lists.DistinctBy(listed, func(c *Compilation) MethodKey { return methods[c] })
	namesakes := lists.Group(distinct, func(c *Compilation) string { return c.Method })
	for _, c := range all {
		compiled := Compiled{Compilation: c, IsAmbiguous: len(namesakes) > 1}
		if len(namesakes[c.Method]) > 1 {
			compiled.Which = c.mark(ctx)
		}
		if err := t.tell(ctx, compiled); err != nil {
			return nil, err
		}
	}
	for _, note := range notesOn(all) {
		t.story = append(t.story, StoryRow{Event: Note(note)})
	}
	return t.story, nil
}

// StoryVersion returns a number that changes when the story of some compilations may.
func StoryVersion(all []*Compilation) uint64 {
	text := fmt.Append(nil, notesOn(all))
	for i, c := range all {
		startsVM := i > 0 && c.VM != all[i-1].VM
		text = fmt.Appendln(text, c.Version(), c.Entry, c.Identity, startsVM)
	}
	return xxh3.Hash(text)
}

// notesOn says what the files of some compilations' VMs cannot tell.
func notesOn(all []*Compilation) (notes []string) {
	if !slices.ContainsFunc(all, func(c *Compilation) bool { return c.VM.Log != nil }) {
		notes = append(notes, withoutLog)
	}
	for _, c := range all {
		for _, caveat := range c.VM.Caveats {
			notes = lists.AppendNew(notes, caveat)
		}
	}
	return notes
}

// teller adds one compilation after another to a story.
type teller struct {
	story    Story
	numbered []*Compilation
	methods  map[*Compilation]MethodKey
	// latest has the number of each variant's latest whole compilation.
	latest map[variant]int
}

// variant is what a compilation shares with the earlier compilation that it is compared with.
type variant struct {
	method MethodKey
	tier   int
}

func (t *teller) tell(ctx context.Context, c Compiled) error {
	number := 0
	if c.IsDumped() {
		t.numbered = append(t.numbered, c.Compilation)
		number = len(t.numbered)
	}
	measured, err := c.measure(ctx)
	if err != nil {
		return err
	}
	c.Totals = measured.Totals
	c.Size = measured.codeBytes
	t.story = append(t.story, StoryRow{number, c})
	// The last graph of a compilation that stopped early differs from any final graph.
	if c.Last() != nil && c.Outcome != Failed && c.Outcome != Unfinished {
		if err := t.tellChanges(ctx, number); err != nil {
			return err
		}
	}
	ends, err := c.ends(ctx)
	for _, event := range ends {
		t.story = append(t.story, StoryRow{number, event})
	}
	return err
}

// tellChanges compares a compilation with the previous one of the same method.
func (t *teller) tellChanges(ctx context.Context, number int) error {
	c := t.numbered[number-1]
	key := variant{t.methods[c], c.Tier}
	earlier := t.latest[key]
	t.latest[key] = number
	if earlier == 0 {
		return nil
	}
	causes, err := causesBetween(ctx, t.numbered[earlier-1], c)
	for _, cause := range withoutRepeats(causes) {
		t.story = append(t.story, StoryRow{number, Recompiled{cause, earlier}})
	}
	return err
}

// ends returns what happened to a compilation after its last graph.
func (c *Compilation) ends(ctx context.Context) (events []Event, err error) {
	deopts, err := c.Deoptimizations(ctx)
	for _, d := range deopts {
		events = append(events, d)
	}
	events = append(events, c.Events...)
	if c.Failure != "" && !slices.ContainsFunc(events, isFailure) {
		events = append(events, Failure{Message: c.Failure})
	}
	if c.Abandoned != "" {
		events = append(events, abandoned(c.Abandoned))
	}
	return events, err
}

// withoutRepeats drops each cause that differs from an earlier cause only in its node.
func withoutRepeats(causes []compare.Cause) []compare.Cause {
	return lists.DistinctBy(causes, func(cause compare.Cause) compare.Cause {
		cause.Node = ""
		return cause
	})
}

// Text returns story.txt.
func (s Story) Text() (text []byte) {
	for _, r := range s {
		kind, what, source, details := r.Event.fields()
		if _, isNote := r.Event.(Note); isNote {
			text = row.Append(text, kind+" "+what)
			continue
		}
		text = row.AppendDetailed(text, []string{kind, row.UnlessZero(r.Number), what, source}, details...)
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
	details = append(details, row.Detail{Key: "bytes", Value: row.UnlessZero(c.Size)})
	if !c.IsDumped() {
		details = append(details, row.Detail{Key: "dumped", Value: "no"})
	}
	if c.IsAmbiguous && c.isListed() {
		details = append(details, row.Detail{Key: "method", Value: c.Method})
	}
	return "compiled", string(c.Outcome), "", append(details, row.Detail{Key: "which", Value: c.Which})
}

func (r Recompiled) fields() (kind, what, source string, details []row.Detail) {
	return "changed", string(r.Kind) + " " + r.Label, r.Source, []row.Detail{
		{Key: "since", Value: strconv.Itoa(r.Since)}, {Key: "node", Value: r.Node},
		{Key: "key", Value: r.Key}, {Key: "a", Value: r.Old}, {Key: "b", Value: r.New},
	}
}
