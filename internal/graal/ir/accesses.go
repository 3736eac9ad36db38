package ir

import (
	"slices"
	"strings"
)

var (
	loadClasses = []string{
		"LoadField", "LoadIndexed", "RawLoad", "UnsafeLoad", "GuardedUnsafeLoad", "UnsafeMemoryLoad",
		"Read", "FloatingRead", "JavaRead", "VolatileRead", "CInterfaceRead", "VectorRead",
	}
	storeClasses = []string{
		"StoreField", "StoreIndexed", "RawStore", "UnsafeStore", "UnsafeMemoryStore",
		"Write", "JavaWrite", "VolatileWrite", "SideEffectFreeWrite", "CInterfaceWrite", "VectorWrite", "MultiWrite",
	}
)

func isAtomicClass(class string) bool {
	return strings.HasSuffix(class, "CompareAndSwap") || strings.HasSuffix(class, "CompareAndExchange") || strings.Contains(class, "AtomicReadAnd")
}

// IsLoadClass reports whether a short class reads a field, an element or an address.
func IsLoadClass(class string) bool {
	return slices.Contains(loadClasses, class) || isAtomicClass(class)
}

// IsStoreClass reports whether a short class writes a field, an element or an address.
func IsStoreClass(class string) bool {
	return slices.Contains(storeClasses, class) || isAtomicClass(class)
}

// IsStore reports whether n writes memory. An obfuscated class is known by its shape.
func (n *Node) IsStore() bool {
	return IsStoreClass(n.ShortClass()) || n.IsObfuscated() && n.storesFrom("value")
}
