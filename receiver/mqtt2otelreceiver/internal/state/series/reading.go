package series

import (
	"cmp"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

type instant = pcommon.Timestamp

// Options are the keys of an item that concern its series.
type Options struct {
	// Share is that of the item's rule.
	Share                       *Share
	ResetTolerance, WrapsAt     float64
	Hold, HoldInterval, Timeout time.Duration
	States                      []string
	// FollowsUnit lets a new unit end a series and start another, where it would be a conflict.
	FollowsUnit bool
}

// Reading is what an item gave.
type Reading struct {
	// Metric lacks what follows from Type, which Record fills in.
	Metric     output.Metric
	Type       *Type
	Attributes attribute.Set
	// Value is a Double or an Int, unless the type reads text. Null ends a held series.
	Value   value.Value
	Time    pcommon.Timestamp
	Buckets *[]float64
	Options *Options
	// Leaf tells the held series of one item apart, for EndHolds: it is a flattened leaf or a Sparkplug metric.
	Leaf uint64
	// OwnTime is set if Time is the device's and not the arrival.
	OwnTime bool
	// AsInt is set for value_type: int.
	AsInt bool
	// Backfill is a reading from the past, which neither sets nor ends a hold.
	Backfill bool
	// Deferred changes a held value with no point, so that the next repeat is the first to show it.
	Deferred bool
}

// Points returns how many points the reading gives, and an upper bound of the bytes of each, given those of its attributes.
func (r *Reading) Points(attributes int) (count, size int) {
	count, size = 1, r.Metric.Size()
	switch {
	case r.Type.form == output.Histogram:
		return count, size + output.PointSize(attributes, len(*r.Buckets)+1)
	case r.Type == states:
		for _, state := range r.Options.States {
			attributes += attribute.Framing + len(StateKey) + len(state)
		}
		count = len(r.Options.States)
	}
	return count, size + output.PointSize(attributes, 0)
}

func (r *Reading) zeroOrOne(isOne bool) value.Value {
	var n int64
	if isOne {
		n = 1
	}
	if r.AsInt {
		return value.NewInt(n)
	}
	return value.NewDouble(float64(n))
}

// Arrival is where and when readings came in.
type Arrival struct {
	// Message differs from one message to the next.
	Message uint64
	// Source is a hash of the topic, or of whatever else stands for the device.
	Source uint64
	// Owner, if set, is charged for new series in place of Source, since it stands for several sources.
	Owner uint64
	Time  pcommon.Timestamp
	// Duplicate is MQTT's DUP flag.
	Duplicate bool
	// Ageless holds last until they are ended.
	Ageless bool
}

func (a *Arrival) charged() uint64 { return cmp.Or(a.Owner, a.Source) }
