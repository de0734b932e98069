//go:build integration

package integration

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/messages"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// shippedConfig is a config that users get from us, with messages that it reads.
type shippedConfig struct {
	name    string
	samples []message.Message
	// prepare returns the Collector, not yet started, and the --config flags with which try reads the same rules.
	prepare func(t *testing.T, broker string, backend *anyBackend) (*testenv.Process, []string)
}

func readSamples(t *testing.T, example string) (samples []message.Message) {
	t.Helper()
	file, err := os.Open(testenv.Path(t, "examples", "messages", example+".jsonl"))
	require.NoError(t, err, "each example needs sample messages")
	defer file.Close()
	for msg, err := range messages.Read(file) {
		require.NoError(t, err)
		samples = append(samples, message.Message{
			Topic: msg.Topic, Payload: msg.Payload, QoS: 1,
			ContentType: msg.ContentType, CorrelationData: msg.CorrelationData, UserProperties: msg.UserProperties,
		})
	}
	return samples
}

func findExamples(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(testenv.Path(t, "examples", pattern))
	require.NoError(t, err)
	require.NotEmpty(t, paths, pattern)
	return paths
}

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// prepareFiles runs config files that take their addresses from the environment.
func prepareFiles(paths ...string) func(*testing.T, string, *anyBackend) (*testenv.Process, []string) {
	return func(t *testing.T, broker string, backend *anyBackend) (*testenv.Process, []string) {
		t.Helper()
		var flags []string
		for _, path := range paths {
			flags = append(flags, "--config", path)
		}
		config := readText(t, paths[0])
		otlp := backend.grpc.Addr
		switch {
		case len(paths) > 1:
			otlp = testenv.FreeAddr(t) // The last file listens there.
		case strings.Contains(config, "otlp_http"):
			otlp = backend.httpURL
		}
		// A service that has only QoS 0 makes no promise. With a broker that has QoS 1, the rest of its config must.
		if strings.Contains(config, " qos: 0\n") {
			flags[1] = testenv.WriteFile(t, "qos1.yaml", strings.ReplaceAll(config, " qos: 0\n", " qos: 1\n"))
		}
		collector := testenv.NewCollector(t, "", flags...)
		collector.Env = []string{
			"MQTT_ENDPOINT=tcp://" + broker, "OTLP_ENDPOINT=" + otlp, "PROMETHEUS_URL=" + backend.httpURL, "MQTT2OTEL_DATA=" + t.TempDir(),
		}
		return collector.Process, flags
	}
}

func shippedExamples(t *testing.T) (configs []shippedConfig) {
	t.Helper()
	for _, path := range findExamples(t, "*.yaml") {
		name := strings.TrimSuffix(filepath.Base(path), ".yaml")
		configs = append(configs, shippedConfig{name: name, samples: readSamples(t, name), prepare: prepareFiles(path)})
	}
	// Files that add a backend to the device examples. With a scrape, the backend is the Collector's own memory.
	for _, path := range findExamples(t, "prometheus/*.yaml") {
		if strings.Contains(readText(t, path), "PROMETHEUS_URL") {
			prepare := prepareFiles(testenv.Path(t, "examples", "tasmota.yaml"), path)
			configs = append(configs, shippedConfig{name: filepath.Base(path), samples: readSamples(t, "tasmota"), prepare: prepare})
		}
	}
	return configs
}

// plugReadings has more messages than fit in the broker's window.
func plugReadings() (samples []message.Message) {
	for i := range 500 {
		samples = append(samples, plugReading(i%5, i))
	}
	return samples
}

func shippedValues(t *testing.T) (configs []shippedConfig) {
	t.Helper()
	for _, path := range findExamples(t, "kubernetes/values*.yaml") {
		files := []string{"values.yaml", filepath.Base(path)}
		prepare := func(t *testing.T, broker string, backend *anyBackend) (*testenv.Process, []string) {
			t.Helper()
			var values struct {
				Command struct {
					ExtraArgs []string `mapstructure:"extraArgs"`
				} `mapstructure:"command"`
			}
			require.NoError(t, mergedValues(t, files).Unmarshal(&values, confmap.WithIgnoreUnused()))
			config := configInValues(t, files)
			p := newPod(t, config, podEnv("mqtt2otel-0", "tcp://"+broker, backend.grpc.Addr), values.Command.ExtraArgs...)
			return p.Process, []string{"--config", testenv.WriteFile(t, "relay.yaml", config)}
		}
		configs = append(configs, shippedConfig{name: filepath.Base(path), samples: plugReadings(), prepare: prepare})
	}
	return configs
}

