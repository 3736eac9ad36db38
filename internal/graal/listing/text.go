package listing

import (
	"strings"
	"unicode/utf8"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/text/plain"
)

const (
	commentColumn = 36
	// maxIndent keeps the output of a deep nest from growing with its square.
	maxIndent = 40
)

// Text returns code.txt.
func Text(g *ir.Graph) []byte {
	l := Of(g)
	var p printer
	for _, fault := range l.Faults {
		p.print(0, "; caution: "+string(fault), "")
	}
	for _, b := range l.Blocks {
		depth := 0
		if b.Flow != nil {
			depth = b.Depth()
			p.print(depth, b.Heading(), "")
			depth++
		}
		for _, line := range b.Lines {
			p.print(depth+line.Depth, line.Code, p.comment(line))
			for _, more := range line.More {
				p.print(depth+1, more, "")
			}
		}
	}
	return p.text
}

// Depth returns how far the block is indented. A loop's body stands below its header.
func (b *Block) Depth() int {
	if b.IsLoopHeader() {
		return b.Flow[0].Depth() - 1
	}
	return b.Flow[0].Depth()
}

// Heading returns the block's name, where control comes from if that is not
// plain to see, its frequency, and where it goes on if no line says so.
func (b *Block) Heading() string {
	first := b.Flow[0]
	parts := []string{b.Name()}
	if len(b.From) > 1 {
		var from strings.Builder
		for _, other := range b.From {
			from.WriteString(" " + other.Name())
		}
		parts[0] += " <-" + from.String()
	}
	if b.IsLoopHeader() {
		parts = append(parts, "loop")
	}
	if !first.Reachable {
		parts = append(parts, "unreachable")
	} else if first.Index > 0 {
		parts = append(parts, b.Times())
	}
	if len(b.Exits) == 1 && !b.Last().Last().IsBranch() {
		parts = append(parts, "-> "+b.Exits[0].To.Name())
	}
	return strings.Join(nonEmpty(parts...), "  ")
}

// Times writes how often the block runs, with "guess" after a figure that was not measured.
func (b *Block) Times() string {
	first := b.Flow[0]
	if first.IsGuess {
		return suffixed(times(first.Frequency), " guess")
	}
	return times(first.Frequency)
}

type printer struct {
	text   []byte
	source string // the last that was printed
}

func (p *printer) print(depth int, code, comment string) {
	indent := strings.Repeat(" ", 2*min(depth, maxIndent))
	p.text = append(p.text, indent...)
	p.text = append(p.text, code...)
	if comment != "" {
		p.text = append(p.text, strings.Repeat(" ", max(commentColumn-len(indent)-utf8.RuneCountInString(code), 2))...)
		p.text = append(p.text, "; "...)
		p.text = append(p.text, comment...)
	}
	p.text = append(p.text, '\n')
}

// comment returns the text after a line's semicolon. The source is given only where it
// changes, and on calls, allocations and deoptimizations, which people find with grep.
func (p *printer) comment(line Line) string {
	n := line.Node
	source := Source(n)
	if source == p.source && !n.IsCall() && !n.Allocates() && !n.IsDeopt() {
		source = ""
	} else if source != "" {
		p.source = source
	}
	return strings.Join(nonEmpty(line.Type, plain.Escape(plain.Cut(strings.Join(line.Remarks, ", "), maxName)), plain.Escape(source)), "  ")
}
