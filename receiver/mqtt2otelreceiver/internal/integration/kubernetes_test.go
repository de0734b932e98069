//go:build integration

package integration

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/confmaptest"
	"go.yaml.in/yaml/v3"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

const rulesMount = "/etc/mqtt2otel/rules"

var (
	singleValues   = []string{"values.yaml"}
	scaleOutValues = []string{"values.yaml", "values-scale-out.yaml"}
	shardValues    = []string{"values.yaml", "values-shards.yaml"}
	waitValues     = []string{"values.yaml", "values-wait-for-broker.yaml"}
	allValues      = map[string][]string{"single": singleValues, "scale-out": scaleOutValues}
)

func kubernetesExample(t *testing.T, name string) string {
	t.Helper()
	return testenv.Path(t, "examples", "kubernetes", name)
}

// mergedValues merges values files as Helm does.
func mergedValues(t *testing.T, files []string) *confmap.Conf {
	t.Helper()
	merged := confmap.New()
	for _, file := range files {
		values, err := confmaptest.LoadConf(kubernetesExample(t, file))
		require.NoError(t, err)
		require.NoError(t, merged.Merge(values))
	}
	return merged
}

// renderedConfig does the chart's work on the config in some values files.
func renderedConfig(t *testing.T, files []string) string {
	t.Helper()
	values := mergedValues(t, files)
	config, err := yaml.Marshal(values.Get("alternateConfig"))
	require.NoError(t, err)
	return strings.ReplaceAll(string(config), "{{ .Values.replicaCount }}", fmt.Sprint(values.Get("replicaCount")))
}

// withRules has a config read a rule file from a folder of the test, in place of the pod's mount.
func withRules(t *testing.T, config, rules string) string {
	t.Helper()
	return strings.ReplaceAll(config, rulesMount, filepath.Dir(testenv.WriteFile(t, "rules.yaml", rules)))
}

func configInValues(t *testing.T, files []string) string {
	t.Helper()
	var values struct {
		Manifests []struct {
			Data map[string]string `mapstructure:"data"`
		} `mapstructure:"extraManifests"`
	}
	require.NoError(t, mergedValues(t, files).Unmarshal(&values, confmap.WithIgnoreUnused()))
	return withRules(t, renderedConfig(t, files), values.Manifests[0].Data["rules.yaml"])
}

// runTool runs a program in dir to its end, and returns what it wrote.
func runTool(t *testing.T, dir string, argv ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%q wrote:\n%s", argv, output)
	return string(output)
}

// A pod is the built Collector with a config meant for Kubernetes. Only its ports and its volume are moved.
type pod struct {
	*testenv.Process
	healthAddr, brokerHealthAddr, metricsAddr string
}

func podEnv(name, broker, sink string) []string {
	return []string{
		"MY_POD_IP=127.0.0.1", "OTEL_K8S_NAMESPACE=plant", "OTEL_K8S_POD_NAME=" + name, "POD_INDEX=" + strings.TrimPrefix(name, "mqtt2otel-"),
		"MQTT_ENDPOINT=" + broker, "OTLP_ENDPOINT=" + sink, "MQTT_USERNAME=collector", "MQTT_PASSWORD=secret",
	}
}

// newPod takes the pod's address from the last MY_POD_IP in env.
func newPod(t *testing.T, config string, env []string, args ...string) *pod {
	t.Helper()
	var ip string
	for _, variable := range env {
		if value, found := strings.CutPrefix(variable, "MY_POD_IP="); found {
			ip = value
		}
	}
	p, moves := &pod{}, []string{"/var/lib/otelcol", t.TempDir()}
	for port, addr := range map[string]*string{"13133": &p.healthAddr, "13134": &p.brokerHealthAddr, "8888": &p.metricsAddr} {
		_, free, _ := net.SplitHostPort(testenv.FreeAddr(t))
		*addr, moves = net.JoinHostPort(ip, free), append(moves, port, free)
	}
	p.Process = testenv.NewProcess(t, append([]string{
		testenv.Path(t, "bin", "otelcol-mqtt"),
		"--config", testenv.WriteFile(t, "relay.yaml", strings.NewReplacer(moves...).Replace(config)),
		"--config", "yaml:exporters::otlp_grpc::tls::insecure: true",
	}, args...)...)
	p.Env = env
	return p
}

