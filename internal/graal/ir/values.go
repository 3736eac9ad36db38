package ir

import (
	"regexp"
	"strconv"
	"strings"

	"bgvfs/internal/text/java"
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
	// The string "null" has the same text as null, and differs only in its stamp.
	if (text == "null" || strings.HasSuffix(text, "[null]")) && !ParseStamp(n.Text("stamp")).NonNull {
		return Constant{Primitive, "null"}
	}
	return Constant{Object, identityHash.ReplaceAllLiteralString(text, "")}
}

// IsFiller reports whether n is the constant that stands in the further entries of a virtual
// object which a wide value covers, as when an int is written to four bytes of an array.
func (n *Node) IsFiller() bool { return n.Is("Constant") && n.Text("rawvalue") == "illegal" }

// Attribute returns the text of a property without what differs from run to run or says little:
// identity hashes and the packages of classes.
func (n *Node) Attribute(key string) string {
	text := strings.TrimSpace(head(n.Text(key)))
	if strings.Contains(text, "@") {
		text = identityHash.ReplaceAllLiteralString(text, "")
	}
	return java.WithoutPackages(text)
}

// Stamp is the type that the compiler has inferred for a value. Graal calls it a stamp.
type Stamp struct {
	// Type is a Java type, or such as "i32". It is empty for no value, and "-" for an unknown class.
	Type           string
	Exact, NonNull bool
}

// ParseStamp reads Graal's text for a stamp, such as "i32 [0 - 5]" or "a!# java.lang.Integer".
// There "a" is an object, "!" means that it is not null, and "#" that its class is exact.
func ParseStamp(text string) Stamp {
	if count := lanesIn(text); count > 0 {
		lanes := head(text)[len("<"):]
		if end := strings.IndexAny(lanes, " ,>"); end > 0 {
			return Stamp{Type: "<" + strconv.Itoa(count) + " x " + lanes[:end] + ">"}
		}
	}
	kind, rest, _ := strings.Cut(head(text), " ")
	if flags := strings.TrimLeft(kind, "an"); len(flags) == len(kind)-1 && strings.Trim(flags, "!#[]") == "" {
		class, _, _ := strings.Cut(rest, " ")
		return Stamp{javaName(class), strings.Contains(flags, "#"), strings.Contains(flags, "!")}
	}
	if kind == "void" {
		return Stamp{}
	}
	// A compressed pointer of the VM is written as "Klass*!(compressed base: 0 shift: 3)".
	if pointer, isCompressed := strings.CutSuffix(kind, "(compressed"); isCompressed {
		return Stamp{Type: "compressed " + strings.TrimRight(pointer, "!")}
	}
	return Stamp{Type: strings.TrimRight(kind, "!")}
}

// lanesIn returns the length of a vector, or 0 for any other stamp. A vector lists the stamp of each
// lane, as in "<i8 [0],i8 [0]>".
func lanesIn(stamp string) int {
	if !strings.HasPrefix(stamp, "<") {
		return 0
	}
	return strings.Count(stamp, ",") + 1
}

// Entries returns the names of a virtual object's fields, or for an array its length.
func (n *Node) Entries() (fields []string, count int) {
	if length := n.Number("length"); length >= 0 {
		return nil, int(length)
	}
	if n.Props.Get("fields") == nil {
		return nil, 0
	}
	fields = n.shortItems("fields")
	return fields, len(fields)
}

// Wording puts words around the name of the type, to describe a test against the stamp, as in "exactly Shop or null".
func (s Stamp) Wording(typeName string) string {
	if s.Exact {
		typeName = "exactly " + typeName
	}
	if !s.NonNull && s.Type != "" {
		typeName += " or null"
	}
	return typeName
}
