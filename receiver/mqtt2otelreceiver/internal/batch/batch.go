// Package batch gathers points and log records into pdata, under shared resources, scopes and metrics.
package batch

import (
	"unique"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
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

// pages is a run of batches, of which the last is open.
type pages[T any] struct {
	batches     []T
	size, count int
}

// fits reports whether the open batch has room for size more bytes.
func (p *pages[T]) fits(size int) bool { return len(p.batches) > 0 && p.size+size <= MaxSize }

func (p *pages[T]) open(batch T) {
	p.batches, p.size = append(p.batches, batch), 0
}

func (p *pages[T]) last() T { return p.batches[len(p.batches)-1] }

func (p *pages[T]) full() bool { return len(p.batches) > 1 || p.count >= fullCount }

func (p *pages[T]) take() []T {
	batches := p.batches
	*p = pages[T]{}
	return batches
}
