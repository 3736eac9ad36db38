// Package mermaid writes Mermaid's flowcharts. A [Chart] is built one statement at a time,
// and quotes every label, so that text from a dump cannot become markup.
package mermaid

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
)

// These are Mermaid's default limits, which a chart cannot raise for itself.
const (
	maxText  = 50_000
	maxEdges = 500
)

// Stroke is how an edge is drawn.
type Stroke string

// The strokes.
const (
	Thin   Stroke = "-->"
	Thick  Stroke = "==>"
	Dotted Stroke = "-.->"
)

// Chart is a flowchart that runs from top to bottom. The names of its nodes and classes
// are written as they are, and must not come from a dump. Labels may be any text.
type Chart struct{ body []byte }

// Node adds a box of a class.
func (c *Chart) Node(name, label, class string) {
	c.body = fmt.Appendf(c.body, "%s[%s]:::%s\n", name, quoted(label), class)
}

// Class gives the boxes of a class their colours.
func (c *Chart) Class(class, fill, text string) {
	c.body = fmt.Appendf(c.body, "classDef %s fill:%s,color:%s,stroke:#555\n", class, fill, text)
}

// Outline gives a box a border of its own, in CSS.
func (c *Chart) Outline(name, css string) { c.body = fmt.Appendf(c.body, "style %s %s\n", name, css) }

// Edge adds an arrow. Its label may be empty.
func (c *Chart) Edge(from, to string, stroke Stroke, label string) {
	if label != "" {
		label = "|" + quoted(label) + "|"
	}
	c.body = fmt.Appendf(c.body, "%s %s%s %s\n", from, stroke, label, to)
}

// Begin starts a frame around the nodes that follow.
func (c *Chart) Begin(name, label string) {
	c.body = fmt.Appendf(c.body, "subgraph %s[%s]\n", name, quoted(label))
}

// End ends the innermost frame.
func (c *Chart) End() { c.body = append(c.body, "end\n"...) }

// Text returns the chart's source.
func (c *Chart) Text() []byte { return append([]byte("flowchart TB\n"), c.body...) }

// TooLarge says why Mermaid would refuse the Text of a chart, or returns "".
func TooLarge(text []byte) string {
	edges := bytes.Count(text, []byte("->")) + bytes.Count(text, []byte("=>"))
	if edges <= maxEdges && len(text) <= maxText {
		return ""
	}
	return fmt.Sprintf("the chart has %d edges in %d bytes, and by default Mermaid draws at most %d in %d", edges, len(text), maxEdges, maxText)
}

// quoted returns a label in quotes, with most punctuation as numeric entities. Mermaid
// would otherwise read HTML, Markdown, formulas, icons and directives in it.
func quoted(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\n':
			out.WriteString("<br>")
		case unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,()=?/", r):
			out.WriteRune(r)
		case unicode.IsGraphic(r):
			fmt.Fprintf(&out, "#%d;", r)
		default:
			out.WriteRune(unicode.ReplacementChar)
		}
	}
	// Mermaid takes any line with "direction TB" in it for that statement.
	return `"` + strings.ReplaceAll(out.String(), "direction ", "direction#32;") + `"`
}
