package gcpacing

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go lets the heap double between two collections. That collects a tiny heap many times a second,
// and makes a large one take twice the memory that it needs.
const (
	// A heap below smallHeap, as that of a Collector with no state and no backlog, grows by smallGrowth.
	smallHeap   = 16 << 20
	smallGrowth = 8 << 20
	// No heap grows by more than largeGrowth plus largeGrowthPercent of its size.
	largeGrowth        = 48 << 20
	largeGrowthPercent = 10
	// smallestHeap is the size that Go assumes for any smaller heap.
	smallestHeap = 4 << 20
)

// percentFor returns the GOGC for a heap.
func percentFor(size int64) int {
	if size < smallHeap {
		return int(100 * smallGrowth / max(size, smallestHeap))
	}
	return int(min(100, 100*largeGrowth/size+largeGrowthPercent))
}

// pace sets GOGC, and runs again after the next collection.
func pace() {
	debug.SetGCPercent(percentFor(heapSize()))
	// The object holds a pointer, since the runtime may keep a small one without any alive together with others.
	runtime.AddCleanup(new(*byte), func(struct{}) { pace() }, struct{}{})
}

// heapSize returns the bytes that GOGC is a percentage of.
func heapSize() (size int64) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(samples)
	for _, sample := range samples {
		size += int64(sample.Value.Uint64())
	}
	return size
}
