package detect

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

func TestFinder(t *testing.T) {
	finder, err := NewFinder()
	require.NoError(t, err)
	for _, name := range []string{"site/z2m/bridge/state", "plugs/kiln/SENSOR", "kiln/tele/SENSOR", "tele/kiln/SENSOR", "SENSOR"} {
		finder.Learn(name)
	}
	const power = `{"ENERGY":{"Power":1}}`
	for _, test := range []struct {
		topic, payload string
		want           []config.Profile
	}{
		{"tele/kiln/SENSOR", power, []config.Profile{{Name: "tasmota"}}},
		{"plugs/kiln/SENSOR", power, []config.Profile{{Name: "tasmota", Base: "plugs"}}},
		{"site/z2m/hall", `{"co2":612}`, []config.Profile{{Name: "zigbee2mqtt", Base: "site/z2m"}}},
		{"site/z2m/hall/set", `{"state":"ON"}`, nil},
		{"kiln/tele/SENSOR", power, nil},
		{"site/other/hall", `{"co2":612}`, nil},
	} {
		assert.Equal(t, test.want, finder.Find(message.Message{Topic: test.topic, Payload: test.payload}), test.topic)
	}
}
