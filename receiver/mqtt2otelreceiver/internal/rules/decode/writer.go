package decode

import (
	"fmt"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// valueCost is charged for reading and writing one value, beside its bytes.
	valueCost = 24
	// conversionCost is charged for spelling a time, or for finding the digits that a 32-bit float was meant as.
	conversionCost = 32
	// A document may be larger than its payload, as when each row repeats the column names.
	// It is bounded by maxGrowth times limits.payload_size, or by leastDocumentSize if that is more.
	maxGrowth         = 16
	leastDocumentSize = 32 << 20
	// maxUnpaid is the size that may be written before the budget is asked.
	maxUnpaid = 1 << 10
	// leastForDryRun is the payload size from which a fault could cost more than a few milliseconds.
	leastForDryRun = 8 << 10
)

// writer builds a document within the budget and the limits of size and depth.
// It keeps the first error and does nothing after it, so a parser need only check err where it loops.
type writer struct {
	builder value.Builder
	budget  *value.Budget
	err     error
	// charged is the size that has been paid for, and unpaid counts the values since.
	charged, unpaid int
	maxSize         int
	depthLeft       int
	// A dry run writes nothing, and only estimates the size.
	isDryRun bool
	estimate int
}

// build makes the document that write gives for a payload of so many bytes. A large payload gets a dry run
// first, so that a fault near its end is found before time and memory have gone into the document.
func (p *Payload) build(size int, write func(*writer)) (value.Value, error) {
	if size >= leastForDryRun {
		w := p.newWriter()
		w.isDryRun = true
		write(w)
		if w.err != nil {
			return value.Value{}, w.err
		}
	}
	w := p.newWriter()
	write(w)
	return w.finish()
}

// newWriter starts the payload's document.
func (p *Payload) newWriter() *writer {
	w := &p.writer
	w.builder.Reset()
	w.builder.IndexInto(&p.document)
	*w = writer{
		builder:   w.builder,
		budget:    p.Budget,
		maxSize:   max(maxGrowth*p.Decoder.maxSize, leastDocumentSize),
		depthLeft: p.Decoder.maxDepth,
	}
	return w
}

// enter opens a list or a map that counts towards limits.payload_depth. It is closed by leave.
func (w *writer) enter(kind value.Kind) {
	w.depthLeft--
	if w.depthLeft < 0 {
		w.fail(value.ErrTooDeep)
	}
	w.begin(kind)
}

func (w *writer) leave() {
	w.depthLeft++
	w.end()
}

// begin opens a list or a map that the format adds, or whose depth is checked already.
func (w *writer) begin(kind value.Kind) {
	if w.writes(len("[]")) {
		w.builder.Begin(kind)
	}
}

func (w *writer) end() {
	if w.writes(0) {
		w.builder.End()
		w.charge()
	}
}

func (w *writer) key(key string) {
	if w.writes(len(key) + len(`"":`)) {
		w.builder.Key(key)
	}
}

func (w *writer) add(v value.Value) {
	if w.writes(v.Len() + len("0,")) {
		w.builder.Add(v)
		w.charge()
	}
}

func (w *writer) addDigits(digits string) {
	if w.writes(len(digits) + len(",")) {
		w.builder.AddDigits(digits)
		w.charge()
	}
}

// addFloat32 and addTime convert their value only if it is written, and so not in a dry run.
func (w *writer) addFloat32(f float32) {
	if w.writes(len("0,")) {
		w.spend(conversionCost)
		w.add(value.NewFloat32(f))
	}
}

func (w *writer) addTime(t time.Time) {
	if w.writes(len(time.DateTime)) {
		w.spend(conversionCost)
		w.add(value.NewTime(t.UTC()))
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
	if err != nil && w.err == nil {
		w.err = err
	}
}

// writes reports whether the next part is to be written. In a dry run it adds the part's size to the estimate instead.
func (w *writer) writes(size int) bool {
	if w.isDryRun {
		w.estimate += size
		if w.estimate > w.maxSize {
			w.failTooLarge()
		}
		return false
	}
	return w.err == nil
}

// charge takes note of a value that has been written.
func (w *writer) charge() {
	w.unpaid++
	if w.builder.Len()-w.charged > maxUnpaid {
		w.pay()
	}
}

func (w *writer) pay() {
	size := w.builder.Len()
	w.spend(valueCost * w.unpaid)
	w.fail(w.budget.Allocate(size - w.charged))
	w.charged = size
	w.unpaid = 0
	if size > w.maxSize {
		w.failTooLarge()
	}
}

func (w *writer) failTooLarge() {
	if w.err == nil {
		w.err = fmt.Errorf("%w: decoded, it takes more than %d MiB", value.ErrTooLarge, w.maxSize>>20)
	}
}

// finish closes what is open, and returns the document or the first error.
func (w *writer) finish() (v value.Value, err error) {
	w.pay()
	if w.err == nil {
		v = w.builder.Value()
	}
	w.builder.Reset()
	return v, w.err
}
