package suggest

import (
	"math/bits"
	"slices"

	"go.opentelemetry.io/collector/config/configtls"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configyaml"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer"
)

const (
	receiverID = "mqtt2otel/suggested"
	exporterID = "otlp_grpc"
)

// builtInKeys returns the keys that turn on the profiles and discovery.
func (a *survey) builtInKeys() configyaml.Keys {
	keys := configyaml.Changed(config.Rules{Profiles: a.profiles, Discovery: a.discovery}, config.Rules{})
	var names []config.Text
	for _, p := range a.profiles {
		names = append(names, p.Name)
	}
	if len(names) > 0 && !slices.ContainsFunc(a.profiles, func(p config.Profile) bool { return p.Base != "" }) {
		keys.Set("profiles", names)
	}
	return keys
}

func (a *survey) header(use string) string {
	return "Suggested by mqtt2otel from " + infer.Count(a.capture.Messages, "message") + `. Check the lines marked "Guess", and then ` + use
}

func (a *survey) footer() string {
	if len(a.LeftOut) == 0 {
		return ""
	}
	return "Left out. With --all, suggest also keeps positions, IDs, settings and the like, but never commands or secrets.\n" +
		a.LeftOut.String()
}

func (a *survey) ruleFile(rules []*infer.Rule) ([]byte, error) {
	header := a.header("name this file in the config's rule_files.")
	if len(a.builtIn()) > 0 {
		keys, err := a.builtInKeys().RenderRuleFile("", "")
		if err != nil {
			return nil, err
		}
		header += "\nSome devices need no rule. For those, add this to the receiver:\n" + keys
	}
	text, err := infer.Keys(rules).RenderRuleFile(header, a.footer())
	return []byte(text), err
}

func (a *survey) collectorConfig(rules []*infer.Rule) ([]byte, error) {
	receiver := configyaml.NewKeys()
	receiver.Append(a.settings.Connection)
	raised := config.Default()
	a.raiseLimits(&raised.Limits, rules)
	receiver.Append(configyaml.Changed(raised, config.Default()))
	receiver.Append(a.builtInKeys())
	if len(rules) > 0 {
		receiver.Append(infer.Keys(rules))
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

// raiseLimits raises those that the traffic would pass, with room to grow.
func (a *survey) raiseLimits(limits *config.Limits, rules []*infer.Rule) {
	// This is a generous estimate.
	const seriesOfProfileTopic = 10
	above := func(need, limit int) int {
		if need <= limit {
			return limit
		}
		return 1 << bits.Len(uint(need+need/4))
	}
	series := a.profileTopics * seriesOfProfileTopic
	for _, r := range rules {
		series += r.Series
	}
	limits.PayloadSize = above(a.capture.LargestPayload, limits.PayloadSize)
	limits.Series = above(series, limits.Series)
}
