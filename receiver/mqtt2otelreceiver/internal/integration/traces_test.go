//go:build integration

package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

const commandRule = `traces:
  - name: command
    topics: ["dev/{device}/cmd", "dev/{device}/reply"]
    span: 'data["id"]'
    start: 'topic_levels[2] == "cmd"'
    end: 'topic_levels[2] == "reply"'
    span_name: 'data["method"]'
    kind: client`

func TestCommandAndReplyMakeOneSpanAndAReloadCutsTheRest(t *testing.T) {
	broker, sink := testenv.StartMosquitto(t), testenv.StartSink(t)
	collector := testenv.StartCollector(t, sinkConfig(sink, broker.Endpoint, commandRule))
	publisher := testenv.NewPublisher(t, broker.Addr)
	publisher.Publish("dev/pump/cmd", `{"id":1,"method":"open"}`)
	publisher.Publish("dev/pump/cmd", `{"id":2,"method":"close"}`)
	publisher.Publish("dev/pump/reply", `{"id":1}`)

	answered := sink.WaitSpans(1)[0]
	assert.Equal(t, "open", answered.Name())
	assert.Equal(t, ptrace.SpanKindClient, answered.Kind())
	assert.Equal(t, map[string]any{"device": "pump"}, answered.Attributes().AsRaw())
	collector.WaitMetric(1, "open_spans")

	collector.Reload()
	cut := sink.WaitSpans(2)[1]
	assert.Equal(t, "close", cut.Name())
	assert.Equal(t, map[string]any{"device": "pump", "mqtt2otel.incomplete": "shutdown"}, cut.Attributes().AsRaw())
	assert.Zero(t, collector.Metric("open_spans"))
}

func TestSpanTimesOutWithNoFurtherMessage(t *testing.T) {
	broker, sink := testenv.StartMosquitto(t), testenv.StartSink(t)
	testenv.StartCollector(t, sinkConfig(sink, broker.Endpoint, commandRule, "    timeout: 200ms"))
	testenv.NewPublisher(t, broker.Addr).Publish("dev/pump/cmd", `{"id":1,"method":"open"}`)
	assert.Equal(t, ptrace.StatusCodeError, sink.WaitSpans(1)[0].Status().Code())
}

func TestTraceRuleKeepsPayloadsOutOfTheLog(t *testing.T) {
	broker, sink := testenv.StartMosquitto(t), testenv.StartSink(t)
	collector := testenv.StartCollector(t, sinkConfig(sink, broker.Endpoint, commandRule, "    error_handling: {log_message_details: false}"))
	testenv.NewPublisher(t, broker.Addr).Publish("dev/pump/cmd", `{"hunter2":1}`)
	collector.WaitLog("Rule is blocked for this topic", "dev/pump/cmd")
	assert.NotContains(t, collector.Logs(), "hunter2")
}
