//go:build prometheus

package prometheus

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap/confmaptest"
	"go.yaml.in/yaml/v3"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// podChanges gives the Helm values a Sparkplug rule, and moves what a pod has to this machine.
const podChanges = `
receivers:
  mqtt2otel:
    rule_files: []
    metrics: [{name: plant, topics: ["spBv1.0/{group}/+/{node}/#"], decode: {format: sparkplug_b}}]
exporters:
  otlp_grpc: {tls: {insecure: true}}
extensions:
  file_storage: {directory: %q}
  health_check: {endpoint: %q}`

func TestOneSlowClockCostsNoOtherNodeUnderTheHelmValues(t *testing.T) {
	t.Parallel()
	const healthyNodes, readings = 20, 10
	values, err := confmaptest.LoadConf(testenv.Path(t, "examples", "kubernetes", "values.yaml"))
	require.NoError(t, err)
	config, err := yaml.Marshal(values.Get("alternateConfig"))
	require.NoError(t, err)

	// The values send gRPC, so push.yaml stands between them and Prometheus.
	broker := testenv.StartMosquitto(t)
	prometheus, gateway := startBackend(t, push, broker.Endpoint, nil)
	changes := testenv.WriteFile(t, "changes.yaml", fmt.Sprintf(podChanges, t.TempDir(), testenv.FreeAddr(t)))
	pod := testenv.NewCollector(t, string(config), "--config", changes)
	pod.Env = slices.Concat(gateway.Env, []string{
		"MY_POD_IP=127.0.0.1", "OTEL_K8S_NAMESPACE=plant", "OTEL_K8S_POD_NAME=mqtt2otel-0",
		"MQTT_USERNAME=collector", "MQTT_PASSWORD=secret",
	})
	pod.Start()

	var burst []message.Message
	start := time.Now().Add(-readings * time.Second)
	for seq := range readings {
		for node := range healthyNodes + 1 {
			name := fmt.Sprint("healthy-", node)
			when := start.Add(time.Duration(seq) * time.Second)
			if node == healthyNodes/2 {
				name = "slow"
				when = when.Add(-24 * time.Hour)
			}
			level := spb.Metric(spb.Name("level"), spb.Type(spb.Double), spb.DoubleValue(float64(seq)))
			msg := message.Message{Topic: "spBv1.0/plant/NDATA/" + name, Payload: spb.Payload(when.UnixMilli(), seq, level), QoS: 1}
			if seq == 0 {
				msg.Topic = "spBv1.0/plant/NBIRTH/" + name
				msg.Payload = spb.Payload(when.UnixMilli(), seq, spb.BdSeq(0), level)
			}
			burst = append(burst, msg)
		}
	}
	testenv.NewPublisher(t, broker.Addr).Send(burst...)

	prometheus.await(`sum(count_over_time(level{node=~"healthy-.*"}[1h]))`, healthyNodes*readings)
	testenv.Wait(t, "the slow node's refusal", func() bool { return pod.Metric("messages_dropped", "reason=refused") > 0 })
}
