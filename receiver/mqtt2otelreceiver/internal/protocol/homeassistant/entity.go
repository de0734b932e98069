package homeassistant

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/discovery"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/unit"
)

// noneText is how Python prints null. It is the payload for a state that is not known.
const noneText = "None"

// readDevice falls back on the topic's IDs for an entity that names no device.
func readDevice(root settings, nodeID, objectID string) discovery.Device {
	s := newSettings(root["device"], deviceAbbreviations)
	id := s.deviceID()
	if id == "" {
		return discovery.Device{ID: discovery.NameOf(cmp.Or(nodeID, objectID)), Name: s.name("name"), IsImplied: true}
	}
	return discovery.Device{
		ID:           id,
		Name:         s.name("name"),
		Area:         s.name("suggested_area"),
		Manufacturer: s.name("manufacturer"),
		Model:        cmp.Or(s.name("model"), s.name("model_id")),
		Version:      s.name("sw_version"),
	}
}

// deviceID is the first identifier, or else the address of the first connection.
func (s settings) deviceID() string {
	for _, identifier := range listOf(s["identifiers"]) {
		if id := discovery.NameOf(textOf(identifier)); id != "" {
			return id
		}
	}
	for _, connection := range listOf(s["connections"]) {
		if pair := listOf(connection); len(pair) == 2 {
			return discovery.NameOf(textOf(pair[1]))
		}
	}
	return ""
}

var modes = map[string]discovery.Mode{"all": discovery.All, "any": discovery.Any}

func (d *dialect) readEntity(component, id string, s settings) discovery.Entity {
	e := discovery.Entity{
		ID:           discovery.NameOf(id),
		Name:         s.name("name"),
		Component:    discovery.NameOf(component),
		Category:     s.name("entity_category"),
		Availability: s.availability(),
		Mode:         modes[s.text("availability_mode")],
	}
	if e.Category != "config" {
		e.Values = slices.DeleteFunc(d.readValues(component, id, s), func(v discovery.Value) bool { return v.Source.Topic == "" })
	}
	if len(e.Values) == 0 {
		e.Values = nil
	}
	return e
}

func (s settings) availability() []discovery.Source {
	var sources []discovery.Source
	add := func(own settings, topicKey, templateKey string) {
		if topic := s.expand(own.text(topicKey)); topic != "" {
			sources = append(sources, discovery.Source{Topic: topic, Format: discovery.Format{
				Kind:     availabilityKind,
				Template: own.text(templateKey),
				On:       own.textOr("payload_available", "online"),
				Off:      own.textOr("payload_not_available", "offline"),
			}})
		}
	}
	add(s, "availability_topic", "availability_template")
	entries := listOf(s["availability"])
	for _, entry := range entries[:min(len(entries), maxAvailabilities)] {
		add(newSettings(entry, abbreviations), "topic", "value_template")
	}
	return sources
}

func (d *dialect) readValues(component, id string, s settings) []discovery.Value {
	switch component {
	case "climate":
		return s.climate()
	case "cover":
		return s.cover()
	}
	v := discovery.Value{Source: s.source("state_topic", "value_template", numberKind), Class: s.class("device_class")}
	format := &v.Source.Format
	switch component {
	case "sensor":
		v.Expiry = s.seconds("expire_after")
		return d.sensor(v, id, s)
	case "number":
		format.Off = s.textOr("payload_reset", noneText)
		setNumber(&v, cmp.Or(discovery.Stem(v.Class), d.stem(v, id)), s.text("unit_of_measurement"), discovery.Gauge)
	case "select":
		setStates(&v, s)
		v.Metric = discovery.Metric{Name: "select." + d.stem(v, id), Type: discovery.State}
	case "binary_sensor":
		format.Kind = binaryKind
		format.On = s.textOr("payload_on", "ON")
		format.Off = s.textOr("payload_off", "OFF")
		v.Expiry = s.seconds("expire_after")
		v.OffDelay = s.seconds("off_delay")
		v.Metric = discovery.Metric{Name: "binary_sensor." + cmp.Or(discovery.Stem(v.Class), d.stem(v, id)), Type: discovery.Gauge}
	case "switch":
		format.Kind = binaryKind
		format.On = cmp.Or(s.text("state_on"), s.textOr("payload_on", "ON"))
		format.Off = cmp.Or(s.text("state_off"), s.textOr("payload_off", "OFF"))
		v.Metric = discovery.Metric{Name: "switch.on", Type: discovery.Gauge}
	default:
		return nil
	}
	return []discovery.Value{v}
}

func (s settings) source(topicKey, templateKey, kind string) discovery.Source {
	return discovery.Source{Topic: s.expand(s.text(topicKey)), Format: discovery.Format{Kind: kind, Template: s.text(templateKey)}}
}

