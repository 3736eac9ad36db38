package listing

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/text/java"
	"bgvfs/internal/text/plain"
)

const (
	maxName      = 80
	maxConstant  = 48
	maxTreeLabel = 200
)

var likeOperand = regexp.MustCompile(`\bv(\d)`)

// literal escapes text from the dump for use in a line, so that nothing in it reads as an
// operand or as the start of the comment.
func literal(text string, limit int) string {
	text = strings.ReplaceAll(plain.Escape(plain.Cut(text, limit)), ";", `\x3b`)
	if strings.Contains(text, "v") && strings.ContainsAny(text, "0123456789") {
		return likeOperand.ReplaceAllString(text, `\x76$1`)
	}
	return text
}

func typeName(javaType string) string { return literal(java.Brief(javaType), maxName) }

// withClassOnly turns "java.util.List.get(int)" into "List.get".
func withClassOnly(text string) string {
	text, _, _ = strings.Cut(text, "(")
	return literal(java.WithoutPackages(plain.Prefix(text, 4*maxName)), maxName)
}

// constant writes a number as it is, a class's hub as hub(Class) and any other object in <>.
func constant(n *ir.Node) string {
	if notationOf(n).form == truthValue {
		return literal(n.Text("value"), maxConstant)
	}
	c := n.Constant()
	switch c.Kind {
	case ir.Hub:
		return "hub(" + typeName(c.Text) + ")"
	case ir.Object:
		return "<" + literal(java.WithoutPackages(c.Text), maxConstant) + ">"
	}
	return literal(c.Text, maxConstant)
}

// location shortens the name of a part of memory.
func location(n *ir.Node) string {
	name := strings.TrimSuffix(n.Text("location", "locationIdentity"), ":final")
	if element, isArray := strings.CutPrefix(name, "Array: "); isArray {
		name = element + "[]"
	}
	switch {
	case name == "" || name == "ANY_LOCATION" || strings.HasPrefix(name, "Identity("):
		return ""
	case name == "INIT_LOCATION":
		return "init "
	}
	return literal(java.WithoutPackages(strings.TrimPrefix(name, "[].")), maxName) + " "
}

// Percent writes a probability, or nothing if it is unknown.
func Percent(p float64) string {
	switch {
	case math.IsNaN(p):
		return ""
	case p > 0 && p < 0.005:
		return "<1%"
	case p >= 0.995 && p < 1:
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", 100*p)
}

// times writes a frequency, or "" if it is unknown. It keeps few digits, so that small changes
// do not show in a diff.
func times(frequency float64) string {
	switch {
	case math.IsNaN(frequency):
		return ""
	case frequency >= 10 && frequency < 1e6:
		return fmt.Sprintf("x%.0f", frequency)
	}
	return "x" + strconv.FormatFloat(frequency, 'g', 2, 64)
}

// timesIn is times for a frequency as a call tree spells it.
func timesIn(text string) string {
	frequency, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return prefixed("x", text)
	}
	return times(frequency)
}

func nonEmpty(texts ...string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// words joins the texts that are not empty, with spaces.
func words(texts ...string) string { return plain.Join(" ", texts...) }

// parenthesized returns "(a, b)", or "" if there are no texts.
func parenthesized(texts []string) string {
	return prefixed("(", suffixed(strings.Join(texts, ", "), ")"))
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

func suffixed(text, suffix string) string {
	if text == "" {
		return ""
	}
	return text + suffix
}

// javaLine finds the line in a position that old dumps give as text.
var javaLine = regexp.MustCompile(`[\pL\pM\pN_$]+\.java:\d+`)

// SourceNode returns the node whose position the listing gives for n, or nil.
func SourceNode(n *ir.Node) *ir.Node {
	// A commit's position is only its method. Its objects have the positions of their allocations.
	if object := n.Input("virtualObjects"); object != nil && object.Source() != "" {
		n = object
	}
	return n.SourceNode()
}

// Source returns a node's source in brief: its file and line, and the method if
// that was inlined. For a guest line the method is that of the interpreter.
func Source(n *ir.Node) string {
	n = SourceNode(n)
	origin := n.Origin()
	switch {
	case origin.Guest != nil:
		return fileAndLine(origin.Guest) + prefixed(" in ", classAndMethod(origin.Language))
	case origin.Java == nil:
		return plain.Cut(cmp.Or(javaLine.FindString(plain.Prefix(n.Source(), 4*maxName)), n.Source()), maxName)
	}
	frame := origin.Java
	location := ir.JavaLineOf(frame)
	switch {
	case location == nil || location.Line < 0:
		return prefixed("in ", classAndMethod(frame))
	case frame.Caller == nil || frame.Method == nil:
		return fileAndLine(location)
	}
	return fileAndLine(location) + " in " + plain.Cut(frame.Method.Name, maxName)
}

func fileAndLine(l *bgv.Location) string {
	return plain.Cut(path.Base(l.Path()), maxName) + ":" + strconv.Itoa(int(l.Line))
}

func classAndMethod(frame *bgv.Position) string {
	if frame == nil || frame.Method == nil {
		return ""
	}
	// Generated interpreters nest classes deeply. The innermost name will do, unless it says little.
	const telling = 10
	class := java.WithoutPackage(frame.Method.Class.Name)
	if inner := class[strings.LastIndexByte(class, '$')+1:]; len(inner) >= telling {
		class = inner
	}
	return plain.Cut(class, maxName) + "." + plain.Cut(frame.Method.Name, maxName)
}
