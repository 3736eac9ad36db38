// This file follows a load or store that was removed because it repeats another. Loop peeling
// copies an access, and a later phase finds that both copies touch the same address. Two accesses
// are twins if they have the same bytecode and subject, and compute their address in the same way.

package compare

import (
	"github.com/zeebo/xxh3"

	"bgvfs/internal/graal/ir"
)

// maxAddressDepth bounds how far the computations of two addresses are compared.
const maxAddressDepth = 5

type twinKey struct {
	formKey
	address uint64
}

// linkTwins links each open access to its twin, or to what its twin became.
func (f forms) linkTwins() {
	wanted := map[formKey]bool{}
	for _, old := range f.gone {
		if !f.linked[old.Node] && old.key.site != 0 && (old.key.sort == ir.Loads || old.key.sort == ir.Stores) {
			wanted[old.key] = true
		}
	}
	if len(wanted) == 0 {
		return
	}
	became := map[*ir.Node]*ir.Node{}
	for _, r := range f.all {
		became[r.Old] = r.New
	}
	remaining := map[twinKey]*ir.Node{}
	for _, n := range f.before.Nodes {
		now := became[n]
		if now == nil && !n.IsDetached() && !onlyIn(n, f.after) {
			now = f.after.Node(n.ID)
		}
		if key := keyOf(n); now != nil && wanted[key] {
			remaining[twinKey{key, addressOf(n)}] = now
		}
	}
	for _, old := range f.gone {
		if now := remaining[twinKey{old.key, addressOf(old.Node)}]; now != nil && !f.linked[old.Node] {
			f.link(old.Node, now)
		}
	}
}

// addressOf returns a hash of the address that an access touches.
func addressOf(access *ir.Node) (sum uint64) {
	for _, port := range []string{"object", "array", "index", "offset", "address"} {
		sum = mix(sum, valueHash(access.Input(port), maxAddressDepth))
	}
	return sum
}

// valueHash returns a hash that is equal for values that differ only in casts.
func valueHash(n *ir.Node, depth int) uint64 {
	for range maxAddressDepth {
		if n.IsCast() {
			n = n.Input("object")
		}
	}
	if n == nil {
		return 0
	}
	if depth == 0 || !n.IsAddressArithmetic() {
		return mix(1, uint64(n.ID))
	}
	sum := xxh3.HashString(n.ClassName())
	for _, port := range []string{"base", "offset", "x", "y", "value"} {
		sum = mix(sum, valueHash(n.Input(port), depth-1))
	}
	return sum
}
