package bgv

import (
	"strconv"

	"bgvfs/internal/text/java"
)

// This file writes parameters, qualified names and stack frames in Java's usual notation.

func appendParams(dst []byte, params []string) []byte {
	dst = append(dst, '(')
	for i, param := range params {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = append(dst, java.TypeName(param)...)
	}
	return append(dst, ')')
}

func appendQualified(dst []byte, class, name string) []byte {
	dst = append(dst, class...)
	dst = append(dst, '.')
	return append(dst, name...)
}

// appendFrame appends a frame as a stack trace has it, and its bytecode index.
func appendFrame(dst []byte, p *Position) []byte {
	if p.Method == nil {
		dst = append(dst, '?')
	} else {
		dst = appendQualified(dst, p.Method.Class.Name, p.Method.Name)
	}
	dst = appendJavaLocation(append(dst, '('), p.Locations)
	return strconv.AppendInt(append(dst, ") bci="...), int64(p.BCI), 10)
}

func appendJavaLocation(dst []byte, locations []Location) []byte {
	for _, l := range locations {
		if l.Language != javaLanguage {
			continue
		}
		dst = append(dst, l.URI...)
		if l.Line >= 0 {
			dst = strconv.AppendInt(append(dst, ':'), int64(l.Line), 10)
		}
		return dst
	}
	return append(dst, "Unknown Source"...)
}
