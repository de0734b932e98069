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
	"time"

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
	configyaml.Rule
	rules   []*rule
	filters []string
}

func (a *analysis) collector(rules []*rule) configyaml.Collector {
	receiver := a.settings.Connection
	receiver.ErrorHandling = configyaml.ErrorHandling{
		DeactivateRules: new(false), DeactivateItems: new(false), FailuresBeforeBlock: 3, RetryAfter: 5 * time.Minute,
	}
	receiver.Limits = a.limits(rules)
	var filters []string
	names := map[string]bool{}
	for _, w := range joinEqual(rules) {
		if tail := metricWord(lexicon.Split(strings.Join(w.rules[0].tails().before, " "))); names[w.Name] && tail != "" {
			w.Name += "_" + tail
		}
		w.Comment = a.describe(w.rules)
		w.Name = unique(w.Name, names)
		receiver.Metrics, filters = append(receiver.Metrics, w.Rule), append(filters, w.filters...)
		for _, item := range w.Items {
			for name, rows := range a.lookups {
				if strings.Contains(string(item.Shape.Value), name) {
					receiver.Lookups = mapWith(receiver.Lookups, name, rows)
				}
			}
		}
	}
	receiver.Subscriptions = subscriptions(filters)

	c := configyaml.Collector{
		Compact: true,
		Header: "Suggested by mqtt2otel from " + a.evidence() + ". Check the lines marked \"Guess\", and then see what it gives:\n" +
			"  mqtt2otel try --config THIS_FILE --messages capture.jsonl\n" +
			"Items are optional, since not every device sends every value. Hold repeats a value between two reports.",
		Footer:    a.footer(),
		Receivers: map[string]*configyaml.Receiver{receiverID: &receiver},
		Exporters: map[string]configyaml.Exporter{exporterID: {
			Endpoint: configyaml.Env("OTLP_ENDPOINT", "localhost:4317"),
			TLS:      configyaml.TLS{Insecure: true},
			Queue: configyaml.Queue{Batch: configyaml.QueueBatch{
				FlushTimeout: 200 * time.Millisecond, Sizer: "bytes", MinSize: 250_000, MaxSize: 4_000_000,
			}},
		}},
	}
	c.Service.Pipelines = map[string]configyaml.Pipeline{"metrics/suggested": {Receivers: []string{receiverID}, Exporters: []string{exporterID}}}
	return c
}

func mapWith[V any](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}

// joinEqual writes the rules. Those that differ only in their topics become one.
func joinEqual(rules []*rule) []*written {
	var all []*written
	for _, r := range rules {
		w := r.write()
		i := slices.IndexFunc(all, func(other *written) bool {
			same := w.Rule
			same.Topics = other.Topics
			return reflect.DeepEqual(same, other.Rule)
		})
		if i < 0 {
			all = append(all, w)
			continue
		}
		first := all[i]
		first.Topics, first.rules, first.filters = append(first.Topics, w.Topics...), append(first.rules, r), append(first.filters, w.filters...)
	}
	return all
}

func (r *rule) write() *written {
	w := &written{rules: []*rule{r}, Rule: configyaml.Rule{
		Name: r.name, Decode: configyaml.Decode{Format: string(r.format), Optional: r.format != traffic.PlainText && r.family != &sparkplug},
		Attributes: r.attributes, Timestamp: configyaml.Timestamp{Value: configyaml.Quoted(r.timestamp)},
	}}
	var spelled []string
	patterns := r.patterns()
	for _, pattern := range patterns {
		text, conditions := spell(pattern)
		w.Topics = append(w.Topics, configyaml.Topic{Filter: configyaml.Quoted(text)})
		parsed, _ := topic.ParsePattern(text) // spell gives only valid patterns.
		if w.filters = append(w.filters, parsed.Filter); len(patterns) == 1 {
			spelled = conditions
		}
	}
	w.Where = allOf(slices.Concat(spelled, []string{r.where}, r.conditions, []string{r.hoistQuality()}))
	if r.family != &sparkplug {
		w.Items = r.items()
	}
	for _, loop := range loopsOf(r.loop) {
		w.NestedForEach = append(w.NestedForEach, configyaml.Quoted(expression(loop.Parent)))
		if word := metricWord(loop.Parent.Words); r.family == &noFamily && word != "" {
			w.Name = r.name + "_" + word
		}
	}
	if len(w.NestedForEach) == 1 {
		w.ForEach, w.NestedForEach = w.NestedForEach[0], nil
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
	var isAnnounced bool
	for _, r := range rules {
		for _, s := range r.shapes {
			for _, t := range s.topics {
				topics, messages, isAnnounced = topics+1, messages+t.Messages, isAnnounced || a.claims[t] != nil
			}
		}
	}
	first := rules[0]
	source := first.family.title
	switch {
	case isAnnounced && source != "":
		source += ", with Home Assistant discovery"
	case isAnnounced:
		source = "Home Assistant discovery"
	}
	text := fmt.Sprintf("%s: %s on %s.", cmp.Or(source, "Inferred from the traffic"), count(messages, "message"), count(topics, "topic"))
	if first.family == &noFamily && slices.Contains(first.shapes[0].stem, level{capture: "device"}) {
		text += "\nGuess: {device} names the device, as in " + listed(first.devices[:min(len(first.devices), 3)]) + "."
	}
	return text + "\n" + first.family.note
}

// subscriptions returns the filters to write out, if the receiver would merge them into one that has no first level.
func subscriptions(filters []string) []configyaml.Quoted {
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
	var written []configyaml.Quoted
	for _, filter := range slices.Compact(slices.Sorted(slices.Values(append(rooted, open...)))) {
		written = append(written, configyaml.Quoted(filter))
	}
	return written
}

// limits raises those that the traffic would pass, with room to grow.
func (a *analysis) limits(rules []*rule) (limits configyaml.Limits) {
	above := func(need, limit int) int {
		if need <= limit {
			return 0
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
	defaults := config.Default().Limits
	return configyaml.Limits{PayloadSize: above(a.survey.LargestPayload, defaults.PayloadSize), Series: above(series, defaults.Series)}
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
