package listing

import (
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/java"
	"bgvfs/internal/plain"
)

// javaLine finds the line in a position that old dumps give as text.
var javaLine = regexp.MustCompile(`[\w$]+\.java:\d+`)

// Source returns a node's source in brief: its file and line, and the method if
// that was inlined. For a guest line the method is that of the interpreter.
func Source(n *ir.Node) string {
	// A commit has the place of its method, and its objects that of their allocation.
	if object := n.Input("virtualObjects"); object != nil && object.Source() != "" {
		n = object
	}
	origin := n.Origin()
	switch {
	case origin.Guest != nil:
		return fileAndLine(origin.Guest) + prefixed(" in ", classAndMethod(origin.Language))
	case origin.Java == nil:
		return plain.Cut(cmp.Or(javaLine.FindString(plain.Prefix(n.Source(), 4*maxName)), n.Source()), maxName)
	}
	frame := origin.Java
	for i := range frame.Locations {
		location := &frame.Locations[i]
		if location.Language != "Java" || location.Line < 0 {
			continue
		}
		if frame.Caller == nil || frame.Method == nil {
			return fileAndLine(location)
		}
		return fileAndLine(location) + " in " + plain.Cut(frame.Method.Name, maxName)
	}
	return prefixed("in ", classAndMethod(frame))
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
