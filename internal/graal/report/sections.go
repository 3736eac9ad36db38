// This file has the parts that a report is made of, and lays them out as text. Package page lays out
// the same parts for a browser, where they also lead to the pages of compilations.

package report

import (
	"fmt"
	"strings"

	"bgvfs/internal/graal/run"
	"bgvfs/internal/text/plain"
)

// Section is a part of the report. Its first entry is its title, or all that it has to say.
type Section []Entry

// Entry is one statement of the report.
type Entry struct {
	// Column is where the text starts. The figure stands just before it.
	Column       int
	Figure, Text string
	// IsPath says that Text is the path to read next.
	IsPath bool
	// Leads are where a browser can go from here. A path may have several, and any other entry has one at most.
	Leads []Lead
}

// Lead is a place in a compilation that has graphs.
type Lead struct {
	Compilation *run.Compilation
	// Node is an id in the last graph, or [NoNode].
	Node int
	// Offset is set, as asm.txt spells it, if the lead is to one of the node's instructions.
	Offset string
	// Share is set if a profile has samples in the compilation.
	Share string
}

// NoNode is the Node of a lead to a compilation as a whole.
const NoNode = -1

// leadTo returns no lead if there are no graphs to show.
func leadTo(c *run.Compilation, node int) []Lead {
	if c == nil || c.Last() == nil {
		return nil
	}
	return []Lead{{Compilation: c, Node: node}}
}

func (s *Section) add(column int, text string) { s.addFigure(column, "", text, nil) }

func (s *Section) addFigure(column int, figure, text string, leads []Lead) {
	*s = append(*s, Entry{Column: column, Figure: figure, Text: text, Leads: leads})
}

// addPath ends a finding with a path.
func (s *Section) addPath(column int, path string, leads []Lead) {
	*s = append(*s, Entry{Column: column, Text: path, IsPath: true, Leads: leads})
}

func (s Section) text() string {
	var lines []string
	for _, e := range s {
		lines = append(lines, e.lines()...)
	}
	return strings.Join(lines, "\n") + "\n"
}

// lines gives a long text up to three lines. A path is never cut, so a long one starts further left.
func (e Entry) lines() (lines []string) {
	const indent, mostLines, ellipsis = 2, 3, len("...")
	text := plain.Escape(e.Text)
	if e.IsPath {
		text = "see " + text
		return []string{strings.Repeat(" ", max(0, min(e.Column, maxColumns-len(text)))) + text}
	}
	start := fmt.Sprintf("%*s", e.Column, e.Figure+" ")
	if e.Column == 0 {
		start = ""
	}
	for line := 1; line < mostLines && len(start)+len(text) > maxColumns; line++ {
		end := breakIn(plain.Prefix(text, maxColumns-len(start)))
		lines = append(lines, start+strings.TrimSpace(text[:end]))
		text = strings.TrimSpace(text[end:])
		start = strings.Repeat(" ", e.Column+indent)
	}
	if len(start)+len(text) > maxColumns {
		text = plain.Cut(text, maxColumns-len(start)-ellipsis)
	}
	return append(lines, start+text)
}

// breakIn returns the best place at which to end a line.
func breakIn(line string) int {
	for _, mark := range []string{"; ", ". ", ", ", " "} {
		if end := strings.LastIndex(line, mark); end > len(line)/3 {
			return end + len(mark)
		}
	}
	return len(line)
}
