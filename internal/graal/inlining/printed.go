// This file gives the calls that remain the reasons that Graal's inliner prints with HotSpotPrintInlining.
// Graal's community edition leaves most refusals out of the optimization log. The lines look like this:
//
//	      @ 11  p.C.g(int):int (115 bytes)   not inlining relevance-based (relevance=0.01, …)
//	    @ 29  p.B.f():void (154 bytes)   trivial (relevance=1.00, …)
//
// A line has the bytecode index and the callee, and is indented by its depth. It comes after the lines of
// the calls within its callee, and does not name its caller. So several sites can fit the same lines, as
// when the parser has inlined a method twice. A site gets only what all the lines that fit it agree on.

package inlining

import (
	"bufio"
	"context"
	"html"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
)

const (
	// maxPrintedBytes bounds the memory for the lines of one compilation.
	maxPrintedBytes = 16 << 20
	// outermostIndent is the column of the "@" of a line of the depth 0.
	outermostIndent = 28
)

// The parts are the indentation with some flags, the bytecode index, the callee, the refusal and the reason.
var printedLine = regexp.MustCompile(`^([ sn]+)@ (-?\d{1,9})  (.*?\)):\S+ \(\d+ bytes\)   (not inlining )?(.*)$`)

// printedSite is what a line tells of its site. It has only the callee's own name, as a line of a
// virtual call names the method of one of the receivers, or the one that is declared.
type printedSite struct {
	bci    int32
	method string
}

// decision is a line of the inliner.
type decision struct {
	printedSite
	isRefusal bool
	reason    string
	// depth is 1 for a call in the graph of the compiled method.
	depth  int
	within decisions
}

func (d *decision) refuses() bool { return d.isRefusal }

// isEarly reports whether the inliner has refused before it has looked into the callee and weighed it.
func (d *decision) isEarly() bool { return d.isRefusal && !strings.Contains(d.reason, "relevance=") }

// decisions are the lines about the calls in one graph. That graph also has the calls of the methods
// that the parser has inlined into it.
type decisions map[printedSite][]*decision

// printedTree is the lines of one compilation.
type printedTree struct {
	// open has the lines that no line of a caller has followed yet.
	open []*decision
	// isParsed has the calls that the parser has inlined anywhere.
	isParsed map[printedSite]bool

	matches []match
	// claims counts the sites that fit the same lines, by the first of those lines.
	claims map[*decision]int
}

// readPrinted returns the lines that HotSpot's log has of a compilation. It returns none if it cannot
// read all, because a missing line would make another line seem certain.
func readPrinted(ctx context.Context, c *run.Compilation) *printedTree {
	tree := &printedTree{isParsed: map[printedSite]bool{}}
	if len(c.Printed) == 0 || lists.Sum(c.Printed, func(e run.Extent) int { return int(e.Length) }) > maxPrintedBytes {
		return tree
	}
	_, content, err := c.VM.Log.Read(ctx)
	if err != nil {
		return tree // The status file tells why a file cannot be read.
	}
	for _, extent := range c.Printed {
		lines := bufio.NewScanner(io.NewSectionReader(content, extent.Offset, extent.Length))
		lines.Buffer(nil, maxPrintedBytes)
		for lines.Scan() {
			tree.addLine(html.UnescapeString(lines.Text()))
		}
		if lines.Err() != nil {
			return new(printedTree)
		}
	}
	return tree
}

func (t *printedTree) addLine(line string) {
	parts := printedLine.FindStringSubmatch(line)
	if parts == nil {
		return
	}
	bci, _ := strconv.Atoi(parts[2])
	d := &decision{printedSite: printedSite{int32(bci), simpleName(parts[3])}, isRefusal: parts[4] != "", reason: parts[5]}
	d.depth = (len(parts[1]) - outermostIndent) / 2
	switch {
	case strings.Contains(d.reason, "(bytecode parsing)"):
		t.isParsed[d.printedSite] = t.isParsed[d.printedSite] || !d.isRefusal
	case d.isEarly():
		d.depth++ // The inliner is still at the depth of the caller.
		t.addEarlyRefusal(d)
	default:
		d.within = t.takeWithin(d.depth)
		t.open = append(t.open, d)
	}
}

