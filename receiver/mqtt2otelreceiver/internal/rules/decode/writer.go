package decode

import (
	"fmt"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

const (
	// valueCost is charged for reading and writing one value, beside its bytes.
	valueCost = 24
	// A document may be larger than its payload, as when each row repeats the column names.
	// It is bounded by maxGrowth times limits.payload_size, or by leastDocumentSize if that is more.
	maxGrowth         = 16
	leastDocumentSize = 32 << 20
)

// writer builds a document within the budget and the limits of size and depth.
// It keeps the first error and does nothing after it, so a parser need only check err where it loops.
type writer struct {
	builder value.Builder
	budget  *value.Budget
	err     error
	// charged is the size that has been paid for.
	charged, maxSize int
	depthLeft        int
}

// newWriter starts the payload's document.
func (p *Payload) newWriter() *writer {
	w := &p.writer
	w.builder = value.Builder{}
	w.budget, w.err, w.charged = p.Budget, nil, 0
	w.maxSize, w.depthLeft = max(maxGrowth*p.Decoder.maxSize, leastDocumentSize), p.Decoder.maxDepth
	return w
}

// enter opens a list or a map that counts towards limits.payload_depth. It is closed by leave.
func (w *writer) enter(kind value.Kind) {
	if w.depthLeft--; w.depthLeft < 0 {
		w.fail(ErrTooDeep)
	}
	w.begin(kind)
}

func (w *writer) leave() {
	w.depthLeft++
	w.end()
}

// begin opens a list or a map that the format adds, or whose depth is checked already.
func (w *writer) begin(kind value.Kind) {
	if w.err == nil {
		w.builder.Begin(kind)
	}
}

func (w *writer) end() {
	if w.err == nil {
		w.builder.End()
		w.charge()
	}
}

func (w *writer) key(key string) {
	if w.err == nil {
		w.builder.Key(key)
	}
}

func (w *writer) add(v value.Value) {
	if w.err == nil {
		w.builder.Add(v)
		w.charge()
	}
}

func (w *writer) put(key string, v value.Value) {
	w.key(key)
	w.add(v)
}

// spend charges work that writes nothing.
func (w *writer) spend(units int) { w.fail(w.budget.Spend(units)) }

// fail keeps err, which may be nil, unless there is an earlier one.
func (w *writer) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *writer) charge() {
	size := w.builder.Len()
	w.spend(valueCost)
	w.fail(w.budget.Allocate(size - w.charged))
	if w.charged = size; size > w.maxSize {
		w.fail(fmt.Errorf("%w: decoded, it takes more than %d MiB", ErrTooLarge, w.maxSize>>20))
	}
}

// finish closes what is open, and returns the document or the first error.
func (w *writer) finish() (v value.Value, err error) {
	if w.err == nil {
		v = w.builder.Value()
	}
	w.builder = value.Builder{}
	return v, w.err
}
