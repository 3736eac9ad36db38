// This file judges a mount by itself: where two views tell one fact, they must agree. It needs no
// other source of truth, so it also runs over the dumps of other releases and of Truffle.

package oracle

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"bgvfs/testdata"
)

var agreementJudge = judge{
	name: "agreement",
	maxBlank: map[string]float64{
		"totals": 0, "timeline": 0, "query": 0, "calls": 0, "story": 0, "traps": 0, "bytes": 0,
		"allocations": 0, "locks": 0,
		// Moves, the prologue and stubs have no line.
		"lines": 0.55,
	},
	judge: judgeAgreement,
}

// TestViewsAgreeInOtherDumps reports only what is wrong, because a folder may lack some views.
func TestViewsAgreeInOtherDumps(t *testing.T) {
	for name, find := range map[string]func(testing.TB, string) []string{"corpus": testdata.Corpus, "cases": testdata.Cases} {
		t.Run(name, func(t *testing.T) {
			r := &realRun{dir: find(t, ".")[0]}
			testdata.Tool(t, "fusermount3")
			r.binary = bgvfsBinary(t)
			r.point = mount(t, r.binary, r.dir)
			r.compilations = realCompilations(t, r.point)
			tallies := agreementJudge.tallies(t, r)
			for _, answer := range slices.Sorted(maps.Keys(tallies)) {
				if answer == "totals" || tallies[answer].judged() > 0 {
					tallies[answer].report(t, answer, 1)
				}
			}
		})
	}
}

// views is what the judge has read of one compilation.
type views struct {
	*realCompilation
	t        *testing.T
	summary  []row // of the last graph
	timeline []map[string]string
	graphs   []string // the directory of the graph of each row of timeline
	story    []row    // the rows that have the compilation's number
}

func judgeAgreement(t *testing.T, r *realRun, tallies map[string]*tally) {
	var all []*views
	stories := map[string][]row{}
	for _, c := range r.compilations {
		if c.columns["nodes"] == "-" {
			continue // It has no IR.
		}
		method := filepath.Dir(c.dir)
		if stories[method] == nil {
			stories[method] = readRows(t, filepath.Join(method, "story.txt"))
		}
		v := &views{
			realCompilation: c, t: t,
			summary:  readRows(t, filepath.Join(c.dir, "summary.txt")),
			timeline: readTable(t, filepath.Join(c.dir, "timeline.tsv")),
			story:    slices.DeleteFunc(slices.Clone(stories[method]), func(r row) bool { return len(r) < 4 || r[1] != filepath.Base(c.dir) }),
		}
		v.graphs = v.findGraphs()
		if v.graphs == nil {
			tallies["timeline"].wrong("%v: graphs.tsv lacks the graphs of timeline.tsv", v)
			continue
		}
		all = append(all, v)
		v.judgeTotals(tallies["totals"])
		v.judgeTimeline(tallies["timeline"])
		v.judgeCalls(tallies["calls"])
		v.judgeStory(tallies["story"], tallies["traps"])
		v.judgeCode(tallies["bytes"], tallies["lines"])
		v.judgeLowering(tallies["allocations"], tallies["locks"])
		v.judgeHistories(tallies["traps"])
	}
	judgeQueries(t, r, all, tallies["query"])
	judgePhasesTable(t, r, all, tallies["timeline"])
	judgeDeoptsTable(t, r, all, tallies["traps"])
}

// agree counts two tellings of a fact as right if they are the same.
func (r *tally) agree(subject any, what, one, other string) {
	if one != other {
		r.wrong("%v: %s: %q, but %q", subject, what, one, other)
		return
	}
	r.right()
}

// agreeAsSets is agree for lists in any order. It shows only the items that the other list lacks.
func (r *tally) agreeAsSets(subject any, what string, one, other []string) {
	if len(one)+len(other) > 0 {
		r.agree(subject, what, surplus(one, other), surplus(other, one))
	}
}

func surplus(items, others []string) string {
	rest := slices.Clone(items)
	for _, other := range others {
		if i := slices.Index(rest, other); i >= 0 {
			rest = slices.Delete(rest, i, i+1)
		}
	}
	return strings.Join(rest, "; ")
}

func ofKind(rows []row, kind string) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r[0] != kind })
}

// total returns the figure of a total row.
func total(rows []row, name string) string {
	for _, r := range ofKind(rows, "total") {
		if r[1] == name {
			return r[2]
		}
	}
	return ""
}

