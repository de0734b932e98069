package worker

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// TestSamplesGiveWhatWholeReadingsGive compares a worker with one that is told to stage no samples.
func TestSamplesGiveWhatWholeReadingsGive(t *testing.T) {
	const rules = `metrics:
  - {name: flat, topics: "d/{device}", timestamp: {value: 'Coalesce([data["t"], nil])'}, items: [{flatten: data, unit: V}]}
  - {name: some, topics: "d/{device}", items: [{name: x, value: 'data["a"]'}, {name: y, value: 'data["b"]', default: 7}, {name: z, value: "3"}]}
  - {name: held, topics: "h/{device}", items: [{name: x, hold: 1h}, {name: a, type: total}]}`
	sampling, whole := start(t, rules), start(t, rules)
	for _, r := range whole.rules {
		for _, it := range r.emitter.(*metricEmitter).items {
			it.givesSamples = false
		}
	}
	for round := range 3 {
		var outputs [2]lines
		for i, h := range []*harness{sampling, whole} {
			h.withTimes, h.now = true, h.now.Add(time.Second)
			for _, payload := range []string{
				`{"a":1.5,"b":true,"c":{"d":[1,"2",null],"d":[4]}}`, `{"a":9007199254740993,"":1}`, `{"a":2,"t":1773470000}`, `{"a":1e999}`,
			} {
				h.put("d/a", payload)
			}
			for n := range 2100 {
				h.put(fmt.Sprint("d/burst", round), fmt.Sprintf(`{"a":%d}`, n))
			}
			h.put("h/a", "5")
			outputs[i] = h.output()
		}
		assert.Equal(t, outputs[1], outputs[0])
		assert.Equal(t, whole.counts(), sampling.counts())
	}
	assert.NotNil(t, sampling.rules[1].emitter.(*metricEmitter).items[0].sampled)
}
