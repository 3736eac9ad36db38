package run_test

import (
	"fmt"
	"strings"
	"testing"

	"bgvfs/internal/graal/run"
	"bgvfs/testdata"
)

// attempt is an outermost group whose graphs have the given titles, and are otherwise alike.
type attempt struct {
	title, arguments   string
	identifier, stages string
	callee             string
	graphs             []string
}

func dumpOf(t *testing.T, path string, attempts ...attempt) *run.Source {
	t.Helper()
	var groups, graphs []string
	for i, a := range attempts {
		groups = append(groups, fmt.Sprintf(`{"name": %q, "props": {"jvmArguments": %q}}`, a.title, a.arguments))
		for _, title := range a.graphs {
			graphs = append(graphs, fmt.Sprintf(`{"title": %q, "group": %d, "props": {"compilationIdentifier": %q, "StageFlags": %q},
				"nodes": [{"id": 0, "class": "InvokeNode", "inputs": {"callTarget": 1}},
				{"id": 1, "class": "MethodCallTargetNode", "props": {"targetMethod": %q}}]}`, title, i, a.identifier, a.stages, a.callee))
		}
	}
	return sourceOfJSON(t, path, groups, graphs)
}

func factsOf(t *testing.T, sources ...*run.Source) (facts []string) {
	t.Helper()
	for _, c := range compilationsOf(t, sources...) {
		facts = append(facts, strings.Join([]string{c.Method, c.Name, c.Entry, c.ID, c.TierText(), c.Outcome.Text(), c.Failure}, "|"))
	}
	return facts
}

func TestOutcomeFollowsTheTitles(t *testing.T) {
	for titles, want := range map[string]run.Outcome{
		"After parsing,After high tier,After mid tier,After low tier": run.Done,
		"After phase Schedule,After phase EnterpriseLowTier":          run.Done,
		"After parsing,After phase GuardLowering":                     run.Unfinished,
		"After mid tier,After phase LowTierLowering":                  run.Unfinished,
		"After mid tier,Before phase LowTier":                         run.Unfinished,
		"After TruffleTier,Before phase HighTierLowering":             run.Unfinished,
		"After phase Inlining,After phase HighTier":                   "",
		"Before phase HighTierLowering":                               "",
		"After low tier,Exception: java.lang.Error":                   run.Failed,
	} {
		all := compilationsOf(t, dumpOf(t, "a.bgv", attempt{title: "1:A.f()", graphs: strings.Split(titles, ",")}))
		testdata.Same(t, titles, all[0].Outcome, want)
	}
}

func TestAFailureAndItsRetryInOneFileAreOneCompilation(t *testing.T) {
	const id = "TruffleHotSpotCompilation-45[root leak]"
	source := dumpOf(t, "a.bgv",
		attempt{title: "Original failure", identifier: id, graphs: []string{"Exception: a.Bailout: Too deep.\nmore"}},
		attempt{title: "a.OptimizedCallTarget.profiledPERoot(Object[])", identifier: id, graphs: []string{"After PE Tier", "After TruffleTier"}})
	testdata.Same(t, "facts", factsOf(t, source), []string{"root leak|root leak||45|-|failed|a.Bailout: Too deep."})
	c := compilationsOf(t, source)[0]
	testdata.Same(t, "graphs and phases", []int{len(c.Graphs), len(c.Phases)}, []int{3, 2})
}

func TestARetryInTheDiagnosticsFailsItsFirstAttempt(t *testing.T) {
	whole := attempt{title: "19:p.W.f(int)", graphs: []string{"After parsing", "After low tier"}}
	got := factsOf(t,
		dumpOf(t, "vm/f.bgv", whole),
		dumpOf(t, "vm/graal_diagnostics_7@2.zip/graal_diagnostics_7@2/p.W.f/f.bgv", whole),
		dumpOf(t, "other/f.bgv", whole))
	testdata.Same(t, "facts", got, []string{"p.W.f(int)|p.W.f||19|-|failed|", "p.W.f(int)|p.W.f||19|-|done|"})
}

func TestTierAndEntry(t *testing.T) {
	const askForTier2 = "a.OptimizedCallTarget.lastTierCompile()"
	for want, a := range map[string]attempt{
		"f|f|||1|done|":                  {title: "TruffleIR.Tier1.f()", stages: "[FLOATING_READS]"},
		"g|g|||1|done|":                  {title: "TruffleIR::g()", stages: "[FLOATING_READS]", callee: askForTier2},
		"h|h|||2|done|":                  {title: "TruffleIR::h()", stages: "[FLOATING_READS]"},
		"i|i|||-|done|":                  {title: "TruffleIR::i()", stages: "[FSA]"},
		"j<OSR@12>|j|12||2|done|":        {title: "TruffleIR.Tier2.j<OSR@12>()"},
		"A.f(int) OSR@4|A.f|4|3|-|done|": {title: "3%:A.f(int)", identifier: "HotSpotOSRCompilation-3[A.f(int)@4]"},
		"A.f(int) OSR|A.f|osr|3|-|done|": {title: "3%:A.f(int)", stages: "[FLOATING_READS]"},
	} {
		a.graphs = []string{"After low tier"}
		testdata.Same(t, a.title, factsOf(t, dumpOf(t, "a.bgv", a)), []string{want})
	}
}

func TestAGuestFunctionKeepsItsSpaces(t *testing.T) {
	all := compilationsOf(t, dumpOf(t, "a.bgv", attempt{
		title:      "TruffleIR::<bytecode_a_b_at_16d7374a>()",
		identifier: "TruffleHotSpotCompilation-5[<bytecode a_b at 16d7374a>]",
		graphs:     []string{"After low tier"},
	}))
	testdata.Same(t, "method", all[0].Method, "<bytecode a_b>")
}

func TestFlags(t *testing.T) {
	for arguments, want := range map[string][]string{
		"-Xbatch -Dpath=my dumps -ea": {"-Xbatch", "-Dpath=<masked>", "-ea"},
		"unknown":                     nil,
		"":                            nil,
	} {
		all := compilationsOf(t, dumpOf(t, "a.bgv", attempt{title: "1:A.f()", arguments: arguments, graphs: []string{"After parsing"}}))
		got, err := all[0].Flags(t.Context())
		testdata.Must(t, err)
		testdata.Same(t, arguments, got, want)
	}
}
