// Package output gathers points and log records into pdata, under shared resources, scopes and metrics.
package output

import (
	"slices"
	"unique"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/attribute"
)

const (
	// MaxSize bounds a batch, and so a record. It leaves room under gRPC's default of 4 MiB.
	MaxSize = 4<<20 - 64<<10
	// fullCount is the number of records from which a larger batch saves no more work.
	fullCount = 8192
	// framing covers the tags, lengths and fixed fields of one OTLP message.
	framing = 64
)

// Source is a resource and a scope.
type Source struct {
	Resource, ScopeAttributes attribute.Key
	ScopeName, ScopeVersion   string
	// Size is an upper bound of the bytes that the attributes take in OTLP.
	Size int
}

// Origin is an interned Source, which is cheap to keep and compare.
type Origin = unique.Handle[Source]

func originSize(origin Origin) int {
	source := origin.Value()
	return 2*framing + source.Size + len(source.ScopeName) + len(source.ScopeVersion)
}

func (s Source) copyScopeTo(scope pcommon.InstrumentationScope) {
	scope.SetName(s.ScopeName)
	scope.SetVersion(s.ScopeVersion)
	s.ScopeAttributes.Set(nil).CopyTo(scope.Attributes())
}

// Batch builds the pdata of one batch, anew at each call, so that a retry gets
// data that no consumer has touched. It is good until more is added to its source.
type Batch[T any] func() T

// Build builds each of batches once.
func Build[T any](batches []Batch[T]) []T {
	built := make([]T, len(batches))
	for i, build := range batches {
		built[i] = build()
	}
	return built
}

// journal holds entries for batches, of which the last is open. Its memory is used again after take.
type journal[Entry, T any] struct {
	entries    []Entry
	attributes []attribute.Pair
	batches    []Batch[T]
	// size is that of the open batch.
	size int
}

// fits reports whether the open batch has room for size more bytes.
func (j *journal[Entry, T]) fits(size int) bool { return len(j.batches) > 0 && j.size+size <= MaxSize }

func (j *journal[Entry, T]) open(batch Batch[T]) {
	if len(j.batches) == 0 {
		j.entries, j.attributes = reused(j.entries), reused(j.attributes)
	}
	j.batches, j.size = append(j.batches, batch), 0
}

// reused empties a buffer, and lets go of one that a single large message has blown up.
func reused[T any](buffer []T) []T {
	if cap(buffer) > 4*fullCount {
		return nil
	}
	clear(buffer)
	return buffer[:0]
}

// keep copies a set, unless it is the last one again, as it is for most points of a message.
func (j *journal[Entry, T]) keep(set attribute.Set) attribute.Set {
	if start := len(j.attributes) - len(set); start < 0 || !slices.Equal(j.attributes[start:], set) {
		j.attributes = append(j.attributes, set...)
	}
	return j.attributes[len(j.attributes)-len(set):]
}

func (j *journal[Entry, T]) full(pending int) bool {
	if len(j.batches) > 0 {
		pending += len(j.entries)
	}
	return len(j.batches) > 1 || pending >= fullCount
}

func (j *journal[Entry, T]) take() []Batch[T] {
	batches := j.batches
	j.batches = nil
	return batches
}
