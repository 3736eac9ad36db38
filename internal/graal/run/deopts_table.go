package run

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"bgvfs/internal/parallel"
	"bgvfs/internal/text/row"
)

// This file makes deopts.tsv. A check that fails again after each recompilation is what a user
// looks for, so the failures of one check are added up over the compilations of its method. The
// check is known by its reason and source. If it has no source, nothing shows that it recurs, and
// each compilation has a row of its own.

// failedCheck is a row of the table. Deoptimized and the id and path are of its last compilation.
type failedCheck struct {
	Deoptimized
	run, method, id, path string
	compilations          int
}

// DeoptsTable returns deopts.tsv, which has a row for each check that failed, most often first.
func DeoptsTable(ctx context.Context, all []*Compilation) ([]byte, error) {
	all = InOrder(all)
	explained, err := parallel.Map(ctx, all, func(ctx context.Context, c *Compilation) ([]Deoptimized, error) {
		return c.Deoptimizations(ctx)
	})
	if err != nil {
		return nil, err
	}
	var failures []failedCheck
	covered := map[*vmLog]int{}
	for i, c := range all {
		for _, d := range explained[i] {
			failures = append(failures, failedCheck{d, c.Run, c.Method, c.ID, c.Path, 1})
		}
		covered[c.vm]++
		if c.vm != nil && covered[c.vm] == c.vm.dumped {
			failures = append(failures, c.vm.undumpedFailures(c.Run)...)
		}
	}
	checks := addUp(failures)
	slices.SortStableFunc(checks, func(a, b failedCheck) int { return cmp.Compare(b.Times, a.Times) })

	text := row.Append(nil, "times", "run", "method", "reason", "source", "test", "compilations", "id", "debugId", "path",
		"java", "via", "resumes")
	for _, c := range checks {
		fields := []string{strconv.Itoa(c.Times), c.run, c.method, c.Reason, c.Source, c.Test, strconv.Itoa(c.compilations), c.id, c.debugIDText()}
		text = appendWithPath(text, fields, cmp.Or(c.path, row.None), c.Java, c.Via, c.Resumes())
	}
	return text, nil
}

// undumpedFailures returns the traps of the compilations that only the log knows.
func (vm *vmLog) undumpedFailures(run string) (failures []failedCheck) {
	for _, logged := range vm.Compilations {
		if !vm.isUndumped[logged] {
			continue
		}
		for _, d := range unexplained(logged) {
			failures = append(failures, failedCheck{d, run, logged.Name(), strconv.Itoa(logged.ID), "", 1})
		}
	}
	return failures
}

func addUp(failures []failedCheck) (checks []failedCheck) {
	type identity struct{ run, method, reason, source, java, via string }
	places := map[identity]int{}
	for _, f := range failures {
		key := identity{f.run, f.method, f.Reason, f.Source, f.Java, f.Via}
		place, known := places[key]
		if !known || f.Source == "" {
			places[key] = len(checks)
			checks = append(checks, f)
			continue
		}
		earlier := checks[place]
		f.Times += earlier.Times
		f.compilations = earlier.compilations
		if f.path != earlier.path {
			f.compilations++
		}
		checks[place] = f
	}
	return checks
}
