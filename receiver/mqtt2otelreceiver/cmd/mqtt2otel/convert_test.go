package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func TestConvertKeepsWarningsAndErrorsOutOfTheConfig(t *testing.T) {
	const manifest = "Version: 1.0\nMqttConnections: [{ReconnectDelayInMs: 1}]\nOtelConnections: [{Name: o}]\n"
	convert := func(text string) (stdout, stderr string, err error) {
		return execute(newConvertCommand(), "", testenv.WriteFile(t, "m.yaml", text))
	}
	stdout, stderr, err := convert(manifest)
	require.NoError(t, err)
	assert.Regexp(t, "^receivers:\n", stdout)
	assert.Contains(t, stderr, "m.yaml:2: ReconnectDelayInMs: has no effect")

	stdout, stderr, err = convert(manifest + "Bogus: 1")
	require.Error(t, err)
	assert.Empty(t, stdout)
	assert.Contains(t, stderr, "m.yaml:4: Bogus: unknown key")
}
