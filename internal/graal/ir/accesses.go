package ir

import (
	"slices"
	"strings"
)

var (
	loadClasses = []string{
		"LoadField", "LoadIndexed", "RawLoad", "UnsafeLoad", "GuardedUnsafeLoad", "UnsafeMemoryLoad",
		"Read", "FloatingRead", "JavaRead", "VolatileRead", "CInterfaceRead", "VectorRead", "SimdMaskedRead",
	}
	storeClasses = []string{
		"StoreField", "StoreIndexed", "RawStore", "UnsafeStore", "UnsafeMemoryStore",
		"Write", "JavaWrite", "VolatileWrite", "SideEffectFreeWrite", "CInterfaceWrite", "VectorWrite", "MultiWrite",
		"SimdMaskedWrite",
	}
)

func isAtomicClass(class string) bool {
	return strings.HasSuffix(class, "CompareAndSwap") || strings.HasSuffix(class, "CompareAndExchange") || strings.Contains(class, "AtomicReadAnd")
}

// IsLoadClass reports whether a short class reads a field, an element or an address.
func IsLoadClass(class string) bool {
	return slices.Contains(loadClasses, class) || isAtomicClass(class)
}

// IsLoad reports whether n reads memory.
func (n *Node) IsLoad() bool { return IsLoadClass(n.ShortClass()) }

// isStoreClass reports whether a short class writes a field, an element or an address.
func isStoreClass(class string) bool {
	return slices.Contains(storeClasses, class) || isAtomicClass(class)
}

// IsStore reports whether n writes memory. A node of an obfuscated class counts if it has an
// address and yields no value.
func (n *Node) IsStore() bool {
	return isStoreClass(n.ShortClass()) || n.IsObfuscated() && n.storesFrom("value")
}
