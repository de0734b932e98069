package suggest

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/traffic"
)

var shellyGen1 = family{
	name: "shelly", title: "Shelly, first generation", hold: 15 * time.Minute, place: placeShellyGen1,
	facts: map[string]fact{
		"energy": {unit: wattMinutes, total: true}, "total": {name: "energy", unit: "Wh", total: true},
		"total_returned": {name: "energy_returned", unit: "Wh", total: true}, "returned_energy": {noise: repeated},
		"pf": {name: "power_factor"}, "relay": {name: "relay.on"},
		"temperature": {unit: "Cel"}, "temperature_f": {noise: repeated}, "ext_temperature": {name: "temperature", unit: "Cel"},
		"ext_temperature_f": {noise: repeated}, "battery": {unit: "%"}, "pos": {name: "position", unit: "%"},
	},
	refine: func(r reading) []reading {
		switch {
		case r.unit == wattMinutes && r.shape.name == "shelly_emeter":
			// An energy meter starts this one anew with each report.
			r.noise = repeated
		case r.unit == wattMinutes:
			r.unit, r.value = "Wh", "Number(data) / 60"
		case r.name == "temperature" && slices.Contains(r.shape.tail, "sensor"):
			// A battery sensor sends the unit that its owner chose.
			r.name, r.unit = "sensor.temperature", ""
		}
		return []reading{r}
	},
}

const wattMinutes = "W.min"

var shellySummaries = lexicon.NewSet("announce info status ext_temperatures ext_temperatures_f ext_humidities input_event")

func placeShellyGen1(s *site) (placement, bool) {
	if s.levels[0] != "shellies" || s.marked() > 0 {
		return placement{}, false
	}
	stem := slices.Concat(fixed("shellies"), captured("device"))
	switch {
	case len(s.levels) < 3:
		return leaveOut(lexicon.Metadata, fixed(s.levels...))
	case shellySummaries[s.levels[2]]:
		return leaveOut(repeated, stem, fixed(s.levels[2]))
	case len(s.levels) == 3 || !lexicon.IsChannel(s.levels[3]):
		return s.named("device", stem), true
	}
	p := s.named(metricWord(lexicon.Split(s.levels[2])), stem, fixed(s.levels[2]), captured("channel"))
	if len(p.tail) == 0 {
		p.naming = s.levels[2:3]
	}
	return p, true
}

var shellyComponent = regexp.MustCompile(`^[a-z][a-z0-9]*:\d+$`)

var shellyGen2 = family{
	name: "shelly", title: "Shelly, second generation and later", hold: 3 * time.Hour, place: placeShellyGen2,
	recognize: func(levels []string) int {
		last, before := back(levels, 0), back(levels, 1)
		if before == "events" && last == "rpc" || before == "status" && (shellyComponent.MatchString(last) || strings.HasPrefix(back(levels, 2), "shelly")) {
			return len(levels) - 2
		}
		return 0
	},
	facts: map[string]fact{
		"apower": {name: "power", unit: "W"}, "act_power": {name: "power", unit: "W"}, "aprt_power": {name: "apparent_power", unit: "VA"},
		"total_act_power": {name: "total_power", unit: "W"}, "total_aprt_power": {name: "total_apparent_power", unit: "VA"},
		"freq": {name: "frequency", unit: "Hz"}, "pf": {name: "power_factor"}, "output": {name: "relay.on"},
		"aenergy_total": {name: "energy", unit: "Wh", total: true}, "total_act_energy": {name: "energy", unit: "Wh", total: true},
		"ret_aenergy_total":    {name: "energy_returned", unit: "Wh", total: true},
		"total_act_ret_energy": {name: "energy_returned", unit: "Wh", total: true},
		"total_act":            {name: "total_energy", unit: "Wh", total: true},
		"total_act_ret":        {name: "total_energy_returned", unit: "Wh", total: true},
		"aenergy_by_minute":    {noise: repeated}, "ret_aenergy_by_minute": {noise: repeated},
		"temperature_t_c": {name: "temperature", unit: "Cel"}, "t_c": {name: "temperature", unit: "Cel"},
		"temperature_t_f": {noise: repeated}, "t_f": {noise: repeated}, "rh": {name: "humidity", unit: "%"},
		"battery_v": {name: "battery_voltage", unit: "V"}, "battery_percent": {name: "battery", unit: "%"},
		"ram_free": {unit: "By"}, "ram_min_free": {unit: "By"}, "fs_free": {unit: "By"},
		"ram_size": {noise: lexicon.Setting}, "fs_size": {noise: lexicon.Setting}, "reset_reason": {noise: lexicon.ID},
		"current_pos": {name: "position", unit: "%"}, "counts_total": {total: true},
	},
	refine: func(r reading) []reading {
		if strings.HasSuffix(r.name, "_energy") {
			r.unit = "Wh"
		}
		return []reading{r}
	},
	staples: map[string][][]string{"shelly_status": {{"apower"}, {"aenergy", "total"}}},
}

func placeShellyGen2(s *site) (placement, bool) {
	n := s.marked()
	if n == 0 {
		return placement{}, false
	}
	stem := devicePrefix(s.levels[:n])
	switch rest := s.levels[n:]; {
	case slices.Equal(rest, []string{"events", "rpc"}):
		p := s.at("events", stem)
		p.loopDepth, p.loopKey = 2, "component"
		return p, true
	case len(rest) == 2 && rest[0] == "status":
		return s.at("status", stem, fixed("status"), captured("component")), true
	}
	return s.named("online", stem), back(s.levels, 0) == "online"
}

