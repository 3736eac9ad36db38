// Package collector tunes Go's garbage collector. While the heap is small, it may grow to five
// times the live data, which saves time. A memory limit stops that growth for a larger
// heap. The limit is set again after each collection, to stay above the live data: under a
// fixed limit, the collector would run without pause once a huge graph had passed it.
package collector

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// leastRoom is how far the heap may always grow between collections.
const leastRoom = 128 << 20

var state struct {
	mu sync.Mutex // guards the fields below
	// leastLimit is the memory limit while little is live. It is zero until Tune has set it.
	leastLimit int64
	// expected is the live data that a caller of Expect is building up to, or zero.
	expected int64
}

var startFollowing = sync.OnceFunc(followLiveMemory)

// Tune sets the collector up for a cache of a size, unless the user has tuned it
// through the environment.
func Tune(cacheSize int64) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	state.mu.Lock()
	state.leastLimit = cacheSize*3/2 + 112<<20
	state.mu.Unlock()
	debug.SetGCPercent(400)
	startFollowing()
}

// Expect announces bytes that the caller is about to allocate and keep. Until done is called, the
// limit is set as if they were live already, because the collections on the way would free
// nothing. It does nothing for bytes that the least limit has room for, or for a second caller.
func Expect(bytes int64) (done func()) {
	state.mu.Lock()
	defer state.mu.Unlock()
	if state.leastLimit == 0 || bytes <= state.leastLimit || state.expected != 0 {
		return func() {}
	}
	state.expected = liveMemory() + bytes
	setLimit()
	return func() {
		state.mu.Lock()
		defer state.mu.Unlock()
		state.expected = 0 // The limit stays until the next collection has counted the bytes.
	}
}

// setLimit needs state.mu.
func setLimit() {
	live := max(liveMemory(), state.expected)
	debug.SetMemoryLimit(max(state.leastLimit, live+max(leastRoom, live/3)))
}

// followLiveMemory sets the memory limit now, and arranges to be called again after the
// next collection.
func followLiveMemory() {
	state.mu.Lock()
	defer state.mu.Unlock()
	setLimit()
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
