package worker

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/messages"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

const allDevices = "profiles: [all]\ndiscovery: {home_assistant: {}, homie: {}}"

func TestProfilesThatNameDevicesInTopicsAreDivided(t *testing.T) {
	fleets := []string{"chirpstack", "esphome", "openmqttgateway", "rtl", "shelly", "tasmota", "ttn", "victron", "wmbusmeters", "zigbee2mqtt"}
	compiled := compile(t, asShard(0, 3, allDevices), program.Settings{})
	for _, r := range compiled.Rules {
		family, _, _ := strings.Cut(r.Name, "_")
		// The first two take the device's name from an expression, and each gives only a gauge of who is online. The last has one topic.
		isException := slices.Contains([]string{"zigbee2mqtt_availability", "zigbee2mqtt_bridge", "rtl_433_lone_events"}, r.Name)
		if slices.Contains(fleets, family) && r.Signal == pipeline.SignalMetrics && !isException {
			assert.Empty(t, compiled.WhyWhole[r.Name], r.Name)
		}
	}
}

func TestShardsGiveWhatOneReplicaGivesForTheSamplesOfAllProfiles(t *testing.T) {
	samples, err := filepath.Glob("../../profiles/builtin/*/messages.jsonl")
	require.NoError(t, err)
	play := func(rules string) []string {
		r := newReplica(t, rules)
		for _, path := range samples {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			for msg, err := range messages.Read(strings.NewReader(string(text))) {
				require.NoError(t, err)
				r.receive(msg.Topic, msg.Payload)
			}
		}
		r.waitAMinute()
		return r.given
	}
	var got []string
	for index := range 3 {
		given := play(asShard(index, 3, allDevices))
		assert.NotEmpty(t, given)
		got = append(got, given...)
	}
	assert.ElementsMatch(t, play(allDevices), got)
}
