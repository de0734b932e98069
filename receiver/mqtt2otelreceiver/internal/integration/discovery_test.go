//go:build integration

package integration

import (
	"bytes"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func TestDiscoveryOnABrokerThatRefusesEveryTopic(t *testing.T) {
	t.Parallel()
	broker := testenv.StartEmbedded(t, &testenv.Guard{Forbidden: "#"})
	sink := testenv.StartSink(t)
	addr := testenv.FreeAddr(t)
	publisher := testenv.NewPublisher(t, broker.Addr)
	publisher.Send(message.Message{Topic: "tank/level", Payload: "71", QoS: 1, Retained: true})
	config := sinkConfig(sink, broker.Endpoint, "status_page: {endpoint: "+addr+"}", "discovery: {home_assistant: }")
	collector := testenv.StartCollector(t, config)
	collector.WaitLog("did not grant #")

	publisher.Publish("homeassistant/sensor/level/config", `{"stat_t":"tank/level"}`)
	publisher.Publish("homeassistant/sensor/loop/config", `{"stat_t":"tank/level","val_tpl":"{% for <b> %}"}`)
	testenv.Wait(t, "the retained value of the announced topic", func() bool {
		points := testenv.Points(sink.Metrics())
		return slices.ContainsFunc(points, func(p testenv.Point) bool { return p.Name == "sensor.level" && p.Value == 71 })
	})
	page := newStatusReader(t, "http://"+addr, nil)
	page.wait("/api/status", `"unusable_announcements":[{"topic":"homeassistant/sensor/loop/config","entity":"loop"`)
	assert.Contains(t, page.get("/api/status"), `"refused_filters":[]`)
	assert.Contains(t, page.get("/"), "Announcements that cannot be used")
}

const discoveryRules = "discovery: {home_assistant: }"

// The announcement is not retained, so only the receiver can know it afterwards.
func TestAnnouncedEntitiesOutlastTheReceiver(t *testing.T) {
	eachInterruption(t, discoveryRules, func(s *site, _ bool, interrupt func()) {
		s.publisher.Publish("homeassistant/sensor/level/config", `{"stat_t":"tank/level"}`)
		s.publisher.Publish("tank/level", "71")
		s.await("sensor.level", 71)
		interrupt()
		s.publisher.Publish("tank/level", "72")
		s.await("sensor.level", 72)
	})
}

// Discovery subscribes to every topic, and others' messages may hold secrets.
func TestAPayloadThatNothingReadsIsNotStored(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.collect(discoveryRules, s.storageArgs()...)
	s.publisher.Publish("homeassistant/sensor/level/config", `{"stat_t":"tank/level"}`)
	s.publisher.Publish("tank/level", "71")
	s.await("sensor.level", 71)
	s.publisher.Publish("lock/set", `{"pin":"open sesame"}`)
	s.publisher.Publish("tank/level", "72")
	s.await("sensor.level", 72)
	s.collector.Kill()
	stored, err := os.ReadFile(s.database())
	require.NoError(t, err)
	assert.False(t, bytes.Contains(stored, []byte("open sesame")), "the payload is in the file")
	assert.True(t, bytes.Contains(stored, []byte("tank/level")), "the file cannot be searched")
}
