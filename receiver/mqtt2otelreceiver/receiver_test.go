//nolint:thelper // What eachProtocol runs is a test.
package mqtt2otelreceiver

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/receiver/receivertest"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/metadata"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// statusHost keeps the latest status as text.
type statusHost struct {
	component.Host
	latest atomic.Value
}

func (h *statusHost) Report(event *componentstatus.Event) {
	h.latest.Store(fmt.Sprint(event.Status(), ": ", event.Err()))
}

// harness is a receiver in both pipelines.
type harness struct {
	t          *testing.T
	metrics    consumertest.MetricsSink
	records    consumertest.LogsSink
	logs       *observer.ObservedLogs
	components [2]component.Component
	hosts      [2]statusHost
}

func startHarness(t *testing.T, yaml string) *harness {
	t.Helper()
	cfg, err := loadConfig(t, yaml)
	require.NoError(t, err)
	core, logs := observer.New(zap.DebugLevel)
	h := &harness{t: t, logs: logs}
	set := receivertest.NewNopSettings(metadata.Type)
	// A receiver takes over the state of the last one with its ID, which must not be that of another test.
	set.ID = component.NewIDWithName(metadata.Type, t.Name())
	set.Logger = zap.New(core)
	h.components[0], err = NewFactory().CreateMetrics(t.Context(), set, cfg, &h.metrics)
	require.NoError(t, err)
	h.components[1], err = NewFactory().CreateLogs(t.Context(), set, cfg, &h.records)
	require.NoError(t, err)
	t.Cleanup(h.stop)
	for i, c := range h.components {
		h.hosts[i].Host = componenttest.NewNopHost()
		require.NoError(t, c.Start(t.Context(), &h.hosts[i]))
	}
	return h
}

func (h *harness) stop() {
	for _, c := range h.components {
		require.NoError(h.t, c.Shutdown(context.Background()))
	}
}

func (h *harness) waitSubscribed() {
	testenv.Wait(h.t, "the subscription", func() bool { return h.logs.FilterMessage(testenv.Subscribed).Len() > 0 })
}

func (h *harness) waitStatus(text string) {
	for i := range h.hosts {
		testenv.Wait(h.t, "a status with "+text, func() bool { return strings.Contains(fmt.Sprint(h.hosts[i].latest.Load()), text) })
	}
}

func eachProtocol(t *testing.T, test func(t *testing.T, keys string, broker *testenv.Embedded, guard *testenv.Guard)) {
	t.Helper()
	for _, version := range []string{"5", "3.1.1"} {
		t.Run(version, func(t *testing.T) {
			guard := &testenv.Guard{Forbidden: "closed"}
			broker := testenv.StartEmbedded(t, guard)
			test(t, "endpoint: "+broker.Endpoint+"\nprotocol_version: "+version+"\n", broker, guard)
		})
	}
}

func TestBothSignalsShareOneConnection(t *testing.T) {
	eachProtocol(t, func(t *testing.T, keys string, broker *testenv.Embedded, _ *testenv.Guard) {
		h := startHarness(t, keys+"qos: 2"+someRules)
		h.waitSubscribed()
		publisher := testenv.NewPublisher(t, broker.Addr)
		for qos := range byte(3) {
			publisher.Send(message.Message{Topic: "m/plug", Payload: "21.5", QoS: qos}, message.Message{Topic: "l/x", Payload: "hello", QoS: qos})
		}
		testenv.Wait(t, "the data", func() bool { return h.metrics.DataPointCount() == 3 && h.records.LogRecordCount() == 3 })
		point := testenv.Points(h.metrics.AllMetrics())[2]
		assert.Equal(t, testenv.Point{Name: "value", Value: 21.5, Time: point.Time, Attributes: map[string]string{"device": "plug"}}, point)
		assert.Equal(t, "hello", testenv.Records(h.records.AllLogs())[2].Body().Str())
		assert.Equal(t, 1, h.logs.FilterMessage("Connected to the broker").Len())
	})
}

func TestAReloadKeepsTheSessionAndDropsOldFilters(t *testing.T) {
	eachProtocol(t, func(t *testing.T, keys string, broker *testenv.Embedded, _ *testenv.Guard) {
		h := startHarness(t, keys+someRules)
		h.waitSubscribed()
		h.stop()
		assert.Empty(t, groups)
		testenv.NewPublisher(t, broker.Addr).Publish("l/x", "while away")

		h = startHarness(t, keys+`logs: [{name: records, topics: ["l/+"]}]`)
		h.waitSubscribed()
		// It may come twice: this broker garbles its answer to a SUBSCRIBE whose packet ID is that of a message in flight.
		testenv.Wait(t, "the queued message", func() bool { return h.records.LogRecordCount() > 0 })
		assert.Empty(t, broker.Server.Topics.Subscribers("m/plug").Subscriptions)
		assert.Empty(t, broker.Server.Topics.Subscribers("l/x/y").Subscriptions)
	})
}

func TestProblemsBecomeTheStatusOfBothSignals(t *testing.T) {
	eachProtocol(t, func(t *testing.T, keys string, broker *testenv.Embedded, guard *testenv.Guard) {
		h := startHarness(t, keys+"username: me\npassword: wrong"+someRules)
		h.waitStatus("StatusRecoverableError: not connected to " + broker.Endpoint + ": the broker refused the connection")
		h.stop()

		keys += `metrics: [{name: fragile, topics: [open, closed], items: [{name: a}], error_handling: {blocked_topic_limit: 0}}]`
		h = startHarness(t, keys)
		h.waitStatus(`StatusRecoverableError: the broker refused "closed"`)
		guard.Allow()
		h.waitStatus("StatusOK")

		testenv.NewPublisher(t, broker.Addr).Publish("open", "{")
		h.waitStatus("fragile")

		twin := startHarness(t, strings.Replace(keys, "tcp://", "mqtt://", 1))
		h.waitStatus("another client uses the client ID")
		twin.stop()
		broker.Stop()
		h.waitStatus("check that the broker runs")
		h.waitStatus("fragile")
	})
}

func TestValidateNamesAFileThatIsMissing(t *testing.T) {
	for _, keys := range []string{"endpoint: tls://127.0.0.1:1\ntls: {ca_file: absent}", "rule_files: [absent]"} {
		_, err := loadConfig(t, keys+someRules)
		assert.ErrorContains(t, err, "absent: no such file")
	}
}

func TestStartNamesWhatIsMissing(t *testing.T) {
	for keys, want := range map[string]string{
		"endpoint: tcp://127.0.0.1:1\nstorage: file_storage":                            `storage: "file_storage" is not a storage extension`,
		"endpoint: tcp://127.0.0.1:1\nstorage: file_storage\nrule_files: [absent.yaml]": "file_storage",
	} {
		cfg, err := loadConfig(t, keys+someRules)
		require.NoError(t, err)
		r, err := NewFactory().CreateLogs(t.Context(), receivertest.NewNopSettings(metadata.Type), cfg, consumertest.NewNop())
		require.NoError(t, err)
		assert.ErrorContains(t, r.Start(t.Context(), componenttest.NewNopHost()), want)
		assert.NoError(t, r.Shutdown(t.Context()))
	}
}
