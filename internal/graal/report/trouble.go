// This file finds what went wrong in the compiled code, or in compiling it. Most methods deoptimize once
// or twice while the VM learns their profiles, and that is no trouble.

package report

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"bgvfs/internal/graal/profile"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/plain"
)

const (
	// manyFailures is more than the threads that can be in some code when it is thrown away.
	manyFailures = 20
	// manyCompilations of one method by one tier make a loop.
	manyCompilations = 5
	mostTroubles     = 4
)

// trouble is one thing that went wrong in a method.
type trouble struct {
	in   *run.Compilation
	text string
	// failed is the check that the text names, if there is one.
	failed *run.FailedCheck
}

// leads returns the place of the check, or else the compilation.
func (t trouble) leads() []Lead {
	switch {
	case t.failed == nil:
		return leadTo(t.in, NoNode)
	case len(t.failed.Nodes) == 0:
		return leadTo(t.failed.Last, NoNode)
	}
	return leadTo(t.failed.Last, int(t.failed.Nodes[0]))
}

func (r *reporter) trouble(ctx context.Context) (s Section, err error) {
	loops, err := r.deoptLoops(ctx)
	if err != nil {
		return nil, err
	}
	checks, err := r.failingChecks(ctx)
	all := slices.Concat(r.abandoned(), loops, checks, r.failures())
	all = lists.DistinctBy(all, func(t trouble) run.MethodKey { return t.in.MethodInVM() })
	switch {
	case len(all) > 0:
		s.add(0, "Trouble")
	case r.Log != nil:
		s.add(0, "Trouble: none. No method keeps deoptimizing, and none is left uncompiled by a failure.")
	}
	samples := lists.Group(r.owners, methodOf)
	heatOf := func(t trouble) int { return r.shareOf(samples[methodOfCompilation(t.in)]).Part }
	slices.SortStableFunc(all, func(a, b trouble) int { return heatOf(b) - heatOf(a) })
	for _, t := range all[:min(len(all), mostTroubles)] {
		s.addFigure(2, "", methodName(t.in.Method)+" "+t.text, t.leads())
		s.addPath(4, cmp.Or(r.pathOf(t.in), "deopts.tsv"), t.leads())
	}
	if more := len(all) - mostTroubles; more > 0 {
		s.add(2, fmt.Sprintf("and %d more. See deopts.tsv, and the outcome in compilations.tsv", more))
	}
	return s, err
}

func (r *reporter) abandoned() (all []trouble) {
	for _, c := range lists.Where(r.compilations, func(c *run.Compilation) bool { return c.Abandoned != "" }) {
		all = append(all, trouble{c, "will never be compiled again, as the VM gave up on it: " + cmp.Or(c.Failure, c.Abandoned), nil})
	}
	return all
}

// deoptLoops returns the methods that were compiled again and again, the most often first.
func (r *reporter) deoptLoops(ctx context.Context) (all []trouble, err error) {
	type variant struct {
		method run.MethodKey
		tier   int
	}
	variantOf := func(c *run.Compilation) variant { return variant{c.MethodInVM(), c.Tier} }
	installed := lists.Where(r.compilations, func(c *run.Compilation) bool { return c.Outcome == run.Done })
	byVariant := lists.Group(installed, variantOf)
	firsts := lists.Where(lists.DistinctBy(installed, variantOf), func(c *run.Compilation) bool { return len(byVariant[variantOf(c)]) >= manyCompilations })
	slices.SortStableFunc(firsts, func(a, b *run.Compilation) int { return len(byVariant[variantOf(b)]) - len(byVariant[variantOf(a)]) })
	for _, first := range firsts {
		attempts := byVariant[variantOf(first)]
		checks, err := run.FailedChecks(ctx, attempts)
		if err != nil {
			return nil, err
		}
		text := fmt.Sprintf("was compiled %d times", len(attempts))
		var failed *run.FailedCheck
		switch {
		case len(checks) > 0 && checks[0].Compilations > 1:
			text += fmt.Sprintf(", and %d of those ended at %s", checks[0].Compilations, check(checks[0]))
			failed = &checks[0]
		case len(checks) > 1:
			text += fmt.Sprintf(", as %d different checks failed", len(checks))
		}
		all = append(all, trouble{first, text, failed})
	}
	return all, nil
}

// failingChecks returns the checks that keep failing in code that stays.
func (r *reporter) failingChecks(ctx context.Context) (all []trouble, err error) {
	suspects := lists.Where(r.compilations, func(c *run.Compilation) bool {
		traps, _ := c.Traps()
		return traps >= manyFailures
	})
	checks, err := run.FailedChecks(ctx, suspects)
	for _, c := range lists.Where(checks, func(c run.FailedCheck) bool { return c.Times >= manyFailures }) {
		text := fmt.Sprintf("fell back to the interpreter %s at %s", counted(c.Times, "time"), check(c))
		if c.Action == "None" {
			text += ", and will go on doing so, as its code is kept"
		}
		all = append(all, trouble{c.Last, text, &c})
	}
	return all, err
}

func check(c run.FailedCheck) string {
	return "the check " + c.Reason + at(profile.ParseLine(c.Source), profile.ParseLine(c.Via))
}

var passingFailure = regexp.MustCompile(`(?i)dependencies|cancelled|shutdown`)

// failures returns the methods whose last compilation failed. One that was cancelled, or whose
// assumptions changed meanwhile, is simply made again when it is needed.
func (r *reporter) failures() (all []trouble) {
	last := lists.Index(r.compilations, (*run.Compilation).MethodInVM)
	for _, c := range r.compilations {
		if c.Outcome == run.Failed && last[c.MethodInVM()] == c && !passingFailure.MatchString(c.Failure) {
			all = append(all, trouble{c, plain.Join(": ", "could not be compiled", c.Failure), nil})
		}
	}
	return all
}
