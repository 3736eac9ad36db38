// This file has the report's words for names, lines and the compiler's reasons.

package report

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"bgvfs/internal/graal/inlining"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/profile"
	"bgvfs/internal/graal/run"
)

// percent has no more digits than samples can tell.
func percent(s run.Share) string {
	switch {
	case s.Whole == 0:
		return ""
	case s.Percent() < 9.95:
		return fmt.Sprintf("%.1f%%", s.Percent())
	}
	return fmt.Sprintf("%.0f%%", s.Percent())
}

func counted(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}

// methodName is [ir.BriefName] for the name of a compiled method. It drops a long list of parameters.
func methodName(method string) string {
	const longest = 70
	switch {
	case ir.IsGuestRoot(method) && strings.Contains(method, "profiledPERoot"):
		return "guest functions that JFR cannot tell apart"
	case len(ir.BriefName(method)) > longest:
		return callee(method)
	}
	return ir.BriefName(method)
}

func callee(method string) string {
	name, _, _ := strings.Cut(ir.BriefName(method), "(")
	return name
}

// where gives the user's own line, and then only the method of the platform that it leads to.
func where(line, via profile.Line) string {
	switch {
	case line == profile.Line{}:
		return ""
	case via == profile.Line{}:
		return line.Brief()
	}
	return via.Brief() + ", through " + ir.BriefName(line.Method)
}

func at(line, via profile.Line) string {
	if text := where(line, via); text != "" {
		return " at " + text
	}
	return ""
}

// plainReasons has our words for the reasons that Graal's inliner gives most often.
var plainReasons = []struct {
	reason *regexp.Regexp
	words  string
}{
	{regexp.MustCompile(`^relevance-based .*nodes=(\d+) > (\d+)`), "too large for this call ($1 nodes, limit $2)"},
	{regexp.MustCompile(`^relevance-based`), "too large for this call"},
	{regexp.MustCompile(`^too large previous low-level graph(?: \(low-level-nodes: (\d+))`), "its own compiled code is large ($1 nodes)"},
	{regexp.MustCompile(`^too large previous low-level graph`), "its own compiled code is large"},
	{regexp.MustCompile(`^callee invoke probability is too high`), "it makes many calls itself"},
	{regexp.MustCompile(`^no methods remaining after filtering less frequent methods`), "none of its receivers is frequent"},
	{regexp.MustCompile(`^\((.*)\)$`), "$1"},
}

func whyNotInlined(s *inlining.Site) string {
	if len(s.Reasons) == 0 {
		return ""
	}
	reason := s.Reasons[0]
	for _, each := range plainReasons {
		if match := each.reason.FindStringSubmatchIndex(reason); match != nil {
			return "not inlined: " + string(each.reason.ExpandString(nil, each.words, reason, match))
		}
	}
	return "not inlined: " + reason
}

func whyAllocated(s profile.Site) string {
	switch {
	case s.Escape != "" && s.EscapeLine != s.Line && s.EscapeLine.Number > 0:
		return "it is " + ir.BriefName(s.Escape) + at(s.EscapeLine, profile.Line{})
	case s.Escape != "":
		return "it is " + ir.BriefName(s.Escape)
	case s.Cause == "variable length":
		return "it does not escape, but its length is not constant"
	case s.Cause == "too long":
		return "it does not escape, but is too long to be kept in registers"
	case s.Cause != "":
		return "it does not escape, but a variable may hold either it or another object"
	}
	return ""
}
