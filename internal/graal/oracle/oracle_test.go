// Package oracle proves the links in our views against a real GraalVM. It has only tests, and uses
// none of our analyses. A seeded generator writes Java programs in which each line has a known
// effect (effects_test.go, generator_test.go). The VM runs them, fails their checks and dumps
// their compilations (runner_test.go). A bgvfs binary mounts the dumps (views_test.go), and what
// the mount says is compared with what the generator and the VM know (checks_test.go).
// docs/internals/testing.md says how to run it.
package oracle

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// checks lists each check with the share of its links that may be blank. The share is of all runs
// together, as a run at level 4 has only a few traps.
var checks = []struct {
	name     string
	check    func(*run, *compilation, *tally)
	maxBlank float64
}{
	{"traps", checkTraps, 0},
	// A store that traps has no debug id, and several may share the state that the VM reports.
	{"story", checkStory, 0.05},
	{"allocs", checkAllocationCount, 0},
	{"eliminated", checkEliminated, 0},
	// In the middle of a phase, an object may not be connected to its users yet.
	{"escapes", checkEscapes, 0.005},
	{"causes", checkCauses, 0},
	// The graphs do not always tell which copy of an access in a copied loop has survived.
	{"accesses", checkAccesses, 0.02},
	{"became", checkBecame, 0},
}

// shares lists the runs, each with its share of the seeds and the number of checks that fail in a
// program. Each failure costs a compilation. Level 4 has the fewest of both, as its dumps take far
// the longest to write and to read.
var shares = []struct {
	setting
	parts, trips int
}{
	{setting{1, true}, 2, 3}, {setting{1, false}, 2, 3},
	{setting{2, true}, 2, 3}, {setting{2, false}, 2, 3},
	{setting{4, true}, 1, 1}, {setting{4, false}, 1, 1},
}

const (
	allParts = 10
	// minPart gives each run a program of each of the generator's three varieties.
	minPart = 3
)

func graalVMOrSkip(t *testing.T) string {
	graalVM := os.Getenv("GRAALVM")
	if graalVM == "" && os.Getenv("CI") != "" {
		t.Fatal("CI is set, but GRAALVM is not")
	}
	if graalVM == "" {
		t.Skip("GRAALVM is not set")
	}
	return graalVM
}

func TestAgainstGraalVM(t *testing.T) {
	graalVM := graalVMOrSkip(t)
	part := max(minPart, number(t, cmp.Or(os.Getenv("BGVFS_ORACLE_SEEDS"), "0"))/allParts)
	var programs []*program
	chosen := map[setting][]*program{}
	for _, share := range shares {
		for range part * share.parts {
			p := generate(len(programs), share.trips)
			programs = append(programs, p)
			chosen[share.setting] = append(chosen[share.setting], p)
		}
	}
	w := newWorkspace(t, graalVM, cmp.Or(os.Getenv("BGVFS_ORACLE_RUNS"), t.TempDir()), programs)
	binary := bgvfsBinary(t)

	results := make([][]tally, len(shares))
	t.Run("runs", func(t *testing.T) { // It returns when its parallel tests have ended.
		for i, share := range shares {
			t.Run(share.String(), func(t *testing.T) {
				t.Parallel()
				results[i] = checkRun(t, binary, w.run(t, share.String(), share.setting, chosen[share.setting]))
			})
		}
	})
	for i, check := range checks {
		var total tally
		for _, ofRun := range results {
			if ofRun != nil { // The run was left out with -run, or has failed.
				total.add(&ofRun[i])
			}
		}
		total.report(t, check.name, check.maxBlank)
	}
}

// checkRun returns a tally for each check.
func checkRun(t *testing.T, binary string, r *run) []tally {
	results := make([]tally, len(checks))
	for _, c := range compilations(t, mount(t, binary, r.dumps), r) {
		for i, check := range checks {
			check.check(r, c, &results[i])
		}
	}
	if !slices.ContainsFunc(results, func(r tally) bool { return r.rights > 0 }) {
		t.Error("no link of this run is right")
	}
	for i, check := range checks {
		if wrongs := results[i].wrongs; len(wrongs) > 0 {
			t.Errorf("%s: %d false links in this run", check.name, len(wrongs))
		}
	}
	return results
}

// tally counts the links that one check has judged.
type tally struct {
	rights, blanks int
	wrongs, notes  []string
}

func (r *tally) right() { r.rights++ }
func (r *tally) blank() { r.blanks++ }

func (r *tally) judged() int { return r.rights + r.blanks + len(r.wrongs) }

func (r *tally) add(other *tally) {
	r.rights += other.rights
	r.blanks += other.blanks
	r.wrongs = append(r.wrongs, other.wrongs...)
	r.notes = append(r.notes, other.notes...)
}

func (r *tally) wrong(format string, args ...any) {
	r.wrongs = append(r.wrongs, fmt.Sprintf(format, args...))
}

// note describes a blank, for the case that there are too many.
func (r *tally) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

func (r *tally) report(t *testing.T, name string, maxBlank float64) {
	all := r.judged()
	t.Logf("%s: %d right, %d blank, %d wrong", name, r.rights, r.blanks, len(r.wrongs))
	if all == 0 {
		t.Errorf("%s: nothing was checked", name)
	}
	if len(r.wrongs) > 0 {
		t.Errorf("%s: false links:%s", name, firstFew(r.wrongs))
	}
	if float64(r.blanks) > maxBlank*float64(all) {
		t.Errorf("%s: more than %.0f%% are blank%s", name, 100*maxBlank, firstFew(r.notes))
	}
}

func firstFew(messages []string) string {
	var text strings.Builder
	most, _ := strconv.Atoi(os.Getenv("BGVFS_ORACLE_SHOW"))
	for _, message := range messages[:min(len(messages), cmp.Or(most, 8))] {
		text.WriteString("\n" + message)
	}
	return text.String()
}
