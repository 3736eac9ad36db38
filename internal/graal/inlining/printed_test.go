package inlining

import (
	"fmt"
	"strings"
	"testing"

	"bgvfs/testdata"
)

// line returns a line of the inliner about a call of p.A.METHOD.
func line(depth, bci int, method, text string) string {
	return fmt.Sprintf("%*s@ %d  p.A.%s(int):void (9 bytes)   %s\n", outermostIndent+2*depth, "", bci, method, text)
}

func tooLarge(nodes int) string {
	return fmt.Sprintf("relevance-based (relevance=1.0, nodes=%d > 300.0)", nodes)
}

const (
	refused  = "not inlining "
	trivial  = "trivial (relevance=1.0, nodes=5)"
	byParser = "inline method (bytecode parsing)"
)

func call(bci int32, method string) *Site { return callAt(bci, "p.A."+method+"(int)", "1") }

func inlinedAt(bci int32, method string, within ...*Site) *Site {
	return &Site{Kind: Inlined, Callee: "p.A." + method + "(int)", Sites: within, bci: bci}
}

func forOthers(s *Site) *Site {
	s.isForOtherReceivers = true
	return s
}

// reasonsBy returns the reason of each call that remains.
func reasonsBy(lines string, tree Tree) (reasons []string) {
	printed := &printedTree{isParsed: map[printedSite]bool{}}
	for text := range strings.SplitSeq(lines, "\n") {
		printed.addLine(text)
	}
	printed.explain(tree)
	tree.Walk(func(s *Site, _ int) {
		if s.Call != nil {
			reasons = append(reasons, strings.Join(s.Reasons, "; "))
		}
	})
	return reasons
}

func TestACallGetsOnlyTheReasonOfItsOwnSite(t *testing.T) {
	parsedTwice := line(0, 1, "f", byParser) + line(0, 2, "f", byParser)
	twins := func() []*Site { return []*Site{inlinedAt(1, "f", call(5, "g")), inlinedAt(2, "f", call(5, "g"))} }
	for name, c := range map[string]struct {
		lines    string
		sites    []*Site
		isLogged bool
		want     []string
	}{
		"a callee that is tried at three sites": {
			lines: line(2, 5, "g", refused+tooLarge(1)) + line(1, 1, "f", trivial) + line(2, 5, "g", refused+tooLarge(2)) + line(1, 2, "f", trivial) +
				line(1, 5, "g", refused+tooLarge(3)),
			sites: append(twins(), call(5, "g")),
			want:  []string{tooLarge(1), tooLarge(2), tooLarge(3)},
		},
		"a site within a callee that was not inlined": {
			lines: line(2, 5, "g", refused+tooLarge(1)) + line(1, 1, "f", refused+tooLarge(2)),
			sites: []*Site{call(1, "f"), call(5, "g")},
			want:  []string{tooLarge(2), ""},
		},
		"early refusals, which are indented less": {
			lines: line(1, 5, "g", refused+"it is marked non-inlinable") + line(1, 1, "f", trivial) + line(0, 5, "g", refused+"no type profile exists"),
			sites: []*Site{inlinedAt(1, "f", call(5, "g")), call(5, "g")},
			want:  []string{"it is marked non-inlinable", "no type profile exists"},
		},
		"one of several targets": {
			lines: line(0, 5, "g", refused+"it is marked non-inlinable") + line(0, 5, "g", refused+"it is a polymorphic method call"),
			sites: []*Site{call(5, "g")},
			want:  []string{"it is a polymorphic method call; it is marked non-inlinable"},
		},
		"twins whose figures differ": {
			lines: parsedTwice + line(1, 5, "g", refused+tooLarge(1)) + line(1, 5, "g", refused+tooLarge(2)),
			sites: twins(),
			want:  []string{"relevance-based", "relevance-based"},
		},
		"twins whose reasons differ": {
			lines: parsedTwice + line(1, 5, "g", refused+tooLarge(1)) + line(0, 5, "g", refused+"no type profile exists"),
			sites: twins(),
			want:  []string{"", ""},
		},
		"twins, of which the optimization log explains one": {
			lines:    parsedTwice + line(1, 5, "g", refused+tooLarge(1)) + line(0, 5, "g", refused+"no type profile exists"),
			sites:    []*Site{inlinedAt(1, "f", call(5, "g")), inlinedAt(2, "f", &Site{Callee: "p.A.g()", Call: &Call{}, Reasons: []string{"its own"}, bci: 5})},
			isLogged: true,
			want:     []string{tooLarge(1), "its own"},
		},
		"twins, of which the inliner has reached only one": {
			lines: parsedTwice + line(1, 5, "g", refused+tooLarge(1)),
			sites: twins(),
			want:  []string{"", ""},
		},
		"a call for other receivers": {
			lines: line(2, 3, "h", refused+tooLarge(1)) + line(1, 5, "g", trivial),
			sites: []*Site{{Kind: Devirtualized, Sites: []*Site{inlinedAt(5, "g", call(3, "h")), forOthers(call(5, "g"))}}},
			want:  []string{tooLarge(1), forReceivers},
		},
		"such a call, whose twin was refused": {
			lines: parsedTwice + line(1, 5, "g", trivial) + line(1, 5, "g", refused+tooLarge(1)),
			sites: []*Site{inlinedAt(1, "f", forOthers(call(5, "g"))), inlinedAt(2, "f", call(5, "g"))},
			want:  []string{"", tooLarge(1)},
		},
		"the lines of a failed compilation before": {
			lines: line(3, 5, "g", refused+tooLarge(1)) + line(1, 5, "g", refused+tooLarge(2)),
			sites: []*Site{call(5, "g")},
			want:  []string{tooLarge(2)},
		},
	} {
		testdata.Same(t, name, reasonsBy(c.lines, Tree{Sites: c.sites, isLogged: c.isLogged}), c.want)
	}
}

func FuzzPrintedLines(f *testing.F) {
	f.Add(line(0, 1, "f", byParser) + line(2, 5, "g", refused+tooLarge(1)) + line(1, 1, "f", trivial) + line(0, 5, "g", refused+"it is a polymorphic method call"))
	f.Fuzz(func(t *testing.T, lines string) {
		for _, reason := range reasonsBy(lines, Tree{Sites: []*Site{inlinedAt(1, "f", call(5, "g")), call(5, "g")}}) {
			if isPrinted := strings.Contains(lines, "5  ") && strings.Contains(lines, refused); reason != "" && !isPrinted {
				t.Errorf("no refusal at the site gives %q", reason)
			}
		}
	})
}
