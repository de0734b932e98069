package discovery

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

const (
	// defaultHold is that of a value with no announced expiry.
	defaultHold = 24 * time.Hour
	// longestHold bounds an announced expiry.
	longestHold = 366 * 24 * time.Hour
)

// The attributes of each point.
const (
	areaKey     = "area"
	deviceKey   = "device"
	deviceIDKey = "device_id"
	entityKey   = "entity"
)

// Dialect is what sets one protocol apart. Each catalog has one of its own.
type Dialect interface {
	// Announce takes a message on a topic that Topics.Announces.
	Announce(*Catalog, *message.Message) error
	// NewReader fails for a format that cannot be run.
	NewReader(Format) (Reader, error)
}

// Topics says where a protocol's messages are, given its prefix.
type Topics struct {
	// Filters bring all announcements.
	Filters []string
	// Announces reports whether a topic is that of an announcement.
	Announces func(topic string) bool
	// Values is the start of every topic that an entity may read. It is empty if that may be any.
	Values string
}

// Protocol implements protocol.Standalone.
type Protocol struct {
	// Name is the protocol's key under discovery.
	Name          string
	DefaultPrefix string
	// Select returns the protocol's keys, or nil if it is off.
	Select     func(*config.Discovery) *config.ProtocolKeys
	Topics     func(prefix string) Topics
	NewDialect func(prefix string) Dialect
}

// Defaults implements protocol.Protocol.
func (p Protocol) Defaults() protocol.Defaults {
	return protocol.Defaults{
		Format:      p.Name,
		ForEach:     `data["entities"]`,
		Value:       `element.value["value"]`,
		Item:        config.Item{Shape: config.Shape{Name: "entities"}, Hold: longestHold},
		Attributes:  []string{deviceKey, deviceIDKey, entityKey},
		Unshareable: "the broker would give a device's announcements to one replica and its values to another",
		ShardBy:     []protocol.Attribute{{Key: deviceIDKey, Level: -1}},
	}
}

// Keys implements protocol.Standalone.
func (p Protocol) Keys(cfg *config.Rules) *config.ProtocolKeys { return p.Select(&cfg.Discovery) }

// Plan implements protocol.Protocol.
func (p Protocol) Plan(set protocol.PlanSettings) (protocol.Plan, error) {
	key := "discovery." + p.Name
	prefix := strings.TrimSuffix(strings.TrimSpace(string(p.Keys(set.Config).Prefix)), "/")
	if prefix == "" {
		prefix = p.DefaultPrefix
	}
	planned := &plan{protocol: p, prefix: prefix, topics: p.Topics(prefix), limits: set.Config.Limits}
	switch {
	case strings.ContainsAny(prefix, "+#") || topic.ValidateFilter(prefix) != nil:
		return planned, fmt.Errorf("%s.prefix: must be the first levels of a topic, with no + or #", key)
	case set.Config.Limits.DiscoveryMemory <= 0:
		return planned, errors.New("limits.discovery_memory: must be above 0")
	case len(set.Subscriptions) > 0 && !overlap(set.Subscriptions, planned.topics.Filters):
		return planned, fmt.Errorf("subscriptions: none brings the announcements for %s; add %s/#", key, prefix)
	}
	return planned, nil
}

func overlap(subscriptions, filters []string) bool {
	return slices.ContainsFunc(subscriptions, func(subscription string) bool {
		return slices.ContainsFunc(filters, func(filter string) bool { return topic.Overlap(subscription, filter) })
	})
}

// plan implements protocol.Plan.
type plan struct {
	protocol Protocol
	prefix   string
	topics   Topics
	limits   config.Limits
}

// Subscriptions adds nothing to the rule's own filter, which is #.
func (*plan) Subscriptions() []string { return nil }

func (*plan) OptionalSubscriptions() []string { return nil }

// TickInterval is that of the rule's held values.
func (*plan) TickInterval() time.Duration { return time.Second }

// Observes leaves values free to overtake announcements, since a value waits for its announcement anyway.
func (p *plan) Observes(name string) bool { return p.topics.Announces(name) }

func (p *plan) Announces(name string) bool { return p.topics.Announces(name) }

func (p *plan) NewCatalog() protocol.Catalog { return newCatalog(p) }
