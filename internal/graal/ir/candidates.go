package ir

import (
	"slices"
	"strings"
)

// The functions below judge a node by its short class alone, so that a search can skip a graph
// by its list of classes. Each may return true wrongly, but never returns false wrongly.

// MayBeObfuscated reports whether [Node.IsObfuscated] holds for the class.
func MayBeObfuscated(class string) bool {
	return len(class) <= 2 && class != "If" && class != "Pi" && class != "Or"
}

// MayCall reports whether [Node.IsCall] may hold for the class.
func MayCall(class string) bool { return strings.HasPrefix(class, "Invoke") }

// MayCallRuntime reports whether a node of the class may have a [Node.RuntimeCall].
func MayCallRuntime(class string) bool { return strings.HasPrefix(class, "ForeignCall") }

// MayAllocate reports whether [Node.Allocates] may hold for the class.
func MayAllocate(class string) bool {
	return holdsAny(class, "New", "Clone", "Box", "CommitAllocation", "FastInitialize", "Materialize") || MayCallRuntime(class) || MayBeObfuscated(class)
}

// MayBeVirtual reports whether [Node.IsVirtual] may hold for the class.
func MayBeVirtual(class string) bool { return holdsAny(class, virtualClasses...) }

// MayLoop reports whether [Node.IsLoopBegin] holds for the class.
func MayLoop(class string) bool { return class == "LoopBegin" }

// MayBranch reports whether [Node.IsBranch] holds for the class.
func MayBranch(class string) bool { return class == "If" || strings.HasSuffix(class, "Switch") }

// MayGuard reports whether [Node.IsGuard] may hold for the class.
func MayGuard(class string) bool { return strings.HasSuffix(class, "Guard") }

// MayDeopt reports whether a node of the class may be among [Graph.Deopts]. A node of any
// other class is among them too if it has the property [CodeKey].
func MayDeopt(class string) bool {
	return holdsAny(class, "Deoptimize", "NullCheck") || MayCallRuntime(class)
}

// MayLock reports whether a node of the class may be among [Graph.Locks].
func MayLock(class string) bool {
	return holdsAny(class, "MonitorEnter", "CommitAllocation", "BeginLockScope") || MayCallRuntime(class)
}

// MayBox reports whether a node of the class may box a primitive, itself or by a call.
func MayBox(class string) bool { return MayAllocate(class) || MayCall(class) }

// MayStore reports whether [Node.IsStore] may hold for the class.
func MayStore(class string) bool { return isStoreClass(class) || MayBeObfuscated(class) }

func holdsAny(class string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(class, word) })
}
