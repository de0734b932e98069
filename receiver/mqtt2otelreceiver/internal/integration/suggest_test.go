//go:build integration

package integration

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// companion runs the built mqtt2otel to its end.
func companion(t *testing.T, args ...string) (stdout, stderr string, err error) {
	t.Helper()
	var out, errOut strings.Builder
	cmd := exec.CommandContext(t.Context(), testenv.Path(t, "bin", "mqtt2otel"), args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	err = cmd.Run()
	return out.String(), errOut.String(), err
}

func TestCaptureEndsCleanlyOnCtrlC(t *testing.T) {
	broker := testenv.StartMosquitto(t, "log_type all")
	capture := testenv.NewProcess(t, testenv.Path(t, "bin", "mqtt2otel"), "capture", "--endpoint", broker.Endpoint, "--duration", "0")
	capture.Start()
	broker.WaitLog("Sending SUBACK")
	testenv.NewPublisher(t, broker.Addr).Publish("house/attic/humidity", "41")
	capture.WaitLog(`"topic":"house/attic/humidity"`, `"payload":"41"`, `"received":`)
	capture.Signal(os.Interrupt)
	assert.Zero(t, capture.Wait())
	assert.Contains(t, capture.Logs(), "Captured 1 message.")
	broker.WaitLog("Received DISCONNECT from mqtt2otel")
}

func TestTheCollectorRunsWhatSuggestWritesForABroker(t *testing.T) {
	passwords := testenv.WriteFile(t, "passwords", "")
	require.NoError(t, exec.Command("mosquitto_passwd", "-b", passwords, "me", "right-SECRET").Run())
	broker, sink := testenv.StartMosquitto(t, "password_file "+passwords), testenv.StartSink(t)

	for _, command := range []string{"capture", "suggest"} {
		_, stderr, err := companion(t, command, "--endpoint", broker.Endpoint, "--duration", "2s")
		require.Error(t, err)
		assert.Contains(t, stderr, "no message came")
		t.Setenv("MQTT_PASSWORD", "wrong-SECRET")
		_, stderr, err = companion(t, command, "--endpoint", broker.Endpoint, "--username", "me")
		require.Error(t, err)
		assert.Contains(t, stderr, "check username, password")
		assert.NotContains(t, stderr, "SECRET")
	}

	publisher := testenv.NewPublisher(t, broker.Addr)
	publisher.Send(message.Message{Topic: "tele/kiln/SENSOR", Payload: `{"ENERGY":{"Power":910}}`, Retained: true, QoS: 1})
	t.Setenv("MQTT_PASSWORD", "right-SECRET")
	config, stderr, err := companion(t, "suggest", "--endpoint", broker.Endpoint, "--username", "me", "--duration", "2s")
	require.NoError(t, err, stderr)
	assert.Contains(t, config, "password: ${env:MQTT_PASSWORD}")
	assert.NotContains(t, config+stderr, "SECRET")

	t.Setenv("OTLP_ENDPOINT", sink.Addr)
	t.Setenv("MQTT2OTEL_DATA", t.TempDir())
	collector := testenv.StartCollector(t, config)
	publisher.Publish("tele/dryer/SENSOR", `{"ENERGY":{"Power":278}}`)
	testenv.WaitEqual(t, map[string]float64{"kiln": 910, "dryer": 278}, func() map[string]float64 {
		watts := map[string]float64{}
		for _, point := range testenv.Points(sink.Metrics()) {
			if point.Name == "tasmota.power" && point.Unit == "W" {
				watts[point.Attributes["device"]] = point.Value
			}
		}
		return watts
	})

	// With the running receiver's own config, neither command takes over its session.
	again, stderr, err := companion(t, "suggest", "--config", collector.ConfigPath,
		"--config", "yaml:receivers::mqtt2otel/suggested::client_id: mine", "--duration", "2s")
	require.NoError(t, err, stderr)
	assert.Contains(t, again, "metrics: []")
	assert.Contains(t, stderr, "The config already reads 1 topic.")
	capture, stderr, err := companion(t, "capture", "--config", collector.ConfigPath, "--duration", "2s")
	require.NoError(t, err, stderr)
	assert.Contains(t, capture, `"retain":true`)
	assert.NotRegexp(t, "already connected|taken over| as mine", broker.Logs())

	output, status := testenv.RunCollector(t, "validate", "--config", testenv.WriteFile(t, "suggested.yaml", config))
	assert.Zero(t, status, output)
}
