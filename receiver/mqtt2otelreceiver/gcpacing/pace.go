package gcpacing

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go lets the heap double between two collections. A small heap is then collected many times a second,
// and a large one takes twice the memory that it needs. So the growth has a lower and an upper bound here.
const (
	leastGrowth = 8 << 20
	// The upper bound is usualGrowth plus largeGrowthPercent of the heap.
	usualGrowth        = 48 << 20
	largeGrowthPercent = 20
	// smallestHeap is the size that Go assumes for any smaller heap.
	smallestHeap = 4 << 20
)

// percentFor returns the GOGC for a heap.
func percentFor(size uint64) int {
	size = max(size, smallestHeap)
	growth := min(max(size, leastGrowth), usualGrowth+size*largeGrowthPercent/100)
	return int(100 * growth / size)
}

// pace sets GOGC, and runs again after the next collection.
func pace() {
	debug.SetGCPercent(percentFor(heapSize()))
	// The object holds a pointer, since the runtime may keep a small one without any alive together with others.
	runtime.AddCleanup(new(*byte), func(struct{}) { pace() }, struct{}{})
}

// heapSize returns the bytes that GOGC is a percentage of.
func heapSize() (size uint64) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(samples)
	for _, sample := range samples {
		size += sample.Value.Uint64()
	}
	return size
}
