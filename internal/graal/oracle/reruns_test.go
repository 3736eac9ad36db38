// This file checks bgvfs diff on runs without -Xbatch. The programs run twice as they are, and
// once more with a line added to each. The truth about a method's code is the machine
// operations that Graal's back end prints into a .cfg file, which bgvfs diff does not read.

package oracle

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bgvfs/testdata"
)

// plant is a line that is added to a program.
type plant struct {
	java   string
	isCost bool // it adds a call or an allocation, which must be the first cause
	isDead bool // it adds no code, but shifts the ids of later nodes
}

var plants = []plant{
	{java: "Callee.take(null);", isCost: true},
	{java: "planted = new long[3];", isCost: true},
	{java: "planted = null;"},
	{java: "r ^= x * 7919;"},
	{java: "int unused = (r * 7919 ^ r >> 3) + 7907;", isDead: true},
	{java: "long unused = r * 7919L;", isDead: true},
}

// deadCodeMark is the line after which dead code is planted. It is in an inlined method of its own,
// because dead code in the method run would change the bytecode indices in its frame states.
const deadCodeMark = "  static int same(int r) {"

// prepare adds to a program what the plants need.
func prepare(p *program) {
	p.lines = slices.Insert(p.lines, slices.Index(p.lines, "    int r = x;")+1, "    r = same(r);")
	p.lines = slices.Insert(p.lines, len(p.lines)-1, "  static Object planted;", deadCodeMark, "    return r;", "  }")
}

// planted returns a copy of a program with a line added, and that line's number.
func planted(p *program, added plant, seed int) (*program, int) {
	// These lines are never inside a branch that is not taken.
	var places []int
	for i, line := range p.lines {
		if strings.HasPrefix(line, "    for (int i") || line == "    result = r;" || i > 0 && p.lines[i-1] == "    int r = x;" {
			places = append(places, i)
		}
	}
	place := places[rand.New(rand.NewPCG(uint64(seed), 1)).IntN(len(places))]
	if added.isDead {
		place = slices.Index(p.lines, deadCodeMark) + 1
	}
	lines := slices.Insert(slices.Clone(p.lines), place, "    "+added.java)
	return &program{class: p.class, lines: lines}, place + 1
}

func TestAgainstGraalVMReruns(t *testing.T) {
	graalVM := graalVMOrSkip(t)
	var originals, edited []*program
	var lines []int
	for seed := range max(2*len(plants), number(t, cmp.Or(os.Getenv("BGVFS_ORACLE_SEEDS"), "0"))) {
		// The number of plants is a multiple of the number of varieties, so the varieties are shifted in each round.
		p := generate(seed+seed/len(plants), 0)
		prepare(p)
		changed, line := planted(p, plants[seed%len(plants)], seed)
		originals = append(originals, p)
		edited = append(edited, changed)
		lines = append(lines, line)
	}
	parent := cmp.Or(os.Getenv("BGVFS_ORACLE_RUNS"), t.TempDir())
	w := newWorkspace(t, graalVM, parent, originals)
	first := w.runWithBackEnd(t, "first", originals)
	second := w.runWithBackEnd(t, "second", originals)
	third := newWorkspace(t, graalVM, parent, edited).runWithBackEnd(t, "edited", edited)
	binary := bgvfsBinary(t)
	again := diffRows(t, binary, first, second)
	afterEdit := diffRows(t, binary, first, third)

	var quiet, found tally
	for i, p := range originals {
		checkQuiet(t, p.class, first, second, again, &quiet)
		if added := plants[i%len(plants)]; added.isDead {
			checkQuiet(t, p.class, first, third, afterEdit, &quiet)
		} else {
			checkFound(p.class, added, lines[i], afterEdit, &found)
		}
	}
	quiet.report(t, "quiet", 0.2)
	found.report(t, "planted", 0)
}

// runWithBackEnd runs programs without -Xbatch, and returns the directory of the dumps and .cfg files.
func (w workspace) runWithBackEnd(t *testing.T, name string, programs []*program) string {
	dir := filepath.Join(w.dir, name)
	once(t, dir, func(dir string) {
		args := javaArguments(setting{level: 1}, programs)
		args[slices.Index(args, "-Dgraal.PrintBackendCFG=false")] = "-Dgraal.PrintBackendCFG=true"
		w.execute(t, dir, "java", args)
	})
	return filepath.Join(dir, "dumps")
}

// diffRows returns the rows of bgvfs diff by their kinds.
func diffRows(t *testing.T, binary, a, b string) map[string][]row {
	output, err := exec.CommandContext(t.Context(), binary, "diff", a, b).Output()
	var exit *exec.ExitError
	if errors.As(err, &exit) && exit.ExitCode() == 1 {
		err = nil
	}
	testdata.Must(t, err)
	rows := map[string][]row{}
	for line := range strings.Lines(string(output)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		rows[fields[0]] = append(rows[fields[0]], fields)
	}
	return rows
}

func rowsAbout(class string, rows []row) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !strings.HasPrefix(r[1], class+".") })
}

// checkQuiet holds that a method is not changed if both runs gave it the same operations.
func checkQuiet(t *testing.T, class, a, b string, rows map[string][]row, result *tally) {
	switch {
	case !slices.Equal(operationsOf(t, a, class), operationsOf(t, b, class)):
		result.blank()
		result.note("%s has other operations in %s", class, b)
	case len(rowsAbout(class, rows["changed"])) > 0:
		result.wrong("%s has the same code, but: %v", class, rowsAbout(class, rows["cause"]))
	default:
		result.right()
	}
}

// checkFound holds that a cause names the planted line.
func checkFound(class string, added plant, line int, rows map[string][]row, result *tally) {
	causes := rowsAbout(class, rows["cause"])
	place := slices.IndexFunc(causes, func(r row) bool {
		return r[2] == "added" && strings.Contains(r[5], fmt.Sprintf("(%s.java:%d)", class, line))
	})
	if place < 0 || added.isCost && place > 0 {
		result.wrong("%s has %q on line %d, but: %v", class, added.java, line, causes)
		return
	}
	result.right()
}

// operation matches a line of LIR, as in "nr 8 <|@ instruction rax|DWORD = ADD (x: ...".
var operation = regexp.MustCompile(`<\|@ instruction (?:[^=:\n]* = )?(\w+)`)

// operationsOf returns the names of the final operations of each compilation of a program. They are
// sorted, because the back end orders blocks by probabilities, which differ a little between runs.
func operationsOf(t *testing.T, dumps, class string) (names []string) {
	entries, err := os.ReadDir(dumps)
	testdata.Must(t, err)
	for _, entry := range entries {
		if !strings.Contains(entry.Name(), "["+class+".") || filepath.Ext(entry.Name()) != ".cfg" {
			continue
		}
		var last [][]string
		for section := range strings.SplitSeq(string(testdata.Read(t, filepath.Join(dumps, entry.Name()))), "begin_cfg") {
			if matches := operation.FindAllStringSubmatch(section, -1); matches != nil {
				last = matches
			}
		}
		for _, match := range last {
			names = append(names, match[1])
		}
	}
	if len(names) == 0 {
		t.Fatalf("%s has no operations of %s", dumps, class)
	}
	slices.Sort(names)
	return names
}
