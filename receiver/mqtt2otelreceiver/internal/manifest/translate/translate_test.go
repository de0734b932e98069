package translate

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
)

const oneRule = "Processors: [{Mqtt: {Subscriptions: [{Topic: a}]}, Otel: {Metrics: [{Name: m}]}}]\n"

func TestPrintedConfig(t *testing.T) {
	document := manifest.Load("testdata/home.yaml")
	config, err := Document(document)
	require.NoError(t, err)
	assert.Empty(t, document.Report.Warnings)
	want, err := os.ReadFile("testdata/home.converted.yaml")
	require.NoError(t, err)
	assert.Equal(t, string(want), string(config.YAML))
}

func TestSubscriptions(t *testing.T) {
	r := start(t, preamble+`
Mappings: [{Name: "a::b", Entries: [{From: 01, To: old}, {From: 01, To: new}]}]
SubscriptionGroups:
- Name: g
  Variables: [{Key: who, Value: group}]
  Subscriptions: [{Topic: 01, Variables: [{Key: who, Value: one}]}, {Topic: 02}]
Processors:
- Mqtt:
    Variables: [{Key: who, Value: mqtt}]
    Subscriptions: [{Topic: "p/02/#"}]
    SubscriptionGroups: [{Name: g, ParentPath: p, SubPath: s}, {Name: unknown}]
  Otel:
    Metrics: [{Name: "$who", Unit: "$(Map(TopicPath('[1]'), 'a::b'))"}]`)
	assert.Equal(t, []string{"one=1 new"}, r.send("p/01/s", "1").lines())
	assert.Equal(t, []string{"mqtt=1 02", "group=1 02"}, r.send("p/02/s", "1").lines(), "once for each subscription that matches")
}

func TestUnknownVariableFailsOnlyItsSubscription(t *testing.T) {
	r := start(t, preamble+`Processors:
- Mqtt: {Subscriptions: [{Topic: a, Variables: [{Key: k, Value: 2}]}, {Topic: b}]}
  Otel: {Metrics: [{Name: m, Value: "Var('k') * 2"}]}`)
	assert.Equal(t, []string{"m=4"}, r.send("a", "x").lines())
	assert.Equal(t, []string{"failures: 1"}, r.send("b", "x").lines())
}

func TestOldSpellings(t *testing.T) {
	r := start(t, version+`
MqttBroker: [{Name: b, Endpoint: {Address: 127.0.0.1}}]
OtelServer: [{Name: o, Endpoint: {Address: 127.0.0.1}}]
Processors:
- Mqtt: {Broker: b, Subscriptions: [{Topic: a, Variables: [{Key: id, Value: x}]}]}
  Otel: {OtelServerName: o, Metrics: [{Name: $id.power, Value: "JSONPATH('string', '$.p')"}]}`)
	assert.Equal(t, []string{"x.power=1.5"}, r.send("a", `{"p": "1.5"}`).lines())
}

func TestErrorHandlingIsInherited(t *testing.T) {
	rules := resolve(t, preamble+`
BlockedTopicLimit: 0
LogMessageDetails: false
AllowRuleDeactivation: false
Processors:
- AllowRuleDeactivationByItem: false
  Mqtt: {Subscriptions: [{Topic: a}]}
  Otel:
    BlockedTopicLimit: 7
    Logs: [{AllowRuleDeactivationByTopic: false, LogMessageDetails: true}]`).Get("receivers::mqtt2otel::logs").([]any)
	assert.Equal(t, attributes{
		"block_topics": false, "deactivate_items": false, "deactivate_rules": false, "blocked_topic_limit": 7, "log_message_details": true,
	}, rules[0].(attributes)["error_handling"])
}

