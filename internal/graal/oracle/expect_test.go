// This file judges query --expect 0 by the summary of each compilation's last graph. A guard against
// something that the summary shows must never pass, however its writer names the thing: as an earlier
// graph does, or with a slip. What a refusal offers must fail the guard. The guide's guards must
// pass if the summary lacks the thing.

package oracle

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bgvfs/testdata"
)

var expectJudge = judge{
	name: "expect",
	// A type that is not allocated is refused if it is a near miss of one that is, as int[] is of int[][].
	maxBlank: map[string]float64{"present": 0, "offers": 0, "absent": 0, "absent type": 0.05},
	judge:    judgeGuards,
}

// guarded is something that engineers keep out of compiled code.
type guarded struct {
	// guide has the terms that the guide gives for it.
	guide []string
	is    func(row) bool
}

func isOfKind(kind string) func(row) bool { return func(r row) bool { return r[0] == kind } }

var guardedThings = []guarded{
	{[]string{"@kind=alloc"}, isOfKind("alloc")},
	{[]string{"@kind=lock"}, isOfKind("lock")},
	{[]string{"@kind=box"}, isOfKind("box")},
	{[]string{"@kind=call"}, isOfKind("call")},
	{[]string{"@subject=BoundsCheckException"}, func(r row) bool {
		return slices.Contains([]string{"guard", "deopt", "runtime"}, r[0]) && strings.Contains(r[2], "Bounds")
	}},
}

// perThing is how many compilations are judged that have each thing, and how many that lack it.
const perThing = 3

func judgeGuards(t *testing.T, r *realRun, tallies map[string]*tally) {
	done := slices.DeleteFunc(slices.Clone(r.compilations), func(c *realCompilation) bool { return c.columns["outcome"] != "done" })
	summaries := map[*realCompilation][]row{}
	for _, c := range done {
		summaries[c] = readRows(t, filepath.Join(c.dir, "summary.txt"))
	}
	scratch := t.TempDir()
	for _, thing := range guardedThings {
		lacks := func(c *realCompilation) bool { return !slices.ContainsFunc(summaries[c], thing.is) }
		for _, c := range evenlyFrom(slices.DeleteFunc(slices.Clone(done), lacks), perThing) {
			g := newGuardian(t, r, c, scratch)
			shown := summaries[c][slices.IndexFunc(summaries[c], thing.is)]
			for _, terms := range slices.Concat([][]string{thing.guide}, g.earlierNames(thing, shown), slipsOf(shown)) {
				g.mustNotPass(terms, tallies["present"], tallies["offers"])
			}
			g.guardOtherTypes(summaries[c], tallies["absent type"])
		}
		for _, c := range evenlyFrom(slices.DeleteFunc(slices.Clone(done), func(c *realCompilation) bool { return !lacks(c) }), perThing) {
			g := newGuardian(t, r, c, scratch)
			if status, message := g.guard(append([]string{"@graph=last"}, thing.guide...)); status != 0 {
				tallies["absent"].wrong("%s: %s exits with %d: %s", c, thing.guide, status, message)
				continue
			}
			tallies["absent"].right()
			g.guardOtherTypes(summaries[c], tallies["absent type"])
		}
	}
}

// evenlyFrom returns at most count items, from all parts of a list.
func evenlyFrom[T any](all []T, count int) (some []T) {
	count = min(count, len(all))
	for i := range count {
		some = append(some, all[i*len(all)/count])
	}
	return some
}

// guardian runs guards on the dump of one compilation. That is the hardest case, as no other
// method can show how a name is spelt.
type guardian struct {
	t                   *testing.T
	binary, dump, index string
	compilation         *realCompilation
	earlier             []string // the directories of the graphs before the last
}

func newGuardian(t *testing.T, r *realRun, c *realCompilation, scratch string) *guardian {
	files, err := filepath.Glob(filepath.Join(r.dir, "*Compilation-"+c.columns["id"]+`\[*.bgv`))
	testdata.Must(t, err)
	testdata.Same(t, "dumps of "+c.String(), len(files), 1)
	g := &guardian{t: t, binary: r.binary, dump: filepath.Join(scratch, c.columns["id"]+".bgv"), index: filepath.Join(scratch, "index"), compilation: c}
	testdata.Must(t, os.WriteFile(g.dump, testdata.Read(t, files[0]), 0o644))
	group := filepath.Join(r.point, "dumps", c.columns["path"])
	phases := readTable(t, filepath.Join(group, "timeline.tsv"))
	for _, p := range phases[:len(phases)-1] {
		g.earlier = append(g.earlier, filepath.Join(filepath.Dir(group), p["index"]))
	}
	return g
}

// guard returns the exit status of query --expect 0, and its standard error.
func (g *guardian) guard(terms []string) (status int, message string) {
	var stderr strings.Builder
	cmd := exec.CommandContext(g.t.Context(), g.binary, append([]string{"query", "--index", g.index, "--expect", "0", g.dump}, terms...)...)
	cmd.Stderr = &stderr
	if err, exit := cmd.Run(), new(exec.ExitError); !errors.As(err, &exit) {
		testdata.Must(g.t, err)
	}
	return cmd.ProcessState.ExitCode(), strings.TrimSpace(stderr.String())
}

