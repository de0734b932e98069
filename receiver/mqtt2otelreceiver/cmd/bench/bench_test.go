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
	work := newWorkload(load{messages: 3, topics: 2, qos: 1})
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
			counter := newSink(len(work.packets))
			for _, packet := range test.packets {
				deliver(t, counter, packet)
			}
			if test.err == "" {
				assert.NoError(t, counter.verify(work))
			} else {
				assert.ErrorContains(t, counter.verify(work), test.err)
			}
		})
	}
}

func TestReportDividesMediansAndJudgesThem(t *testing.T) {
	rows, err := selectRows("qos0, memory,latency", "flatten")
	require.NoError(t, err)
	measured := results{
		{qos0Load, telegraf}:   {{cpu: 90, memory: 50}, {cpu: 60, memory: 50}, {cpu: 10, memory: 50}},
		{qos0Load, flatten}:    {{cpu: 7, memory: 80, atRest: 20}, {cpu: 9, memory: 80, atRest: 20}},
		{qos1Load, telegraf}:   {{memory: 50}},
		{qos1Load, flatten}:    {{memory: 75, atRest: 25}},
		{latencyLoad, flatten}: {{latency: 10}},
	}
	assert.Len(t, trialsOf(rows), len(measured))
	var out strings.Builder
	require.NoError(t, measured.print(&out, rows))
	text := strings.Join(strings.Fields(out.String()), " ")
	assert.Contains(t, text, "qos0-telegraf 60.0 µs 10.0 to 90.0")
	assert.Contains(t, text, "flatten 60.0 / 8.0 µs 7.50 at least 7 met")
	assert.Contains(t, text, "flatten 60.0 / 50.0 MiB 1.20 at most 1 MISSED")
	assert.Contains(t, text, "flatten 50.0 / 50.0 MiB 1.00 at most 1 met")
	assert.Contains(t, text, "flatten 10.0 ms 10.00 under 10 MISSED")
}

func TestUnknownScenarioIsNamed(t *testing.T) {
	_, err := selectRows("qos0,qos2", "flatten")
	assert.EqualError(t, err, `-scenarios: "qos2" is not one of qos0, qos1, paced, state, memory, latency, rules, topics`)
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
