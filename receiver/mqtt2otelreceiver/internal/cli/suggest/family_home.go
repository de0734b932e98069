package suggest

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/traffic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

var tasmota = family{
	name: "tasmota", title: "Tasmota", hold: 15 * time.Minute, place: placeTasmota, refine: refineTasmota,
	facts: map[string]fact{
		"total": {name: "energy", unit: "kWh", total: true}, "today": {name: "energy_today", unit: "kWh"},
		"yesterday": {name: "energy_yesterday", unit: "kWh"}, "export_active": {name: "energy_exported", unit: "kWh", total: true},
		"import_active": {name: "energy_imported", unit: "kWh", total: true}, "period": {noise: repeated},
		"total_tariff": {name: "energy_by_tariff", unit: "kWh", total: true}, "factor": {name: "power_factor"},
		"carbon_dioxide": {name: "co2", unit: "ppm"}, "tvoc": {unit: "ppb"}, "pressure": {unit: "hPa"}, "sea_pressure": {unit: "hPa"},
		"distance": {unit: "cm"}, "wifi_rssi": {name: "wifi.quality", unit: "%"}, "wifi_signal": {unit: "dBm"},
		"uptime_sec": {name: "uptime", unit: "s"}, "heap": {unit: "KiBy"},
		"mqtt_count": {name: "mqtt.connects", total: true}, "wifi_link_count": {name: "wifi.connects", total: true},
	},
	staples: map[string][][]string{"tasmota_sensors": {{"*", "Temperature"}, {"*", "Humidity"}, {"*", "Power"}, {"*", "Total"}}},
}

var tasmotaReplies = regexp.MustCompile(`^(RESULT|POWER\d*|STATUS\d*|INFO\d|UPTIME|HASS_STATE)$`)

func placeTasmota(s *site) (placement, bool) {
	last := back(s.levels, 0)
	if len(s.levels) == 4 && s.levels[0] == "tasmota" && s.levels[1] == "discovery" {
		return leaveOut(lexicon.Metadata, fixed("tasmota", "discovery", "#"))
	}
	i := slices.IndexFunc(s.levels, func(text string) bool { return text == "tele" || text == "stat" })
	var stem []level
	switch n := len(s.levels); {
	case i < 0 || n < 3 || i == n-1:
		return placement{}, false
	case i == n-2:
		stem = append(devicePrefix(s.levels[:i]), level{text: s.levels[i]})
	default:
		stem = slices.Concat(fixed(s.levels[:i]...), devicePrefix(s.levels[i:n-1]))
	}
	switch {
	case tasmotaReplies.MatchString(last):
		return leaveOut(repeated, stem, fixed("+"))
	case last == "SENSOR":
		p := s.at("sensors", stem)
		p.loopDepth, p.loopKey = 1, "sensor"
		return p, true
	case last == "LWT":
		if s.survey.Lookup(strings.TrimSuffix(s.topic.Name, last)+"STATE") == nil && s.survey.Lookup(strings.TrimSuffix(s.topic.Name, last)+"SENSOR") == nil {
			s.silent[s.levels[slices.Index(stem, level{capture: "device"})]] = true
		}
		return s.named("will", stem), true
	}
	return s.at("state", stem), last == "STATE"
}

var tasmotaCounter = regexp.MustCompile(`^C\d$`)

func refineTasmota(r reading) []reading {
	switch key := r.path.Name; {
	case strings.HasPrefix(key, "POWER"):
		r.name, r.unit = "relay.on", ""
	case tasmotaCounter.MatchString(key):
		r.name, r.total, r.guess = "counter", true, ""
		r.attributes = []config.Attribute{{Key: "channel", Literal: key[1:]}}
	case key == "Temperature" || key == "DewPoint":
		fahrenheit := r
		r.unit, r.conditions = "Cel", []string{`data["TempUnit"] != "F"`}
		fahrenheit.unit, fahrenheit.conditions = "[degF]", []string{`data["TempUnit"] == "F"`}
		return []reading{r, fahrenheit}
	case key == "Pressure" || key == "SeaPressure":
		usual := r
		usual.unit, usual.conditions = "hPa", []string{`data["PressureUnit"] != "mmHg" and data["PressureUnit"] != "inHg"`}
		if written, isOther := map[string]string{"mm[Hg]": "mmHg", "[in_i'Hg]": "inHg"}[r.unit]; isOther {
			r.conditions = []string{`data["PressureUnit"] == "` + written + `"`}
			return []reading{usual, r}
		}
		return []reading{usual}
	}
	return []reading{r}
}

var zigbee2MQTT = family{
	name: "zigbee", title: "Zigbee2MQTT", hold: 3 * time.Hour, place: placeZigbee, refine: refineZigbee,
	recognize: func(levels []string) int {
		if back(levels, 1) == "bridge" && slices.Contains([]string{"state", "devices"}, back(levels, 0)) {
			return len(levels) - 2
		}
		if levels[0] == "zigbee2mqtt" {
			return 1
		}
		return 0
	},
	facts: map[string]fact{
		"temperature": {unit: "Cel"}, "device_temperature": {unit: "Cel"}, "local_temperature": {unit: "Cel"}, "pressure": {unit: "hPa"},
		"battery": {unit: "%"}, "energy": {unit: "kWh", total: true}, "produced_energy": {unit: "kWh", total: true},
		"linkquality": {name: "link_quality"}, "state": {name: "on"}, "soil_moisture": {unit: "%"}, "position": {unit: "%"},
		"pi_heating_demand": {unit: "%"}, "voc": {unit: "ppb"}, "illuminance_lux": {unit: "lx"},
		"color_temp": {noise: lexicon.Setting}, "color_x": {noise: lexicon.Setting}, "color_y": {noise: lexicon.Setting},
		"update_progress": {noise: lexicon.Version}, "update_remaining": {noise: lexicon.Version}, "elapsed": {noise: lexicon.Timestamp},
	},
	staples: map[string][][]string{"zigbee": {{"temperature"}, {"humidity"}, {"battery"}, {"linkquality"}, {"power"}, {"energy"}}},
}

