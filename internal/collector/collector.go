// Package collector tunes Go's garbage collector. While the heap is small, it may grow to five
// times the live data, which saves time. A memory limit stops that growth, and is set again after each
// collection to twice the live data. So a large heap is collected as by default, at a cost in proportion
// to the work, but with the runtime's own memory counted in.
package collector

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

const (
	smallHeapPercent = 400
	// onlyAtLimitPercent does not turn the collector off, as an idle process would then never collect.
	onlyAtLimitPercent = 1_000_000
)

// leastLimit is the memory limit while little is live. It is zero until Tune has set it.
var leastLimit atomic.Int64

// Tune sets the collector up for a cache of a size, unless the user has tuned it
// through the environment.
func Tune(cacheSize int64) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	if leastLimit.Swap(cacheSize*3/2+112<<20) == 0 {
		followLiveMemory()
	}
}

// Expect announces bytes that the caller is about to allocate and keep. It puts the next collection
// off, as one on the way would free nothing. It does nothing for bytes that the least limit has room for.
func Expect(bytes int64) {
	if least := leastLimit.Load(); least != 0 && bytes > least {
		debug.SetMemoryLimit(liveMemory() + bytes*3/2)
		debug.SetGCPercent(onlyAtLimitPercent)
	}
}

// followLiveMemory sets the memory limit now, and arranges to be called again after the
// next collection.
func followLiveMemory() {
	debug.SetGCPercent(smallHeapPercent)
	debug.SetMemoryLimit(max(leastLimit.Load(), 2*liveMemory()))
	// The new object is garbage at once, so its cleanup runs after the next collection. It
	// holds a pointer because the runtime batches tiny objects without pointers, and a
	// live neighbour would then delay the cleanup.
	runtime.AddCleanup(new(*byte), func(struct{}) { followLiveMemory() }, struct{}{})
}

// liveMemory returns the bytes that the last collection could not free.
func liveMemory() (total int64) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	for _, sample := range samples {
		total += int64(sample.Value.Uint64())
	}
	return total
}
