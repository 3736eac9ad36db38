// Package collector tunes Go's garbage collector. By default a heap may double between collections. That
// wastes time on a small heap, and memory on a large one. So the growth is set again after each collection.
package collector

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// A heap may grow by room bytes, but by no less and no more than these percentages of what is live.
const (
	room                      = 96 << 20
	leastPercent, mostPercent = 50, 400
)

var isTuned atomic.Bool

// Tune sets the collector up, unless the user has tuned it through the environment.
func Tune() {
	if os.Getenv("GOGC") == "" && !isTuned.Swap(true) {
		followLiveMemory()
	}
}

// Expect announces bytes that the caller is about to allocate and keep. It puts the next collection
// off, as one on the way would free nothing.
func Expect(bytes int64) {
	if bytes > room && isTuned.Load() {
		debug.SetGCPercent(max(leastPercent, percentOfLive(bytes*5/4)))
	}
}

// followLiveMemory sets the growth now, and arranges to be called again after the next collection.
func followLiveMemory() {
	debug.SetGCPercent(min(max(leastPercent, percentOfLive(room)), mostPercent))
	// The new object is garbage at once, so its cleanup runs after the next collection. It
	// holds a pointer because the runtime batches tiny objects without pointers, and a
	// live neighbour would then delay the cleanup.
	runtime.AddCleanup(new(*byte), func(struct{}) { followLiveMemory() }, struct{}{})
}

// percentOfLive returns some bytes as a percentage of those by which the runtime sets its goal.
func percentOfLive(bytes int64) int {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(samples)
	var live uint64
	for _, sample := range samples {
		live += sample.Value.Uint64()
	}
	return int(100 * bytes / int64(live))
}
