package gcpacing

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go lets the heap double between two collections. A small heap is then collected many times a second,
// and a large one takes twice the memory that it needs. Here it grows by baseGrowth, plus growthPercent of its size.
const (
	baseGrowth    = 16 << 20
	growthPercent = 30
	// smallestHeap is the size that Go assumes for any smaller heap.
	smallestHeap = 4 << 20
)

// percentFor returns the GOGC for a heap.
func percentFor(size uint64) int {
	return growthPercent + int(100*baseGrowth/max(size, smallestHeap))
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
