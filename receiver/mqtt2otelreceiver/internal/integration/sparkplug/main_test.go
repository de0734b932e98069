//go:build integration

// Package sparkplug tests the built Collector with Sparkplug B nodes on a real broker.
package sparkplug

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.uber.org/goleak"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m)
}

const (
	wholeRule      = `metrics: [{name: plant, topics: ["spBv1.0/{group}/+/{node}/#"], decode: {format: sparkplug_b}}]`
	requestRebirth = "sparkplug: {request_rebirth: true}"
	// collectorPublish starts the broker's log line for a message from the Collector.
	collectorPublish = "Received PUBLISH from collector "
)

// plant is a broker and a backend, with a Collector between them once collect is called.
type plant struct {
	t         *testing.T
	broker    *testenv.Mosquitto
	sink      *testenv.Sink
	collector *testenv.Collector
}

func newPlant(t *testing.T, brokerConfig ...string) *plant {
	t.Helper()
	return &plant{t: t, broker: testenv.StartMosquitto(t, brokerConfig...), sink: testenv.StartSink(t)}
}

// collect starts the Collector with more lines for its receiver.
func (p *plant) collect(lines ...string) {
	p.t.Helper()
	lines = append(lines, "endpoint: "+p.broker.Endpoint, "client_id: collector")
	p.collector = testenv.StartCollector(p.t, p.sink.Config(strings.Join(lines, "\n")))
}

// latest returns the last point of each series, as "group/node/device name = value unit", in sorted order.
func (p *plant) latest() []string {
	values := map[string]string{}
	for metric := range output.EachMetric(p.sink.Metrics()...) {
		for _, point := range output.NumberPoints(metric).All() {
			var source []string
			for _, key := range []string{"group", "node", "device"} {
				if level, ok := point.Attributes().Get(key); ok {
					source = append(source, level.Str())
				}
			}
			values[strings.Join(source, "/")+" "+metric.Name()] = spell(point, metric.Unit())
		}
	}
	var lines []string
	for series, value := range values {
		lines = append(lines, series+" = "+value)
	}
	slices.Sort(lines)
	return lines
}

func spell(point pmetric.NumberDataPoint, unit string) string {
	if point.Flags().NoRecordedValue() {
		return "ended"
	}
	return strings.TrimSpace(strconv.FormatFloat(point.DoubleValue()+float64(point.IntValue()), 'f', -1, 64) + " " + unit)
}

// await waits until the backend has exactly these series, with these last values.
func (p *plant) await(want ...string) {
	p.t.Helper()
	want = slices.Sorted(slices.Values(want))
	var got []string
	defer func() {
		if p.t.Failed() {
			p.t.Logf("the backend has %q", got)
		}
	}()
	testenv.Wait(p.t, fmt.Sprintf("%q", want), func() bool {
		got = p.latest()
		return slices.Equal(want, got)
	})
}
