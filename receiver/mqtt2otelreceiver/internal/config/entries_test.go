package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configtest"
)

func TestErrorsNameEachWrongEntryAndNoGoType(t *testing.T) {
	_, err := configtest.Load("metrics: [{name: fine}, {name: plugs, items: [{name: power, units: W}]}, {topic: a}]")
	require.Error(t, err)
	for _, text := range []string{`rule "plugs"`, `item "power"`, "invalid keys: units", "'[2]'", "invalid keys: topic"} {
		assert.ErrorContains(t, err, text)
	}
	assert.NotContains(t, err.Error(), "fine")
	assert.NotContains(t, err.Error(), "config.")
}
