package ir

import (
	"slices"
	"strconv"
	"strings"
)

// Lock is a monitor that the compiled code enters.
type Lock struct {
	Node *Node
	// Object is what is locked, or nil if the dump does not tell.
	Object *Node
}

// Locks returns one Lock for each entry of a monitor, in whichever form it has: a
// MonitorEnter, a lock that an object held while it was virtual, or lowered code. It leaves
// out the monitors that on-stack replacement takes over from the interpreter.
func (g *Graph) Locks() (locks []Lock) {
	var scopes map[*Node]*Node
	for _, n := range g.Nodes {
		switch n.ShortClass() {
		case "MonitorEnter", "RawMonitorEnter":
			if !n.isUnlinked() {
				locks = append(locks, Lock{n, n.Input("object")})
			}
		case "CommitAllocation":
			locks = append(locks, n.committedLocks()...)
		case "BeginLockScope":
			if scopes == nil {
				scopes = g.lockScopes()
			}
			if object, entered := scopes[n]; entered {
				locks = append(locks, Lock{n, object})
			}
		case "ForeignCall", "ForeignCallWithException":
			// Native Image has no fast path. HotSpot's slow one is "monitorenter".
			if routine := n.RuntimeCall(); routine == "slowPathMonitorEnter" || routine == "monitorEnter" {
				locks = append(locks, Lock{n, n.Input("arguments")})
			}
		}
	}
	return locks
}

// committedLocks returns the locks that objects held while they were virtual.
// Those of object i start at lockIndexes[i].
func (n *Node) committedLocks() (locks []Lock) {
	monitors := n.InputIDs("locks")
	if len(monitors) == 0 || n.isUnlinked() {
		return nil
	}
	objects := n.InputList("virtualObjects")
	starts := numbersIn(strings.Trim(head(n.Text("lockIndexes")), "[]"), strconv.Atoi)
	for i := range monitors {
		lock := Lock{Node: n}
		next, _ := slices.BinarySearch(starts, i+1)
		if next > 0 && next < len(starts) && next <= len(objects) {
			lock.Object = objects[next-1]
		}
		locks = append(locks, lock)
	}
	return locks
}

// lockScopes returns HotSpot's lowered locks with their objects. Only the call
// of the slow path, which the scope's beginning dominates, names the object.
func (g *Graph) lockScopes() map[*Node]*Node {
	objects := map[*Node]*Node{}
	blocks := g.Flow().Blocks
	latest := make([]*Node, len(blocks)) // the scope that was begun last, at a block's end
	for _, b := range blocks {
		var scope *Node
		if b.Dominator != nil {
			scope = latest[b.Dominator.Index]
		}
		for _, n := range b.Fixed {
			switch routine := n.RuntimeCall(); {
			case n.Is("BeginLockScope"):
				scope = n
				objects[scope] = nil
			case routine == "monitorenter" && scope != nil && objects[scope] == nil:
				objects[scope] = n.Input("arguments")
			case routine == "OSR_migration_end":
				// The scopes so far hold the interpreter's locks.
				clear(objects)
				scope = nil
			}
		}
		latest[b.Index] = scope
	}
	return objects
}
