// This file judges by HotSpot's log, which names the method of each compilation with its whole
// descriptor. It also holds that every file which the VM wrote is joined to the run.

package oracle

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"bgvfs/testdata"
)

var logJudge = judge{
	name: "log",
	maxBlank: map[string]float64{
		"nth": 0, "last": 0, "nth without the log": 0, "last without the log": 0,
		// Two graphs may differ only in nodes for which the story has no row.
		"since": 0.05, "since without the log": 0.05,
		"told": 0, "outcome": 0, "the log alone": 0, "deopts.tsv": 0, "optimization log": 0,
		// The VM's exit cuts off the files of the compilations that are under way.
		"files": 0.01,
	},
	judge: judgeByLog,
}

func judgeByLog(t *testing.T, r *realRun, tallies map[string]*tally) {
	log := readVMLog(t, filepath.Join(r.dir, "hotspot.log"))
	stories := log.judgeIdentities(t, r.compilations, tallies, "")
	log.judgeTold(t, r, stories, tallies["told"])
	log.judgeOutcomes(t, r.compilations, tallies["outcome"])
	judgeLogAlone(t, r, tallies["the log alone"])
	log.judgeDeopts(t, r, tallies["deopts.tsv"])
	logFiles := judgeOptimizationLog(t, r, tallies["optimization log"])
	log.judgeFiles(t, r, append(logFiles, "hotspot.log"), tallies["files"])
	log.judgeIdentities(t, realCompilations(t, mount(t, r.binary, dumpsAlone(t, r.dir))), tallies, " without the log")
}

// dumpsAlone returns a directory that has links to the dumps of a run, and to no other file.
func dumpsAlone(t *testing.T, dir string) string {
	alone := t.TempDir()
	for _, name := range namesIn(t, dir) {
		if filepath.Ext(name) == ".bgv" {
			testdata.Must(t, os.Symlink(filepath.Join(dir, name), filepath.Join(alone, name)))
		}
	}
	return alone
}

