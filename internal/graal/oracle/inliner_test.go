// This file judges the reasons of the calls that remain by Graal's debug log, which we do not read.
// With Log=InliningDecisions the inliner writes each decision with the calls that lead to its site:
//
//	not inlining HashSet.add@8->HashMap.put@9: exact java.util.HashMap.putVal(…):Object: too large …
//
// That path starts at the method whose graph the inliner is in, and so is the end of the site's whole path.

package oracle

import (
	"bytes"
	"html"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bgvfs/testdata"
)

var inlinerJudge = judge{
	name:     "inliner",
	maxBlank: map[string]float64{"direct calls": 0.1, "indirect calls": 0.25},
	judge:    judgeByInliner,
}

// decision is a line of the debug log.
type decision struct {
	path      []string
	text      string
	isRefusal bool
}

var (
	decisionLine  = regexp.MustCompile(`^ *(not )?inlining (\S+@-?\d+): (.*)`)
	writerLine    = regexp.MustCompile(`^<writer thread='(\d+)'`)
	installedLine = regexp.MustCompile(`^<nmethod compile_id='(\d+)'.* compiler='jvmci'`)
	// As in "java.util.HashMap.put(HashMap.java:610) bci=9".
	callSource = regexp.MustCompile(`([^.]+\.[^.]+)\(.*\) bci=(-?\d+)$`)
	// The JDK marks these as intrinsics, and Graal has a node for each that it may turn into a call again.
	intrinsicThatCalls = regexp.MustCompile(`^java\.lang\.(Object\.clone|System\.arraycopy|invoke\.MethodHandle\.\w+)$|\.getCallerClass$`)
)

// readDecisions returns the lines that each compilation's thread wrote before its code was installed.
func readDecisions(t *testing.T, path string) map[string][]decision {
	byID := map[string][]decision{}
	byThread := map[string][]decision{}
	thread := ""
	for line := range bytes.Lines(testdata.Read(t, path)) {
		if parts := writerLine.FindSubmatch(line); parts != nil {
			thread = string(parts[1])
		} else if parts := installedLine.FindSubmatch(line); parts != nil && len(byThread[thread]) > 0 {
			byID[string(parts[1])] = byThread[thread]
			delete(byThread, thread)
		} else if parts := decisionLine.FindSubmatch(line); parts != nil {
			path := strings.Split(html.UnescapeString(string(parts[2])), "->")
			byThread[thread] = append(byThread[thread], decision{path, html.UnescapeString(string(parts[3])), len(parts[1]) > 0})
		}
	}
	return byID
}

func judgeByInliner(t *testing.T, r *realRun, tallies map[string]*tally) {
	decisions := readDecisions(t, filepath.Join(r.dir, "hotspot.log"))
	if len(decisions) == 0 && r.isGiven {
		t.Skip("the run was made without -Dgraal.Log=InliningDecisions")
	}
	for _, c := range r.compilations {
		if c.columns["outcome"] != "done" {
			continue
		}
		// callers has the row at each depth above the present row.
		var callers []row
		for _, site := range readRows(t, filepath.Join(c.dir, "inlining.txt")) {
			if strings.HasPrefix(site[0], "#") {
				continue
			}
			depth := (len(site[1]) - len(strings.TrimLeft(site[1], " "))) / 2
			callers = append(callers[:min(depth, len(callers))], site)
			if result := tallies[site[0]+" calls"]; result != nil {
				judgeReason(c, callers, decisions[c.columns["id"]], result)
			}
		}
	}
}

// judgeReason judges the last of some nested rows.
func judgeReason(c *realCompilation, rows []row, decisions []decision, result *tally) {
	site := rows[len(rows)-1]
	reason, _, _ := strings.Cut(site.detail("reason"), "; ")
	if reason == "" {
		result.blank()
		result.note("%v: %v", c, site)
		return
	}
	callee, _, _ := strings.Cut(strings.TrimSpace(site[1]), "(")
	if reason == "(its intrinsic falls back to a call)" && intrinsicThatCalls.MatchString(callee) {
		result.right()
		return
	}
	says := func(logged decision) bool {
		if reason == "(for the receivers that were not inlined)" {
			// A call whose speculation on its receivers has failed keeps a fallback too.
			return !logged.isRefusal && (strings.HasPrefix(logged.text, "megamorphic, ") || strings.HasPrefix(logged.text, "polymorphic, "))
		}
		return logged.isRefusal && strings.Contains(logged.text, ": "+reason)
	}
	path := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r[0] == "devirtualized" })
	for _, logged := range decisions {
		if len(logged.path) <= len(path) && slices.EqualFunc(path[len(path)-len(logged.path):], logged.path, isAt) && says(logged) {
			result.right()
			return
		}
	}
	result.wrong("%v: the inliner did not say this of the site: %v", c, site)
}

// isAt reports whether a row is at a place such as "HashMap.put@9". The two name a generated class differently.
func isAt(site row, place string) bool {
	parts := callSource.FindStringSubmatch(site[2])
	if parts == nil {
		return false
	}
	if strings.Contains(parts[1], "0x") {
		return strings.HasSuffix(place, filepath.Ext(parts[1])+"@"+parts[2])
	}
	return place == parts[1]+"@"+parts[2]
}
