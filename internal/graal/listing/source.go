package listing

import (
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/text/java"
	"bgvfs/internal/text/plain"
)

// javaLine finds the line in a position that old dumps give as text.
var javaLine = regexp.MustCompile(`[\w$]+\.java:\d+`)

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
	return plain.Cut(path.Base(l.URI), maxName) + ":" + strconv.Itoa(int(l.Line))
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
