package report

import (
	"slices"
	"strings"
	"testing"

	"bgvfs/internal/graal/inlining"
	"bgvfs/internal/graal/profile"
	"bgvfs/testdata"
)

func TestAnyTextFitsTheScreen(t *testing.T) {
	for _, text := range []string{strings.Repeat("x", 1000), strings.Repeat("größe, ", 100), strings.Repeat("a\n\x1b", 100)} {
		lines := Entry{Column: DetailColumn, Figure: "10%", Text: text}.lines()
		testdata.Same(t, "lines", len(lines), 3)
		for _, line := range lines {
			if len(line) > maxColumns || strings.ContainsAny(line, "\n\x1b") || strings.ToValidUTF8(line, "") != line {
				t.Errorf("the line %q does not fit", line)
			}
		}
	}
}

func TestTheCoolestMethodsMakeRoom(t *testing.T) {
	r := &reporter{}
	r.counts = &profile.Counts{}
	var methods []finding
	for _, name := range []string{"first", "second", "third"} {
		methods = append(methods, finding{Section: slices.Repeat(Section{{Text: name}}, 20)})
	}
	report := Report{Title: "opening", reporter: r, methods: methods, closing: []Section{{{Text: "closing"}}}}
	text := string(report.fitted())
	testdata.Same(t, "lines", strings.Count(text, "\n"), 46)
	testdata.Same(t, "entries for a browser", len(report.Findings()[0]), 61)
	testdata.Same(t, "kept", []int{strings.Count(text, "second"), strings.Count(text, "third"), strings.Count(text, "closing")}, []int{20, 0, 1})
}

func TestReasonsInPlainWords(t *testing.T) {
	for reason, want := range map[string]string{
		"relevance-based (relevance=1.418000, probability=0.772323, bonus=1.000000, nodes=331 > 299.994505)": "too large for this call (331 nodes, limit 299)",
		"too large previous low-level graph (low-level-nodes: 619, relevance=1.119422, nodes=41)":            "its own compiled code is large (619 nodes)",
		"too large previous low-level graph":   "its own compiled code is large",
		"(its intrinsic falls back to a call)": "its intrinsic falls back to a call",
		"no type profile exists":               "no type profile exists",
	} {
		testdata.Same(t, reason, whyNotInlined(&inlining.Site{Reasons: []string{reason}}), "not inlined: "+want)
	}
}

func TestAGuestFilterHasOnlyTheWordsOfTheNames(t *testing.T) {
	got := guestFilter([]string{"<bytecode <module>>", "Cart#add_item", "it's, a.b"})
	testdata.Same(t, "filter", got, "'*bytecode*module*,*Cart*add_item*,*it*s*a*b*'")
}
