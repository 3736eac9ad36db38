package ir

import (
	"regexp"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/java"
)

// ConstantKind is what sort of value a constant has.
type ConstantKind int

// The kinds of constant.
const (
	Primitive ConstantKind = iota // also null
	Object
	Hub // the VM's record of a class
)

// Constant is the value of a constant node.
type Constant struct {
	Kind ConstantKind
	// Text is a number, null, a hub's type, or as much as the dump says of an
	// object, less its identity hash. Often that is only its class.
	Text string
}

var (
	wrappedObject = regexp.MustCompile(`^(?:Object|NarrowOop)\[(?:Instance<(.*)>|(.*))\]$`)
	identityHash  = regexp.MustCompile(`@[0-9a-f]{4,}\b`)
)

// Constant describes a constant node.
func (n *Node) Constant() Constant {
	text := n.constant()
	isPointer := strings.HasPrefix(n.Text("stamp"), "a") || strings.HasPrefix(n.Text("stamp"), "n")
	if _, err := strconv.ParseFloat(text, 64); !isPointer && (err == nil || text == "true" || text == "false") {
		return Constant{Primitive, text}
	}
	if match := hotSpotType.FindStringSubmatch(text); match != nil {
		return Constant{Hub, javaName(match[1])}
	}
	text = wrappedObject.ReplaceAllString(text, "$1$2")
	if text == "null" || strings.HasSuffix(text, "[null]") {
		return Constant{Primitive, "null"}
	}
	return Constant{Object, identityHash.ReplaceAllLiteralString(text, "")}
}

// Stamp is what a stamp says of a value's type.
type Stamp struct {
	// Type is a Java type, or such as "i32". It is empty for no value, and "-" for an unknown class.
	Type           string
	Exact, NonNull bool
}

// ParseStamp reads such as "i32 [0 - 5]" and "a!# java.lang.Integer".
func ParseStamp(text string) Stamp {
	kind, rest, _ := strings.Cut(head(text), " ")
	if flags := strings.TrimLeft(kind, "an"); len(flags) == len(kind)-1 && strings.Trim(flags, "!#[]") == "" {
		class, _, _ := strings.Cut(rest, " ")
		return Stamp{javaName(class), strings.Contains(flags, "#"), strings.Contains(flags, "!")}
	}
	if kind == "void" {
		return Stamp{}
	}
	return Stamp{Type: strings.TrimRight(kind, "!")}
}

// Entries returns the names of a virtual object's fields, or for an array its length.
func (n *Node) Entries() (fields []string, count int) {
	if length := n.Number("length"); length >= 0 {
		return nil, int(length)
	}
	if n.Props.Get("fields") == nil {
		return nil, 0
	}
	for field := range bgv.Items(n.Props.Get("fields"), nil) {
		fields = append(fields, java.WithoutPackage(head(string(field))))
	}
	return fields, len(fields)
}