// addEarlyRefusal makes one line of the two with which the inliner refuses a call that has several targets.
func (t *printedTree) addEarlyRefusal(d *decision) {
	if last := len(t.open) - 1; last >= 0 && strings.HasPrefix(d.reason, "it is a polymorphic method call") {
		if cause := t.open[last]; cause.isRefusal && cause.printedSite == d.printedSite && cause.depth == d.depth {
			cause.reason = d.reason + "; " + cause.reason
			return
		}
	}
	t.open = append(t.open, d)
}

// takeWithin ends the lines that are deeper than a depth, and returns those that are deeper by one.
func (t *printedTree) takeWithin(depth int) decisions {
	start := len(t.open)
	for start > 0 && t.open[start-1].depth > depth {
		start--
	}
	direct := lists.Where(t.open[start:], func(d *decision) bool { return d.depth == depth+1 })
	t.open = t.open[:start]
	return lists.Group(direct, func(d *decision) printedSite { return d.printedSite })
}

// match is a call that remains, with the lines that may be about it.
type match struct {
	site  *Site
	lines []*decision
}

// explain gives a reason to each call that remains and has none.
func (t *printedTree) explain(tree Tree) {
	if len(t.open) == 0 {
		return
	}
	t.claims = map[*decision]int{}
	t.matchIn([]decisions{t.takeWithin(0)}, tree.Sites)
	for _, m := range t.matches {
		// The inliner prints nothing once the graph is too large, so a call may have no line of its own.
		hasOwnLine := t.claims[m.lines[0]] <= len(m.lines)
		if reason := m.reason(tree.isLogged); hasOwnLine && reason != "" {
			m.site.Reasons = []string{reason}
		}
	}
}

// matchIn takes the sites of one method, and the lines of each graph that they may have been in.
func (t *printedTree) matchIn(graphs []decisions, sites []*Site) {
	isClaimed := map[printedSite]bool{}
	for _, s := range withReplacements(sites) {
		printed := printedSite{s.bci, simpleName(s.Callee)}
		var lines []*decision
		for _, graph := range graphs {
			lines = append(lines, graph[printed]...)
		}
		if len(lines) > 0 && s.Kind != Deleted && !isClaimed[printed] {
			isClaimed[printed] = true
			t.claims[lines[0]]++
		}
		if len(lines) > 0 && s.Call != nil && len(s.Reasons) == 0 && !s.isFallback {
			t.matches = append(t.matches, match{s, lines})
		}
		calleeGraphs := lists.Map(lists.Without(lines, (*decision).refuses), func(d *decision) decisions { return d.within })
		if t.isParsed[printed] {
			calleeGraphs = append(calleeGraphs, graphs...)
		}
		t.matchIn(calleeGraphs, s.Sites)
	}
}

// withReplacements has the calls that replaced a devirtualized call in its place.
func withReplacements(sites []*Site) (flat []*Site) {
	for _, s := range sites {
		if s.Kind == Devirtualized {
			flat = append(flat, withReplacements(s.Sites)...)
		} else {
			flat = append(flat, s)
		}
	}
	return flat
}

// reason returns what the lines tell of the call, or "". isLogged says that the site has the reasons of
// the optimization log. That log has every early refusal, so those are of other sites.
func (m match) reason(isLogged bool) string {
	possible := lists.Without(m.lines, func(d *decision) bool { return isLogged && d.isEarly() })
	if !m.site.isForOtherReceivers { // Any other call that remains was not inlined.
		possible = lists.Where(possible, (*decision).refuses)
	}
	return agreed(lists.Map(possible, func(d *decision) string {
		if d.isRefusal {
			return d.reason
		}
		return forReceivers
	}))
}

var figures = regexp.MustCompile(` \([^()]*\d[^()]*\)`)

// agreed returns the reason that all of some lines give, without its figures if those differ, or else "".
func agreed(reasons []string) string {
	if reasons = slices.Compact(reasons); len(reasons) > 1 {
		reasons = slices.Compact(lists.Map(reasons, func(reason string) string { return figures.ReplaceAllLiteralString(reason, "") }))
	}
	if len(reasons) != 1 {
		return ""
	}
	return reasons[0]
}
