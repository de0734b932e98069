package worker

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

const plugsWithWills = `metrics:
- {name: will, topics: ["will/{device}"], decode: {format: text}, items: [{name: online, type: availability}]}
- name: plug
  topics: ["d/{device}"]
  attributes: [{key: site, literal: north}]
  items:
  - {name: power, value: 'data["w"]', hold: 1h, optional: true}
  - {name: energy, value: 'data["kwh"]', type: total, hold: 1h, optional: true}
  - {name: starts, value: 'data["start"]', type: counter, hold: 1h, optional: true}
  - {name: online, value: 'data["up"]', type: availability, optional: true}`

func (h *harness) sendStored(topic, payload string) []string {
	h.Process(&message.Message{Topic: topic, Payload: payload, Received: h.now, Retained: true})
	return h.output()
}

func TestAvailabilityReadsWords(t *testing.T) {
	h := start(t, plugsWithWills)
	for payload, want := range map[string]string{
		"Online": "1", "true": "1", "2": "1", "connected": "1", " OFFLINE": "0", "lost": "0", "0": "0", //nolint:gocritic // The space is meant.
	} {
		assert.Equal(t, []string{"online " + want}, h.send("will/a", payload), payload)
	}
	assert.Empty(t, h.send("will/a", "maybe"))
	assert.EqualValues(t, 1, h.counts()["failures will/online/not_numeric"])
	assert.Len(t, h.after(29*24*time.Hour), 1)
	assert.Equal(t, []string{"online ended"}, h.after(24*time.Hour))
}

func TestOfflineEndsTheHeldValuesOfItsDevice(t *testing.T) {
	h := start(t, plugsWithWills)
	h.send("d/a", `{"w":1840,"kwh":10,"start":1}`)
	h.send("d/b", `{"w":5}`)
	assert.ElementsMatch(t, []string{"online 0", "power{site=north} ended", "energy{site=north} ended"}, h.send("will/a", "Offline"))
	assert.ElementsMatch(t, []string{"online 0", "power{device=b,site=north} 5", "starts{site=north} 1"}, h.after(time.Minute))

	assert.Equal(t, []string{"power{site=north} 1840", "power{site=north} ended"}, h.sendStored("d/a", `{"w":1840}`))
	h.send("will/a", "Online")
	assert.Equal(t, []string{"power{site=north} 7"}, h.sendStored("d/a", `{"w":7}`))
	assert.Equal(t, []string{"energy{site=north} 10"}, h.send("d/a", `{"kwh":9.9}`), "the total goes on from its old value")
}

func TestOfflineSparesWhatTheSameMessageSets(t *testing.T) {
	h := start(t, plugsWithWills)
	h.send("d/a", `{"w":1840,"kwh":10}`)
	assert.ElementsMatch(t, []string{"power{site=north} 0", "online{site=north} 0", "energy{site=north} ended"},
		h.sendStored("d/a", `{"w":0,"up":false}`))
}

func TestAvailabilityTellsDevicesApartByTheirResource(t *testing.T) {
	const resource = `resource_attributes: [{key: host, value: 'captures["_host"]'}]`
	h := start(t, `metrics:
- {name: will, topics: ["will/{_host}"], `+resource+`, items: [{name: online, type: availability}]}
- {name: load, topics: ["d/{_host}"], `+resource+`, items: [{name: load, hold: 1h}]}`)
	h.send("d/a", "1")
	h.send("d/b", "2")
	assert.ElementsMatch(t, []string{"online 0", "load ended"}, h.send("will/a", "false"))
}
