package program

import (
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/shard"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Elsewhere is the route of a message that only other shards need.
const Elsewhere = -1

// Duty is what a shard does with a message for one rule.
type Duty uint8

// The duties.
const (
	// Run is for the shard's own devices, and for the tables and announcements that all shards need.
	Run Duty = iota
	// Follow is to run only the availability items, since the shard may hold values that they end.
	Follow
	// Leave is to pass over the message.
	Leave
)

// placement says which shard runs a route. With the zero value, every shard does.
type placement struct {
	// isPlaced is true if each message has one shard, and isFollowed if the others still run the availability items.
	isPlaced, isFollowed bool
	// shardBy has the captures that choose the shard. It is empty for a rule that runs whole.
	shardBy []topic.Capture
}

// MayBeAvailability reports whether the item or one of its overrides has that type.
func (it *Item) MayBeAvailability() bool {
	return it.MayBe(func(t *series.Type) bool { return t == series.Availability })
}

func (it *Item) mayBeOtherThanAvailability() bool {
	return it.MayBe(func(t *series.Type) bool { return t != series.Availability })
}

// sharesAvailability reports whether every shard runs an item. That of a protocol needs a catalog, which only the device's shard has.
func (r *Rule) sharesAvailability(it *Item) bool { return r.Protocol == nil && it.MayBeAvailability() }

// isOnlyAvailability reports whether every shard runs all items, so that there is nothing to divide.
func (r *Rule) isOnlyAvailability() bool {
	return r.Protocol == nil && len(r.Items) > 0 && !slices.ContainsFunc(r.Items, (*Item).mayBeOtherThanAvailability)
}

// DutyFor returns the shard's duty for a topic that a route matches.
func (p *Program) DutyFor(route *Route, name string) Duty {
	switch {
	case !route.isPlaced || p.Shard.Owns(p.KeyOf(route, name)):
		return Run
	case route.isFollowed:
		return Follow
	}
	return Leave
}

// KeyOf returns the key by which a route gives a topic to a shard.
func (p *Program) KeyOf(route *Route, name string) shard.Key {
	if used := p.Rules[route.Rule].Protocol; used != nil {
		return used.keyOf(name)
	}
	key := shard.Whole
	for _, capture := range route.shardBy {
		key = key.With(value.ValidText(capture.In(name)))
	}
	return key
}

func (used *Protocol) keyOf(name string) shard.Key {
	plan, dividesTopics := used.Plan.(protocol.TopicDivider)
	if used.isWhole || !dividesTopics {
		return shard.Whole
	}
	return plan.ShardKey(name)
}

// Observes reports whether a protocol's catalog in this shard is to see the messages of a topic.
func (p *Program) Observes(used *Protocol, name string) bool {
	return !p.Shard.IsOneOfMany() || used.IsStandalone || p.Shard.Owns(used.keyOf(name))
}

// OwnsDevice reports whether a protocol's device belongs to this shard.
func (p *Program) OwnsDevice(used *Protocol, key shard.Key) bool {
	if used.isWhole {
		key = shard.Whole
	}
	return p.Shard.Owns(key)
}

func (p *Program) routeInShard(name string) (route int, ok bool) {
	var buf [8]int
	previous := -1
	for _, index := range p.Match(name, buf[:]) {
		// A rule reads a message through the first of its topics that matches.
		matched := &p.Routes[index]
		if matched.Rule != previous && p.DutyFor(matched, name) != Leave {
			return index, true
		}
		previous = matched.Rule
		ok = true
	}
	for _, used := range p.Protocols {
		if !used.Plan.Observes(name) {
			continue
		}
		if p.Observes(used, name) {
			return used.Route, true
		}
		ok = true
	}
	return Elsewhere, ok
}

// place writes the compiler's decision into a rule's routes, and into the options by which the state tells what is its own.
func (p *Program) place(d *division) {
	r := d.rule
	if d.whyWhole != "" {
		p.WhyWhole[r.Name] = d.whyWhole
		d.shardBy = nil
	}
	if r.Protocol != nil {
		r.Protocol.isWhole = d.whyWhole != ""
		r.Protocol.OwnsSeries = p.ownsSeries(d.protocolLabels())
	}
	for _, it := range r.Items {
		it.Options.Owns = p.ownsSeries(d.keyLabels(it)...)
		if r.sharesAvailability(it) {
			it.Options.ExportsAvailability = p.ownsByAllLabels
		}
	}
	if r.Trace != nil {
		r.Trace.Options.Owns = func(name string) bool { return p.ownsTopic(r, name) }
	}
	for i := range p.Routes {
		if route := &p.Routes[i]; p.Rules[route.Rule] == r {
			route.placement = d.placement(route.Pattern)
		}
	}
}

func (d *division) placement(pattern topic.Pattern) placement {
	r := d.rule
	placed := placement{isPlaced: !r.IsStandalone() && !r.isOnlyAvailability(), isFollowed: slices.ContainsFunc(r.Items, r.sharesAvailability)}
	for _, name := range d.shardBy {
		if capture, exists := pattern.Capture(name); exists {
			placed.shardBy = append(placed.shardBy, capture)
		}
	}
	return placed
}

func (d *division) protocolLabels() []shard.Label {
	var labels []shard.Label
	for _, key := range d.shardBy {
		labels = append(labels, shard.Label{Key: key})
	}
	return labels
}

// keyLabels lists the labels in which an item's series carry the values of their key. Each topic of the rule may have its own.
func (d *division) keyLabels(it *Item) (choices [][]shard.Label) {
	for _, f := range d.footprints {
		if f.item != it {
			continue
		}
		labels := make([]shard.Label, len(d.shardBy))
		for i, capture := range d.shardBy {
			labels[i], _ = f.LabelOf(capture) // The rule would be whole if one were missing.
		}
		choices = append(choices, labels)
	}
	return choices
}

// ownsSeries returns a test of whether a series belongs to this shard. One that an older rule labelled otherwise stays where it is.
func (p *Program) ownsSeries(choices ...[]shard.Label) series.Ownership {
	return func(attributes, resource attribute.Set) bool {
		isForeign := false
		for _, labels := range choices {
			key, isComplete := keyIn(labels, attributes, resource)
			if isComplete && p.Shard.Owns(key) {
				return true
			}
			isForeign = isForeign || isComplete
		}
		return !isForeign
	}
}

// ownsByAllLabels chooses the same shard for a series whichever rule gives it. With a single label, that is the device's own shard.
func (p *Program) ownsByAllLabels(attributes, resource attribute.Set) bool {
	key := shard.Whole
	for _, pair := range slices.Concat(attributes, resource) {
		key = key.With(pair.Value.String())
	}
	return p.Shard.Owns(key)
}

func keyIn(labels []shard.Label, attributes, resource attribute.Set) (key shard.Key, isComplete bool) {
	for _, label := range labels {
		set := attributes
		if label.OfResource {
			set = resource
		}
		found := set.Get(label.Key)
		if found.Kind() == value.Absent {
			return key, false
		}
		key = key.With(found.String())
	}
	return key, true
}

// ownsTopic is also true for a topic that the rule no longer has.
func (p *Program) ownsTopic(r *Rule, name string) bool {
	for _, index := range p.Match(name, nil) {
		if route := &p.Routes[index]; p.Rules[route.Rule] == r {
			return p.DutyFor(route, name) == Run
		}
	}
	return true
}
