package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

// leastLimit is the collector's memory limit while little is live.
var leastLimit atomic.Int64

// leastRoom is how far the heap may always grow between collections.
const leastRoom = 128 << 20

var startFollowing = sync.OnceFunc(followLiveMemory)

// tuneCollector trades memory for time while the heap is small.
func tuneCollector(cacheSize int64) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	leastLimit.Store(cacheSize*3/2 + 112<<20)
	debug.SetGCPercent(400)
	startFollowing()
}

// followLiveMemory sets the limit now and after each collection. Under a fixed
// limit the collector would never rest once a huge graph had passed it.
func followLiveMemory() {
	live := liveMemory()
	debug.SetMemoryLimit(max(leastLimit.Load(), live+max(leastRoom, live/3)))
	// The next collection finds this dead. It holds a pointer, so that it is not batched with others.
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
