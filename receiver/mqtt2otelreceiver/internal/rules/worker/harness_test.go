package worker

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.uber.org/goleak"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var epoch = time.Unix(1773480400, 0)

// harness drives a Worker by a clock of its own, and spells output as one line for each point or record.
type harness struct {
	*Worker
	now time.Time
	// withTimes adds " start..time" to each point, in seconds from epoch.
	withTimes bool
}

func start(tb testing.TB, rules string) *harness {
	tb.Helper()
	return startWith(tb, rules, Settings{})
}

func startWith(tb testing.TB, rules string, set Settings) *harness {
	tb.Helper()
	return newHarness(compile(tb, rules, program.Settings{}), set)
}

func compile(tb testing.TB, rules string, set program.Settings) *program.Program {
	tb.Helper()
	compiled, err := builtin.Compile(configtest.Rules(tb, rules), set)
	require.NoError(tb, err)
	return compiled
}

func newHarness(compiled *program.Program, set Settings) *harness {
	return &harness{Worker: New(compiled, state.New(compiled.Limits, compiled.Delta), set), now: epoch}
}

// oneRule is a metric rule r on the topics d/{device}.
func oneRule(keys string) string {
	return `metrics: [{name: r, topics: ["d/{device}"], ` + keys + `}]`
}

func (h *harness) put(topic, payload string) {
	h.Process(&message.Message{Topic: topic, Payload: payload, Received: h.now})
}

func (h *harness) send(topic, payload string) []string {
	h.put(topic, payload)
	return h.output()
}

func (h *harness) after(d time.Duration) []string {
	h.now = h.now.Add(d)
	h.Tick(h.now, true)
	return h.output()
}

// Flush builds the batches, as delivery would.
func (h *harness) Flush() ([]pmetric.Metrics, []plog.Logs) {
	built := output.Build(h.Worker.Flush())
	return built.Metrics, built.Logs
}

func (h *harness) output() (lines []string) {
	metrics, logs := h.Flush()
	for metric := range output.EachMetric(metrics...) {
		lines = append(lines, h.points(metric)...)
	}
	for _, batch := range logs {
		for _, record := range batch.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().All() {
			record.Attributes().RemoveIf(func(key string, _ pcommon.Value) bool { return strings.HasPrefix(key, "messaging.") })
			lines = append(lines, fmt.Sprintf("%s%s %s", record.SeverityNumber(), spell(record.Attributes()), record.Body().AsString()))
		}
	}
	return lines
}

func (h *harness) points(metric pmetric.Metric) (lines []string) {
	add := func(attributes pcommon.Map, value string, start, at pcommon.Timestamp) {
		line := strings.TrimSpace(fmt.Sprintf("%s%s %s %s", metric.Name(), spell(attributes), value, metric.Unit()))
		if h.withTimes {
			line += " " + sinceEpoch(start) + ".." + sinceEpoch(at)
		}
		lines = append(lines, line)
	}
	if metric.Type() == pmetric.MetricTypeHistogram {
		for _, p := range metric.Histogram().DataPoints().All() {
			value := fmt.Sprintf("count=%d sum=%v min=%v max=%v %v", p.Count(), p.Sum(), p.Min(), p.Max(), p.BucketCounts().AsRaw())
			add(p.Attributes(), value, p.StartTimestamp(), p.Timestamp())
		}
		return lines
	}
	for _, p := range output.NumberPoints(metric).All() {
		value := fmt.Sprint(p.DoubleValue())
		if p.Flags().NoRecordedValue() {
			value = "ended"
		} else if p.ValueType() == pmetric.NumberDataPointValueTypeInt {
			value = fmt.Sprintf("int(%d)", p.IntValue())
		}
		add(p.Attributes(), value, p.StartTimestamp(), p.Timestamp())
	}
	return lines
}

func sinceEpoch(t pcommon.Timestamp) string {
	if t == 0 {
		return ""
	}
	return t.AsTime().Sub(epoch).String()
}

// spell leaves out the attribute device where it is a, as it is in most tests.
func spell(attributes pcommon.Map) string {
	raw := attributes.AsRaw()
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(raw)) {
		if pair := fmt.Sprintf("%s=%v", key, raw[key]); pair != "device=a" {
			pairs = append(pairs, pair)
		}
	}
	if pairs == nil {
		return ""
	}
	return "{" + strings.Join(pairs, ",") + "}"
}

// counts lists the counters that are not 0, as in "failures r/item/cause".
func (h *harness) counts() map[string]int64 {
	counts := map[string]int64{}
	for _, rule := range h.Stats() {
		for reason := range rule.Skipped {
			counts[fmt.Sprintf("skipped %s/%s", rule.Rule, outcome.Reason(reason))] = rule.Skipped[reason].Load()
		}
		for _, item := range rule.Items {
			place := rule.Rule + "/" + item.Label
			counts["blocked "+place], counts["deactivated "+place] = item.Gauges.BlockedTopics.Load(), item.Gauges.Deactivated.Load()
			for cause := range item.Failures {
				counts[fmt.Sprintf("failures %s/%s", place, outcome.Cause(cause))] = item.Failures[cause].Load()
			}
		}
	}
	maps.DeleteFunc(counts, func(_ string, count int64) bool { return count == 0 })
	return counts
}

type (
	lines  = []string
	counts = map[string]int64
)
