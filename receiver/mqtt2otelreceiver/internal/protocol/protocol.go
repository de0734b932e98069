// Package protocol is the interface of device protocols in which announcements fill a catalog,
// and later messages are read through it. An ordinary rule walks the readings that the catalog gives.
package protocol

import (
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/shard"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Protocol is what the compiler knows of a protocol.
type Protocol interface {
	// Defaults describes the rules that read the protocol.
	Defaults() Defaults
	// Plan checks the protocol's own keys. It is called once for a config in which some rule reads the protocol.
	// Each error starts with the key at fault. The Plan is not nil, even with an error.
	Plan(PlanSettings) (Plan, error)
}

// Defaults are the keys that a rule of the protocol may leave out.
type Defaults struct {
	// Format is the decode.format by which a rule asks for the protocol.
	Format string
	// ForEach is the list of readings in the document. A rule that walks it gets Message.Readings directly.
	ForEach config.Expression
	// Value, Timestamp and Item apply to each reading.
	Value     config.Expression
	Timestamp config.Timestamp
	Item      config.Item
	// Attributes lists the keys in Message.Attributes, which attributes_from cannot set.
	Attributes []string
	// Unshareable says why a broker must not divide the messages among replicas.
	Unshareable string
	// ShardBy lists the attributes whose values make a device's shard.Key. They have no Value here.
	ShardBy []Attribute
}

// PlanSettings is what a protocol learns of the config.
type PlanSettings struct {
	Config *config.Rules
	// Wanted holds the filters of the rules that read the protocol, and RuleFilters those of all rules.
	Wanted, RuleFilters []string
	// Subscriptions are the receiver's, if the config lists them. Otherwise they follow from the rules and the plan.
	Subscriptions []string
}

// Plan is a protocol as one config uses it. It is immutable, so any goroutine may call it.
type Plan interface {
	// Subscriptions lists the filters that the protocol needs beside those of its rules.
	Subscriptions() []string
	// OptionalSubscriptions lists further filters that help where a broker has them. They are not added to written subscriptions.
	OptionalSubscriptions() []string
	// TickInterval says how often the catalog needs a Tick. It is 0 if there is no need.
	TickInterval() time.Duration
	// Observes reports whether the catalog must see a topic's messages. They must not overtake each other.
	Observes(topic string) bool
	// Announces reports whether the catalog would be wrong if it missed a message on the topic.
	Announces(topic string) bool
	// NewCatalog returns a catalog that knows no device.
	NewCatalog() Catalog
}

// TopicDivider is a Plan whose topics say which device they are of. A shard's catalog then sees only those of its own devices.
// The catalog of any other plan sees all messages, and asks Host.Owns before it reads a value.
type TopicDivider interface {
	// ShardKey returns shard.Whole for a topic that is of no device.
	ShardKey(topic string) shard.Key
}

// Catalog is what a protocol knows of devices. One goroutine drives it.
type Catalog interface {
	// Observe sees each message before the rules do. It returns nil for one that is not of the protocol.
	// The result is valid until the next call.
	Observe(Host, *message.Message) *Message
	// Finish follows the rules, for each message that Observe returned.
	Finish(Host, *Message)
	// Lost says that the receiver dropped a message on a topic that Announces. An empty topic stands for any.
	Lost(host Host, topic string)
	// Items lists the options of the readings that the catalog gives to Host.Record. Their IDs name no rule.
	Items() []*series.Options
	// Tick does what is due at a time. It is called only while the receiver is connected.
	Tick(host Host, now time.Time)
}

// Follower is a Catalog whose plan depends on rules, which may change while it runs.
type Follower interface {
	// Follow has the catalog go on under the plan of a changed config.
	Follow(Host, Plan)
}

// Host is what a catalog may do to the receiver.
type Host interface {
	// Series returns the store, ready to end or extend the held series of a device.
	Series(Device) *series.Store
	// Owns reports whether a device belongs to this shard.
	Owns(shard.Key) bool
	// IsFresh reports whether the message at hand gave a held value.
	IsFresh(series.Held) bool
	// Record exports a value that no rule gives. It does nothing if no rule of the protocol makes metrics.
	Record(Device, *series.Reading)
	// Unblock lifts the blocks of the protocol's rules on a topic.
	Unblock(topic string)
	// Claim says that an announced entity now reads a topic. The rules that yield end the values that they hold for it.
	Claim(topic string)
	// Warn tells the operator something about the message at hand. The text must hold nothing from it.
	Warn(text string)
	// Publish sends a message at QoS 0, if the receiver is connected.
	Publish(topic string, payload []byte)
}

// Device says whose values a message carries. A device may have several topics.
type Device struct {
	// Source stands for the device in the held series. It must differ from every topic.
	Source string
	// Owner is charged for the device's series when the store is full. Several devices may share one.
	Owner string
	// Online is true if the protocol will tell when the device goes away. Its values are then held until it does.
	Online bool
	// Hold, if set, takes the place of the item's.
	Hold time.Duration
}

// Record is what rules read as element.value.
type Record interface {
	// Get returns the value of a key, which is absent if there is no such key.
	Get(key string, budget *value.Budget) (value.Value, error)
	// Value returns the map of all keys.
	Value(budget *value.Budget) (value.Value, error)
}

// Reading is one value of a message, with what the catalog knows of it.
type Reading interface {
	Record
	// Leaf tells the readings of one device apart, and stays the same from one announcement to the next.
	Leaf() string
	Name() string
	// IsAmbiguous reports whether Prometheus could confuse a point of this name, unit and type with another of the announcement.
	IsAmbiguous(unit string, isCounter bool) bool
	// Historical reports whether the reading is from the past, and so must not change a held value.
	Historical() bool
}

// Attribute names a device.
type Attribute struct {
	Key, Value string
	// Level is the topic level that holds the value, or -1. If a rule captures that level, its capture is used instead.
	Level int
}

// Message is what a catalog made of an MQTT message.
type Message struct {
	// Skip, if set, is why the rules must pass over the message.
	Skip outcome.Reason
	// Err is set if the payload does not decode.
	Err error
	// Note says what a message with no readings of its own was, for try to show.
	Note string

	Device     Device
	Attributes []Attribute
	Readings   []Reading
	// Unknown counts the values that are left out because no announcement describes them.
	Unknown int
	// Document builds the whole message, which rules read as data.
	Document func(*value.Budget) (value.Value, error)

	// current holds the leaf of each reading, with false if it is only historical. It is built at its first use.
	current map[string]bool
}

// Find reports whether the message has a reading with a held value's leaf, and whether that is a current one.
func (m *Message) Find(leaf string) (found, current bool) {
	if m.current == nil {
		m.current = make(map[string]bool, len(m.Readings))
		for _, reading := range m.Readings {
			own := record.Shorten(reading.Leaf())
			m.current[own] = m.current[own] || !reading.Historical()
		}
	}
	current, found = m.current[leaf]
	return found, current
}
