package worker

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

// eachEdit runs a test with rules that are edited while the state lives on, and with rules that are edited across a restart.
func eachEdit(t *testing.T, rules string, test func(t *testing.T, h *harness, edit func(rules string))) {
	t.Helper()
	for name, restarts := range map[string]bool{"live": false, "restored": true} {
		t.Run(name, func(t *testing.T) {
			h := start(t, rules)
			test(t, h, func(rules string) {
				edited := compile(t, rules, program.Settings{})
				before := h.state
				if restarts {
					h.Worker = New(edited, state.New(edited.Limits, edited.Delta), Settings{})
					before.All(func(key string, record []byte) { require.NoError(t, h.state.Restore(key, record)) })
				} else {
					h.Worker = New(edited, before, Settings{})
				}
				h.now = h.now.Add(time.Second)
				h.Bind(h.now)
			})
		})
	}
}

func TestStateFollowsTheItemThroughAnEdit(t *testing.T) {
	before := oneRule(`items: [
		{name: gone, hold: 1h}, {name: events, type: counter}, {name: energy, type: total, unit: Wh, hold: 1h},
		{name: sizes, type: histogram, buckets: [1]}, {flatten: data, name: leaves, type: counter}]`)
	after := oneRule(`items: [
		{name: added}, {flatten: data, name: leaves, type: counter}, {name: events, type: counter, hold: 1h},
		{name: energy, type: total, unit: kWh, hold: 1h}, {name: sizes, type: histogram, buckets: [9]}]`)
	eachEdit(t, before, func(t *testing.T, h *harness, edit func(string)) {
		t.Helper()
		h.send("d/a", "5000")
		edit(after)
		assert.Equal(t, lines{"gone ended", "energy ended Wh"}, h.output())
		assert.Subset(t, h.send("d/a", "5"), lines{"events 2", "energy 5 kWh", "sizes count=1 sum=5 min=5 max=5 [1 0]"})
	})
}

func TestDeviceThatMovesInALookupLeavesItsOldSeries(t *testing.T) {
	rules := func(site string) string {
		return "lookups: {sites: [{from: a, to: " + site + "}]}\n" +
			oneRule(`attributes: [{key: site, value: 'Lookup("sites", captures["device"])'}], items: [{name: g, hold: 1h}]`)
	}
	eachEdit(t, rules("north"), func(t *testing.T, h *harness, edit func(string)) {
		t.Helper()
		h.send("d/a", "1")
		edit(rules("south"))
		assert.Empty(t, h.output())
		assert.Equal(t, lines{"g{site=south} 2", "g{site=north} ended"}, h.send("d/a", "2"))
	})
}

func TestEditOfOtherKeysEndsNoSeriesOfATopic(t *testing.T) {
	rules := func(hold string) string {
		return oneRule(`attributes: [{key: id, value: data}], items: [{name: g, hold: ` + hold + `}]`)
	}
	eachEdit(t, rules("1h"), func(t *testing.T, h *harness, edit func(string)) {
		t.Helper()
		h.send("d/a", "1")
		edit(rules("2h"))
		assert.Equal(t, lines{"g{id=2} 2"}, h.send("d/a", "2"))
		assert.EqualValues(t, 2, h.state.Series.Len())
	})
}
