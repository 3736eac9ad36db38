// This file finds the methods and fields of a graph that a line would give the same short name.
// Only their lines get a remark that tells them apart, so that all other lines stay short.

package listing

import (
	"strings"

	"bgvfs/internal/graal/ir"
)

// hasNamesake reports whether the graph also uses an overload of a method, or a field of the same
// name in another class. The name is given in full, as the dump has it.
func (w *writer) hasNamesake(fullName string) bool {
	if w.namesakes == nil {
		w.namesakes = findNamesakes(w.graph)
	}
	return w.namesakes[fullName]
}

func findNamesakes(g *ir.Graph) map[string]bool {
	namesakes := map[string]bool{}
	firstByName := map[string]string{}
	for _, n := range g.Nodes {
		var fullName, name string
		switch {
		case n.IsCallTarget():
			fullName = n.Text("targetMethod")
			name, _, _ = strings.Cut(fullName, "(")
		case notationOf(n).form == fieldAccess:
			fullName = n.Text("field")
			name = fullName[strings.LastIndexByte(fullName, '.')+1:]
		default:
			continue
		}
		if first, seen := firstByName[name]; !seen {
			firstByName[name] = fullName
		} else if first != fullName {
			namesakes[first] = true
			namesakes[fullName] = true
		}
	}
	return namesakes
}
