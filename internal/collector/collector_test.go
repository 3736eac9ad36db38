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

	done := Expect(size)
	runtime.GC()
	await("hold for expected bytes", func(limit int64) bool { return limit > size })
	done()
	await("fall after them", func(limit int64) bool { return limit < size })
}
