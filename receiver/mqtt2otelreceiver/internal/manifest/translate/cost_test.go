// These tests use one goroutine, and the race detector makes them five times slower. `make test` runs them without it.

//go:build !race

package translate

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
)

// aliased returns a list of count items, of which all but the first are aliases.
func aliased(name, item string, count int) string {
	return "[&" + name + " " + item + strings.Repeat(", *"+name, count-1) + "]"
}

// numbered returns a list of count items, each with its number in place of every <N>.
func numbered(item string, count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "<N>", fmt.Sprint(i))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func withProcessor(mqtt, otel string) string {
	return preamble + "Processors: [{Mqtt: {" + mqtt + "}, Otel: {" + otel + "}}]\n"
}

const (
	oneTopic  = "Subscriptions: [{Topic: a}]"
	oneMetric = "Metrics: [{Name: m}]"
)

// hostileManifests each multiply their size in another way. They may import part.yaml, a list of 1 MB of comments.
func hostileManifests() map[string]string {
	long := strings.Repeat("x", 100_000)
	withMetric := func(keys string) string { return withProcessor(oneTopic, "Metrics: [{Name: m, "+keys+"}]") }
	rules := func(rule string, count int) string {
		return withProcessor(oneTopic, "Metrics: "+numbered("{Name: m<N>, "+rule+"}", count))
	}
	return map[string]string{
		"aliases of lists": preamble + "Processors: " +
			aliased("p", "{Mqtt: {Subscriptions: "+aliased("s", "{Topic: a}", 60)+"}, Otel: {Metrics: "+aliased("m", "{Name: m}", 60)+"}}",
				60),
		"aliases of empty rules":  preamble + "Processors: " + aliased("p", "{Otel: {Metrics: "+aliased("m", "{}", 1000)+"}}", 1000),
		"aliases of long text":    withProcessor(oneTopic, "Metrics: "+aliased("m", "{Name: m, Unit: "+long+"}", 500)),
		"aliases of a warning":    preamble + "Processors: " + aliased("p", "{"+strings.Repeat("Name: a, ", 3000)+"}", 3000),
		"aliases of an error":     preamble + "Processors: " + aliased("p", "{"+strings.Repeat("a: a, ", 3000)+"}", 3000),
		"dense YAML":              "{" + strings.Repeat("a,", 2_000_000) + "}",
		"dense YAML in the limit": preamble + "Processors: [{Otel: {Response: {" + strings.Repeat("a,", 230_000) + "}}}]",
		"one import many times":   preamble + "Processors: " + numbered("{ImportFrom: part.yaml}", 5000),
		"one wildcard many times": preamble + "Processors: " + numbered("{ImportFrom: '*.none'}", 50_000),
		"groups times references": withProcessor("SubscriptionGroups: "+numbered("{Name: g, ParentPath: p<N>}", 3000), oneMetric) +
			"SubscriptionGroups: [{Name: g, Subscriptions: " + numbered("{Topic: t<N>}", 3000) + "}]",
		"topics times rules": withProcessor("Subscriptions: "+numbered("{Topic: t<N>}", 3000),
			"Metrics: "+numbered("{Name: m<N>}", 3000)),
		"deep topics":        withProcessor("Subscriptions: "+numbered("{Topic: "+strings.Repeat("+/", 250)+"<N>}", 1000), oneMetric),
		"overlapping topics": withProcessor("Subscriptions: "+aliased("s", "{Topic: a}", 20_000), oneMetric),
		"variables times topics": withProcessor("Variables: "+numbered("{Key: k<N>}", 10_000)+", Subscriptions: "+
			numbered("{Topic: t<N>}", 10_000), oneMetric),
		"long variables": withProcessor("Variables: "+aliased("v", "{Key: "+long+"}", 100)+", Subscriptions: "+
			numbered("{Topic: t<N>}", 1000), oneMetric),
		"attributes times rules": withProcessor(oneTopic,
			"Attributes: "+numbered("{Key: k<N>}", 5000)+", Metrics: "+numbered("{Name: m<N>}", 5000)),
		"equal keys times rules": withProcessor(oneTopic,
			"Attributes: "+aliased("a", "{Key: k, Value: "+long+"}", 100)+", Metrics: "+numbered("{Name: m<N>}", 5000)),
		"tables times receivers": withProcessor("Subscriptions: "+numbered("{Topic: $share/g<N>/a}", 300),
			`Metrics: [{Name: "$(Map('a', 't'))"}]`) + "Mappings: [{Name: t, Entries: " + numbered("{From: a<N>, To: b}", 5000) + "}]",
		"many receivers":  withProcessor("Subscriptions: "+numbered("{Topic: $share/g<N>/a}", 20_000), oneMetric),
		"many conditions": withMetric("Actions: [{Then: {Ignore: true}, When: " + aliased("w", "'[Value] > 1'", 20_000) + "}]"),
		"many actions": withMetric("Actions: " +
			aliased("a", "{When: ['[Value] > 1'], Then: {ValueConverter: '[Value] * 2'}}", 10_000)),
		"a long template": withMetric("Unit: '" + strings.Repeat("$ ", 2_000_000) + "'"),
		"a long topic pattern": withProcessor("Subscriptions: [{Topic: '#'}]",
			"TopicAttributes: "+strings.Repeat("k/", 50_000)+"k, "+oneMetric),
		"a long path in a variable": withProcessor(oneTopic+", Variables: [{Key: p, Value: "+strings.Repeat("a.", 500_000)+"a}]",
			`Metrics: [{Name: m, Value: "JsonPath(Var('p'))"}]`),
		"costly patterns": rules(`Value: "RegEx('`+strings.Repeat(`(.{1000})`, 10)+`<N>')"`, 1000),
		"costly grok patterns": withProcessor(oneTopic,
			"Logs: "+numbered(`{Transform: "GROK('`+strings.Repeat("%{IP:a}", 20)+`<N>')"}`, 300)),
		"case-folded ranges": rules(`Value: 'RegEx("(?i)`+strings.Repeat("[Ā-\U0001e943]", 20)+`<N>")'`, 300),
		"nested expressions": withProcessor(oneTopic,
			"Metrics: "+aliased("m", `{Name: m, Value: "`+strings.Repeat("(Payload() - ", 28)+"1"+strings.Repeat(")", 28)+`"}`, 2000)),
		"comments beside aliases": strings.Repeat("# padding\n", 200_000) +
			withProcessor(oneTopic, "Metrics: "+aliased("m", "{Name: m}", 20_000)),
		"clearing actions": withProcessor(oneTopic, "Traces: [{Actions: "+
			aliased("a", "{When: ['Payload() > 1'], Then: {ClearEvents: true, CreateEvents: [{SpanId: a}]}}", 3000)+"}]"),
		"spans times events": withProcessor(oneTopic,
			"Traces: [{CreateSpans: "+aliased("s", "{Id: a, Events: "+aliased("e", "{}", 100)+"}", 100)+"}]"),
	}
}

