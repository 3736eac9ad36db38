package collector

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

func TestMemoryLimitFollowsTheLiveHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	Tune(0)
	const size = 256 << 20
	await := func(what string, holds func(limit int64) bool) {
		for deadline := time.Now().Add(time.Minute); !holds(debug.SetMemoryLimit(-1)); runtime.GC() {
			if time.Now().After(deadline) {
				t.Fatalf("the limit does not %s: it is %d", what, debug.SetMemoryLimit(-1))
			}
		}
	}
	live := make([]byte, size)
	await("rise", func(limit int64) bool { return limit > size })
	runtime.KeepAlive(live)
	await("fall", func(limit int64) bool { return limit < size })

	Expect(size)
	if limit := debug.SetMemoryLimit(-1); limit <= size {
		t.Errorf("the limit of %d has no room for the expected bytes", limit)
	}
	await("fall after them", func(limit int64) bool { return limit < size })
}
