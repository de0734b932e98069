package workbench

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// notInName matches what cannot stand in one part of a metric's name.
var notInName = regexp.MustCompile(`[^\pL\pN]+`)

// starter returns a rule for a message that none reads: an item for each number, or else a log record.
func starter(msg *message.Message, limits config.Limits) config.RuleFile {
	levels := strings.Split(msg.Topic, "/")
	rule := config.Rule{Name: cmp.Or(nameOf(levels[0]), "devices")}
	if levels[0] == sparkplug.Namespace {
		rule.Topics = config.List[config.Topic]{{Filter: sparkplug.Namespace + "/#"}}
		rule.Decode.Format = sparkplug.Format
		return config.RuleFile{Metrics: []config.MetricRule{{Rule: rule}}}
	}
	var items []config.Item
	for _, key := range explain.Unread(&program.Program{Limits: limits}, *msg, time.Time{}) {
		items = append(items, itemFor(key))
	}
	// The last level of a topic with a bare number names the reading, and so is not the device.
	deviceLevel := min(1, len(levels)-1)
	if number, err := (value.Separators{}).Number(value.NewText(value.ValidText(msg.Payload))); err == nil && number.IsNumber() {
		rule.Decode.Format = "text"
		items = []config.Item{{Shape: config.Shape{Name: cmp.Or(nameOf(levels[len(levels)-1]), "value")}}}
		deviceLevel = min(1, len(levels)-2)
	}
	rule.Topics = config.List[config.Topic]{{Filter: config.Text(patternOf(levels, deviceLevel))}}
	if len(items) == 0 {
		return config.RuleFile{Logs: []config.LogRule{{Rule: rule}}}
	}
	return config.RuleFile{Metrics: []config.MetricRule{{Rule: rule, Items: items}}}
}

// patternOf captures one level as the device, unless that is the first.
func patternOf(levels []string, deviceLevel int) string {
	pattern := make([]string, len(levels))
	for i, level := range levels {
		switch {
		case i == deviceLevel && i > 0:
			pattern[i] = "{device}"
		case strings.ContainsAny(level, "{}"):
			pattern[i] = "+"
		default:
			pattern[i] = level
		}
	}
	return strings.Join(pattern, "/")
}

func itemFor(key explain.Key) config.Item {
	var names []string
	var path strings.Builder
	for _, step := range key {
		names = append(names, cmp.Or(nameOf(explain.Key{step}.String()), "value"))
		if step.IsIndex {
			fmt.Fprintf(&path, "[%d]", step.Index)
		} else {
			fmt.Fprintf(&path, "[%q]", step.Key)
		}
	}
	name := value.Cut(strings.Join(names, "."), program.MaxNameLength)
	return config.Item{Shape: config.Shape{Name: name, Value: config.Expression("data" + path.String())}}
}

func nameOf(text string) string {
	return strings.Trim(notInName.ReplaceAllString(strings.ToLower(text), "_"), "_")
}
