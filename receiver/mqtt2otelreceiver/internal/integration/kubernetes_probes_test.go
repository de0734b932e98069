//go:build integration

package integration

import (
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func TestValuesRunOnAnIPv6Pod(t *testing.T) {
	listener, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skipf("this machine has no IPv6 loopback: %v", err)
	}
	require.NoError(t, listener.Close())
	broker, sink := testenv.StartMosquitto(t), testenv.StartSink(t)
	p := startPod(t, configInValues(t, singleValues), append(podEnv("mqtt2otel-0", broker.Endpoint, sink.Addr), "MY_POD_IP=::1"))
	assertServes(t, p, broker.Addr, sink)
	p.waitSelfMetric(t, `otelcol_receiver_mqtt2otel_connected\S* 1`)
}

func TestValuesInTwoNamespacesBothGetEveryMessage(t *testing.T) {
	const count = 100
	broker, sinks := testenv.StartMosquitto(t), map[string]*testenv.Sink{"test": testenv.StartSink(t), "production": testenv.StartSink(t)}
	for namespace, sink := range sinks {
		startPod(t, configInValues(t, singleValues), append(podEnv("mqtt2otel-0", broker.Endpoint, sink.Addr), "OTEL_K8S_NAMESPACE="+namespace))
	}
	testenv.NewPublisher(t, broker.Addr).SendEach(count, func(i int) message.Message { return plugReading(i, i) })
	for _, sink := range sinks {
		assert.Zero(t, waitForPowers(t, sink, count))
	}
}

func TestValuesCanWaitForTheBroker(t *testing.T) {
	passwords := testenv.WriteFile(t, "passwords", "collector:secret\n")
	runTool(t, "", "mosquitto_passwd", "-U", passwords)
	broker, sink := testenv.StartMosquitto(t, "password_file "+passwords), testenv.StartSink(t)
	gate := mergedValues(t, waitValues).Get("command::extraArgs").([]any)[0].(string)
	config, env := configInValues(t, waitValues), podEnv("mqtt2otel-0", broker.Endpoint, sink.Addr)
	waitStartupProbe := func(p *pod, want int) {
		testenv.Wait(t, "the startup probe to give "+http.StatusText(want), func() bool {
			status, _ := fetchPage(t, "http://"+p.brokerHealthAddr+"/")
			return status == want
		})
	}

	refused := newPod(t, config, append(env, "MQTT_PASSWORD=wrong"), gate)
	refused.Start()
	refused.WaitLog("Everything is ready")
	waitStartupProbe(refused, http.StatusInternalServerError)
	refused.waitHealthy(t)
	refused.Stop()

	accepted := startPod(t, config, env, gate)
	waitStartupProbe(accepted, http.StatusOK)
	assert.Empty(t, accepted.LogLines("\twarn\t"))

	broker.Stop()
	waitStartupProbe(accepted, http.StatusInternalServerError)
	accepted.waitHealthy(t)
}
