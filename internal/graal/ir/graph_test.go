package ir

import (
	"testing"

	"bgvfs/testdata"
)

func TestALazyValueIsComputedAgainAfterAPanic(t *testing.T) {
	var value lazy[int]
	func() {
		defer func() { testdata.Same(t, "a panic reached the caller", recover() != nil, true) }()
		value.get(func() int { panic("broken") })
	}()
	testdata.Same(t, "after the panic", value.get(func() int { return 7 }), 7)
	testdata.Same(t, "once it is known", value.get(func() int { return 8 }), 7)
}