func TestBrokers(t *testing.T) {
	for endpoint, want := range map[string]attributes{
		"Address: 127.0.0.1": {"endpoint": "tls://127.0.0.1:1813"},
		"Address: '::1', Port: 1, EnableTls: no, MqttProtocollVersion: v311, Username: 007, Password: 1e3": {
			"endpoint": "tcp://[::1]:1", "protocol_version": "3.1.1", "username": "007", "password": "1e3",
		},
		"Address: localhost/mqtt, Port: 2, ConnectionType: WebSockets, TlsSslProtocol: Tls13, TlsCaFilePath: ca.pem": {
			"endpoint": "wss://localhost:2/mqtt", "tls": attributes{"ca_file": "ca.pem", "min_version": "1.3"},
		},
	} {
		conf := resolve(t, version+connections+"MqttConnections: [{Endpoint: {"+endpoint+"}}]")
		assert.Equal(t, want, conf.Get("receivers::mqtt2otel"))
	}
	conf := resolve(t, version+connections+"MqttConnections: [{ClientPrefix: mine}]")
	assert.Regexp(t, `^mine-[0-9a-f]{8}$`, conf.Get("receivers::mqtt2otel::client_id"))
}

func TestExporters(t *testing.T) {
	for keys, want := range map[string]attributes{
		"Endpoint: {Address: localhost}":                  {"otlp_http": attributes{"endpoint": "http://localhost:4317"}},
		"Endpoint: {Address: localhost, EnableTls: true}": {"otlp_http": attributes{"endpoint": "https://localhost:4317"}},
		"OtlpExportProtocol: Grpc, Endpoint: {Address: localhost, BatchTimeoutInMs: 1500, Headers: 'a=b%2Cc, d=e=='}": {"otlp_grpc": attributes{
			"endpoint": "localhost:4317", "tls": attributes{"insecure": true}, "timeout": "1.5s",
			"headers": attributes{"a": "b,c", "d": "e=="},
		}},
		"OtlpExportProtocol: Grpc, Endpoint: {Address: localhost, Protocol: https, ClientCertificatePath: c.pem}": {"otlp_grpc": attributes{
			"endpoint": "localhost:4317", "tls": attributes{"cert_file": "c.pem", "key_file": "c.pem"},
		}},
	} {
		for _, exporter := range want {
			exporter.(attributes)["sending_queue"] = attributes{"enabled": false}
			exporter.(attributes)["retry_on_failure"] = attributes{"enabled": false}
		}
		assert.Equal(t, want, resolve(t, version+brokers+oneRule+"OtelConnections: [{"+keys+"}]").Get("exporters"))
	}
}

func TestEachRouteHasItsReceiver(t *testing.T) {
	conf := resolve(t, version+`
MqttConnections: [{Name: Home}, {Name: The shed}]
OtelConnections: [{Name: A}, {Name: B, TemporalityPreference: Delta, PeriodicExportIntervalInMs: 2000}, {Name: unused}]
Processors:
- Mqtt: {Subscriptions: [{Topic: a}, {Topic: $share/g/b, BrokerConnection: The shed}]}
  Otel: {Metrics: [{Name: m, OtelConnection: B}], Logs: [{Name: l}]}`)
	assert.Equal(t, attributes{
		"metrics/b": attributes{
			"receivers": []any{"mqtt2otel/home-b", "mqtt2otel/the-shed-b-g"}, "exporters": []any{"otlp_http/b"},
		},
		"logs/a": attributes{"receivers": []any{"mqtt2otel/home-a", "mqtt2otel/the-shed-a-g"}, "exporters": []any{"otlp_http/a"}},
	}, conf.Get("service::pipelines"))
	assert.Equal(t, "delta", conf.Get("receivers::mqtt2otel/home-b::temporality"))
	assert.Equal(t, "g", conf.Get("receivers::mqtt2otel/the-shed-a-g::shared_group"))
}

