package translate

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
	"go.opentelemetry.io/collector/confmap/provider/yamlprovider"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	pdata "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

// These tests run the engine alone, and connect to nothing.
const (
	version     = "Version: 1.0\n"
	brokers     = "MqttConnections: [{Endpoint: {Address: 127.0.0.1, Port: 1883, EnableTls: false}}]\n"
	connections = "OtelConnections: [{Endpoint: {Address: 127.0.0.1, Port: 4318}}]\n"
	preamble    = version + brokers + connections
)

var arrival = time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)

// withOtel returns a manifest whose one processor has a filter and an Otel section.
func withOtel(filter, otel string) string {
	return fmt.Sprintf("%sProcessors:\n- Mqtt: {Subscriptions: [{Topic: %q}]}\n  Otel:\n    %s\n",
		preamble, filter, strings.ReplaceAll(strings.TrimSpace(otel), "\n", "\n    "))
}

func load(t *testing.T, text string) *manifest.Document {
	t.Helper()
	path := filepath.Join(t.TempDir(), "Manifest.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return manifest.Load(path)
}

// resolve reads a manifest's translation as the Collector reads a file.
func resolve(t *testing.T, text string) *confmap.Conf {
	t.Helper()
	config, err := Document(load(t, text))
	require.NoError(t, err)
	t.Logf("%s", config.YAML)
	resolver, err := confmap.NewResolver(confmap.ResolverSettings{
		URIs:              []string{"yaml:" + string(config.YAML)},
		ProviderFactories: []confmap.ProviderFactory{yamlprovider.NewFactory(), envprovider.NewFactory()},
		DefaultScheme:     "env",
	})
	require.NoError(t, err)
	conf, err := resolver.Resolve(t.Context())
	require.NoError(t, err)
	return conf
}

// running is the only receiver of a manifest.
type running struct {
	engine *worker.Worker
}

// output is what a message gave.
type output struct {
	points  []point
	records []record
	// recordSpans has the span of each record.
	recordSpans []pcommon.SpanID
	spans       []ptrace.Span
	failures    int
}

type point struct {
	name, unit, description, kind string
	value                         float64
	isInt                         bool
	attributes                    map[string]any
	scope                         pcommon.InstrumentationScope
	resource                      map[string]any
}

type record struct {
	body, level, category string
	time                  time.Time
	attributes            map[string]any
}

func start(t *testing.T, text string, observer ...worker.Observer) running {
	t.Helper()
	conf, err := resolve(t, text).Sub("receivers::mqtt2otel")
	require.NoError(t, err)
	config := mqtt2otelreceiver.NewFactory().CreateDefaultConfig().(*mqtt2otelreceiver.Config)
	require.NoError(t, conf.Unmarshal(config))
	settings := worker.Settings{}
	for _, o := range observer {
		settings.Observer = o
	}
	compiled, err := builtin.Compile(config.Rules, program.Settings{})
	require.NoError(t, err)
	e := worker.New(compiled, state.New(compiled.Limits, compiled.Delta), settings)
	return running{e}
}

func (r running) send(topic, payload string, properties ...message.UserProperty) output {
	before := r.failures()
	r.engine.Process(&message.Message{Topic: topic, Payload: payload, UserProperties: properties, Received: arrival})
	out := r.flush()
	out.failures = r.failures() - before
	return out
}

func (r running) failures() (count int) {
	for _, rule := range r.engine.Stats() {
		for _, item := range rule.Items {
			for i := range item.Failures {
				count += int(item.Failures[i].Load())
			}
		}
	}
	return count
}

func (r running) flush() (out output) {
	built := pdata.Build(r.engine.Flush())
	for _, batch := range built.Metrics {
		for _, resource := range batch.ResourceMetrics().All() {
			for _, scope := range resource.ScopeMetrics().All() {
				for _, metric := range scope.Metrics().All() {
					out.points = append(out.points, points(metric, point{
						name: metric.Name(), unit: metric.Unit(), description: metric.Description(),
						scope: scope.Scope(), resource: resource.Resource().Attributes().AsRaw(),
					})...)
				}
			}
		}
	}
	for _, batch := range built.Logs {
		for _, resource := range batch.ResourceLogs().All() {
			for _, scope := range resource.ScopeLogs().All() {
				for _, log := range scope.LogRecords().All() {
					out.records = append(out.records, newRecord(log, scope.Scope().Name()))
					out.recordSpans = append(out.recordSpans, log.SpanID())
				}
			}
		}
	}
	for _, batch := range built.Traces {
		for _, resource := range batch.ResourceSpans().All() {
			for _, scope := range resource.ScopeSpans().All() {
				for _, span := range scope.Spans().All() {
					out.spans = append(out.spans, span)
				}
			}
		}
	}
	return out
}

func points(metric pmetric.Metric, p point) (all []point) {
	var numbers pmetric.NumberDataPointSlice
	switch metric.Type() {
	case pmetric.MetricTypeGauge:
		p.kind, numbers = "gauge", metric.Gauge().DataPoints()
	case pmetric.MetricTypeSum:
		p.kind, numbers = "sum", metric.Sum().DataPoints()
		if !metric.Sum().IsMonotonic() {
			p.kind = "updown"
		}
	default:
		for _, histogram := range metric.Histogram().DataPoints().All() {
			p.kind = fmt.Sprint("histogram", histogram.ExplicitBounds().AsRaw())
			p.value, p.attributes = histogram.Sum(), histogram.Attributes().AsRaw()
			all = append(all, p)
		}
		return all
	}
	for _, number := range numbers.All() {
		p.value, p.attributes = number.DoubleValue()+float64(number.IntValue()), number.Attributes().AsRaw()
		p.isInt = number.ValueType() == pmetric.NumberDataPointValueTypeInt
		all = append(all, p)
	}
	return all
}

// newRecord leaves out the attributes that the receiver gives every record.
func newRecord(log plog.LogRecord, category string) record {
	attributes := log.Attributes().AsRaw()
	maps.DeleteFunc(attributes, func(key string, _ any) bool { return strings.HasPrefix(key, "messaging.") })
	return record{
		body: log.Body().Str(), level: log.SeverityText(), category: category, time: log.Timestamp().AsTime(),
		attributes: attributes,
	}
}

// lines gives each point as name=value, and whatever is not the default.
func (o output) lines() []string {
	var lines []string
	for _, p := range o.points {
		words := []string{fmt.Sprint(p.name, "=", p.value), p.unit, p.description, strings.TrimPrefix(p.kind, "gauge")}
		if p.isInt {
			words = append(words, "int")
		}
		for _, key := range slices.Sorted(maps.Keys(p.attributes)) {
			words = append(words, fmt.Sprint(key, ":", p.attributes[key]))
		}
		lines = append(lines, strings.Join(slices.DeleteFunc(words, isBlank), " "))
	}
	if o.failures > 0 {
		lines = append(lines, fmt.Sprint("failures: ", o.failures))
	}
	return lines
}
