package translate

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func withBroker(keys string) string {
	return version + connections + oneRule + "MqttConnections: [{Endpoint: {Address: localhost, Port: 1, " + keys + "}}]"
}

// warningsOf returns the warnings of a valid manifest, one a line.
func warningsOf(t *testing.T, text string) string {
	t.Helper()
	document := load(t, text)
	_, err := Document(document)
	require.NoError(t, err)
	return strings.Join(document.Report.Warnings, "\n")
}

func TestSecureWebSocketsAreNeverPlaintext(t *testing.T) {
	for _, written := range []string{"wss", "wss://", "WSS://", " wss: ", "https://", "mqtts", "ssl://"} {
		conf := resolve(t, withBroker("ConnectionType: WebSockets, EnableTls: false, Protocol: '"+written+"'"))
		assert.Equal(t, "wss://localhost:1", conf.Get("receivers::mqtt2otel::endpoint"), written)
	}
}

func TestAProtocolThatIsNotFollowedGivesAWarning(t *testing.T) {
	for keys, want := range map[string]struct{ scheme, warning string }{
		"Protocol: 'ws://', ConnectionType: WebSockets": {"ws", "^$"},
		"Protocol: 'wsss', ConnectionType: WebSockets":  {"ws", "Protocol: the connection is not encrypted"},
		"Protocol: 'tcp://'":                            {"tcp", "^$"},
		"Protocol: 'mqtts://'":                          {"tcp", "Protocol: the connection is not encrypted"},
		"Protocol: 'wss://'":                            {"tls", "Protocol: the connection does not use WebSockets"},
	} {
		text := withBroker("EnableTls: false, " + keys)
		assert.Equal(t, want.scheme+"://localhost:1", resolve(t, text).Get("receivers::mqtt2otel::endpoint"), keys)
		assert.Regexp(t, want.warning, warningsOf(t, text), keys)
	}
}

func TestOTLPProtocolMayEndInSlashes(t *testing.T) {
	conf := resolve(t, version+brokers+oneRule+"OtelConnections: [{Endpoint: {Address: localhost, Protocol: 'HTTPS://'}}]")
	assert.Equal(t, "https://localhost:4317", conf.Get("exporters::otlp_http::endpoint"))
}

func TestLowestTLSVersionIsTheMinimum(t *testing.T) {
	for list, want := range map[string]any{"Default": nil, "none": nil, "Tls12, Tls13": "1.2", "tls13,TLS11": "1.1", "Ssl3, Tls13": "1.3"} {
		conf := resolve(t, withBroker("TlsSslProtocol: '"+list+"'"))
		assert.Equal(t, want, conf.Get("receivers::mqtt2otel::tls::min_version"), list)
	}
	_, err := Document(load(t, withBroker("TlsSslProtocol: 'Tls12, Tls14'")))
	assert.ErrorContains(t, err, `:4: TlsSslProtocol: " Tls14" is not one of`)
}

func TestAWrittenMQTT5NeverFallsBack(t *testing.T) {
	assert.Equal(t, "5", resolve(t, withBroker("MqttProtocollVersion: V500")).Get("receivers::mqtt2otel::protocol_version"))
}

func TestLogLevelNoneGivesNoRecords(t *testing.T) {
	r := start(t, version+brokers+`OtelConnections: [{MinimumLogLevel: None}]
Processors: [{Mqtt: {Subscriptions: [{Topic: a}]}, Otel: {Metrics: [{Name: m}], Logs: [{Attributes: [{Key: otel_loglevel, Value: FATAL}]}]}}]`)
	got := r.send("a", "1")
	assert.Equal(t, []string{"m=1"}, got.lines())
	assert.Empty(t, got.records)
}

func TestQueueIsSubscribedAsWrittenAndMatchedWithoutItsPrefix(t *testing.T) {
	const processors = "Processors: [{Mqtt: {Subscriptions: [{Topic: $queue/t/+}, {Topic: plain}]}, Otel: {TopicAttributes: _/id, Metrics: [{Name: m}]}}]"
	conf := resolve(t, preamble+processors)
	assert.Equal(t, []any{"$queue/t/+"}, conf.Get("receivers::mqtt2otel/queue::subscriptions"))
	assert.False(t, conf.IsSet("receivers::mqtt2otel::subscriptions"))
	rule := conf.Get("receivers::mqtt2otel/queue::metrics").([]any)[0].(attributes)
	assert.Equal(t, []any{"t/{id}"}, rule["topics"])
}
