package series

import (
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Types lists the series types, the default first.
var Types = []*Type{Gauge, total, counter, histogram, states, info, presence, Availability}

// Type is all that sets one series type apart. Each has a file.
type Type struct {
	Name string
	// Keys lists those keys of an item that not every type takes. Required lists those that it must have.
	Keys, Required []string
	// Default is the value of an item that sets none. If it is empty, that is the payload or the element.
	Default string
	// Hold is that of an item that sets none.
	Hold time.Duration
	// ReadsText is set if the value need not be a number.
	ReadsText bool
	// Parse, if set, reads a value in place of the usual reading of numbers.
	Parse func(value.Value) (value.Value, error)
	// Live is set if the type is about what happens now. It takes no retained message and no device's time.
	Live bool
	// Accumulates is set if values are added up, and so follow the receiver's temporality.
	Accumulates bool
	// Exclusive is set if a message ends those held series of its item and topic that it does not give again.
	Exclusive bool
	// Stateless is set if a series keeps nothing unless it is held.
	Stateless bool
	// Notation is how try prints a reading, with places for its name and its value.
	Notation string

	form telemetry.Form
	// isMeasured is set if an availability of 0 ends a held series. Counts and descriptions stay true while a device is away.
	isMeasured bool
	// expand, if set, records the readings that one stands for.
	expand func(*Store, *Reading) error
	// start returns the behavior of a new series.
	start func(*Reading) behavior
	// restore returns the behavior of a saved series.
	restore func(*Store, *record.Reader) behavior
}

// behavior takes the readings of one series, and keeps what its type needs beside the value.
type behavior interface {
	// check refuses a reading before anything has changed.
	check(*series, *Reading) error
	record(*Store, *series, *Reading) Outcome
	// save writes what the type's restore reads.
	save(*record.Writer)
}

// TypeNamed returns nil for a name that no type has.
func TypeNamed(name string) *Type {
	for _, t := range Types {
		if t.Name == name {
			return t
		}
	}
	return nil
}
