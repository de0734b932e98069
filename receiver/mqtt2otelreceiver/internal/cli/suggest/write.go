package suggest

import (
	"math/bits"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/config/configtls"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configyaml"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

const (
	receiverID = "mqtt2otel/suggested"
	exporterID = "otlp_grpc"
)

func metricRules(rules []*rule) []config.MetricRule {
	var written []config.MetricRule
	for _, r := range rules {
		written = append(written, r.MetricRule)
	}
	return written
}

// ruleKeys returns the key metrics, with the comments of the rules.
func ruleKeys(rules []*rule) configyaml.Keys {
	keys := configyaml.NewKeys()
	keys.Set("metrics", metricRules(rules))
	for i, r := range rules {
		printed := keys.Entry("metrics", i)
		printed.SetComment(r.comment)
		for j, comment := range r.itemComments {
			printed.Entry("items", j).SetComment(comment)
		}
	}
	return keys
}

// builtInKeys returns the keys that turn on the profiles and discovery.
func (a *analysis) builtInKeys() configyaml.Keys {
	keys := configyaml.Changed(config.Rules{Profiles: a.profiles, Discovery: a.discovery}, config.Rules{})
	var names []config.Text
	for _, p := range a.profiles {
		names = append(names, p.Name)
	}
	if len(names) > 0 && all(a.profiles, func(p config.Profile) bool { return p.Base == "" }) {
		keys.Set("profiles", names)
	}
	return keys
}

func (a *analysis) header(use string) string {
	return "Suggested by mqtt2otel from " + count(a.capture.messages, "message") + `. Check the lines marked "Guess", and then ` + use
}

func (a *analysis) footer() string {
	if len(a.leftOut) == 0 {
		return ""
	}
	return "Left out. With --all, suggest also keeps positions, IDs, settings and the like, but never commands or secrets.\n" +
		a.leftOut.String()
}

func (a *analysis) ruleFile(rules []*rule) ([]byte, error) {
	header := a.header("name this file in the config's rule_files.")
	if len(a.builtIn()) > 0 {
		keys, err := a.builtInKeys().RenderRuleFile("", "")
		if err != nil {
			return nil, err
		}
		header += "\nSome devices need no rule. For those, add this to the receiver:\n" + keys
	}
	text, err := ruleKeys(rules).RenderRuleFile(header, a.footer())
	return []byte(text), err
}

func (a *analysis) collectorConfig(rules []*rule) ([]byte, error) {
	filters, err := a.subscriptions(rules)
	if err != nil {
		return nil, err
	}
	receiver := configyaml.NewKeys()
	receiver.Append(a.settings.Connection)
	if len(filters) > 0 {
		receiver.Set("subscriptions", filters)
	}
	raised := config.Default()
	a.raiseLimits(&raised.Limits, rules)
	receiver.Append(configyaml.Changed(raised, config.Default()))
	receiver.Append(a.builtInKeys())
	if len(rules) > 0 {
		receiver.Append(ruleKeys(rules))
	}

	exporter := configyaml.NewKeys()
	exporter.SetFromEnv("endpoint", "OTLP_ENDPOINT", "localhost:4317")
	exporter.Append(configyaml.OTLPExporter{TLS: configtls.ClientConfig{Insecure: true}}.Keys())
	return configyaml.Collector{
		Compact:   true,
		Header:    a.header("see what it gives:\n  mqtt2otel try --config THIS_FILE --messages capture.jsonl"),
		Footer:    a.footer(),
		Receivers: map[string]configyaml.Keys{receiverID: receiver},
		Exporters: map[string]configyaml.Keys{exporterID: exporter},
		Pipelines: map[string]configyaml.Pipeline{"metrics/suggested": {Receivers: []string{receiverID}, Exporters: []string{exporterID}}},
	}.Render()
}

// subscriptions returns the filters to write out, if the receiver would merge them into one with no first level.
// Brokers often refuse such a filter. Discovery subscribes to everything anyway.
func (a *analysis) subscriptions(rules []*rule) ([]string, error) {
	if a.discovery != (config.Discovery{}) {
		return nil, nil
	}
	settings := config.Default()
	settings.Profiles = a.profiles
	settings.Metrics = metricRules(rules)
	compiled, err := builtin.Compile(settings, program.Settings{})
	if err != nil {
		return nil, err
	}
	_, merges := compiled.PlanSubscriptions()
	if !slices.ContainsFunc(merges, func(m topic.Merge) bool { return strings.IndexAny(m.Into, "+#") == 0 }) {
		return nil, nil
	}
	var rooted, rootless []string
	for _, route := range compiled.Routes {
		filter := route.Pattern.Filter
		if strings.HasPrefix(filter, "+") {
			rootless = append(rootless, filter)
		} else {
			rooted = append(rooted, filter)
		}
	}
	rooted, _ = topic.Plan(rooted)
	return slices.Compact(slices.Sorted(slices.Values(append(rooted, rootless...)))), nil
}

// raiseLimits raises those that the traffic would pass, with room to grow.
func (a *analysis) raiseLimits(limits *config.Limits, rules []*rule) {
	above := func(need, limit int) int {
		if need <= limit {
			return limit
		}
		return 1 << bits.Len(uint(need+need/4))
	}
	series := a.profileTopics * seriesOfProfileTopic
	for _, r := range rules {
		series += r.series
	}
	limits.PayloadSize = above(a.capture.largestPayload, limits.PayloadSize)
	limits.Series = above(series, limits.Series)
}

// seriesOfProfileTopic is a generous estimate.
const seriesOfProfileTopic = 10
