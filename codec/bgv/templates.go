package bgv

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"bgvfs/internal/text/java"
	"bgvfs/internal/text/plain"
)

// This file fills in the two templates of a dump: a graph's title and a node's label.
//
// A graph's title is dumped as a format for Java's String.format and its arguments,
// such as "After phase %s" and a phase's class. Title does the formatting, for the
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

// AppendLabel appends the node's label, which is the name template of its class with
// the placeholders filled in. {p#key} stands for a property's value, and {i#port} for
// the ids of the nodes at an input port. After a key, /s shortens the class name of a
// method, field or class. For example, "Load#{p#field/s}" may give "Load#String.value".
// A node whose class has no template is labelled with its short class name.
func (n *Node) AppendLabel(dst []byte) []byte {
	template := n.Class.Template
	if template == "" {
		return append(dst, n.ShortClass()...)
	}
	limit := len(dst) + maxLabel
	for filled := 0; len(dst) <= limit; filled++ {
		open := strings.IndexByte(template, '{')
		length := strings.IndexByte(template[max(open, 0):], '}')
		if open < 0 || length < 0 || filled == maxPlaceholders {
			dst = append(dst, template...)
			break
		}
		dst = append(dst, template[:open]...)
		switch inside := template[open+1 : open+length]; {
		case strings.HasPrefix(inside, "p#"):
			dst = n.appendPropLabel(dst, inside[2:])
		case strings.HasPrefix(inside, "i#"):
			dst = n.appendInputLabel(dst, inside[2:])
		default:
			dst = append(dst, '{')
			length = 0
		}
		template = template[open+length+1:]
	}
	if len(dst) > limit {
		return append(dst[:limit], "..."...)
	}
	return dst
}

func (n *Node) appendInputLabel(dst []byte, port string) []byte {
	port, _, _ = strings.Cut(port, "/")
	separator := ""
	for edge := range n.Edges() {
		if !edge.Successor && edge.Port.Name == port {
			dst = append(dst, separator...)
			dst = Int(edge.To).appendText(dst)
			separator = ", "
		}
	}
	return dst
}

func (n *Node) appendPropLabel(dst []byte, placeholder string) []byte {
	key, length, _ := strings.Cut(placeholder, "/")
	switch v := n.Props.Get(key).(type) {
	case nil:
		return append(dst, '?')
	case *String:
		// Graal cuts long constants, and keeps the whole text in toString.
		if key == "rawvalue" && strings.HasSuffix(v.text, "...") {
			if whole := n.Props.Text("toString"); whole != "" {
				return append(dst, whole...)
			}
		}
		return append(dst, v.text...)
	case *Method:
		if length == "s" || length == "m" {
			return appendQualified(dst, classLabel(v.Class, length), v.Name)
		}
		return v.appendText(dst)
	case *Field:
		return appendQualified(dst, classLabel(v.Class, length), v.Name)
	case *Class:
		return append(dst, classLabel(v, length)...)
	case *Position:
		return append(dst, v.text...)
	default:
		return v.appendText(dst)
	}
}

func classLabel(class *Class, length string) string {
	if length == "s" {
		return java.WithoutPackage(class.Name)
	}
	return class.Name
}