var victron = family{
	name: "victron", title: "Victron Energy", hold: 3 * time.Hour, place: placeVictron, refine: refineVictron,
	note: "A GX device sends these only while some client publishes to R/<portal>/keepalive.",
	facts: map[string]fact{
		"yield_system": {unit: "kWh", total: true}, "yield_user": {unit: "kWh", total: true}, "time_to_go": {unit: "s"},
		"consumed_amphours": {unit: "A.h"}, "level": {unit: "%"}, "remaining": {unit: "m3"}, "soc": {unit: "%"},
		"capacity": {noise: lexicon.Setting},
	},
}

var victronInternals = lexicon.NewSet("settings platform logger modbustcp modbusclient hub4 fronius adc")

func placeVictron(s *site) (placement, bool) {
	if len(s.levels) < 3 || !slices.Contains([]string{"N", "R", "W"}, s.levels[0]) {
		return placement{}, false
	}
	switch {
	case s.levels[0] != "N":
		return leaveOut(lexicon.Command, fixed(s.levels[0], "#"))
	case len(s.levels) < 5:
		return leaveOut(lexicon.Metadata, fixed("N", "+", s.levels[2]))
	case victronInternals[s.levels[2]]:
		return leaveOut(lexicon.Setting, fixed("N", "+", s.levels[2], "#"))
	}
	return s.named("", fixed("N"), captured("portal", "service", "device")), s.topic.Format != traffic.PlainText
}

// victronLetters are the last levels of an inverter's readings.
var victronLetters = map[string]fact{
	"V": {name: "voltage", unit: "V"}, "I": {name: "current", unit: "A"}, "P": {name: "power", unit: "W"},
	"S": {name: "apparent_power", unit: "VA"}, "F": {name: "frequency", unit: "Hz"},
}

func refineVictron(r reading) []reading {
	switch last := back(r.shape.tail, 0); {
	case !r.isValue:
		r.noise = lexicon.Setting
	case victronLetters[last].unit != "":
		r.name, r.unit = strings.TrimSuffix(r.name, "."+strings.ToLower(last))+"."+victronLetters[last].name, victronLetters[last].unit
	case strings.HasSuffix(last, "Temperature"):
		r.unit = "Cel"
	case slices.ContainsFunc(r.shape.tail, func(text string) bool { return strings.HasSuffix(text, "Energy") }):
		r.unit, r.total, r.guess = "kWh", true, ""
	case last == "Yield":
		r.unit, r.total = "kWh", false
	}
	return []reading{r}
}

var openDTU = family{
	name: "opendtu", title: "OpenDTU", hold: 15 * time.Minute, place: placeOpenDTU,
	recognize: func(levels []string) int {
		if back(levels, 0) == "yieldtotal" && lexicon.IsChannel(back(levels, 1)) && lexicon.IsSerial(back(levels, 2)) {
			return len(levels) - 3
		}
		return 0
	},
	facts: map[string]fact{
		"yield_total": {name: "yield", unit: "kWh", total: true}, "yield_day": {unit: "Wh"}, "temperature": {unit: "Cel"},
		"ac_yield_total": {name: "ac.yield", unit: "kWh", total: true}, "ac_yield_day": {unit: "Wh"}, "dtu_temperature": {unit: "Cel"},
		"efficiency": {unit: "%"}, "irradiation": {unit: "%"}, "dc_irradiation": {unit: "%"},
	},
}

func placeOpenDTU(s *site) (placement, bool) {
	n := s.marked()
	if n == 0 || len(s.levels) < n+2 {
		return placement{}, false
	}
	base, rest := fixed(s.levels[:n]...), s.levels[n:]
	switch {
	case slices.Contains([]string{"ac", "dc", "dtu"}, rest[0]):
		return s.named("gateway", base), true
	case !lexicon.IsSerial(rest[0]):
		return placement{}, false
	case rest[1] == "device":
		return leaveOut(lexicon.Version, base, fixed("+", "device", "#"))
	case lexicon.IsChannel(rest[1]):
		return s.named("", base, captured("device", "channel")), true
	}
	return s.named("status", base, captured("device")), true
}

var sparkplug = family{
	name: "sparkplug", title: "Sparkplug B", place: placeSparkplug,
	note: "A node's metrics have names only from its next birth on. To ask nodes for one, add this to the receiver:\n" +
		"  sparkplug: {request_rebirth: true}",
}

func placeSparkplug(s *site) (placement, bool) {
	switch {
	case s.levels[0] != "spBv1.0":
		return placement{}, false
	case len(s.levels) < 4 || s.levels[1] == "STATE":
		return leaveOut(lexicon.Metadata, fixed("spBv1.0", "STATE", "#"))
	case strings.HasSuffix(s.levels[2], "CMD"):
		return leaveOut(lexicon.Command, fixed("spBv1.0", "+", s.levels[2], "#"))
	}
	p := s.at("", fixed("spBv1.0"), captured("group", "_", "node", "_..."))
	p.tail = nil
	return p, true
}
