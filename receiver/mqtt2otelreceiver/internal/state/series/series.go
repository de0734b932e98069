package series

import (
	"time"
	"unique"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/fairshare"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// identity is what many series share.
type identity struct {
	telemetry.Metric
	typ *Type
}

type series struct {
	identity   unique.Handle[identity]
	attributes attribute.Key
	behavior   behavior
	hold       *hold
	// item is the one that holds the series or, without a hold, the last that gave it a reading.
	item *Options
	// owner is charged for the series. charge is nil until the store has been full.
	owner  string
	charge *fairshare.Entry[*series]
	// serial counts up as series are created.
	serial uint64

	value telemetry.Number
	// read is the device's time of the newest reading, seen its arrival, and sent the last time that a point has taken.
	start, read, seen, sent instant
	// readings counts the first few readings of a total.
	readings uint8
	// repeated is true if the last point was a hold repeat or an end point. A device reading may then be older than that point.
	repeated bool
	// ended is true from the end of a hold to the next value.
	ended bool
	// dirty is true if a counter or histogram has changed since its last point.
	dirty bool
	// outdated is true if the item's attributes have changed since the last reading, so that the item may no longer give this series.
	outdated bool
	// unsaved is true while the series is in Store.unsaved.
	unsaved bool
	removed bool
}

// newSeries is what the first reading of a series is checked against. It never changes.
var newSeries series

func (s *series) isIdle(now instant, after time.Duration) bool {
	return s.hold == nil && !s.dirty && now >= s.seen+instant(after)
}
