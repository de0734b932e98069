// Package configtest reads rules for tests.
package configtest

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

// Load reads YAML over the defaults, as the Collector does.
func Load(text string) (config.Rules, error) {
	rules := config.Default()
	retrieved, err := confmap.NewRetrievedFromYAML([]byte(text))
	if err != nil {
		return rules, err
	}
	conf, err := retrieved.AsConf()
	if err != nil {
		return rules, err
	}
	err = config.Unmarshal(conf, &rules)
	return rules, err
}

// Rules is Load for YAML that must be right.
func Rules(tb testing.TB, text string) config.Rules {
	tb.Helper()
	rules, err := Load(text)
	require.NoError(tb, err)
	return rules
}
