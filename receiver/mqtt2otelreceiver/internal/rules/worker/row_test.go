package worker

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMetricFromARow(t *testing.T) {
	h := start(t, `
lookups:
  keys:
    P: {name: power, unit: W}
    E: {Name: energy, Unit: kWh, Type: Total, site: north}
    T: {unit: °C}
    bad: {type: counter}
    flat: W
metrics:
  - name: r
    topics: [t]
    for_each: data
    items:
      - name_from: element.key
        unit: "1"
        metric_from: 'Lookup("keys", element.key)'
        overrides: [{where: 'item.name == "power"', value: 'item.value * 2'}]`)
	got := h.send("t", `{"P": 2, "E": 100, "T": 20, "other": 1}`)
	assert.ElementsMatch(t, lines{"power 4 W", "energy 100 kWh", "T 20 Cel", "other 1 1"}, got)
	assert.Equal(t, lines{"energy 100 kWh"}, h.send("t", `{"E": 99}`), "a total keeps its value through a dip")
	assert.Empty(t, h.send("t", `{"bad": 1, "flat": 1}`))
}

func TestAColumnThatARowLacksIsAbsent(t *testing.T) {
	h := start(t, `
lookups:
  assets: {kiln: {site: north}, pump: {owner: ann}}
  factors: [{from: kiln, to: {scale: 2}}]
metrics:
  - name: r
    topics: ["{_id}"]
    attributes: [{key: site, value: 'Lookup("assets", captures["_id"])["site"]', optional: true}]
    items: [{name: n, value: 'data * Coalesce([Lookup("factors", captures["_id"])["scale"], 1])'}]`)
	assert.Equal(t, lines{"n{site=north} 6"}, h.send("kiln", "3"))
	assert.Equal(t, lines{"n 3"}, h.send("pump", "3"))
	assert.Equal(t, lines{"n 3"}, h.send("unknown", "3"))
}

func TestASeriesStartsAnewWhenItsRowGetsAnotherType(t *testing.T) {
	rules := func(itemType string) string {
		return `{lookups: {keys: {t: {type: ` + itemType + `}}},
			metrics: [{name: r, topics: t, items: [{name: n, metric_from: 'Lookup("keys", topic)', hold: 1h}]}]}`
	}
	eachEdit(t, rules("gauge"), func(t *testing.T, h *harness, edit func(string)) {
		t.Helper()
		h.send("t", "100")
		edit(rules("total"))
		assert.Equal(t, lines{"n ended", "n 101"}, h.send("t", "101"))
		assert.Equal(t, lines{"n 101"}, h.send("t", "100"), "a total keeps its value through a dip")
	})
}
