// Package memo remembers the results of a computation by their keys, for one goroutine. Results
// that goroutines share, or that must fit a budget, belong in package cache.
package memo

// Map holds the results that have been computed. A nil Map is ready for use.
type Map[K comparable, V any] map[K]V

// Get returns the result for a key, and calls compute only if the map lacks it. compute may call
// Get for other keys.
func (m *Map[K, V]) Get(key K, compute func() V) V {
	result, known := (*m)[key]
	if known {
		return result
	}
	if *m == nil {
		*m = Map[K, V]{}
	}
	result = compute()
	(*m)[key] = result
	return result
}
