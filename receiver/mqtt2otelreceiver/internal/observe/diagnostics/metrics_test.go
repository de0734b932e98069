package diagnostics

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/metric/metricdata/metricdatatest"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/metadata"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/metadatatest"
)

type points = []metricdata.DataPoint[int64]

var anyTime = metricdatatest.IgnoreTimestamp()

func (r *rig) selfMetrics(t *testing.T) *componenttest.Telemetry {
	t.Helper()
	telemetry := componenttest.NewTelemetry()
	set := metadatatest.NewSettings(telemetry)
	set.ID = component.NewIDWithName(metadata.Type, "plant")
	builder, err := NewTelemetry(set)
	require.NoError(t, err)
	t.Cleanup(builder.Shutdown)
	require.NoError(t, builder.WatchRules(r.engine.Stats()))
	require.NoError(t, builder.WatchState(r.state))
	return telemetry
}

func point(value int64, pairs ...string) metricdata.DataPoint[int64] {
	attributes := []attribute.KeyValue{attribute.String("receiver", "mqtt2otel/plant")}
	for i := 0; i < len(pairs); i += 2 {
		attributes = append(attributes, attribute.String(pairs[i], pairs[i+1]))
	}
	return metricdata.DataPoint[int64]{Value: value, Attributes: attribute.NewSet(attributes...)}
}

func TestMetricsOfFailures(t *testing.T) {
	r := newRig(t, "error_handling: {retry_after: 0}\n"+oneItem)
	telemetry := r.selfMetrics(t)
	for _, topic := range []string{"a", "b", "c", "d", "e"} {
		r.send(topic, "{}")
	}
	metadatatest.AssertEqualReceiverMqtt2otelFailures(t, telemetry, points{point(4, "rule", "r", "item", "x", "cause", "absent")}, anyTime)
	metadatatest.AssertEqualReceiverMqtt2otelSkipped(t, telemetry, points{point(1, "rule", "r", "reason", "deactivated")}, anyTime)
	metadatatest.AssertEqualReceiverMqtt2otelBlockedTopics(t, telemetry,
		points{point(0, "rule", "r", "item", ""), point(4, "rule", "r", "item", "x")}, anyTime)
	metadatatest.AssertEqualReceiverMqtt2otelDeactivated(t, telemetry,
		points{point(0, "rule", "r", "item", ""), point(1, "rule", "r", "item", "x")}, anyTime)
}

func TestTheTimeOfTheLastMessageCountsBlockedOnesAndOmitsSilentRules(t *testing.T) {
	r := newRig(t, `metrics: [{name: busy, topics: a, items: [{name: x}]}, {name: silent, topics: b, items: [{name: y}]}]`)
	telemetry := r.selfMetrics(t)
	r.send("a", "{")
	r.now = r.now.Add(time.Minute)
	r.send("a", "1")
	metadatatest.AssertEqualReceiverMqtt2otelLastMessageTime(t, telemetry, points{point(r.now.Unix(), "rule", "busy")}, anyTime)
}

func TestOpenSpansAreCountedUntilTheyEnd(t *testing.T) {
	r := newRig(t, `traces: [{name: wash, topics: "#", span: topic, start: 'data == 1', end: 'data == 0'}]`)
	telemetry := r.selfMetrics(t)
	r.send("a", "1")
	r.send("b", "1")
	metadatatest.AssertEqualReceiverMqtt2otelOpenSpans(t, telemetry, points{point(2)}, anyTime)
	r.send("a", "0")
	metadatatest.AssertEqualReceiverMqtt2otelOpenSpans(t, telemetry, points{point(1)}, anyTime)
}

func TestEverySeriesOfTenThousandItemsSurvivesTheSDK(t *testing.T) {
	const rules, itemsEach = 2500, 4
	var config strings.Builder
	config.WriteString("metrics:\n")
	for i := range rules {
		fmt.Fprintf(&config, "- {name: r%d, topics: 'r%[1]d/+', items: [{name: a}, {name: b}, {name: c}, {name: d}]}\n", i)
	}
	r := newRig(t, config.String())
	telemetry := r.selfMetrics(t)
	for i := range rules {
		for device := range 4 {
			r.send(fmt.Sprintf("r%d/%d", i, device), `"text"`)
		}
	}

	var collected metricdata.ResourceMetrics
	require.NoError(t, telemetry.Reader.Collect(t.Context(), &collected))
	got := map[string]int64{}
	for _, scope := range collected.ScopeMetrics {
		for _, m := range scope.Metrics {
			gauge, _ := m.Data.(metricdata.Gauge[int64])
			sum, _ := m.Data.(metricdata.Sum[int64])
			name := strings.TrimPrefix(m.Name, "otelcol_receiver_mqtt2otel_")
			for _, p := range append(gauge.DataPoints, sum.DataPoints...) {
				if p.Attributes.HasValue("rule") {
					got[name] += p.Value
				}
			}
		}
	}
	assert.Equal(t, map[string]int64{
		"deactivated":       rules * itemsEach,
		"blocked_topics":    rules * itemsEach * 4,
		"failures":          rules * itemsEach * 4,
		"last_message_time": rules * r.now.Unix(),
	}, got)
}
