package suggest

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/config/configtls"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/traffic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configyaml"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

const (
	receiverID = "mqtt2otel/suggested"
	exporterID = "otlp_grpc"
)

// written is a rule as it is printed, with its evidence.
type written struct {
	config.MetricRule
	// itemComments has a comment for each item. Most are empty.
	itemComments []string
	rules        []*rule
	filters      []string
}

func (a *analysis) collector(rules []*rule) configyaml.Collector {
	exporter := configyaml.NewKeys()
	exporter.SetFromEnv("endpoint", "OTLP_ENDPOINT", "localhost:4317")
	exporter.Append(configyaml.OTLPExporter{TLS: configtls.ClientConfig{Insecure: true}}.Keys())
	return configyaml.Collector{
		Compact: true,
		Header: "Suggested by mqtt2otel from " + a.evidence() + ". Check the lines marked \"Guess\", and then see what it gives:\n" +
			"  mqtt2otel try --config THIS_FILE --messages capture.jsonl\n" +
			"Items are optional, since not every device sends every value. Hold repeats a value between two reports.",
		Footer:    a.footer(),
		Receivers: map[string]configyaml.Keys{receiverID: a.receiver(rules)},
		Exporters: map[string]configyaml.Keys{exporterID: exporter},
		Pipelines: map[string]configyaml.Pipeline{"metrics/suggested": {Receivers: []string{receiverID}, Exporters: []string{exporterID}}},
	}
}

func (a *analysis) receiver(rules []*rule) configyaml.Keys {
	settings := config.Default()
	settings.Discovery = a.announced.found()
	a.raiseLimits(&settings.Limits, rules)
	var filters []string
	// Each protocol of discovery acts as a rule.
	names := map[string]bool{"home_assistant": settings.Discovery.HomeAssistant != nil, "homie": settings.Discovery.Homie != nil}
	joined := joinEqual(rules)
	for _, w := range joined {
		tail := metricWord(lexicon.Split(strings.Join(w.rules[0].tails().before, " ")))
		if names[w.Rule.Name] && tail != "" {
			w.Rule.Name += "_" + tail
		}
		w.Rule.Name = unique(w.Rule.Name, names)
		a.leaveToDiscovery(w)
		settings.Metrics = append(settings.Metrics, w.MetricRule)
		filters = append(filters, w.filters...)
	}

	keys := configyaml.NewKeys()
	keys.Append(a.settings.Connection)
	if written := subscriptions(filters); len(written) > 0 && settings.Discovery == (config.Discovery{}) {
		keys.Set("subscriptions", written)
	}
	keys.Append(configyaml.Changed(settings, config.Default()))
	for i, w := range joined {
		printed := keys.Entry("metrics", i)
		printed.SetComment(a.describe(w.rules))
		for j, comment := range w.itemComments {
			printed.Entry("items", j).SetComment(comment)
		}
	}
	return keys
}

// leaveToDiscovery keeps a rule off the announced topics that its filters also fit, whose readings would otherwise come twice.
func (a *analysis) leaveToDiscovery(w *written) {
	var fits topic.Trie
	for _, filter := range w.filters {
		fits.Add(filter, 0)
	}
	var announced []string
	for _, name := range a.covered {
		if len(fits.Match(name, nil)) > 0 {
			announced = append(announced, name)
		}
	}
	if len(announced) > 0 {
		w.Rule.Where = allOf([]string{noneOf("topic", announced), string(w.Rule.Where)})
	}
}

// joinEqual writes the rules. Those that differ only in their topics become one.
func joinEqual(rules []*rule) []*written {
	var all []*written
	for _, r := range rules {
		w := r.write()
		i := slices.IndexFunc(all, func(other *written) bool {
			same := w.MetricRule
			same.Rule.Topics = other.Rule.Topics
			return reflect.DeepEqual(same, other.MetricRule) && slices.Equal(w.itemComments, other.itemComments)
		})
		if i < 0 {
			all = append(all, w)
			continue
		}
		first := all[i]
		first.Rule.Topics = append(first.Rule.Topics, w.Rule.Topics...)
		first.rules = append(first.rules, r)
		first.filters = append(first.filters, w.filters...)
	}
	return all
}

