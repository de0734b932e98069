package mqtt2otelreceiver

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

const someRules = `
metrics: [{name: gauges, topics: ["m/{device}"], items: [{name: value}]}]
logs: [{name: records, topics: ["l/#"]}]
`

func loadConfig(t *testing.T, yaml string) (*Config, error) {
	t.Helper()
	retrieved, err := confmap.NewRetrievedFromYAML([]byte(yaml))
	require.NoError(t, err)
	conf, err := retrieved.AsConf()
	require.NoError(t, err)
	cfg := createDefaultConfig().(*Config)
	if err := conf.Unmarshal(cfg); err != nil {
		return nil, err
	}
	return cfg, confmap.Validate(cfg)
}

func TestConfigAsPeopleTypeIt(t *testing.T) {
	for _, keys := range []string{
		"protocol_version: 5", "protocol_version: 5.0", "protocol_version: 3.1.1", "protocol_version: '5'",
		"session_expiry: 0", "keep_alive: 0s", "password: token", "storage: file_storage/mqtt",
		"endpoint: mqtts://broker\nalpn: mqtt\ntls: {insecure_skip_verify: true}",
		"subscriptions: '#'", "subscriptions: ['m/a,b', 'l/x']",
		"error_backoff: {enabled: false}", "password_file: token", "fallback_endpoints: tcp://b", "fallback_endpoints: [tcp://b, 'ws://c/mqtt']",
	} {
		_, err := loadConfig(t, keys+someRules)
		assert.NoError(t, err, keys)
	}
}

func TestConfigErrorsNameTheKey(t *testing.T) {
	for keys, want := range map[string]string{
		"endpoint: broker:1883":                         "endpoint: must be a URL",
		"tls: {ca_file: ca.pem}":                        "tls: the scheme of endpoint has no TLS",
		"alpn: [mqtt]":                                  "alpn: the scheme of endpoint has no TLS",
		"endpoint: tls://broker\ntls: {insecure: true}": "tls.insecure: ",
		"endpoint: tls://broker\nalpn: ['']":            "alpn: a name",
		"protocol_version: 3.1":                         "protocol_version: must be 5 or 3.1.1",
		"protocol_version: 3.1.1\npassword: SECRET":     "password: needs a username",
		"password: [SECRET]":                            "password",
		`client_id: "a\0"`:                              "client_id: must be UTF-8",
		"password: SECRET\npassword_file: token":        "password_file: cannot be used together with password",
		"protocol_version: 3.1.1\npassword_file: token": "password_file: needs a username",
		"fallback_endpoints: [ws://b, tls://c]":         "fallback_endpoints[1]: shares the login and tls",
		"fallback_endpoints: tcp://me:SECRET@b":         "fallback_endpoints[0]: move the credentials",
		"qos: 3":                                        "qos: must be 0, 1 or 2",
		"max_in_flight: 0":                              "max_in_flight: must be from 1",
		"max_in_flight: 65536":                          "max_in_flight: must be from 1",
		"keep_alive: 30":                                "keep_alive: 30ns is under 1ms",
		"keep_alive: 500ms":                             "keep_alive: must be whole seconds",
		"keep_alive: 24h":                               "keep_alive: must be whole seconds, at most 65535",
		"session_expiry: 3600":                          "session_expiry: 3.6µs is under 1ms",
		"shared_group: a/b":                             "shared_group: must be a name",
		"subscriptions: ['#', 'a+']":                    "subscriptions[1]: level",
		"subscriptions: ['#', '#']":                     "subscriptions[1]: is listed twice",
		"subscriptions: ['m/#']":                        `subscriptions: none brings a topic of rule "records"`,
		"error_backoff: {initial_interval: 0}":          "error_backoff.initial_interval: must be above 0",
		"error_backoff: {max_elapsed_time: 60}":         "error_backoff.max_elapsed_time: 60ns is under 1ms",
		"error_backoff: {multiplier: 0.5}":              "error_backoff.multiplier: must be at least 1",
		"limits: {qos0_memory: 0}":                      "limits.qos0_memory: must be above 0",
		"broker: localhost":                             "invalid keys: broker",
	} {
		_, err := loadConfig(t, keys+someRules)
		if assert.ErrorContains(t, err, want, keys) {
			assert.NotContains(t, err.Error(), "SECRET")
		}
	}
	_, err := loadConfig(t, `metrics: [{name: plugs, topics: ["a/#/b"], items: [{name: power}]}]`)
	assert.ErrorContains(t, err, "plugs")
}

func TestConfigErrorsCannotDriveATerminal(t *testing.T) {
	_, err := loadConfig(t, `logs: [{name: a, topics: [a], body: "Nope(\e[2J\u202e)"}]`)
	require.ErrorContains(t, err, "body")
	assert.NotRegexp(t, "[\x1b\u202e]", err.Error())
}

func TestOneRuleWithoutDetailsWithholdsThemAll(t *testing.T) {
	const on, off = "error_handling: {log_message_details: true}\n", "error_handling: {log_message_details: false}"
	for yaml, want := range map[string]bool{
		someRules:      false,
		on + someRules: true,
		on + "logs: [{name: a, topics: [a]}, {name: b, topics: [b], " + off + "}]": false,
		on + "metrics: [{name: a, topics: [a], items: [{name: a}], " + off + "}]":  false,
	} {
		cfg, err := loadConfig(t, yaml)
		require.NoError(t, err)
		files, err := cfg.loadRules(t.Context(), program.Settings{}, nil)
		require.NoError(t, err)
		assert.Equal(t, want, cfg.logDetails(files.Program()), yaml)
	}
}