func TestTextSurvivesConfmap(t *testing.T) {
	for _, text := range []string{
		"a$b", "$", "$$", "a$$$b", "${HOME}", "$${env:HOME}$", "${", "null", "0x10", "a\nb: 'c'",
		"\x1b\u0085\u202e\U000e0001\\",
	} {
		conf := resolve(t, fmt.Sprintf("%s%sMqttConnections: [{Endpoint: {Username: u, Password: %q}}]", version, connections, text))
		assert.Equal(t, text, conf.Get("receivers::mqtt2otel::password"))
	}
	r := start(t, withOtel("$SYS/+", `Metrics: [{Name: m, Unit: "$('${a}$$' + TopicPath('[0]'))"}]`))
	assert.Equal(t, []string{"m=1 ${a}$$$SYS"}, r.send("$SYS/a", "1").lines())
}

func TestErrorsNameFileLineAndKey(t *testing.T) {
	for text, want := range map[string]string{
		withOtel("a",
			"Response: {Metrics: []}"): ":7: Response: the receiver does not subscribe to response topics; add a processor",
		withOtel("a",
			"PreparedSubscription: {IsActive: true}"): ":7: IsActive: a prepared subscription",
		withOtel("a",
			"Metrics:\n- Name: m\n  Value: 1 +"): ":9: Value: column 4: expected a value",
		withOtel("a",
			"Metrics:\n- Value: 1"): ":8: Metrics: a metric needs a Name",
		withOtel("a",
			"Metrics:\n- Name: m\n  OtelConnection: x"): `:9: OtelConnection: there is no connection named "x"`,
		withOtel("a", "Metrics:\n- Name: m\n  Value: XmlPath('//[')"):                                    ":9: Value: ",
		withOtel("a", "Logs:\n- Name: l\n  Transform: GROK('%{NOPE:a}')"):                                ":9: Transform: ",
		withOtel("a", "Metrics:\n- {Name: m, Instrument: Histogram, HistogramBucketBoundaries: [2, 1]}"): ":8: Metrics: ",
		withOtel("a/#/b",
			"{}"): `:5: Topic: "a/#/b": # must be the last level`,
		withOtel("a/{b}", "{}"): ":5: Topic: ",
		version +
			oneRule: ":1: MqttConnections and OtelConnections each need an entry",
		version + connections +
			"MqttConnections: [{Endpoint: {Address: 'tcp://localhost'}}]": ":3: Address: expected a host name",
		version + connections +
			"MqttConnections: [{Endpoint: {Port: 70000}}]": ":3: Port: expected a port",
		version + brokers +
			"OtelConnections: [{Endpoint: {Protocol: ftp}}]": ":3: Protocol: expected http or https",
		version + brokers +
			"OtelConnections: [{Endpoint: {Headers: 'a: secret'}}]": ":3: Headers: expected name=value",
		version + brokers +
			"OtelConnections: [{Endpoint: {ClientCertificatePath: client.pfx}}]": ":3: ClientCertificatePath: the Collector needs",
		version + connections +
			"MqttConnections: [{Endpoint: {Password: secret, MqttProtocollVersion: V311}}]": ":3: MqttConnections: password: needs a username",
	} {
		_, err := Document(load(t, text))
		if assert.ErrorContains(t, err, "Manifest.yaml"+want) {
			assert.NotContains(t, err.Error(), "secret")
		}
	}
}

func TestWarnings(t *testing.T) {
	for text, want := range map[string]string{
		preamble: "nothing is collected",
		preamble + "Processors: [{Otel: {Metrics: [{Name: m}]}}]":                              ":4: Metrics: the rule never runs",
		preamble + "Processors: [{Mqtt: {SubscriptionGroups: [{Name: g}]}}]":                   `no subscription group named "g"`,
		withOtel("a", "Metrics: [{Name: m, Unit: $u}]"):                                        ":7: Unit: $u is empty",
		withOtel("a", "Metrics: [{Name: m, Value: RegEx('1')}]"):                               "never exported; set SignalDataType",
		version + connections + "MqttConnections: [{ReconnectDelayInMs: 1}]":                   ":3: ReconnectDelayInMs: has no effect",
		version + brokers + "OtelConnections: [{Endpoint: {Protocol: http, EnableTls: true}}]": "not encrypted",
	} {
		assert.Contains(t, warningsOf(t, text), want)
	}
}
