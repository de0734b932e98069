package main

import (
	"fmt"
	"time"
)

const (
	sensorTopics = "tele/{device}/SENSOR"
	// repeatInterval is long enough for the whole load to arrive before the first repeat.
	repeatInterval = 15 * time.Second
)

// rulesFor returns the Collector's metric rules.
func rulesFor(l load) []object {
	items := make([]object, l.pointsPerMessage())
	for i := range items {
		path := fields[i]
		items[i] = object{"name": path[0] + "." + path[1], "value": fmt.Sprintf("data[%q][%q]", path[0], path[1])}
	}
	switch l.rules {
	case flattened:
		items = []object{{"flatten": "data"}}
	case withState:
		setInAll(items, "hold", "15m")
		items[0]["type"] = "total"
	case repeated:
		setInAll(items, "hold", "15m")
		setInAll(items, "hold_interval", repeatInterval.String())
	case ownFilters:
		return rulesWithOwnFilters(l.ruleCount, items)
	case oneFilter:
		return rulesOnOneFilter(l.ruleCount, items)
	}
	return []object{newRule("sensor", sensorTopics, items)}
}

func setInAll(items []object, key, value string) {
	for _, item := range items {
		item[key] = value
	}
}

func newRule(name, filter string, items []object) object {
	return object{"name": name, "topics": []string{filter}, "items": items}
}

// rulesWithOwnFilters gives each idle rule an expression of its own, so that none can be compiled once for all.
func rulesWithOwnFilters(count int, items []object) (rules []object) {
	for n := range count - 1 {
		name := fmt.Sprint("IDLE", n)
		idle := []object{{"name": name, "value": fmt.Sprintf(`data["ENERGY"][%q]`, name)}}
		rules = append(rules, newRule(name, "tele/{device}/"+name, idle))
	}
	return append(rules, newRule("sensor", sensorTopics, items))
}

func rulesOnOneFilter(count int, items []object) (rules []object) {
	devices := []string{probeDevice}
	for n := range count {
		devices = append(devices, deviceName(n))
	}
	for _, device := range devices {
		rule := newRule(device, sensorTopics, items)
		rule["where"] = fmt.Sprintf(`captures["device"] == %q`, device)
		rules = append(rules, rule)
	}
	return rules
}