// spread returns at most count items, at equal distances, and among them the last.
func spread[T any](items []T, count int) (chosen []T) {
	for i := len(items) - 1; i >= 0; i -= 1 + (len(items)-1)/count {
		chosen = append(chosen, items[i])
	}
	return chosen
}

// findGraphs returns the directory of the graph of each row of timeline.tsv. Those graphs are the
// least nested ones that have the rows' titles and sizes, from the compilation's first group on.
func (v *views) findGraphs() []string {
	group, err := filepath.EvalSymlinks(filepath.Join(v.dir, "dump"))
	testdata.Must(v.t, err)
	dump := group
	for !exists(filepath.Join(dump, "graphs.tsv")) && dump != "/" {
		dump = filepath.Dir(dump)
	}
	byDepth := map[int][]string{}
	hasBegun := false
	for _, g := range readTable(v.t, filepath.Join(dump, "graphs.tsv")) {
		dir := filepath.Join(dump, g["path"])
		depth := strings.Count(dir, "/")
		found := len(byDepth[depth])
		hasBegun = hasBegun || strings.HasPrefix(dir, group+"/")
		if hasBegun && found < len(v.timeline) && titleAndSize(g) == titleAndSize(v.timeline[found]) {
			byDepth[depth] = append(byDepth[depth], dir)
		}
	}
	for _, depth := range slices.Sorted(maps.Keys(byDepth)) {
		if len(byDepth[depth]) == len(v.timeline) {
			return byDepth[depth]
		}
	}
	return nil
}

// titleAndSize identifies a graph in either table. Only timeline.tsv cuts a long title, and writes an empty one as "-".
func titleAndSize(g map[string]string) string {
	return fmt.Sprintf("%.100s %s", cmp.Or(g["title"], "-"), g["nodes"])
}

