// This file has the report's layout, and its words for names, lines and the compiler's reasons.

package report

import (
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"bgvfs/internal/graal/inlining"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/profile"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/text/java"
	"bgvfs/internal/text/plain"
)

// section is some lines of the report.
type section []string

func (s section) text() string { return strings.Join(s, "\n") + "\n" }

func (s *section) add(column int, text string) { s.addFigure(column, "", text) }

// addFigure adds a text that starts at a column, with a figure just before it. A long text goes on in a
// second line, at whose end it is cut. The break comes after a semicolon if it can.
func (s *section) addFigure(column int, figure, text string) {
	text = plain.Escape(text)
	first, rest := text, ""
	if room := maxColumns - column; utf8.RuneCountInString(text) > room {
		first = plain.Prefix(text, room)
		if end := strings.LastIndex(first, "; "); end > 0 && len(text)-end < room {
			first = first[:end+1]
		} else if end := strings.LastIndexByte(first, ' '); end > room/2 {
			first = first[:end]
		}
		rest = strings.TrimSpace(text[len(first):])
	}
	if figure != "" {
		figure += " "
	}
	*s = append(*s, fmt.Sprintf("%*s%s", column, figure, first))
	if rest != "" {
		const indent, ellipsis = 2, len("...")
		*s = append(*s, strings.Repeat(" ", column+indent)+plain.Cut(rest, maxColumns-column-indent-ellipsis))
	}
}

// addPath ends a finding with a path, if there is one. A path is never cut, so a long one starts further left.
func (s *section) addPath(column int, path string) {
	if path == "" {
		return
	}
	path = "see " + plain.Escape(path)
	*s = append(*s, strings.Repeat(" ", max(0, min(column, maxColumns-len(path))))+path)
}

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

// brief drops from a name its packages, and the numbers that differ between runs.
func brief(name string) string { return java.WithoutPackages(ir.WithoutRunDetails(name)) }

func callee(method string) string {
	name, _, _ := strings.Cut(brief(method), "(")
	return name
}

func briefLine(l profile.Line) string {
	switch {
	case l.Method == "":
		return path.Base(l.Text())
	case l.Number == 0:
		return brief(l.Method)
	case l.File == "":
		return brief(l.Method) + ":" + strconv.Itoa(l.Number)
	}
	l.Method = brief(l.Method)
	return l.Text()
}

// where puts the user's own line before that of the platform.
func where(line, via profile.Line) string {
	var parts []string
	for _, l := range []profile.Line{via, line} {
		if l != (profile.Line{}) {
			parts = append(parts, briefLine(l))
		}
	}
	return strings.Join(parts, ", in ")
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
	{regexp.MustCompile(`^too large previous low-level graph(?: \(low-level-nodes: (\d+))`), "already compiled into much code ($1 nodes)"},
	{regexp.MustCompile(`^too large previous low-level graph`), "already compiled into much code"},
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
	case s.Escape != "" && s.EscapeLine != s.Line:
		return "it is " + brief(s.Escape) + at(s.EscapeLine, profile.Line{})
	case s.Escape != "":
		return "it is " + brief(s.Escape)
	case s.Cause == "variable length":
		return "it does not escape, but its length is not constant"
	case s.Cause == "too long":
		return "it does not escape, but is too long to be kept in registers"
	case s.Cause != "":
		return "it does not escape, but shares a variable with another object"
	}
	return ""
}
