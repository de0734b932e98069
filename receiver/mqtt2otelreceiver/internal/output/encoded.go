package output

import (
	"context"

	"go.opentelemetry.io/collector/pipeline"
)

// Encoded is a journal of telemetry that messages have brought, as OTLP in protobuf.
type Encoded struct {
	journal
	of pipeline.Signal
	// raw holds one request after the other, which protobuf reads as one. ends has the end of each.
	raw  []byte
	ends []int
}

// Add copies a request of count points, records or spans into the journal.
func (e *Encoded) Add(request []byte, count int) {
	e.begin()
	e.add(len(request), count, 0, new(int))
	e.raw = append(e.raw, request...)
	e.ends = append(e.ends, len(e.raw))
}

func (e *Encoded) snapshot() source {
	copied := *e
	return &copied
}

func (e *Encoded) reset() {
	e.raw = nil
	e.ends = []int{0}
}

func (e *Encoded) signal() pipeline.Signal { return e.of }

func (e *Encoded) send(ctx context.Context, next Consumers, start, end int) error {
	return next.consumeProto(ctx, e.of, e.raw[e.ends[start]:e.ends[end]])
}

// NewEncoded adds a journal for a signal.
func (j *Journals) NewEncoded(signal pipeline.Signal) *Encoded {
	e := &Encoded{of: signal}
	j.register(&e.journal, e)
	return e
}
