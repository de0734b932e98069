package series

import (
	"cmp"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

type instant = pcommon.Timestamp

// ItemID names an item from one config to the next.
type ItemID struct {
	Rule, Item string
}

// Options are the keys of an item that concern its series. The store never changes them.
type Options struct {
	ID ItemID
	// Shape is a digest of the keys that give the values their meaning, such as type, unit and buckets.
	// If it changes, the item's series start anew.
	Shape string
	// Naming is a digest of the keys that say which series a message gives, such as attributes.
	Naming string
	// Scope is shared by the items whose held values one availability can end.
	Scope string
	// Owns is nil unless the receiver is one of several shards.
	// ExportsAvailability is set too if every shard keeps the item's availabilities, and says which ones this shard exports.
	Owns, ExportsAvailability Ownership

	// ResetTolerance is nil if the key is not written.
	ResetTolerance              *float64
	WrapsAt                     float64
	Hold, HoldInterval, Timeout time.Duration
	States                      []string
	// FollowsUnit lets a new unit end a series and start another, where it would be a conflict.
	FollowsUnit bool
}

// Reading is what an item gave.
type Reading struct {
	// Metric lacks what follows from Type, which Record fills in.
	Metric     telemetry.Metric
	Type       *Type
	Attributes attribute.Set
	// Value is a Double or an Int, unless the type reads text. Null ends a held series.
	Value   value.Value
	Time    pcommon.Timestamp
	Buckets *[]float64
	// States are those of the type state.
	States  []string
	Options *Options
	// Leaf tells the held series of one item apart, for EndHolds. It names a flattened leaf, or one reading of a protocol's message.
	Leaf string
	// OwnTime is set if Time is the device's and not the arrival.
	OwnTime bool
	// AsInt is set for value_type: int.
	AsInt bool
	// Backfill is a reading from the past, which neither sets nor ends a hold.
	Backfill bool
	// Deferred changes a held value with no point, so that the next repeat is the first to show it.
	Deferred bool
}

// IsMonotonicSum reports whether the reading is of a sum that only rises.
func (r *Reading) IsMonotonicSum() bool { return r.Metric.Monotonic && r.Type.form == telemetry.Sum }

// Points returns how many points the reading gives, and an upper bound of the bytes of each, given those of its attributes.
func (r *Reading) Points(attributes int) (count, size int) {
	count = 1
	size = r.Metric.Size()
	switch {
	case r.Type.form == telemetry.Histogram:
		return count, size + telemetry.PointSize(attributes, len(*r.Buckets)+1)
	case r.Type == states:
		for _, state := range r.States {
			attributes += attribute.Framing + len(StateKey) + len(state)
		}
		count = len(r.States)
	}
	return count, size + telemetry.PointSize(attributes, 0)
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
	// Source is the topic, or whatever else stands for the device.
	Source string
	// Owner, if set, is charged for new series in place of Source, since it stands for several sources.
	Owner string
	Time  pcommon.Timestamp
	// Duplicate is MQTT's DUP flag.
	Duplicate bool
	// Ageless holds last until they are ended.
	Ageless bool
	// Hold, if set, takes the place of the item's.
	Hold time.Duration
	// Retained is true for a message that the broker had stored.
	Retained bool
}

func (a *Arrival) owner() string { return cmp.Or(record.Shorten(a.Owner), a.Source) }

// Outcome is what a reading did to a total or a counter. It is zero for the other types.
type Outcome struct {
	// Value is the series' value after the reading. It is none if the reading was out of order.
	Value telemetry.Number
	Event Event
}

// Event is something unusual about a reading of a total.
type Event uint8

// The events. At Repeated, Dipped, Fell and Leapt, the series keeps its value.
const (
	// Repeated is a reading that has come before.
	Repeated Event = iota + 1
	// Dipped is a reading slightly below the total.
	Dipped
	// Fell is a reading far below the total, and Leapt one far above. Each waits for a later one to confirm it.
	Fell
	Leapt
	// Reset confirms a fall.
	Reset
	// Corrected is the reading at which a dip has been rising for so long that the series follows it.
	Corrected
	// OutOfOrder is a reading that is older than the one before.
	OutOfOrder
)