const zigbeeOthers = "^bridge/|/(set|get|availability)(/|$)"

func placeZigbee(s *site) (placement, bool) {
	n := s.marked()
	if n == 0 || n == len(s.levels) {
		return placement{}, false
	}
	base, rest := fixed(s.levels[:n]...), s.levels[n:]
	switch {
	case rest[0] == "bridge":
		return leaveOut(lexicon.Metadata, base, fixed("bridge", "#"))
	case slices.Contains(rest[1:], "set") || slices.Contains(rest[1:], "get"):
		return leaveOut(lexicon.Command, base, fixed("…", "set or get"))
	case len(rest) > 1 && back(rest, 0) == "availability":
		p := s.at("availability", base, captured("_name..."))
		p.family, p.namespace, p.naming, p.tail = &availability, defaultNamespace, []string{"online"}, nil
		p.where = `HasSuffix(topic, "/availability")`
		p.attributes = []config.Attribute{{Key: "device", Value: `TrimSuffix(captures["_name"], "/availability")`}}
		if device := s.survey.Lookup(strings.TrimSuffix(s.topic.Name, "/availability")); device == nil || device.Messages == 0 {
			s.silent[strings.Join(rest[:len(rest)-1], "/")] = true
		}
		return p, true
	case s.topic.Format == traffic.PlainText && s.survey.Lookup(s.topic.Name[:strings.LastIndex(s.topic.Name, "/")]) != nil:
		return leaveOut(repeated, base, fixed("…", "+"))
	}
	p := s.at("", base, captured("device..."))
	p.tail, p.where = nil, `not IsMatch(captures["device"], "`+zigbeeOthers+`")`
	return p, s.topic.Format != traffic.PlainText
}

func refineZigbee(r reading) []reading {
	switch {
	case r.path.Name == "voltage" && r.path.Parent.Parent == nil:
		// No mains voltage is as high as that of a battery in mV.
		battery := r
		r.unit, r.conditions = "V", []string{`data["voltage"] < 1000`}
		battery.name, battery.unit, battery.conditions = "battery_voltage", "mV", []string{`data["voltage"] >= 1000`}
		return []reading{r, battery}
	case r.path.Name == "contact" && r.value != expression(r.path):
		// Discovery turns it around: it is on when there is no contact.
		r.name = "open"
	case r.isSteady && !r.isDescribed && !r.path.Words.NamesReading() && r.noise == "":
		r.noise = unknownSetting
	}
	return []reading{r}
}

var espHome = family{name: "esphome", title: "ESPHome", hold: 15 * time.Minute, place: placeESPHome, recognize: func(levels []string) int {
	if n := len(levels) - 3; n > 0 && back(levels, 0) == "state" && espHomeReadings[back(levels, 2)] && levels[0] != "homeassistant" {
		return n
	}
	return 0
}}

var (
	espHomeReadings = lexicon.NewSet("sensor binary_sensor switch")
	espHomeSettings = lexicon.NewSet("number select text datetime")
)

func placeESPHome(s *site) (placement, bool) {
	n := s.marked()
	if n == 0 || s.topic.Format == traffic.JSON {
		return placement{}, false
	}
	stem, rest := devicePrefix(s.levels[:n]), s.levels[n:]
	switch {
	case len(rest) == 1 && rest[0] == "status":
		return s.named("status", stem), true
	case len(rest) != 3 || rest[2] != "state":
		return placement{}, false
	case espHomeSettings[rest[0]]:
		return leaveOut(lexicon.Setting, stem, fixed(rest[0], "+", "state"))
	}
	p := s.at(rest[0], stem)
	p.naming, p.devices, p.openKey = rest[1:2], []string{s.levels[n-1]}, rest[0]
	return p, espHomeReadings[rest[0]]
}

// homieFamily is for the properties that discovery does not read, as under another prefix.
var homieFamily = family{name: "homie", title: "Homie", hold: 24 * time.Hour, place: placeHomie, recognize: func(levels []string) int {
	if back(levels, 0) == "$homie" && len(levels) > 2 {
		return len(levels) - 1
	}
	return 0
}}

func placeHomie(s *site) (placement, bool) {
	n := s.marked()
	if n == 0 {
		return placement{}, false
	}
	stem, rest := append(fixed(s.levels[:n-1]...), level{capture: "device"}), s.levels[n:]
	if len(rest) != 2 || strings.HasPrefix(rest[1], "$") || strings.HasPrefix(rest[0], "$") && rest[0] != "$stats" {
		return leaveOut(lexicon.Metadata, stem, fixed("…", "$…"))
	}
	return s.named("", stem, captured("node")), true
}

// homieAttribute returns the text of an attribute, such as $unit, of a property.
func (a *analysis) homieAttribute(property *traffic.Topic, name string) string {
	if t := a.survey.Lookup(property.Name + "/" + name); t != nil {
		return t.Field(a.survey.Root()).Label()
	}
	return ""
}
