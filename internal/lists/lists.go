// Package lists has the loops over slices that the standard library lacks. Each function keeps the
// order of the items. Only [Pop] changes its argument, and a result with no items is nil.
package lists

import (
	"iter"
	"slices"
)

// Map returns what convert makes of each item.
func Map[T, U any](items []T, convert func(T) U) []U {
	if len(items) == 0 {
		return nil
	}
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Where returns the items that pass a test. It tests each item once, in order.
func Where[T any](items []T, test func(T) bool) (passing []T) {
	for _, item := range items {
		if test(item) {
			passing = append(passing, item)
		}
	}
	return passing
}

// Without returns the items that fail a test.
func Without[T any](items []T, test func(T) bool) []T {
	return Where(items, func(item T) bool { return !test(item) })
}

// DistinctBy returns the first item with each key.
func DistinctBy[T any, K comparable](items []T, key func(T) K) []T {
	seen := map[K]bool{}
	return Where(items, func(item T) bool {
		isFirst := !seen[key(item)]
		seen[key(item)] = true
		return isFirst
	})
}

// Find returns the first item that passes a test, or the zero value.
func Find[T any](items []T, test func(T) bool) (found T) {
	if i := slices.IndexFunc(items, test); i >= 0 {
		return items[i]
	}
	return found
}

// Any reports whether any item of a sequence passes a test.
func Any[T any](items iter.Seq[T], test func(T) bool) bool {
	for item := range items {
		if test(item) {
			return true
		}
	}
	return false
}

// Count returns how many items pass a test.
func Count[T any](items []T, test func(T) bool) (count int) {
	for _, item := range items {
		if test(item) {
			count++
		}
	}
	return count
}

// Sum adds up a number of each item.
func Sum[T any, N int | uint64](items []T, number func(T) N) (sum N) {
	for _, item := range items {
		sum += number(item)
	}
	return sum
}

// Group returns the items with each key.
func Group[T any, K comparable](items []T, key func(T) K) map[K][]T {
	groups := map[K][]T{}
	for _, item := range items {
		k := key(item)
		groups[k] = append(groups[k], item)
	}
	return groups
}

// Index returns the last item with each key.
func Index[T any, K comparable](items []T, key func(T) K) map[K]T {
	index := make(map[K]T, len(items))
	for _, item := range items {
		index[key(item)] = item
	}
	return index
}

// Set returns a map that is true for each item.
func Set[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// AppendNew appends an item that a short list lacks.
func AppendNew[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}

// Pop removes the last item of a stack, and returns it.
func Pop[T any](stack *[]T) T {
	last := (*stack)[len(*stack)-1]
	*stack = (*stack)[:len(*stack)-1]
	return last
}
