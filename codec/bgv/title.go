package bgv

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"bgvfs/internal/text/java"
	"bgvfs/internal/text/plain"
)

// A graph's title is dumped as a format for Java's String.format and its arguments,
// such as "After phase %s" and a phase's class. This file does the formatting, for the
// conversions that make sense in a title. A specifier that is malformed or has no
// argument stays in the title as it is.

// Title returns the graph's title as IGV shows it, less the id.
func (g *Graph) Title() string {
	if len(g.Args) == 0 {
		return plain.Cut(g.Format, maxTitle)
	}
	var title []byte
	format := g.Format
	nextArg := 0
	for filled := 0; len(title) < maxTitle; filled++ {
		literal, _, found := strings.Cut(format, "%")
		if filled == maxPlaceholders {
			literal, found = format, false
		}
		title = append(title, literal...)
		format = format[len(literal):]
		if !found {
			break
		}
		spec := parseSpecifier(format)
		format = format[len(spec.text):]
		switch arg := spec.argument(&nextArg); {
		case spec.verb == '%':
			title = append(title, '%')
		case spec.verb == 'n':
			title = append(title, '\n')
		case arg < 0 || arg >= len(g.Args):
			title = append(title, spec.text...)
		default:
			title = spec.appendArg(title, g.Args[arg])
		}
	}
	return plain.Cut(string(title), maxTitle)
}

// specifier is a conversion of Java's String.format.
type specifier struct {
	text      string
	index     int    // from 1, if explicit
	modifiers string // flags, width and precision
	verb      byte   // 0 if malformed
}

var specifierSyntax = regexp.MustCompile(`^%(?:(\d{1,4})\$)?([-#+ 0,(]{0,7}\d{0,3}(?:\.\d{1,3})?)([a-zA-Z%])`)

func parseSpecifier(format string) specifier {
	if strings.HasPrefix(format, "%s") {
		return specifier{text: "%s", verb: 's'}
	}
	match := specifierSyntax.FindStringSubmatch(format)
	if match == nil {
		return specifier{text: "%"}
	}
	index, _ := strconv.Atoi(match[1])
	return specifier{match[0], index, strings.NewReplacer(",", "", "(", "").Replace(match[2]), match[3][0]}
}

// argument returns the index of the argument that the specifier takes, or -1. It
// advances next if the specifier has no explicit index.
func (s specifier) argument(next *int) int {
	switch {
	case s.verb == 0 || s.verb == '%' || s.verb == 'n':
		return -1
	case s.index > 0:
		return s.index - 1
	}
	*next++
	return *next - 1
}

func (s specifier) appendArg(dst []byte, arg Value) []byte {
	layout := "%" + s.modifiers + string(s.verb)
	switch v := arg.(type) {
	case Int:
		if strings.IndexByte("xXo", s.verb) >= 0 {
			return fmt.Appendf(dst, layout, uint32(v))
		}
	case Long:
		if strings.IndexByte("xXo", s.verb) >= 0 {
			return fmt.Appendf(dst, layout, uint64(v))
		}
	case Float, Double:
		if strings.IndexByte("feE", s.verb) >= 0 {
			return fmt.Appendf(dst, layout, v)
		}
	}
	text := argText(arg)
	if s.verb == 'S' {
		text = strings.ToUpper(text)
	}
	if s.modifiers == "" {
		return append(dst, text...)
	}
	return fmt.Appendf(dst, "%"+s.modifiers+"s", text)
}

// argText returns an argument as text. A class loses its package, any inner class, and
// the suffix "Phase".
func argText(arg Value) string {
	class, isClass := arg.(*Class)
	if !isClass {
		return string(AppendText(nil, arg))
	}
	name := java.WithoutPackage(class.Name)
	if inner := strings.IndexByte(name, '$'); inner > 0 {
		name = name[:inner]
	}
	return strings.TrimSuffix(name, "Phase")
}
