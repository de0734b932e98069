package homeassistant

import (
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/discovery"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/homeassistant/jinja"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// maxSharedLength bounds a setting that each component of a device gets a copy of.
	maxSharedLength = 4 << 10
	// maxListLength bounds a list, such as that of options, and maxAvailabilities that of availability topics.
	maxListLength     = 256
	maxAvailabilities = 16
)

// abbreviations has the short forms of the keys that are read. Home Assistant defines them.
var abbreviations = map[string]string{
	"avty": "availability", "avty_mode": "availability_mode", "avty_t": "availability_topic", "avty_tpl": "availability_template",
	"pl_avail": "payload_available", "pl_not_avail": "payload_not_available", "t": "topic",

	"cmps": "components", "p": "platform", "dev": "device", "migr_discvry": "migrate_discovery",
	"dev_cla": "device_class", "ent_cat": "entity_category", "stat_cla": "state_class", "unit_of_meas": "unit_of_measurement",
	"ops": "options", "sug_dsp_prc": "suggested_display_precision", "exp_aft": "expire_after", "off_dly": "off_delay",

	"stat_t": "state_topic", "val_tpl": "value_template",
	"pl_on": "payload_on", "pl_off": "payload_off", "stat_on": "state_on", "stat_off": "state_off", "pl_rst": "payload_reset",

	"temp_unit": "temperature_unit", "curr_temp_t": "current_temperature_topic", "curr_temp_tpl": "current_temperature_template",
	"temp_stat_t": "temperature_state_topic", "temp_stat_tpl": "temperature_state_template",
	"temp_hi_stat_t": "temperature_high_state_topic", "temp_hi_stat_tpl": "temperature_high_state_template",
	"temp_lo_stat_t": "temperature_low_state_topic", "temp_lo_stat_tpl": "temperature_low_state_template",
	"curr_hum_t": "current_humidity_topic", "curr_hum_tpl": "current_humidity_template",
	"hum_stat_t": "target_humidity_state_topic", "hum_state_tpl": "target_humidity_state_template",

	"pos_t": "position_topic", "pos_tpl": "position_template", "pos_open": "position_open", "pos_clsd": "position_closed",
	"tilt_status_t": "tilt_status_topic", "tilt_status_tpl": "tilt_status_template",
}

var deviceAbbreviations = map[string]string{
	"ids": "identifiers", "cns": "connections", "mf": "manufacturer", "mdl": "model", "mdl_id": "model_id",
	"sw": "sw_version", "sa": "suggested_area",
}

// sharedKeys are those that the components of a device inherit. Home Assistant's list lacks ~, without which a topic would be of no use.
var sharedKeys = []string{
	"~", "state_topic", "availability", "availability_mode", "availability_topic", "availability_template",
	"payload_available", "payload_not_available",
}

// settings are the members of a JSON object, under their long keys.
type settings map[string]value.Value

func newSettings(object value.Value, long map[string]string) settings {
	s := settings{}
	if object.Kind() != value.Map {
		return s
	}
	maps.Insert(s, object.Members())
	for key, member := range s {
		// A short form wins over its long one.
		if long[key] != "" {
			delete(s, key)
			s[long[key]] = member
		}
	}
	return s
}

func (s settings) shared() settings {
	shared := settings{}
	for _, key := range sharedKeys {
		if member, isSet := s[key]; isSet && member.Len() <= maxSharedLength {
			shared[key] = member
		}
	}
	return shared
}

func (s settings) inherit(shared settings) {
	for key, member := range shared {
		if _, isOwn := s[key]; !isOwn {
			s[key] = member
		}
	}
}

// textOf reads any scalar as text, as Home Assistant does, so true is "True". The result has memory of its own.
func textOf(v value.Value) string {
	if v.IsNil() || v.IsContainer() {
		return ""
	}
	return strings.Clone(jinja.Print(v))
}

func (s settings) text(key string) string { return textOf(s[key]) }

// textOr keeps an empty text, which is a payload like any other.
func (s settings) textOr(key, fallback string) string {
	if s[key].IsNil() {
		return fallback
	}
	return s.text(key)
}

func (s settings) name(key string) string { return discovery.NameOf(s.text(key)) }

// class reads a device class or a state class, whose letter case Home Assistant ignores. Some devices write None for none.
func (s settings) class(key string) string {
	if s.text(key) == noneText {
		return ""
	}
	return strings.ToLower(s.name(key))
}

// number also reads one that is written as text.
func (s settings) number(key string, fallback float64) float64 {
	number, err := strconv.ParseFloat(s.name(key), 64)
	if err != nil || !(number > -1e9 && number < 1e9) {
		return fallback
	}
	return number
}

func (s settings) seconds(key string) time.Duration {
	return time.Duration(max(s.number(key, 0), 0)) * time.Second
}

// listOf takes a lone value for a list of one.
func listOf(v value.Value) []value.Value {
	if v.IsNil() {
		return nil
	}
	if v.Kind() != value.List {
		return []value.Value{v}
	}
	var list []value.Value
	for _, member := range v.Members() {
		if len(list) == maxListLength {
			break
		}
		list = append(list, member)
	}
	return list
}

// expand puts the setting ~ in the place of that sign at either end of a topic.
func (s settings) expand(topic string) string {
	if s["~"].IsNil() {
		return topic
	}
	if rest, found := strings.CutPrefix(topic, "~"); found {
		return s.text("~") + rest
	}
	if rest, found := strings.CutSuffix(topic, "~"); found {
		return rest + s.text("~")
	}
	return topic
}