func startPod(t *testing.T, config string, env []string, args ...string) *pod {
	t.Helper()
	p := newPod(t, config, env, args...)
	p.start()
	return p
}

func (p *pod) start() {
	before := len(p.LogLines(testenv.Subscribed))
	p.Start()
	p.WaitLogCount(before+1, testenv.Subscribed)
}

func fetchPage(t *testing.T, url string) (status int, body string) {
	t.Helper()
	client := http.Client{Timeout: testenv.Patience, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(url)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}

// waitSelfMetric waits for a line of the pod's own metrics that matches pattern.
func (p *pod) waitSelfMetric(t *testing.T, pattern string) {
	t.Helper()
	line := regexp.MustCompile("(?m)^" + pattern)
	testenv.Wait(t, "a self-metric like "+pattern, func() bool {
		_, page := fetchPage(t, "http://"+p.metricsAddr+"/metrics")
		return line.MatchString(page)
	})
}

func (p *pod) waitHealthy(t *testing.T) {
	t.Helper()
	testenv.Wait(t, "the probe to pass", func() bool {
		status, _ := fetchPage(t, "http://"+p.healthAddr+"/")
		return status == http.StatusOK
	})
}

func plugReading(device, power int) message.Message {
	return message.Message{
		Topic: fmt.Sprintf("tele/plug%d/SENSOR", device), QoS: 1,
		Payload: fmt.Sprintf(`{"ENERGY":{"Power":%d,"Voltage":230}}`, power),
	}
}

// assertServes checks a pod with the rules of values.yaml from probe to sink.
func assertServes(t *testing.T, p *pod, broker string, sink *testenv.Sink) {
	t.Helper()
	p.waitHealthy(t)
	testenv.NewPublisher(t, broker).Send(plugReading(1, 45), message.Message{Topic: "tele/plug1/LWT", Payload: "Online", QoS: 1})
	got := map[string]float64{}
	for _, point := range sink.WaitPoints(2) {
		got[point.Attributes["device"]+" "+point.Name] = point.Value
	}
	assert.Equal(t, map[string]float64{"plug1 plug.power": 45, "plug1 plug.voltage": 230}, got)
	assert.Equal(t, "Online", sink.WaitRecords(1)[0].Body().Str())
}

func TestValuesRunAndSurviveTheBroker(t *testing.T) {
	for name, files := range allValues {
		t.Run(name, func(t *testing.T) {
			broker, sink := testenv.StartMosquitto(t), testenv.StartSink(t)
			p := startPod(t, configInValues(t, files), podEnv("mqtt2otel-0", broker.Endpoint, sink.Addr))
			assertServes(t, p, broker.Addr, sink)
			broker.WaitLog("as plant_mqtt2otel-0 ", "u'collector'")
			assert.Empty(t, p.LogLines("\twarn\t"))

			broker.Stop()
			p.waitSelfMetric(t, `otelcol_receiver_mqtt2otel_connected\S* 0`)
			p.waitHealthy(t)
			p.Stop()
		})
	}
}

func TestReplicasLoseNothingWhenOneIsKilled(t *testing.T) {
	t.Run("shared group", func(t *testing.T) { killOneOfThree(t, scaleOutValues) })
	t.Run("shards", func(t *testing.T) { killOneOfThree(t, shardValues) })
}

func killOneOfThree(t *testing.T, files []string) {
	t.Helper()
	const count = 60_000
	const hasAcceptedPoints = `otelcol_receiver_accepted_metric_points\S* [1-9]`
	broker, sink := testenv.StartMosquitto(t, "max_queued_messages 0"), testenv.StartSink(t)
	var pods []*pod
	for i := range 3 {
		pods = append(pods, startPod(t, configInValues(t, files), podEnv(fmt.Sprint("mqtt2otel-", i), broker.Endpoint, sink.Addr)))
	}
	publisher := testenv.NewPublisher(t, broker.Addr)
	publisher.SendEach(count, func(i int) message.Message {
		switch i {
		case 10_000:
			pods[1].waitSelfMetric(t, hasAcceptedPoints)
		case 20_000:
			// Frozen in mid-stream, it is sure to die with messages that it has not acknowledged.
			pods[1].Signal(syscall.SIGSTOP)
		case 25_000:
			pods[1].Kill()
		case 40_000:
			pods[1].start()
		}
		return plugReading(i%1000, i)
	})
	repeats := waitForPowers(t, sink, count)
	t.Logf("%d messages arrived, and %d repeats", count, repeats)
	assert.Less(t, repeats, count/3, "the replicas share the messages")
	for _, p := range pods {
		p.waitSelfMetric(t, hasAcceptedPoints)
	}
}

func TestScaleOutAfterARemovedReplicaIsForgotten(t *testing.T) {
	const count = 100
	broker, sink := testenv.StartMosquitto(t), testenv.StartSink(t)
	config := configInValues(t, scaleOutValues)
	startPod(t, config, podEnv("mqtt2otel-0", broker.Endpoint, sink.Addr))
	startPod(t, config, podEnv("mqtt2otel-1", broker.Endpoint, sink.Addr)).Stop()

	// The command of docs/reference/scaling.md. Without it, half of the messages wait for the removed replica.
	host, port, _ := net.SplitHostPort(broker.Addr)
	runTool(t, "", "mosquitto_sub", "-h", host, "-p", port, "-i", "plant_mqtt2otel-1", "-t", "unused", "-E")
	testenv.NewPublisher(t, broker.Addr).SendEach(count, func(i int) message.Message { return plugReading(i, i) })
	assert.Zero(t, waitForPowers(t, sink, count))
}

// waitForPowers waits for each power from 0 to count-1, and returns the number of repeats.
func waitForPowers(t *testing.T, sink *testenv.Sink, count int) (repeats int) {
	t.Helper()
	seen, missing, read := make([]bool, count), count, 0
	testenv.Wait(t, "every message", func() bool {
		batches := sink.Metrics()
		for _, point := range testenv.Points(batches[read:]) {
			switch {
			case point.Name != "plug.power":
			case seen[int(point.Value)]:
				repeats++
			default:
				seen[int(point.Value)] = true
				missing--
			}
		}
		read = len(batches)
		return missing == 0
	})
	return repeats
}

func TestAlertsUseExposedMetrics(t *testing.T) {
	text, err := os.ReadFile(testenv.Path(t, "examples", "prometheus", "alerts.yaml"))
	require.NoError(t, err)
	var alerts struct {
		Groups []struct {
			Rules []struct {
				Expr        string
				Annotations struct{ Summary string }
			}
		}
	}
	require.NoError(t, yaml.Unmarshal(text, &alerts))

	broker, sink := testenv.StartMosquitto(t), testenv.StartSink(t)
	p := startPod(t, configInValues(t, singleValues), podEnv("mqtt2otel-0", broker.Endpoint, sink.Addr))
	publisher := testenv.NewPublisher(t, broker.Addr)
	publisher.Publish("tele/large/SENSOR", strings.Repeat(" ", 3<<20))
	for i := range 4 {
		publisher.Publish(fmt.Sprintf("tele/plug%d/SENSOR", i), `{"ENERGY":{"Power":1}}`)
	}

	// The metric of skips exists only after a skip, which takes a topic that keeps failing.
	for range 10 {
		publisher.Publish("tele/torn/SENSOR", "{")
	}
	// The metrics of refused data exist only for a signal that has been sent.
	publisher.Publish("tele/plug0/LWT", "Online")

	require.NotEmpty(t, alerts.Groups[0].Rules)
	for _, rule := range alerts.Groups[0].Rules {
		names := regexp.MustCompile(`otelcol_\w+`).FindAllString(rule.Expr, -1)
		require.NotEmpty(t, names, rule.Expr)
		for _, name := range names {
			if !strings.HasSuffix(name, "_spans") { // The values have no trace rule.
				p.waitSelfMetric(t, name+`[{ ]`)
			}
		}
		for _, label := range regexp.MustCompile(`\$labels\.(\w+)`).FindAllStringSubmatch(rule.Annotations.Summary, -1) {
			if label[1] != "instance" { // Prometheus adds this one.
				p.waitSelfMetric(t, names[0]+`\{.*\b`+label[1]+`="[^"]`)
			}
		}
	}
}
