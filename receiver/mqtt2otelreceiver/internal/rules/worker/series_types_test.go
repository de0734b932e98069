package worker

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

func TestWrappingTotal(t *testing.T) {
	h := start(t, oneRule(`items: [{name: tips, type: total, wraps_at: 128}, {name: spare, type: total, wraps_at: 100, optional: true}]`))
	assert.Equal(t, lines{"tips 0"}, h.send("d/a", "127"))
	assert.Equal(t, lines{"tips 3", "spare 0"}, h.send("d/a", "2"))
	assert.Empty(t, h.send("d/a", "128"))
	assert.Subset(t, h.counts(), counts{"failures r/tips/not_numeric": 1, "skipped r/optional": 2})
}

func TestRareEventsAddUpByDefault(t *testing.T) {
	h := start(t, oneRule(`items: [{name: events, type: counter}, {name: tips, type: total, wraps_at: 128}]`))
	assert.Equal(t, lines{"events 0", "events 1", "tips 0"}, h.send("d/a", "126"))
	h.after(2 * time.Hour)
	assert.ElementsMatch(t, lines{"events 2", "tips 1"}, h.send("d/a", "127"))
	h.after(29 * 24 * time.Hour)
	assert.ElementsMatch(t, lines{"events 3", "tips 4"}, h.send("d/a", "2"))
}

func TestResetToleranceOfZeroAllowsNoDip(t *testing.T) {
	h := start(t, oneRule(`items: [{name: usual, type: total}, {name: strict, type: total, reset_tolerance: 0}]`))
	h.send("d/a", "100")
	h.send("d/a", "98")
	assert.Equal(t, lines{"usual 100", "strict 99"}, h.send("d/a", "99"))
}

func TestRedeliveredTotalIsNoReset(t *testing.T) {
	h := start(t, oneRule(`items: [{name: e, type: total}]`))
	h.send("d/a", "500")
	h.Process(&message.Message{Topic: "d/a", Payload: "7", Received: h.now, Duplicate: true})
	assert.Equal(t, lines{"e 500"}, h.output())
}

func TestState(t *testing.T) {
	h := start(t, oneRule(`decode: {format: text}, items: [{name: m, type: state, states: [idle, Heat], hold: 1h}]`))
	assert.Equal(t, lines{"m{state=idle} 0", "m{state=Heat} 1"}, h.send("d/a", "heat"))
	assert.Equal(t, lines{"m{state=idle} 0", "m{state=Heat} 0"}, h.send("d/a", "defrost"))
	assert.Equal(t, counts{"skipped r/unknown_state": 1}, h.counts())
	assert.Equal(t, lines{"m{state=idle} ended", "m{state=Heat} ended"}, h.send("d/a", ""))
}

func TestStatesThatLookLikeOtherValues(t *testing.T) {
	h := start(t, oneRule(`items: [{name: m, type: state, value: 'data["v"]', states: [2, true, nan, "on"]}]`))
	for value, want := range map[string]string{"2": "2", "2.0": "2", `"2"`: "2", "true": "true", `"NaN"`: "nan", `"ON"`: "on"} {
		assert.Contains(t, h.send("d/a", `{"v": `+value+`}`), "m{state="+want+"} 1", value)
	}
}

func TestInfoEndsWhatItsTopicDoesNotGiveAgain(t *testing.T) {
	h := start(t, oneRule(`for_each: data, items: [
		{name: i, type: info, hold: 1h, attributes: [{key: v, value: element.value}]},
		{name: g, value: 1, hold: 1h, attributes: [{key: v, value: element.value}]}]`))
	h.send("d/a", `["x", "y"]`)
	h.send("d/b", `["x"]`)
	assert.Equal(t, lines{"i{v=y} 1", "i{v=z} 1", "i{v=x} ended", "g{v=y} 1", "g{v=z} 1"}, h.send("d/a", `["y", "z"]`))
	assert.Equal(t, lines{"i{v=y} ended", "i{v=z} ended"}, h.send("d/a", `[]`))
	assert.EqualValues(t, 5, h.state.Series.Len())
}

func TestPresence(t *testing.T) {
	h := start(t, oneRule(`items: [{name: p, type: presence, timeout: 10s}]`))
	h.Process(&message.Message{Topic: "d/a", Payload: "1", Received: h.now, Retained: true})
	assert.Empty(t, h.output())
	for _, unread := range []string{"{", "null", "nan"} {
		assert.Equal(t, lines{"p 1"}, h.send("d/a", unread))
	}
	assert.Equal(t, lines{"p 0"}, h.after(10*time.Second))
	assert.Equal(t, lines{"p ended"}, h.send("d/a", ""))
}

func TestPresenceOutlivesAnItemThatReadsJunk(t *testing.T) {
	h := start(t, oneRule(`items: [{name: p, type: presence, timeout: 10s}, {name: g, value: 'data["v"]', hold: 1h}]`))
	h.send("d/a", `{"v": 1}`)
	assert.Equal(t, lines{"p 1"}, h.send("d/a", `{"v": "E04"}`))
	assert.Equal(t, lines{"p 1", "g 2"}, h.send("d/a", `{"v": 2}`))
}

func TestPayloadWithNoReadingIsASignOfLife(t *testing.T) {
	h := start(t, oneRule(`items: [{name: p, type: presence, timeout: 10s}, {name: g, value: 'data["v"]', hold: 1h}]`))
	h.send("d/a", `{"v": 1}`)
	assert.ElementsMatch(t, lines{"p 1", "g ended"}, h.send("d/a", "None"))
}

func TestKeysOfTheSeriesTypesAreChecked(t *testing.T) {
	for item, want := range map[string]string{
		`type: state`:                 "states: is required",
		`type: state, states: [a, A]`: "listed twice",
		`type: state, states: [a], attributes: [{key: state, literal: 1}]`: "the type sets the attribute state",
		`type: presence`:                        "timeout: is required",
		`type: presence, timeout: 2h, hold: 1h`: "must be shorter than hold",
		`type: gauge, wraps_at: 5`:              "wraps_at: applies only to the types [total]",
		`type: total, wraps_at: -1`:             "wraps_at: must be a number above 0",
		`type: counter, hold: 1h`:               "hold: cannot repeat a counter with temporality: delta",
		`type: histogram, hold: 1h`:             "hold: cannot repeat a histogram with temporality: delta",
	} {
		_, err := builtin.Compile(configtest.Rules(t, "temporality: delta\n"+oneRule("items: [{name: m, "+item+"}]")), program.Settings{})
		assert.ErrorContains(t, err, want, item)
	}
}
