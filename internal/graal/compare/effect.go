package compare

import (
	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/ir"
)

// Effect is how many nodes a phase added, removed and changed.
type Effect struct{ Added, Removed, Changed int }

// EffectOf gives the totals of [Phases], without working out the differences.
func EffectOf(before, after *ir.Graph) (e Effect) {
	if after.SharesNodesWith(before) {
		return e
	}
	merge(before.Nodes, after.Nodes, ir.ByID, func(old, now *ir.Node) {
		if sameNode(old, now) {
			if isChanged(old, now) {
				e.Changed++
			}
			return
		}
		if old != nil {
			e.Removed++
		}
		if now != nil {
			e.Added++
		}
	})
	return e
}

func isChanged(old, now *ir.Node) bool {
	if now.IsSharedWith(old) {
		return false
	}
	differ, sameKeys := valuesDiffer(old.Props, now.Props)
	if !sameKeys {
		found, _ := nodeDifferences(old, now)
		return len(found) > 0
	}
	return differ || len(edgeDifferences(old, now)) > 0
}

// valuesDiffer reports whether any property other than bookkeeping has changed its value. The
// answer holds only if sameKeys is true, which means that those properties have the same keys
// in the same order.
func valuesDiffer(old, now bgv.Props) (differ, sameKeys bool) {
	for {
		switch {
		case len(old) > 0 && len(now) > 0 && old[0].Key == now[0].Key:
			differ = differ || !sameValue(old[0].Value, now[0].Value) && !ir.IsBookkeeping(old[0].Key)
			old = old[1:]
			now = now[1:]
		case len(old) > 0 && ir.IsBookkeeping(old[0].Key):
			old = old[1:]
		case len(now) > 0 && ir.IsBookkeeping(now[0].Key):
			now = now[1:]
		default:
			return differ, len(old)+len(now) == 0
		}
	}
}
