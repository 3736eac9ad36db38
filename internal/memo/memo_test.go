package memo

import (
	"testing"

	"bgvfs/testdata"
)

func TestEachKeyIsComputedOnce(t *testing.T) {
	var known Map[int, int]
	calls := 0
	var fibonacci func(int) int
	fibonacci = func(n int) int {
		return known.Get(n, func() int {
			calls++
			if n < 2 {
				return n
			}
			return fibonacci(n-1) + fibonacci(n-2)
		})
	}
	testdata.Same(t, "result", fibonacci(20), 6765)
	testdata.Same(t, "calls, with one for the result 0", calls, 21)
}