var (
	stateClasses = map[string]discovery.Type{"total_increasing": discovery.Total, "total": discovery.Sum}
	// textClasses are the device classes whose states are no numbers.
	textClasses = []string{"enum", "date", "timestamp", "uptime"}
)

func (d *dialect) sensor(v discovery.Value, id string, s settings) []discovery.Value {
	written := s.text("unit_of_measurement")
	stateClass := s.class("state_class")
	switch {
	case len(listOf(s["options"])) > 0:
		setStates(&v, s)
		v.Metric = discovery.NewMetric("sensor", d.stem(v, id), "", discovery.State, discovery.Gauge)
		return []discovery.Value{v}
	case slices.Contains(textClasses, v.Class):
		return nil
	case v.Class == "" && written == "" && stateClass == "" && s["suggested_display_precision"].IsNil():
		v.Source.Format.Kind = undeclaredKind
	}
	setNumber(&v, cmp.Or(discovery.Stem(v.Class), d.stem(v, id)), written, cmp.Or(stateClasses[stateClass], discovery.Gauge))
	return []discovery.Value{v}
}

func setStates(v *discovery.Value, s settings) {
	var words []string
	for _, option := range listOf(s["options"]) {
		words = append(words, textOf(option))
	}
	v.States = discovery.States(words)
	v.Source.Format.Kind = wordKind
}

// commonUnits has the one unit that each of these classes is converted to.
var commonUnits = map[string]string{
	"temperature": "Cel", "power": "W", "energy": "kWh", "voltage": "V", "current": "A", "pressure": "hPa", "atmospheric_pressure": "hPa",
}

func setNumber(v *discovery.Value, stem, written string, typ discovery.Type) {
	common := commonUnits[v.Class]
	if c, converts := unit.Convert(written, common); converts {
		written = common
		v.Conversion = c
	}
	v.Metric = discovery.NewMetric("sensor", stem, written, typ, discovery.UsualType(stem))
}

// vagueKeys say nothing of what is measured.
var vagueKeys = []string{"value", "val", "v", "state", "data"}

// stem names a value that has no class: by the last telling key that it reads, or else by its entity's ID.
func (d *dialect) stem(v discovery.Value, id string) string {
	var keys []string
	if template, err := d.templates.compile(v.Source.Format.Template); err == nil {
		keys = template.Keys()
	}
	for _, key := range slices.Backward(keys) {
		stem := discovery.Stem(key)
		isASCII := !strings.ContainsFunc(key, func(r rune) bool { return r > unicode.MaxASCII })
		if isASCII && strings.ContainsFunc(stem, unicode.IsLetter) && !slices.Contains(vagueKeys, stem) {
			return stem
		}
	}
	return cmp.Or(discovery.Stem(id), "value")
}

// climateNumbers has the stem and the class of each, and the start of its two keys.
var climateNumbers = []struct{ stem, class, key string }{
	{"temperature", "temperature", "current_temperature"},
	{"target_temperature", "temperature", "temperature_state"},
	{"target_temperature_low", "temperature", "temperature_low_state"},
	{"target_temperature_high", "temperature", "temperature_high_state"},
	{"humidity", "humidity", "current_humidity"},
	{"target_humidity", "humidity", "target_humidity_state"},
}

func (s settings) climate() []discovery.Value {
	// Home Assistant's default is the unit of its own installation, which is not known here.
	units := map[string]string{"temperature": cmp.Or(s.text("temperature_unit"), "C"), "humidity": "%"}
	var values []discovery.Value
	for _, n := range climateNumbers {
		v := discovery.Value{Source: s.source(n.key+"_topic", n.key+"_template", numberKind), Class: n.class}
		if v.Source.Topic != "" {
			v.Source.Format.Template = cmp.Or(v.Source.Format.Template, s.text("value_template"))
			setNumber(&v, n.stem, units[n.class], discovery.Gauge)
			values = append(values, v)
		}
	}
	return values
}

func (s settings) cover() []discovery.Value {
	return []discovery.Value{
		percentage("position", s.source("position_topic", "position_template", positionKind),
			s.number("position_closed", 0), s.number("position_open", 100)),
		percentage("tilt", s.source("tilt_status_topic", "tilt_status_template", numberKind),
			s.number("tilt_min", 0), s.number("tilt_max", 100)),
	}
}

// percentage is a value that is 0 at closed and 100 at open.
func percentage(stem string, source discovery.Source, closed, open float64) discovery.Value {
	v := discovery.Value{Source: source}
	setNumber(&v, stem, "%", discovery.Gauge)
	if closed != open {
		v.Conversion = &unit.Conversion{Offset: -closed, Times: 100, Per: open - closed}
	}
	return v
}