// writtenConfigs are those that the commands suggest and convert print.
func writtenConfigs(t *testing.T) []shippedConfig {
	t.Helper()
	suggested, stderr, err := companion(t, "suggest", "--messages", writeSamples(t, plugReadings()))
	require.NoError(t, err, stderr)
	convert := func(t *testing.T, broker string, backend *anyBackend) (*testenv.Process, []string) {
		t.Helper()
		manifest := "Version: 1.0\nMqttConnections: [{Endpoint: {" + endpointKeys(t, broker) + "}}]\n" +
			"OtelConnections: [{OtlpExportProtocol: Grpc, Endpoint: {" + endpointKeys(t, backend.grpc.Addr) + "}}]\n" +
			`Processors: [{Name: plugs, Mqtt: {Subscriptions: [{Topic: "tele/#"}]},` +
			` Otel: {Metrics: [{Name: power, Value: "JsonPath('$.ENERGY.Power')"}], Logs: [{Name: all}]}}]`
		converted, stderr, err := companion(t, "convert", testenv.WriteFile(t, "Manifest.yaml", manifest))
		require.NoError(t, err, stderr)
		return prepareFiles(testenv.WriteFile(t, "converted.yaml", converted))(t, broker, backend)
	}
	return []shippedConfig{
		{name: "suggest", samples: plugReadings(), prepare: prepareFiles(testenv.WriteFile(t, "suggested.yaml", suggested))},
		{name: "convert", samples: plugReadings(), prepare: convert},
	}
}

// startBrokerFor returns a broker's address for the Collector, and a function that publishes the samples.
func startBrokerFor(t *testing.T, samples []message.Message) (addr string, publish func()) {
	t.Helper()
	if !strings.HasPrefix(samples[0].Topic, "$") {
		broker := testenv.StartMosquitto(t)
		return broker.Addr, func() { testenv.NewPublisher(t, broker.Addr).Send(samples...) }
	}
	// No client may publish under $SYS, so the Collector gets a listener whose topics lie under a prefix.
	const prefix = "mounted/"
	addr = testenv.FreeAddr(t)
	host, port, err := net.SplitHostPort(addr)
	require.NoError(t, err)
	broker := testenv.StartMosquitto(t, "listener "+port+" "+host, "mount_point "+prefix)
	return addr, func() {
		testenv.NewPublisher(t, broker.Addr).SendEach(len(samples), func(i int) message.Message {
			msg := samples[i]
			msg.Topic = prefix + msg.Topic
			return msg
		})
	}
}

// subscribeAfter runs an action, and waits until the receiver has subscribed anew.
func subscribeAfter(collector *testenv.Process, action func()) {
	before := len(collector.LogLines(testenv.Subscribed))
	action()
	collector.WaitLogCount(before+1, testenv.Subscribed)
}

// waitFailedExport waits until the receiver's latest run has offered data to the backend in vain.
func waitFailedExport(t *testing.T, collector *testenv.Process) {
	t.Helper()
	testenv.Wait(t, "the unacknowledged messages to be exported", func() bool {
		logs := collector.Logs()
		return strings.Contains(logs[strings.LastIndex(logs, testenv.Subscribed):], "Exporting failed")
	})
}

func TestShippedConfigsLoseNothingWhileTheBackendIsAway(t *testing.T) {
	t.Parallel()
	for _, config := range slices.Concat(shippedExamples(t), shippedValues(t), writtenConfigs(t)) {
		t.Run(config.name, func(t *testing.T) {
			t.Parallel()
			broker, publish := startBrokerFor(t, config.samples)
			backend := startAnyBackend(t)
			collector, flags := config.prepare(t, broker, backend)
			want := telemetryFromTry(t, collector.Env, flags, config.samples)

			backend.leave()
			subscribeAfter(collector, collector.Start)
			publish()
			waitFailedExport(t, collector)

			subscribeAfter(collector, func() { collector.Signal(syscall.SIGHUP) })
			waitFailedExport(t, collector)

			collector.Stop()
			subscribeAfter(collector, collector.Start)
			waitFailedExport(t, collector)

			collector.Kill()
			backend.comeBack()
			subscribeAfter(collector, collector.Start)
			backend.waitFor(want)
		})
	}
}
