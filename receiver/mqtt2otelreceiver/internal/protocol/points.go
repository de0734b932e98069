package protocol

import (
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Standalone is a protocol whose announcements say which metrics its values are. So it needs no written rule.
// It has a key of its own in the config, and acts as one metric rule, named as Defaults.Format. Its catalog is a PointCatalog.
type Standalone interface {
	Protocol
	// Keys returns nil if the config does not turn the protocol on.
	Keys(*config.Rules) *config.ProtocolKeys
}

// PointCatalog is the catalog of a Standalone protocol. Observe returns nil for a message that it has no use for.
type PointCatalog interface {
	Catalog
	// Points yields what the message at hand gives. Each point is valid until yield returns.
	Points(budget *value.Budget, yield func(*Point) bool)
	// RunDue calls run for each thing that is due, with a message that stands for it. Points then yields what that gives.
	// isLast is true at a shutdown, when nothing should wait any longer.
	RunDue(host Host, now time.Time, isLast bool, run func(*message.Message, *Message))
	// Reads reports whether an announced entity reads a topic.
	Reads(topic string) bool
	// Filters lists those of all topics that the catalog needs now. Any goroutine may call it.
	Filters() []string
	// Problems lists the announcements that cannot be used in full. Any goroutine may call it.
	Problems() []Problem
}

// Point is a reading that brings its own metric and attributes.
type Point struct {
	// Label tells the point from the others of its message, for try to show.
	Label      string
	Name, Unit string
	Type       *series.Type
	// MayFall is true for a total that is not monotonic.
	MayFall bool
	// States are those of the type state.
	States     []string
	Attributes attribute.Set
	// Value is absent if the message says nothing of the entity, and null if it says that there is no reading.
	Value value.Value
	// Failure is set in place of Value.
	Failure *outcome.Failure
	// Device stays valid until the rule has finished.
	Device *Device
	// Entity is what expressions read as element.value.
	Entity Record
}

// Problem is an announcement, or one entity of it, that gives nothing. All its fields may hold text from the announcement.
type Problem struct {
	Topic, Entity, Reason string
}
