// Package java writes the JVM's names as Java programmers read them.
package java

import (
	"regexp"
	"strings"
)

var primitives = map[string]string{
	"B": "byte", "C": "char", "D": "double", "F": "float", "I": "int", "J": "long", "S": "short", "V": "void", "Z": "boolean",
}

// TypeName turns a descriptor such as [Ljava/lang/String; into
// java.lang.String[]. It returns any other name as it is.
func TypeName(descriptor string) string {
	element := strings.TrimLeft(descriptor, "[")
	brackets := strings.Repeat("[]", len(descriptor)-len(element))
	if primitive, ok := primitives[element]; ok {
		return primitive + brackets
	}
	if len(element) > 2 && element[0] == 'L' && element[len(element)-1] == ';' {
		return ClassName(element[1:len(element)-1]) + brackets
	}
	return descriptor
}

var parameter = regexp.MustCompile(`\[*(?:L[^;]*;|[A-Z])`)

// Parameters turns a descriptor such as (I[Ljava/lang/String;)V into (int, String[]), as Graal lists parameters.
func Parameters(descriptor string) string {
	listed, _, _ := strings.Cut(descriptor, ")")
	types := parameter.FindAllString(listed, -1)
	for i := range types {
		types[i] = WithoutPackage(TypeName(types[i]))
	}
	return "(" + strings.Join(types, ", ") + ")"
}

var toDots = strings.NewReplacer("/0x", "/0x", ".0x", "/0x", "/", ".")

// ClassName turns java/util/Map into java.util.Map. Java ends the name of a hidden class with a
// slash and an address, where a descriptor has a dot.
func ClassName(name string) string {
	if !strings.Contains(name, "/") && !strings.Contains(name, ".0x") {
		return name
	}
	return toDots.Replace(name)
}

// Brief returns a class without its package, and a hidden class also without its address.
func Brief(class string) string {
	class, address, _ := strings.Cut(WithoutPackage(class), "/0x")
	return class + strings.TrimLeft(address, "0123456789abcdef")
}

// WithoutPackage turns java.util.Map$Entry into Map$Entry.
func WithoutPackage(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }

// Qualifier returns what [WithoutPackage] drops, less the dot: the package of a class, or the class of a method.
func Qualifier(name string) string { return name[:max(0, strings.LastIndexByte(name, '.'))] }

// packages starts with the character before a word, as \b knows only ASCII.
var packages = regexp.MustCompile(`(^|[^\pL\pM\pN_])(?:\p{Ll}[\p{Ll}\pM0-9_]*\.)+(\p{Lu})`)

// WithoutPackages drops the package of each class that a text names.
func WithoutPackages(text string) string {
	if !strings.Contains(text, ".") {
		return text
	}
	return packages.ReplaceAllString(text, "$1$2")
}