func namesIn(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	testdata.Must(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// vmMethod is a method and one of its entries, as the log spells them.
type vmMethod struct {
	Method string `xml:"method,attr"`
	Loop   string `xml:"osr_bci,attr"`
}

type vmTag struct {
	vmMethod
	ID       string `xml:"compile_id,attr"`
	Compiler string `xml:"compiler,attr"`
	Reason   string `xml:"reason,attr"`
}

// vmLog is what the log tells of each compilation, by its id.
type vmLog struct {
	methods map[string]vmMethod
	// traps has an entry for each compilation that Graal installed.
	traps map[string]int
}

func readVMLog(t *testing.T, path string) vmLog {
	text := testdata.Read(t, path)
	var tty struct {
		Queued      []vmTag `xml:"task_queued"`
		Installed   []vmTag `xml:"nmethod"`
		Traps       []vmTag `xml:"uncommon_trap"`
		Deoptimized []vmTag `xml:"deoptimized"`
	}
	// A listing in the log shows the program's strings, with characters that XML forbids.
	text = bytes.Map(func(r rune) rune {
		if r != '\n' && !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, text[max(0, bytes.Index(text, []byte("<tty>"))):])
	testdata.Must(t, xml.Unmarshal(text, &tty))
	log := vmLog{map[string]vmMethod{}, map[string]int{}}
	for _, task := range tty.Queued {
		log.methods[task.ID] = task.vmMethod
	}
	for _, code := range tty.Installed {
		// Graal also installs stubs, for which the VM has queued no task.
		if _, isQueued := log.methods[code.ID]; isQueued && strings.EqualFold(code.Compiler, "jvmci") {
			log.traps[code.ID] = 0
		}
	}
	// An exception with no compiled handler is logged as a deoptimized frame, and not as a trap.
	unhandled := slices.DeleteFunc(tty.Deoptimized, func(tag vmTag) bool { return tag.Reason != "not_compiled_exception_handler" })
	for _, trap := range slices.Concat(tty.Traps, unhandled) {
		if _, ofGraal := log.traps[trap.ID]; ofGraal {
			log.traps[trap.ID]++
		}
	}
	return log
}

// judgeIdentities judges which compilations are taken for those of one method. It returns the story
// of each directory in methods/.
func (log vmLog) judgeIdentities(t *testing.T, all []*realCompilation, tallies map[string]*tally, suffix string) map[string][]row {
	all = slices.SortedFunc(slices.Values(all), func(a, b *realCompilation) int {
		return cmp.Compare(number(t, a.columns["id"]), number(t, b.columns["id"]))
	})
	byMethod := map[vmMethod][]*realCompilation{}
	stories := map[string][]row{}
	for _, c := range all {
		method, isQueued := log.methods[c.columns["id"]]
		if !isQueued {
			continue // It is a stub.
		}
		dir := filepath.Dir(c.dir)
		if stories[dir] == nil {
			stories[dir] = readRows(t, filepath.Join(dir, "story.txt"))
		}
		earlier := byMethod[method]
		if nth := len(earlier) + 1; number(t, c.columns["nth"]) == nth {
			tallies["nth"+suffix].right()
		} else {
			tallies["nth"+suffix].wrong("%v: nth is %s, and it is compilation %d of %v", c, c.columns["nth"], nth, method)
		}
		judgeSince(c, lastDoneOf(earlier), stories[dir], tallies["since"+suffix])
		byMethod[method] = append(earlier, c)
	}
	for method, ofMethod := range byMethod {
		judgeLast(t, method, ofMethod, tallies["last"+suffix])
	}
	return stories
}

func lastDoneOf(all []*realCompilation) *realCompilation {
	for _, c := range slices.Backward(all) {
		if c.columns["outcome"] == "done" {
			return c
		}
	}
	return nil
}

// judgeSince judges the changed rows of a compilation. previous is the one before it of its method, or nil.
func judgeSince(c, previous *realCompilation, story []row, result *tally) {
	changes := slices.DeleteFunc(slices.Clone(story), func(r row) bool { return r[0] != "changed" || r[1] != filepath.Base(c.dir) })
	for _, change := range changes {
		if previous == nil || change.detail("since") != filepath.Base(previous.dir) {
			result.wrong("%v: the previous compilation of its method is %v: %v", c, previous, change)
			return
		}
	}
	switch {
	case len(changes) > 0:
		result.right()
	case previous != nil && c.columns["outcome"] == "done" && c.columns["nodes"] != previous.columns["nodes"]:
		result.blank()
		result.note("%v has other nodes than %v, and no changed row", c, previous)
	}
}

// judgeLast holds that one link leads to a method, and to its last compilation. A method with no link is blank.
func judgeLast(t *testing.T, method vmMethod, all []*realCompilation, result *tally) {
	last := cmp.Or(lastDoneOf(all), all[len(all)-1])
	dir := filepath.Dir(last.dir)
	var linked []*realCompilation
	for _, name := range namesIn(t, dir) {
		if !strings.HasPrefix(name, "last") {
			continue
		}
		target, err := os.Readlink(filepath.Join(dir, name))
		testdata.Must(t, err)
		for _, c := range all {
			if c.dir == filepath.Join(dir, target) {
				linked = append(linked, c)
			}
		}
	}
	switch {
	case len(linked) == 0:
		result.blank()
		result.note("no link leads to %v", method)
	case len(linked) == 1 && linked[0] == last:
		result.right()
	default:
		result.wrong("the links to %v lead to %v, and its last compilation is %v", method, linked, last)
	}
}

// judgeTold holds that a story tells each compilation that Graal installed, with all its traps.
func (log vmLog) judgeTold(t *testing.T, r *realRun, stories map[string][]row, result *tally) {
	told := map[string]int{}
	for _, story := range stories {
		id := ""
		for _, event := range story {
			switch event[0] {
			case "compiled":
				id = event.detail("id")
				told[id] = 0
			case "deopt":
				told[id] += number(t, event.detail("times"))
			}
		}
	}
	inTable := map[string]string{}
	for _, c := range r.compilations {
		inTable[c.columns["id"]] = c.columns["traps"]
	}
	for id, traps := range log.traps {
		inStory, isTold := told[id]
		switch {
		case !isTold:
			result.blank()
			result.note("no story tells of compilation %s of %v", id, log.methods[id])
		case inStory != traps || inTable[id] == "-" || inTable[id] != "" && number(t, inTable[id]) != traps:
			result.wrong("compilation %s has %d traps, %d in its story and %q in compilations.tsv", id, traps, inStory, inTable[id])
		default:
			result.right()
		}
	}
}

// judgeOutcomes holds that just those compilations are done whose code was installed.
func (log vmLog) judgeOutcomes(t *testing.T, all []*realCompilation, result *tally) {
	for _, c := range all {
		_, isQueued := log.methods[c.columns["id"]]
		_, isInstalled := log.traps[c.columns["id"]]
		outcome := c.columns["outcome"]
		hasMessage := bytes.Contains(testdata.Read(t, filepath.Join(c.dir, "info")), []byte("\nfailure: "))
		switch {
		case !isQueued:
		case isInstalled == (outcome == "done") && hasMessage == (outcome == "failed"):
			result.right()
		default:
			result.wrong("%v is %s; it is installed: %v; it has a message: %v", c, outcome, isInstalled, hasMessage)
		}
	}
}

// judgeLogAlone holds that the log tells of each compilation without the dumps as it does with them.
func judgeLogAlone(t *testing.T, r *realRun, result *tally) {
	alone := map[string]map[string]string{}
	for _, columns := range readTable(t, filepath.Join(mount(t, r.binary, filepath.Join(r.dir, "hotspot.log")), "compilations.tsv")) {
		alone[columns["id"]] = columns
	}
	for _, c := range r.compilations {
		logged := alone[c.columns["id"]]
		differs := func(column string) bool { return logged[column] != c.columns[column] }
		switch {
		case c.columns["outcome"] == "unfinished": // The VM's exit may have cut it off before its task was logged.
		case slices.ContainsFunc([]string{"method", "nth", "outcome", "traps", "compiler", "ms"}, differs):
			result.wrong("%v, and alone %v", c.columns, logged)
		default:
			result.right()
		}
	}
}

// judgeDeopts holds that the rows of each method add up to its traps, and count none but its compilations.
func (log vmLog) judgeDeopts(t *testing.T, r *realRun, result *tally) {
	logged := map[vmMethod]int{}
	trapping := map[vmMethod]int{}
	for id, traps := range log.traps {
		if traps > 0 {
			logged[log.methods[id]] += traps
			trapping[log.methods[id]]++
		}
	}
	inRows := map[vmMethod]int{}
	for _, check := range readTable(t, filepath.Join(r.point, "dumps", "deopts.tsv")) {
		method := log.methods[check["id"]]
		inRows[method] += number(t, check["times"])
		if number(t, check["compilations"]) > trapping[method] {
			result.wrong("only %d compilations of %v have traps: %v", trapping[method], method, check)
		}
	}
	methods := maps.Clone(logged)
	maps.Copy(methods, inRows)
	for method := range methods {
		if inRows[method] == logged[method] {
			result.right()
		} else {
			result.wrong("%v has %d traps, and %d in deopts.tsv", method, logged[method], inRows[method])
		}
	}
}

// judgeOptimizationLog holds that each whole line of the optimization log is joined to its compilation.
// It returns the names of the files that have such a line.
func judgeOptimizationLog(t *testing.T, r *realRun, result *tally) (files []string) {
	fileOf := map[string]string{}
	dir := filepath.Join(r.dir, "optimization_log")
	for _, name := range namesIn(t, dir) {
		for line := range bytes.Lines(testdata.Read(t, filepath.Join(dir, name))) {
			var entry struct {
				ID string `json:"compilationId"`
			}
			if json.Unmarshal(line, &entry) == nil {
				fileOf[entry.ID] = name
			}
		}
	}
	for _, c := range r.compilations {
		if fileOf[c.columns["id"]] == "" {
			continue
		}
		files = append(files, fileOf[c.columns["id"]])
		// The file starts with a remark unless the log is joined.
		if rows := readRows(t, filepath.Join(c.dir, "inlining.txt")); len(rows) > 0 && strings.HasPrefix(rows[0][0], "#") {
			result.wrong("%v: %v", c, rows[0])
		} else {
			result.right()
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

var besideLine = regexp.MustCompile(`^beside: (.*?) \([\w -]+\): (.*)$`)

// judgeFiles holds that status calls each log and each .cfg file joined. It runs after all of them are
// read. The .cfg file of a compilation that was not installed may be cut off, and counts as blank.
func (log vmLog) judgeFiles(t *testing.T, r *realRun, logs []string, result *tally) {
	states := map[string]string{}
	for _, line := range readRows(t, filepath.Join(r.point, "status")) {
		if parts := besideLine.FindStringSubmatch(line[0]); parts != nil {
			states[filepath.Base(parts[1])] = parts[2]
		}
	}
	cfgs := slices.DeleteFunc(namesIn(t, r.dir), func(name string) bool { return filepath.Ext(name) != ".cfg" })
	for _, name := range slices.Concat(logs, cfgs) {
		_, rest, _ := strings.Cut(name, "Compilation-")
		id, _, _ := strings.Cut(rest, "[")
		_, isInstalled := log.traps[id]
		switch state := states[name]; {
		case state == "joined":
			result.right()
		case id != "" && !isInstalled:
			result.blank()
			result.note("%s: %s", name, state)
		default:
			result.wrong("%s: %s", name, state)
		}
	}
}
