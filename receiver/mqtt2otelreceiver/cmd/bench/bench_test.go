package main

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/eclipse/paho.mqtt.golang/packets"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/pmetric/pmetricotlp"
)

// deliver does a subject's work on one packet.
func deliver(t *testing.T, to *sink, encoded []byte) {
	t.Helper()
	packet, err := packets.ReadPacket(bytes.NewReader(encoded))
	require.NoError(t, err)
	message := packet.(*packets.PublishPacket)
	batch := pmetric.NewMetrics()
	metrics := batch.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics()
	for _, path := range fields {
		metric := metrics.AppendEmpty()
		metric.SetName(path[0] + "." + path[1])
		point := metric.SetEmptyGauge().DataPoints().AppendEmpty()
		point.SetDoubleValue(gjson.GetBytes(message.Payload, metric.Name()).Float())
		point.Attributes().PutStr("device", strings.Split(message.TopicName, "/")[1])
	}
	_, err = to.Export(t.Context(), pmetricotlp.NewExportRequestFromMetrics(batch))
	require.NoError(t, err)
}

func TestSinkAcceptsOnlyTheWorkload(t *testing.T) {
	small := load{messages: 3, topics: 2, qos: 1}
	work := newWorkload(small)
	a, b, c := work.packets[0], work.packets[1], work.packets[2]
	for name, test := range map[string]struct {
		packets [][]byte
		err     string
	}{
		"any order, and a probe": {packets: [][]byte{publishPacket(probeDevice, 0, 0), c, a, b}},
		"one lost":               {[][]byte{a, b}, "20 points arrived, and 30 were sent"},
		"one repeated":           {[][]byte{a, b, c, c}, "40 points arrived, and 30 were sent"},
		"one in another's place": {[][]byte{a, b, b}, "not those that were sent"},
		"the wrong device":       {[][]byte{a, b, publishPacket("dev1", 2, 1)}, "not those that were sent"},
	} {
		t.Run(name, func(t *testing.T) {
			counter := newSink(small)
			for _, packet := range test.packets {
				deliver(t, counter, packet)
			}
			if test.err == "" {
				assert.NoError(t, counter.verify(work, 1))
			} else {
				assert.ErrorContains(t, counter.verify(work, 1), test.err)
			}
		})
	}
}

func printed(t *testing.T, measured results, rows []row) string {
	t.Helper()
	assert.Len(t, trialsOf(rows), len(measured))
	var out strings.Builder
	require.NoError(t, measured.print(&out, rows))
	return strings.Join(strings.Fields(out.String()), " ")
}

func TestReportDividesMedians(t *testing.T) {
	rows, err := selectRows("qos0, latency", nil)
	require.NoError(t, err)
	text := printed(t, results{
		{qos0Load, telegraf}: {{cpu: 90, peak: 50}, {cpu: 60, peak: 50}, {cpu: 10, peak: 50}},
		{qos0Load, ours}:     {{cpu: 7, peak: 80, atRest: 20}, {cpu: 9, peak: 80, atRest: 20}},
		{qos0Load, baseline}: {{cpu: 10}},
		{latencyLoad, ours}:  {{latency: 10}},
	}, rows)
	assert.Contains(t, text, "qos0-telegraf 60.0 µs 0 a second 0 MiB 50 MiB 0.00 s 10.0 to 90.0")
	assert.Contains(t, text, "Telegraf over ours 60.0 µs / 8.0 µs 7.50")
	assert.Contains(t, text, "ours over the baseline 8.0 µs / 10.0 µs 0.80")
	assert.Contains(t, text, "ours over Telegraf 60.0 MiB / 50.0 MiB 1.20")
	assert.Contains(t, text, "99th percentile 10.0 ms")
}

func TestOurFiguresStandAloneWithoutABaseline(t *testing.T) {
	rows, err := selectRows("qos0,slow", []subject{baseline})
	require.NoError(t, err)
	text := printed(t, results{
		{qos0Load, telegraf}: {{cpu: 60}},
		{qos0Load, ours}:     {{cpu: 8}},
		{slowLoad, ours}:     {{rate: 50_000}},
	}, rows)
	assert.Contains(t, text, "Rate of slow-ours 50000 a second")
	assert.NotContains(t, text, "baseline")
	assert.NotContains(t, text, "CPU of qos0-ours")
}

func TestUnknownScenarioIsNamed(t *testing.T) {
	_, err := selectRows("qos0,qos2", nil)
	assert.ErrorContains(t, err, `-scenarios: "qos2" is not one of qos0, qos1, paced, `)
}

func TestPercentile(t *testing.T) {
	values := make([]float64, 200)
	for i := range values {
		values[i] = float64(200 - i)
	}
	assert.Equal(t, 198.0, percentile99(values))
}

func TestScopeCleansUpAfterAFailure(t *testing.T) {
	var steps []string
	failure := errors.New("failure")
	err := inScope(func(s *scope) {
		s.Cleanup(func() { steps = append(steps, "broker") })
		s.Cleanup(func() { steps = append(steps, "subject") })
		s.check(failure)
		steps = append(steps, "went on")
	})
	assert.ErrorIs(t, err, failure)
	assert.Equal(t, []string{"subject", "broker"}, steps)
}
