// Package telemetry holds the plain types of points and spans, in which state hands them to the output.
package telemetry

import (
	"unique"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
)

// Framing covers the tags, lengths and fixed fields of one OTLP message.
const Framing = 64

// Source is a resource and a scope.
type Source struct {
	Resource, ScopeAttributes attribute.Key
	ScopeName, ScopeVersion   string
	// Size is an upper bound of the bytes that the attributes take in OTLP.
	Size int
}

// Origin is an interned Source, which is cheap to keep and compare.
type Origin = unique.Handle[Source]

// OriginSize is an upper bound of the bytes that an origin takes.
func OriginSize(origin Origin) int {
	return 2*Framing + origin.Value().Size + len(origin.Value().ScopeName) + len(origin.Value().ScopeVersion)
}

// Form is one of OTLP's kinds of metric.
type Form uint8

// The forms.
const (
	Gauge Form = iota
	Sum
	Histogram
)

// Metric is all that the points of one OTLP metric share.
type Metric struct {
	Origin                  Origin
	Name, Unit, Description string
	Form                    Form
	// Monotonic is for sums, and Delta for sums and histograms.
	Monotonic, Delta bool
}

// Size is an upper bound of the bytes that the metric takes without points.
func (m *Metric) Size() int {
	return OriginSize(m.Origin) + Framing + len(m.Name) + len(m.Unit) + len(m.Description)
}

// Point is one data point.
type Point struct {
	Attributes attribute.Set
	Start      pcommon.Timestamp
	Stamp
	// Value is a number, a histogram's sum, or none for no recorded value.
	Value        Number
	Distribution *Distribution
	// OutOfOrder is set if the series already has a newer point, so that a backend may refuse this one.
	OutOfOrder bool
}

// Stamp is the time that a point was given.
type Stamp struct {
	Time pcommon.Timestamp
	// SharesMillisecond is set if other points of the series have a time in the same millisecond.
	SharesMillisecond bool
}

// Distribution is what a histogram's point has beside its sum.
type Distribution struct {
	Bounds   *[]float64
	Counts   []uint64
	Min, Max float64
}

// PointSize is an upper bound of the bytes that a point takes, given those of its attributes.
func PointSize(attributes, buckets int) int {
	if buckets > 0 {
		return 2*Framing + attributes + 16*buckets
	}
	return Framing + attributes
}
