package ir

import "strings"

// These tell from a short class alone whether a node may be of some sort, so that
// a search can pass over a graph by its list of classes. None errs towards false.

// MayBeObfuscated goes with IsObfuscated.
func MayBeObfuscated(class string) bool {
	return len(class) <= 2 && class != "If" && class != "Pi" && class != "Or"
}

// MayCall goes with IsCall.
func MayCall(class string) bool { return strings.HasPrefix(class, "Invoke") }

// MayCallRuntime goes with RuntimeCall.
func MayCallRuntime(class string) bool { return strings.HasPrefix(class, "ForeignCall") }

// MayAllocate goes with Allocates.
func MayAllocate(class string) bool {
	return holdsAny(class, "New", "Clone", "Box", "CommitAllocation", "FastInitialize", "Materialize") || MayCallRuntime(class) || MayBeObfuscated(class)
}

// MayBeVirtual goes with IsVirtual.
func MayBeVirtual(class string) bool {
	return holdsAny(class, "VirtualInstance", "VirtualArray", "VirtualBoxing")
}

// MayLoop goes with the node that starts a loop.
func MayLoop(class string) bool { return class == "LoopBegin" }

// MayBranch goes with IsBranch.
func MayBranch(class string) bool { return class == "If" || strings.HasSuffix(class, "Switch") }

// MayGuard goes with IsGuard.
func MayGuard(class string) bool { return strings.HasSuffix(class, "Guard") }

// MayDeopt goes with Deopts, but for the nodes of any class that have CodeKey.
func MayDeopt(class string) bool {
	return holdsAny(class, "Deoptimize", "NullCheck") || MayCallRuntime(class)
}

// MayLock goes with Locks.
func MayLock(class string) bool {
	return holdsAny(class, "MonitorEnter", "CommitAllocation", "BeginLockScope") || MayCallRuntime(class)
}

func holdsAny(class string, words ...string) bool {
	for _, word := range words {
		if strings.Contains(class, word) {
			return true
		}
	}
	return false
}