func (r *rule) write() *written {
	w := &written{rules: []*rule{r}}
	w.Rule = config.Rule{
		Name:       r.name,
		Decode:     config.Decode{Format: string(r.format), Optional: r.format != traffic.PlainText && r.family != &sparkplug},
		Attributes: r.attributes,
		Timestamp:  config.Timestamp{Value: config.Expression(r.timestamp)},
	}
	var spelled []string
	patterns := r.patterns()
	for _, pattern := range patterns {
		text, conditions := spell(pattern)
		w.Rule.Topics = append(w.Rule.Topics, config.Topic{Filter: config.Text(text)})
		parsed, _ := topic.ParsePattern(text) // spell gives only valid patterns.
		w.filters = append(w.filters, parsed.Filter)
		if len(patterns) == 1 {
			spelled = conditions
		}
	}
	w.Rule.Where = allOf(slices.Concat(spelled, []string{r.where}, r.conditions, []string{r.hoistQuality()}))
	if r.family != &sparkplug {
		for _, item := range r.items() {
			w.Items = append(w.Items, item.Item)
			w.itemComments = append(w.itemComments, item.comment)
		}
	}
	for _, loop := range loopsOf(r.loop) {
		w.Rule.ForEach = append(w.Rule.ForEach, config.Expression(expression(loop.Parent)))
		if word := metricWord(loop.Parent.Words); r.family == &noFamily && word != "" {
			w.Rule.Name = r.name + "_" + word
		}
	}
	return w
}

// spell writes a pattern. A level that a pattern cannot hold, or that could not be read there, is captured and tested.
func spell(pattern []level) (text string, conditions []string) {
	texts := make([]string, len(pattern))
	for i, l := range pattern {
		switch name := "_level" + strconv.Itoa(i); {
		case l.capture == "_" || l.capture == "_...":
			texts[i] = filter(pattern[i : i+1])
		case l.capture != "":
			texts[i] = "{" + l.capture + "}"
		case isAwkward(l.text):
			texts[i], conditions = "{"+name+"}", append(conditions, oneOf(captureOf(name), []string{l.text}))
		default:
			texts[i] = l.text
		}
	}
	return strings.Join(texts, "/"), conditions
}

func isAwkward(level string) bool {
	return strings.ContainsFunc(level, func(r rune) bool { return strings.ContainsRune("{}+#", r) || !strconv.IsPrint(r) })
}

// describe gives the evidence for a rule.
func (a *analysis) describe(rules []*rule) string {
	var topics, messages int
	for _, r := range rules {
		for _, s := range r.shapes {
			for _, t := range s.topics {
				topics++
				messages += t.Messages
			}
		}
	}
	first := rules[0]
	source := first.family.title
	text := fmt.Sprintf("%s: %s on %s.", cmp.Or(source, "Inferred from the traffic"), count(messages, "message"), count(topics, "topic"))
	if first.family == &noFamily && slices.Contains(first.shapes[0].stem, level{capture: "device"}) {
		text += "\nGuess: {device} names the device, as in " + listed(first.devices[:min(len(first.devices), 3)]) + "."
	}
	return text + "\n" + first.family.note
}

// subscriptions returns the filters to write out, if the receiver would merge them into one that has no first level.
func subscriptions(filters []string) []string {
	_, merges := topic.Plan(filters)
	if !slices.ContainsFunc(merges, func(m topic.Merge) bool { return strings.IndexAny(m.Into, "+#") == 0 }) {
		return nil
	}
	// Filters with a first level are merged as usual, which also drops those that another covers.
	var open []string
	rooted := slices.DeleteFunc(slices.Clone(filters), func(filter string) bool {
		if strings.HasPrefix(filter, "+") {
			open = append(open, filter)
			return true
		}
		return false
	})
	rooted, _ = topic.Plan(rooted)
	return slices.Compact(slices.Sorted(slices.Values(append(rooted, open...))))
}

// raiseLimits raises those that the traffic would pass, with room to grow.
func (a *analysis) raiseLimits(limits *config.Limits, rules []*rule) {
	above := func(need, limit int) int {
		if need <= limit {
			return limit
		}
		return 1 << bits.Len(uint(need+need/4))
	}
	series := 0
	for _, r := range rules {
		for _, reading := range r.readings {
			if reading.hold > 0 || reading.total {
				series += reading.series
			}
		}
	}
	limits.PayloadSize = above(a.survey.LargestPayload, limits.PayloadSize)
	limits.Series = above(series, limits.Series)
}

func (a *analysis) footer() string {
	var parts []string
	if len(a.silent) > 0 {
		parts = append(parts, "Announced but silent: "+listed(slices.Collect(maps.Keys(a.silent)))+".")
	}
	if len(a.leftOut) > 0 {
		parts = append(parts, "Left out. With --all, suggest keeps every number but commands and secrets.\n"+a.leftOut.String())
	}
	return strings.Join(parts, "\n\n")
}
