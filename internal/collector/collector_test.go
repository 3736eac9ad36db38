package collector

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func read(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

func TestGrowthFollowsTheLiveHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	Tune()
	await := func(want int64) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); read("/gc/gogc:percent") != want; runtime.GC() {
			if time.Now().After(deadline) {
				t.Fatalf("the heap may grow by %d%%, and not by %d%%", read("/gc/gogc:percent"), want)
			}
		}
	}
	const size = 4 * room
	Expect(size)
	if goal := read("/gc/heap/goal:bytes"); goal <= size {
		t.Errorf("the goal of %d has no room for the expected bytes", goal)
	}
	live := make([]byte, size)
	await(leastPercent)
	runtime.KeepAlive(live)
	await(mostPercent)
}
