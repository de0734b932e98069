package series

import (
	"unique"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

// identity is what many series share.
type identity struct {
	output.Metric
	typ *Type
}

type series struct {
	identity   unique.Handle[identity]
	attributes attribute.Key
	behavior   behavior
	hold       *hold
	// share and source say who is charged for the series.
	share  *Share
	source uint64
	// serial counts up as series are created.
	serial uint64

	value output.Number
	// read is the device's time of the newest reading, seen its arrival, and sent the time of the last point.
	start, read, seen, sent instant
	// repeated is set if the last point was no reading, or came after one that was none.
	repeated bool
	// ended is set from the end of a hold to the next value.
	ended bool
	// unsent marks a sum that owes a point.
	unsent, removed bool
}