// largeManifests include the sizes that the docs promise.
func largeManifests() map[string]string {
	const reading = `{Name: m<N>, Unit: W, Value: "JsonPath('$.ENERGY.Power<N>') / 10"}`
	return map[string]string{
		"processors": preamble + "Processors: " +
			numbered("{Name: p<N>, Mqtt: {Subscriptions: [{Topic: tele/<N>/SENSOR}]}, Otel: {Metrics: "+numbered(reading, 5)+"}}", 1000),
		"topics": withProcessor("Subscriptions: "+numbered("{Topic: tele/<N>/SENSOR, Variables: [{Key: room, Value: r<N>}]}", 2000),
			"Metrics: "+numbered(reading, 10)),
		"grok": withProcessor(oneTopic, "Logs: "+numbered(`{Transform: "GROK('%{HTTPD_COMBINEDLOG} %{IP:via} <N>')"}`, 10)),
		"rows": withProcessor(oneTopic, `Metrics: [{Name: "$(Map('a', 't'))"}]`) + "Mappings: [{Name: t, Entries: " +
			numbered("{From: device<N>, To: room<N>}", 30_000) + "}]",
	}
}

// translation returns a function that reads and translates a manifest.
func translation(tb testing.TB, text string) func() error {
	tb.Helper()
	tb.Chdir(tb.TempDir())
	require.NoError(tb, os.WriteFile("m.yaml", []byte(text), 0o600))
	require.NoError(tb, os.WriteFile("part.yaml", []byte(strings.Repeat("#\n", 500_000)), 0o600))
	return func() error {
		_, err := Document(manifest.Load("m.yaml"))
		return err
	}
}

func TestHostileManifestsStopAtTheLimit(t *testing.T) {
	for name, text := range hostileManifests() {
		t.Run(name, func(t *testing.T) {
			want := `m.yaml:\d+: .*the manifest is too large`
			switch name {
			case "dense YAML in the limit":
				want = "Response: "
			case "costly grok patterns":
				// The first pattern alone is past the limit for one expression.
				want = `m.yaml:\d+: .*too large to compile`
			}
			err := translation(t, text)()
			require.Error(t, err)
			assert.Regexp(t, want, fmt.Sprintf("%.2000s", err))
		})
	}
}

func TestLargeManifestsPass(t *testing.T) {
	for name, text := range largeManifests() {
		t.Run(name, func(t *testing.T) { assert.NoError(t, translation(t, text)()) })
	}
}

func BenchmarkTranslation(b *testing.B) {
	for _, manifests := range []map[string]string{hostileManifests(), largeManifests()} {
		for name, text := range manifests {
			b.Run(name, func(b *testing.B) {
				translate := translation(b, text)
				for b.Loop() {
					_ = translate() // The tests check the result.
				}
			})
		}
	}
}
