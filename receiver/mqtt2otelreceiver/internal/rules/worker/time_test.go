package worker

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// timesWithoutZone is a list of times, each so far from epoch.
func timesWithoutZone(layout string, offsets ...time.Duration) string {
	var times []string
	for _, offset := range offsets {
		times = append(times, fmt.Sprintf("%q", epoch.Add(offset).UTC().Format(layout)))
	}
	return "[" + strings.Join(times, ",") + "]"
}

func TestTimeWithoutAZone(t *testing.T) {
	for keys, layout := range map[string]string{"": "2006-01-02T15:04:05", `, layout: "%d.%m.%Y %H:%M:%S"`: "02.01.2006 15:04:05"} {
		send := func(h *harness, topic string, offsets ...time.Duration) lines {
			h.withTimes = true
			return h.send(topic, timesWithoutZone(layout, offsets...))
		}
		rules := func(location string) string {
			return `metrics: [{name: r, topics: "+", for_each: data, timestamp: {value: element.value` + keys + location + `},
				attributes: [{key: i, value: element.key}], items: [{name: n, value: "1"}]}]`
		}
		h := start(t, rules(""))
		assert.Equal(t, lines{"n{i=0} 1 ..0s"}, send(h, "berlin", time.Hour))
		assert.Equal(t, lines{"n{i=0} 1 ..0s"}, send(h, "new-york", -4*time.Hour))
		assert.Equal(t, lines{"n{i=0} 1 ..0s", "n{i=1} 1 ..0s"}, send(h, "berlin-batch", 0, time.Hour), "the newest decides")
		assert.Equal(t, counts{"failures r/timestamp/bad_timestamp": 4, "blocked r/timestamp": 3}, h.counts())
		assert.Contains(t, slices.Collect(h.Stats()[0].Blocks())[0].Why.Reason, "timestamp.location")

		assert.ElementsMatch(t, lines{"n{i=0} 1 ..-5h0m0s", "n{i=1} 1 ..-19m0s"}, send(h, "utc", -5*time.Hour, -19*time.Minute))
		assert.Equal(t, lines{"n{i=0} 1 ..-3h0m0s"}, send(h, "utc", -3*time.Hour), "the topic is known to use UTC")
		assert.Equal(t, lines{"n{i=0} 1 ..0s"}, send(h, "utc", time.Hour))

		assert.Equal(t, lines{"n{i=0} 1 ..-4h0m0s"}, send(start(t, rules(", location: UTC")), "t", -4*time.Hour))
	}
}

func TestTimeWithAnOffsetOfZeroNeedsNoLocation(t *testing.T) {
	for keys, layout := range map[string]string{"": "2006-01-02T15:04:05+00:00", `, layout: "%F %T %z"`: "2006-01-02 15:04:05 +0000"} {
		h := start(t, oneRule(`for_each: data, timestamp: {value: element.value`+keys+`}, items: [{name: n, value: "1"}]`))
		h.withTimes = true
		assert.Equal(t, lines{"n 1 ..-4h0m0s"}, h.send("d/a", timesWithoutZone(layout, -4*time.Hour)))
	}
}

func TestTimeWithoutAZoneFromAConverter(t *testing.T) {
	if _, offset := epoch.Local().Zone(); offset != 0 {
		t.Skip("Time takes this host's zone as meant")
	}
	for _, call := range []string{`ParseTime(element.value`, `Time(element.value, "%Y-%m-%dT%H:%M:%S"`} {
		send := func(keys string) (lines, counts) {
			h := start(t, oneRule(`for_each: data, timestamp: {value: '`+call+keys+`}, items: [{name: n, value: "1"}]`))
			h.withTimes = true
			return h.send("d/a", timesWithoutZone("2006-01-02T15:04:05", -5*time.Hour)), h.counts()
		}
		got, counted := send(`)'`)
		assert.Equal(t, lines{"n 1 ..0s"}, got, call)
		assert.Contains(t, counted, "failures r/timestamp/bad_timestamp", call)
		for _, keys := range []string{`, "Etc/GMT+4")'`, `)', location: Etc/GMT+4`} {
			got, _ = send(keys)
			assert.Equal(t, lines{"n 1 ..-1h0m0s"}, got, call+keys)
		}
	}
}
