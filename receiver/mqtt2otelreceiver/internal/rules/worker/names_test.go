package worker

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNamesFromAMessage(t *testing.T) {
	for name, keys := range map[string]string{
		"flatten":          `items: [{flatten: data}]`,
		"flatten and hold": `items: [{flatten: data, hold: 1h}]`,
		"name_from":        `for_each: data, items: [{name_from: element.key}]`,
		"an override":      `for_each: data, items: [{name: n, overrides: [{name_from: element.key}]}]`,
	} {
		t.Run(name, func(t *testing.T) {
			h := start(t, `metrics: [{name: r, topics: [t], `+keys+`}]`)
			for range 2 {
				assert.ElementsMatch(t,
					lines{"a b{mqtt.name=a b} 1", "plain 2", "a-b{mqtt.name=a-b} 3", "metric.温度{mqtt.name=温度} 4", "été{mqtt.name=été} 5"},
					h.send("t", `{"a b": 1, "plain": 2, "a-b": 3, "温度": 4, "été": 5}`))
			}
			assert.Contains(t, h.send("t", `{"a b": null, "a-b": 6}`), "a-b{mqtt.name=a-b} 6", "a namesake with no reading counts too")
			assert.Equal(t, lines{"a-b 7"}, h.send("t", `{"a-b": 7}`))
			assert.Equal(t, lines{"a b 8"}, h.send("t", `{"a b": 8}`))
		})
	}
}

func TestWrittenNamesAreLeftAlone(t *testing.T) {
	h := start(t, `metrics: [{name: r, topics: [t], items: [
		{name: a.b, value: '1'}, {name: été, value: '2'}, {flatten: data, overrides: [{where: 'item.name == "温度"', name: temperature}]}]}]`)
	assert.ElementsMatch(t, lines{"a.b 1", "été 2", "a_b{mqtt.name=a_b} 3", "temperature 4"}, h.send("t", `{"a_b": 3, "温度": 4}`))
}

func TestTotalsWhoseSuffixWouldMergeThem(t *testing.T) {
	h := start(t, `metrics: [{name: r, topics: [t], items: [{flatten: data, type: total}]}]`)
	got := h.send("t", `{"rx": 1, "rx_total": 2}`)
	assert.Contains(t, got[0], "rx{mqtt.name=rx} 1")
	assert.Contains(t, got[1], "rx_total{mqtt.name=rx_total} 2")
}

func TestOnlyAUnitFromAMessageIsRespelled(t *testing.T) {
	h := start(t, `metrics: [{name: r, topics: [t], where: 'data["u"] == "µA"', items: [
		{name: read, value: '1', unit_from: 'data["u"]'}, {name: written, value: '2', unit: µA}]}]`)
	assert.Equal(t, lines{"read 1 uA", "written 2 µA"}, h.send("t", `{"u": "µA"}`))
}
