// Package discovery reads what devices announce of themselves for Home Assistant.
package discovery

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/unit"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// MaxMemory bounds the entities. Past it, new ones are passed over.
	MaxMemory = 48 << 20

	entitySize    = 400
	maxTextLength = 1024
	maxDepth      = 16
)

// Entity is one value that a device announces.
type Entity struct {
	// Name is the entity's own name, or else its ID.
	Name string
	// Device is the name of its device, and DeviceIDs are the other words by which a topic may name that.
	Device    string
	DeviceIDs [2]string
	Topic     string
	// CommandTopic is where the entity is set, if anywhere.
	CommandTopic string
	// Unit is UCUM, and empty if it is not given or not known.
	Unit  string
	Class string
	// Total is set for a running total, and MayFall for one that is not monotonic.
	Total, MayFall bool
	// Measurement says that the entity is declared to be a number.
	Measurement bool
	Expiry      time.Duration
	// Noise says why the entity is no reading.
	Noise lexicon.Noise

	template string
	// on and off are the payloads of an entity that has two states.
	on, off string
}

// Catalog holds the latest announcement of each discovery topic.
type Catalog struct {
	// PassedOver counts the announcements that did not fit into MaxMemory.
	PassedOver int

	prefix   string
	entities map[string][]Entity
	memory   int
}

// NewCatalog returns a Catalog for the topics below prefix.
func NewCatalog(prefix string) *Catalog {
	return &Catalog{prefix: strings.TrimSuffix(prefix, "/") + "/", entities: map[string][]Entity{}}
}

// Owns reports whether a topic is one of discovery.
func (c *Catalog) Owns(topic string) bool {
	rest, isBelow := strings.CutPrefix(topic, c.prefix)
	depth := strings.Count(rest, "/")
	return isBelow && strings.HasSuffix(rest, "/config") && (depth == 2 || depth == 3)
}

// Add reads a message on a topic that the Catalog owns. An empty or broken payload removes what the topic had announced.
func (c *Catalog) Add(topic, payload string) {
	c.memory -= size(topic, c.entities[topic])
	delete(c.entities, topic)
	var document value.Document
	if document.Parse(value.ValidText(strings.TrimSpace(strings.TrimPrefix(payload, "\ufeff"))), maxDepth) != nil {
		return
	}
	levels := strings.Split(strings.TrimPrefix(topic, c.prefix), "/")
	entities := parse(levels[0], levels[1], levels[len(levels)-2], options{document.Root()})
	if c.memory+size(topic, entities) > MaxMemory {
		c.PassedOver++
	} else if len(entities) > 0 {
		c.memory += size(topic, entities)
		c.entities[strings.Clone(topic)] = entities
	}
}

func size(topic string, entities []Entity) (bytes int) {
	for _, e := range entities {
		bytes += entitySize + len(topic) + len(e.Name) + len(e.Device) + len(e.DeviceIDs[0]) + len(e.DeviceIDs[1]) +
			len(e.Topic) + len(e.CommandTopic) + len(e.Class) + len(e.template) + len(e.on) + len(e.off)
	}
	return bytes
}

// Entities returns all entities in the order of their discovery topics.
func (c *Catalog) Entities() []*Entity {
	var all []*Entity
	for _, topic := range slices.Sorted(maps.Keys(c.entities)) {
		for i := range c.entities[topic] {
			all = append(all, &c.entities[topic][i])
		}
	}
	return all
}

// options are the maps in which a key is looked up in turn: the entity's, and then its device's.
type options []value.Value

// get returns the first of the keys, which are the long and the short form of one option.
func (o options) get(keys ...string) value.Value {
	for _, object := range o {
		for _, key := range keys {
			if v := object.Get([]value.Step{{Key: key}}, value.Exact); !v.IsNil() {
				return v
			}
		}
	}
	return value.Value{}
}

func (o options) text(keys ...string) string {
	v := o.get(keys...)
	if v.Kind() == value.List {
		v = v.Get([]value.Step{{IsIndex: true}}, value.Exact)
	}
	return strings.Clone(value.Cut(v.String(), maxTextLength))
}

func (o options) topic(keys ...string) string {
	topic, base := o.text(keys...), o.text("~")
	if rest, ok := strings.CutPrefix(topic, "~"); ok {
		return base + rest
	}
	if rest, ok := strings.CutSuffix(topic, "~"); ok {
		return rest + base
	}
	return topic
}

// maxComponents bounds the entities of one device, each of which looks up keys in the whole payload.
const maxComponents = 1000

func parse(component, node, object string, o options) []Entity {
	if component != "device" {
		return parseEntity(component, strings.Clone(node), strings.Clone(object), o)
	}
	var shared value.Builder
	shared.Begin(value.Map)
	for _, key := range []string{"~", "state_topic", "stat_t", "device", "dev"} {
		if v := o.get(key); !v.IsNil() {
			shared.Put(key, v)
		}
	}
	inherited := shared.Value()
	var entities []Entity
	for key, own := range o.get("components", "cmps").Members() {
		if len(entities) < maxComponents {
			platform := options{own}.text("platform", "p")
			entities = append(entities, parseEntity(platform, strings.Clone(node), strings.Clone(key), options{own, inherited})...)
		}
	}
	return entities
}

func parseEntity(component, node, object string, o options) []Entity {
	device := options{o.get("device", "dev")}
	e := Entity{
		Name:         cmp.Or(o.text("name"), object),
		DeviceIDs:    [2]string{device.text("identifiers", "ids"), node},
		Topic:        o.topic("state_topic", "stat_t"),
		CommandTopic: o.topic("command_topic", "cmd_t"),
		Class:        o.text("device_class", "dev_cla"),
		template:     o.text("value_template", "val_tpl"),
	}
	e.Device = cmp.Or(device.text("name"), e.DeviceIDs[0])
	if seconds, err := strconv.ParseUint(o.text("expire_after", "exp_aft"), 10, 31); err == nil {
		e.Expiry = time.Duration(seconds) * time.Second
	}
	switch component {
	case "sensor":
		written, stateClass := o.text("unit_of_measurement", "unit_of_meas"), o.text("state_class", "stat_cla")
		e.Unit, e.Measurement = unit.UCUM(written), written != "" || stateClass != ""
		e.Total, e.MayFall = strings.HasPrefix(stateClass, "total"), stateClass == "total"
		if e.Class == "timestamp" || e.Class == "date" {
			e.Noise = lexicon.Timestamp
		}
	case "binary_sensor", "switch":
		e.on = cmp.Or(o.text("state_on", "stat_on"), o.text("payload_on", "pl_on"), "ON")
		e.off = cmp.Or(o.text("state_off", "stat_off"), o.text("payload_off", "pl_off"), "OFF")
		e.Measurement = true
	case "number", "select", "text":
		e.Noise = lexicon.Setting
	case "update":
		e.Noise = lexicon.Version
	case "climate", "water_heater":
		e.Name, e.Measurement = "current temperature", true
		e.Topic, e.template = o.topic("current_temperature_topic", "curr_temp_t"), o.text("current_temperature_template", "curr_temp_tpl")
		e.Unit = unit.UCUM(o.text("temperature_unit", "temp_unit"))
	default:
		return nil
	}
	if o.text("entity_category", "ent_cat") == "config" {
		e.Noise = lexicon.Setting
	}
	if lexicon.Split(e.Name).IsSecret() || o.text("mode") == "password" {
		e.Noise = lexicon.Secret
	}
	if e.Topic == "" {
		return nil
	}
	return []Entity{e}
}
