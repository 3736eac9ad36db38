package drawing

import (
	"fmt"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/text/plain"
)

// maxKeys is how many keys an edge spells out.
const maxKeys = 5

// keysBySuccessor returns the keys that lead to each successor of a switch.
func keysBySuccessor(n *ir.Node) map[int][]string {
	if !n.IsSwitch() {
		return nil
	}
	keys := map[int][]string{}
	for _, c := range n.Cases() {
		keys[c.Successor] = append(keys[c.Successor], plain.Cut(c.Key, maxLabel))
	}
	return keys
}

// keysLabel lists a few of the keys. It always includes the last, which may be "default".
func keysLabel(keys []string) string {
	if len(keys) <= maxKeys {
		return strings.Join(keys, ", ")
	}
	first := keys[:maxKeys-2]
	return fmt.Sprintf("%s, (%d more), %s", strings.Join(first, ", "), len(keys)-len(first)-1, keys[len(keys)-1])
}