// graphRows reads a file of the graph of a row of timeline.tsv.
func (v *views) graphRows(step map[string]string, file string) []row {
	return readRows(v.t, filepath.Join(v.graphs[number(v.t, step["index"])], file))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// judgeTotals compares the totals of summary.txt with its rows, compilations.tsv and sources.txt.
func (v *views) judgeTotals(result *tally) {
	for _, r := range ofKind(v.summary, "total")[1:] {
		result.agree(v, "the total and the rows of "+r[1], r[2], strconv.Itoa(len(ofKind(v.summary, r[1]))))
	}
	for column, kind := range map[string]string{"nodes": "node", "calls": "call", "allocs": "alloc", "boxes": "box", "deopts": "deopt"} {
		result.agree(v, column+" in compilations.tsv and summary.txt", v.columns[column], total(v.summary, kind))
	}
	sources := readRows(v.t, filepath.Join(v.dir, "sources.txt"))
	if len(sources) < 2 {
		return // The graph has no positions.
	}
	for column, kind := range map[string]string{"nodes": "node", "calls": "call", "allocs": "alloc", "deopts": "deopt", "guards": "guard"} {
		sum := 0
		for i, frame := range sources[1:] {
			if name := frame[slices.Index(sources[0], "frame")]; i == 0 || !strings.ContainsAny(name[:1], " >[") {
				sum += number(v.t, frame[slices.Index(sources[0], column)])
			}
		}
		result.agree(v, column+" in sources.txt and summary.txt", strconv.Itoa(sum), total(v.summary, kind))
	}
}

// judgeTimeline compares timeline.tsv with compilations.tsv, and some of its rows with their graphs.
func (v *views) judgeTimeline(result *tally) {
	peak := 0
	for _, step := range v.timeline {
		peak = max(peak, number(v.t, step["nodes"]))
	}
	result.agree(v, "peak in compilations.tsv and timeline.tsv", v.columns["peak"], strconv.Itoa(peak))
	for _, step := range spread(v.timeline, 2) {
		summary := v.graphRows(step, "summary.txt")
		for column, kind := range map[string]string{"nodes": "node", "calls": "call", "allocs": "alloc"} {
			result.agree(v, column+" in timeline.tsv and summary.txt of graph "+step["index"], step[column], total(summary, kind))
		}
		diff := v.graphRows(step, "diff.txt")
		for _, column := range []string{"added", "removed", "changed"} {
			result.agree(v, column+" in timeline.tsv and diff.txt of graph "+step["index"], step[column], total(diff, column))
		}
	}
}

// judgePhasesTable compares phases.tsv with the sums of all timelines.
func judgePhasesTable(t *testing.T, r *realRun, all []*views, result *tally) {
	sums := map[[2]string]int{}
	columns := []string{"added", "removed", "growth"}
	for _, v := range all {
		for _, step := range v.timeline {
			sums[[2]string{step["title"], "times"}]++
			for _, column := range columns {
				sums[[2]string{step["title"], column}] += number(t, step[column])
			}
		}
	}
	for _, phase := range readTable(t, filepath.Join(r.point, "dumps", "phases.tsv")) {
		for _, column := range append(columns, "times") {
			sum := sums[[2]string{phase["phase"], column}]
			result.agree(phase["phase"], column+" in phases.tsv and the timelines", phase[column], strconv.Itoa(sum))
		}
	}
}

// judgeQueries compares the nodes that bgvfs query finds of each kind with the rows of summary.txt.
func judgeQueries(t *testing.T, r *realRun, all []*views, result *tally) {
	dumps, err := filepath.EvalSymlinks(filepath.Join(r.point, "dumps"))
	testdata.Must(t, err)
	index := t.TempDir()
	for _, kind := range []string{"call", "runtime", "alloc", "virtual", "box", "loop", "branch", "guard", "deopt", "lock"} {
		output, err := exec.CommandContext(t.Context(), r.binary, "query", "--index", index, r.dir, "@graph=last", "@kind="+kind).Output()
		// The status is 1 if nothing matches, and 2 if a dump is damaged.
		if exit := new(exec.ExitError); !errors.As(err, &exit) {
			testdata.Must(t, err)
		}
		found := map[string][]string{} // under each group that holds the graph
		for line := range strings.Lines(string(output)) {
			fields := strings.SplitN(line, "\t", 3)
			for group := filepath.Dir(fields[0]); group != "." && group != "/"; group = filepath.Dir(group) {
				found[group] = append(found[group], fields[1])
			}
		}
		for _, v := range all {
			group := strings.TrimPrefix(filepath.Dir(v.graphs[len(v.graphs)-1]), dumps+"/")
			var ids []string
			for _, r := range ofKind(v.summary, kind) {
				id, _ := splitName(r[1])
				ids = append(ids, id)
			}
			result.agreeAsSets(v, kind+" in query and summary.txt", found[group], slices.Compact(ids))
		}
	}
}

// judgeCalls compares the calls that remain in inlining.txt with those of summary.txt.
func (v *views) judgeCalls(result *tally) {
	var inTree, inSummary []string
	for _, site := range readRows(v.t, filepath.Join(v.dir, "inlining.txt")) {
		if node := site.detail("node"); node != "" {
			kind := site[0]
			if site.detail("tier") != "" {
				kind = "direct" // A guest call may be indirect, but the Java method that makes it is known.
			}
			inTree = append(inTree, fmt.Sprint(row{node, kind, site[2], site.detail("freq"), site.detail("measured")}))
		}
	}
	for _, call := range ofKind(v.summary, "call") {
		kind := "direct"
		if call.detail("kind") == "Virtual" || call.detail("kind") == "Interface" {
			kind = "indirect"
		}
		inSummary = append(inSummary, fmt.Sprint(row{call[1], kind, call[3], call.detail("freq"), call.detail("measured")}))
	}
	result.agreeAsSets(v, "calls in inlining.txt and summary.txt", inTree, inSummary)
}

// judgeStory compares story.txt with compilations.tsv.
func (v *views) judgeStory(figures, traps *tally) {
	compiled := ofKind(v.story, "compiled")
	if len(compiled) != 1 {
		figures.wrong("%v: story.txt has %d compiled rows for it", v, len(compiled))
		return
	}
	figures.agree(v, "outcome in story.txt and compilations.tsv", compiled[0][2], v.columns["outcome"])
	for _, column := range []string{"id", "tier", "nodes", "calls", "allocs", "bytes"} {
		figures.agree(v, column+" in story.txt and compilations.tsv", cmp.Or(compiled[0].detail(column), "-"), v.columns[column])
	}
	if v.columns["traps"] == "-" {
		return
	}
	times := 0
	for _, deopt := range ofKind(v.story, "deopt") {
		times += number(v.t, deopt.detail("times"))
		// The VM's debug id names a row of summary.txt, whose source the story may know better.
		for _, check := range ofKind(v.summary, "deopt") {
			if debugID(check) == deopt.detail("debugId") && check[2] == deopt[2] && check[3] != "-" && deopt[3] != "-" {
				traps.agree(v, "the source of a trap in story.txt and summary.txt", deopt[3], check[3])
			}
		}
	}
	traps.agree(v, "traps in story.txt and compilations.tsv", strconv.Itoa(times), v.columns["traps"])
}

// judgeDeoptsTable compares how often each check failed by deopts.tsv and by the stories. The
// table also has the traps of compilations that were not dumped, so it is compared only for the
// methods whose stories have none of those.
func judgeDeoptsTable(t *testing.T, r *realRun, all []*views, result *tally) {
	type check struct{ method, reason, source string }
	inStories := map[check]int{}
	inTable := map[check]int{}
	isWhollyDumped := map[string]bool{}
	for _, v := range all {
		story := testdata.Read(t, filepath.Join(v.dir, "..", "story.txt"))
		isWhollyDumped[v.columns["method"]] = !strings.Contains(string(story), "\ndeopt\t-\t")
		for _, deopt := range ofKind(v.story, "deopt") {
			inStories[check{v.columns["method"], deopt[2], deopt[3]}] += number(t, deopt.detail("times"))
		}
	}
	for _, failed := range readTable(t, filepath.Join(r.point, "dumps", "deopts.tsv")) {
		inTable[check{failed["method"], failed["reason"], failed["source"]}] += number(t, failed["times"])
	}
	either := maps.Clone(inStories)
	maps.Copy(either, inTable)
	for c := range either {
		if isWhollyDumped[c.method] {
			result.agree(c, "times in deopts.tsv and story.txt", strconv.Itoa(inTable[c]), strconv.Itoa(inStories[c]))
		}
	}
}

var (
	instructionInListing = regexp.MustCompile(`(?m)^ +(0x[0-9a-f]+)  .*$`)
	lineInListing        = regexp.MustCompile(`;.*?([^ ,;/]+\.\w+:\d+)(?: in \S+)?$`)
	addedByVM            = regexp.MustCompile(`padding| hlt| mov rbx, 0\b`) // The last starts the stub of a static call.
	lineInSource         = regexp.MustCompile(`[^ (/]+\.\w+:\d+`)
)

// keyed reads a file whose lines are as "key: value".
func (v *views) keyed(file string) map[string]string {
	values := map[string]string{}
	for _, line := range readRows(v.t, filepath.Join(v.dir, file)) {
		key, value, _ := strings.Cut(line[0], ": ")
		values[key] = cmp.Or(values[key], value)
	}
	return values
}

// judgeCode compares the sizes of the code, and the lines of some instructions in asm.txt and at/.
func (v *views) judgeCode(sizes, lines *tally) {
	if size := v.keyed("info")["bytes"]; size != "" || v.columns["bytes"] != "-" {
		sizes.agree(v, "bytes in info and compilations.tsv", size, v.columns["bytes"])
	}
	if !exists(filepath.Join(v.dir, "asm.txt")) {
		return
	}
	instructions := instructionInListing.FindAllStringSubmatch(string(testdata.Read(v.t, filepath.Join(v.dir, "asm.txt"))), -1)
	if len(instructions) == 0 {
		return
	}
	// The code ends with the listing, or where the VM has added padding and stubs of its own.
	size := number(v.t, v.columns["bytes"])
	last := v.keyed(fmt.Sprintf("at/%x", size-1))["instruction"]
	next := v.keyed(fmt.Sprintf("at/%x", size))["instruction"]
	if last == "" || next != "" && !addedByVM.MatchString(next) {
		sizes.wrong("%v: the code does not end after %d bytes, between %q and %q", v, size, last, next)
	} else {
		sizes.right()
	}
	for _, instruction := range spread(instructions, 6) {
		at := v.keyed("at/" + instruction[1])
		explained := lineInSource.FindString(at["source"])
		if at["only the nearest"] != "" {
			explained = "" // It is not the instruction's own.
		}
		listed := ""
		if match := lineInListing.FindStringSubmatch(instruction[0]); match != nil {
			listed = match[1]
		}
		if listed == "" && explained == "" {
			lines.blank()
			continue
		}
		lines.agree(v, "the line in asm.txt and at/"+instruction[1], listed, explained)
	}
}

// judgeLowering compares the allocations and locks after the mid tier, where each is one node,
// with those of the last graph, where each is the code of a snippet.
func (v *views) judgeLowering(allocations, locks *tally) {
	mid := slices.IndexFunc(v.timeline, func(step map[string]string) bool { return strings.EqualFold(step["title"], "After mid tier") })
	if mid < 0 || v.columns["outcome"] != "done" {
		return
	}
	before := v.withoutDeadBranches(v.graphRows(v.timeline[mid], "summary.txt"), v.timeline[mid+1:])
	if was, is := describeAllocations(before), describeAllocations(v.summary); len(was) == len(is) && onlyTypesAreHidden(was, is) {
		allocations.blank() // Lowering has hidden a type.
	} else {
		allocations.agreeAsSets(v, "allocations after the mid tier and at the end", was, is)
	}
	locks.agree(v, "locks after the mid tier and at the end", strconv.Itoa(len(ofKind(before, "lock"))), total(v.summary, "lock"))
	for kind, result := range map[string]*tally{"alloc": allocations, "lock": locks} {
		// A node without a source gets that of its snippet.
		if known := sourcesOf(before, kind); len(known) > 0 {
			result.agree(v, "sources of "+kind+" rows that are lost after the mid tier", surplus(known, sourcesOf(v.summary, kind)), "")
		}
	}
}

// withoutDeadBranches drops the allocations and locks that the low tier has removed together with their
// branches. An allocation counts as removed if a later diff.txt says so and no allocating call is left
// without its row, and a lock if the calls of the slow path are as few as the last graph's locks.
func (v *views) withoutDeadBranches(before []row, later []map[string]string) []row {
	calls := func(routine string) int {
		return len(slices.DeleteFunc(ofKind(v.summary, "runtime"), func(r row) bool { return !strings.HasPrefix(r[2], routine) }))
	}
	lacks := func(kind string) bool { return len(ofKind(v.summary, kind)) < len(ofKind(before, kind)) }
	for _, step := range later {
		if !lacks("alloc") || calls("new_") > 0 {
			break
		}
		for _, gone := range ofKind(v.graphRows(step, "diff.txt"), "eliminated") {
			before = slices.DeleteFunc(before, func(r row) bool { return r[0] == "alloc" && r[1] == gone[1] })
		}
	}
	if lacks("lock") && calls("monitorenter") == len(ofKind(v.summary, "lock")) {
		before = append(slices.DeleteFunc(before, func(r row) bool { return r[0] == "lock" }), ofKind(v.summary, "lock")...)
	}
	return before
}

// onlyTypesAreHidden reports whether some allocations differ from the earlier ones, and all of those have no type.
func onlyTypesAreHidden(was, is []string) bool {
	typed := slices.DeleteFunc(slices.Clone(is), func(alloc string) bool { return strings.HasPrefix(alloc, "? ") })
	return surplus(is, was) != "" && surplus(typed, was) == ""
}

func describeAllocations(summary []row) (all []string) {
	for _, alloc := range ofKind(summary, "alloc") {
		cause, _, _ := strings.Cut(alloc.detail("cause"), " ")
		all = append(all, fmt.Sprintf("%s escapes=%t cause=%s", alloc[2], alloc.detail("escapes") != "", cause))
	}
	return all
}

func sourcesOf(summary []row, kind string) (known []string) {
	for _, r := range ofKind(summary, kind) {
		if r[3] != "-" {
			known = append(known, r[3])
		}
	}
	return known
}

// judgeHistories holds that the history of a debug id leads to its deoptimization only if the node
// with that id is such a check. It follows the ids of RuntimeConstraint, the reason that snippets give.
func (v *views) judgeHistories(result *tally) {
	ids := map[string]bool{}
	for _, deopt := range ofKind(v.summary, "deopt") {
		if id := deopt.detail("debugId"); id != "" && deopt[2] == "RuntimeConstraint" {
			ids[id] = true
		}
	}
	for id := range ids {
		path := filepath.Join(v.graphs[0], "..", "history", id)
		if !exists(path) {
			continue
		}
		events := readRows(v.t, path)
		added := slices.IndexFunc(events, func(event row) bool { return event[2] == "added" })
		if added < 0 {
			continue // No dumped graph has the node.
		}
		node := events[added]
		isSuchCheck := strings.Contains(node[4], "RuntimeConstraint")
		leadsToIt := slices.ContainsFunc(events, func(event row) bool { return event[2] == "deopt" && event[4] == "RuntimeConstraint" })
		switch {
		case leadsToIt && !isSuchCheck:
			result.wrong("%v: history/%s takes a RuntimeConstraint for %v", v, id, node)
		case isSuchCheck && !leadsToIt:
			result.blank()
		default:
			result.right()
		}
	}
}