// earlierNames returns the terms with which the earlier graphs name what a row of the last one shows.
func (g *guardian) earlierNames(thing guarded, shown row) (all [][]string) {
	add := func(terms ...string) {
		if !slices.ContainsFunc(all, func(other []string) bool { return slices.Equal(other, terms) }) {
			all = append(all, terms)
		}
	}
	for _, graph := range g.earlier {
		rows := readRows(g.t, filepath.Join(graph, "summary.txt"))
		// The subject of a lock is a node, whose name changes.
		i := slices.IndexFunc(rows, func(r row) bool { return thing.is(r) && (r[2] == shown[2] || r[0] == "lock") })
		if i < 0 {
			continue
		}
		id, class := splitName(rows[i][1])
		add("@kind=" + rows[i][0])
		add("class=" + class)
		add("class=" + class + "Node")
		add("class=" + strings.ToLower(class))
		add("class~" + class + "|Absent")
		for _, key := range []string{"instanceClass", "elementType", "reason", "targetMethod", "boxingKind"} {
			files, err := filepath.Glob(filepath.Join(escapeGlob(graph), "nodes", id, "props", key))
			testdata.Must(g.t, err)
			for _, file := range files {
				value := strings.TrimSpace(string(testdata.Read(g.t, file)))
				add(key + "=" + value)
				add("class="+class, key+"="+value)
				add("@kind="+shown[0], key+"="+value)
				add(key + "~" + regexp.QuoteMeta(strings.ToUpper(value)))
			}
		}
	}
	return all
}

var escapeGlob = strings.NewReplacer("[", `\[`, "*", `\*`, "?", `\?`).Replace

var (
	packageName = regexp.MustCompile(`^([a-z]\w*\.)+`)
	longName    = regexp.MustCompile(`[A-Z][a-z]{3}\w{3,}`)
)

// slipsOf returns terms for a row's subject as someone might write it from memory.
func slipsOf(shown row) (all [][]string) {
	subject := shown[2]
	if shown[0] == "lock" || subject == "?" {
		return nil
	}
	name, _, _ := strings.Cut(subject, "(")
	slips := []string{subject, name, packageName.ReplaceAllString(subject, ""), strings.ToUpper(subject), name + "*"}
	if word := longName.FindString(name); word != "" {
		slips = append(slips,
			strings.Replace(subject, word, word[:2]+word[3:], 1),
			strings.Replace(subject, word, word[:1]+word[2:3]+word[1:2]+word[3:], 1),
			name[:strings.Index(name, word)+len(word)-2])
	}
	for _, slip := range slices.Compact(slips) {
		all = append(all, []string{"@kind=" + shown[0], "@subject=" + slip})
	}
	if !strings.Contains(subject, "[]") { // That would be no pattern at all.
		all = append(all, []string{"@subject~" + subject})
	}
	return append(all, []string{"any=" + subject}, []string{"kind=" + shown[0]})
}

var (
	offer      = regexp.MustCompile(`; (?:write (.*) in place of|leave out) (.*)$`)
	shellWords = regexp.MustCompile(`'[^']*'|\S+`)
)

func (g *guardian) mustNotPass(terms []string, present, offers *tally) {
	terms = append([]string{"@graph=last"}, terms...)
	status, message := g.guard(terms)
	if status == 0 {
		present.wrong("%s: %q passes", g.compilation, terms)
		return
	}
	present.right()
	if status == 1 {
		return
	}
	parts := offer.FindStringSubmatch(message)
	if parts == nil {
		offers.blank()
		offers.note("%s: %q offers nothing: %s", g.compilation, terms, message)
		return
	}
	// An offer may replace one alternative of a pattern.
	for _, removed := range shellWords.FindAllString(parts[2], -1) {
		terms = slices.DeleteFunc(terms, func(term string) bool { return strings.TrimSuffix(term, "|Absent") == strings.Trim(removed, "'") })
	}
	for _, added := range shellWords.FindAllString(parts[1], -1) {
		terms = append(terms, strings.Trim(added, "'"))
	}
	if status, second := g.guard(terms); status != 1 {
		offers.wrong("%s: %s, but %q exits with %d: %s", g.compilation, message, terms, status, second)
		return
	}
	offers.right()
}

// guardOtherTypes guards against types that the last graph does not allocate: some common ones, and
// those whose allocations were removed.
func (g *guardian) guardOtherTypes(last []row, absent *tally) {
	types := []string{"java.lang.String", "int[]"}
	for _, r := range readRows(g.t, filepath.Join(g.earlier[0], "summary.txt")) {
		if r[0] == "alloc" && !slices.Contains(types, r[2]) {
			types = append(types, r[2])
		}
	}
	for _, name := range types {
		if slices.ContainsFunc(last, func(r row) bool { return r[0] == "alloc" && r[2] == name }) {
			continue
		}
		terms := []string{"@graph=last", "@kind=alloc", "@subject=" + name}
		if slices.ContainsFunc(last, func(r row) bool { return r[0] == "alloc" && r[2] == "?" }) {
			if status, _ := g.guard(terms); status == 0 {
				absent.wrong("%s: a guard against %s passes, although an object has an unknown type", g.compilation, name)
			}
			terms = append(terms, "@subject!=?")
		}
		switch status, message := g.guard(terms); status {
		case 0:
			absent.right()
		case 1:
			absent.wrong("%s: a %s is found", g.compilation, name)
		default:
			absent.blank()
			absent.note("%s: %s", g.compilation, message)
		}
	}
}
