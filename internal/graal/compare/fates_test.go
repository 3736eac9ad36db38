package compare

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/ir"
	"bgvfs/testdata"
)

func TestFates(t *testing.T) {
	allocation := func(id int) string {
		return fmt.Sprintf(`{"id": %d, "class": "NewInstanceNode", "props": {"instanceClass": "A"}}`, id)
	}
	state := func(values string) string {
		return `{"id": 9, "class": "FrameState", "inputs": {"values": [` + values + `]}}`
	}
	commit := func(id int) string {
		return fmt.Sprintf(`{"id": %d, "class": "CommitAllocationNode", "inputs": {"virtualObjects": [3]}}`, id)
	}
	const virtual = `{"id": 3, "class": "VirtualInstanceNode", "props": {"type": "A"}}`
	one := []string{allocation(1), state("1")}
	two := []string{allocation(1), allocation(2), state("1, 2")}
	for name, c := range map[string]struct{ before, after, want []string }{
		"lowered to an obfuscated allocation": {one, []string{state("3"),
			`{"id": 3, "class": "x.k", "props": {"stamp": "a!# A", "fillContents": true}}`}, nil},
		"replaced by an unknown class": {one, []string{state("3"), `{"id": 3, "class": "MakeObjectNode"}`},
			[]string{"untraced | 1-NewInstance | A | - | into=3-MakeObject"}},
		"gone where an obfuscated node came": {one, []string{`{"id": 0, "class": "StartNode", "inputs": {"stateAfter": null}, "successors": {"next": 3}}`,
			`{"id": 3, "class": "x.m", "has_predecessor": true, "props": {"stamp": "i64"}}`}, []string{"untraced | 1-NewInstance | A | - | into=3-m"}},
		"merged": {two, []string{allocation(2), state("2, 2")}, []string{"merged | 1-NewInstance | A | - | into=2-NewInstance"}},
		"commits of two branches joined": {[]string{commit(1), commit(2), virtual}, []string{commit(2), virtual},
			[]string{"merged | 1-CommitAllocation | A | - | into=2-CommitAllocation"}},
		"one of two sunk into a state": {two, []string{allocation(4), state("3, 4"), `{"id": 3, "class": "VirtualInstanceNode", "props": {"type": "A"}}`},
			[]string{"eliminated | 1-NewInstance | A | - | virtual=3-VirtualInstance"}},
		"duplicated": {one, []string{allocation(3), allocation(4), state("5"), `{"id": 5, "class": "ValuePhiNode", "inputs": {"values": [3, 4]}}`}, nil},
		"dead":       {two, []string{allocation(2), state("2")}, []string{"eliminated | 1-NewInstance | A | -"}},
		"a box read from the cache": {[]string{`{"id": 1, "class": "AllocatingBoxNode", "props": {"stamp": "a!# java.lang.Byte"}}`, state("1")},
			[]string{`{"id": 3, "class": "FloatingReadNode"}`, state("3")}, []string{"eliminated | 1-AllocatingBox | java.lang.Byte | -"}},
	} {
		t.Run(name, func(t *testing.T) {
			before := graaltest.Parse(t, c.before...)
			after := graaltest.Parse(t, c.after...)
			graaltest.Want(t, diff(before, after, "eliminated", "merged", "untraced"), c.want...)
			if c.want != nil {
				kind, _, _ := strings.Cut(c.want[0], " | ")
				if rows := events(t, 1, before, after); !strings.HasPrefix(rows[len(rows)-1], "1 | "+kind) {
					t.Errorf("the history is %q", rows)
				}
			}
		})
	}
}

// realDumps returns the corpus and the cases, with their runs if tar can unpack them.
func realDumps(t *testing.T) []string {
	t.Helper()
	paths := slices.Concat(graaltest.Corpus(t), graaltest.Cases(t))
	for _, archive := range testdata.Cases(t, "runs/runs.tar.xz") {
		dir := t.TempDir()
		if out, err := exec.CommandContext(t.Context(), "tar", "-xf", archive, "-C", dir).CombinedOutput(); err != nil {
			t.Logf("without the runs: %v: %s", err, out)
		}
		for _, pattern := range []string{"bad/*.bgv", "*/bad/*.bgv"} {
			found, _ := filepath.Glob(filepath.Join(dir, pattern))
			paths = append(paths, found...)
		}
	}
	return paths
}

func TestAllocationsOfRealDumps(t *testing.T) {
	for _, path := range realDumps(t) {
		for _, group := range graaltest.Groups(t, path) {
			before := ir.Empty
			eliminated := map[resemblance]bool{}
			for _, dumped := range group {
				if g := ir.New(dumped); g.Kind() == ir.IR {
					where := path + ", " + dumped.Title()
					checkNoneComesBack(t, where, before, g, eliminated)
					checkNoneIsAlsoVirtual(t, where, before, g)
					before = g
				}
			}
		}
	}
}

// checkNoneComesBack lets an allocation appear only as a copy of one that is
// there, or from a site that has lost none.
func checkNoneComesBack(t *testing.T, where string, before, after *ir.Graph, eliminated map[resemblance]bool) {
	t.Helper()
	followed := map[ir.Allocation]bool{}
	for _, f := range Fates(before, after) {
		switch f.Outcome {
		case Untraced:
			t.Errorf("%s: %s is untraced", where, f.Node.Name())
		case Eliminated:
			eliminated[sameSite(f)] = true
		default:
			followed[f.Next.Allocation] = true
		}
	}
	there := map[resemblance]bool{}
	for _, f := range allocations(before) {
		there[sameSite(f)] = true
	}
	for _, f := range allocations(after) {
		if site := sameSite(f); eliminated[site] && !there[site] && !followed[f.Allocation] {
			t.Errorf("%s: %s, a %s, came back", where, f.Node.Name(), f.Type)
		}
	}
}

// checkNoneIsAlsoVirtual also covers the phase that drops the link between the two.
func checkNoneIsAlsoVirtual(t *testing.T, where string, before, after *ir.Graph) {
	t.Helper()
	allocated := map[string]bool{}
	for _, a := range after.Allocations() {
		allocated[a.Object.Name()] = true
	}
	for _, f := range Fates(before, after) {
		if f.Next != nil {
			allocated[f.Object.Name()] = true
		}
	}
	for _, v := range after.Virtuals() {
		// Without positions the row says that it cannot tell.
		if allocated[v.Node.Name()] && v.Maybe == nil {
			t.Errorf("%s: %s is both virtual and allocated", where, v.Node.Name())
		}
	}
}

func TestCasesOfOracleKeepTheirAllocations(t *testing.T) {
	for name, want := range map[string]int{"fib-js": 5, "java/exampleArrayAllocation": 1, "ruby/example_array_allocation": 2} {
		for _, path := range testdata.Cases(t, "graal/oracle-24.0/"+name+".bgv.gz") {
			started := false
			for i, dumped := range graaltest.Load(t, path) {
				g := ir.New(dumped)
				started = started || strings.Contains(dumped.Title(), "high tier")
				if got := len(g.Allocations()); started && g.Kind() == ir.IR && got != want {
					t.Errorf("%s, graph %d: %d allocations, want %d", name, i, got, want)
				}
			}
			if !started {
				t.Errorf("%s has no high tier", name)
			}
		}
	}
}
