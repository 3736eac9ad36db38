package bgv

import (
	"strings"

	"bgvfs/internal/text/java"
)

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
