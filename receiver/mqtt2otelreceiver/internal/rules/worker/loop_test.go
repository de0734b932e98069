package worker

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

func TestNestedLoops(t *testing.T) {
	h := start(t, oneRule(`for_each: [data, 'element.value["racks"]', 'element.value["t"]'], where: 'parent.value["off"] == nil',
		attributes: [{key: at, value: 'Concat([parent.parent.key, parent.key, element.key], "/")'}], items: [{name: t}]`))
	assert.Equal(t, lines{"t{at=a/0/0} 1", "t{at=a/0/1} 2", "t{at=c/1/0} 4"},
		h.send("d/a", `{"a":{"racks":[{"t":[1,2]},{}]},"b":{},"c":{"racks":[{"t":[3],"off":true},{"t":4}]}}`))
	assert.Empty(t, h.send("d/a", `{"a":{"racks":[]}}`))
	assert.Equal(t, counts{"skipped r/where": 1, "skipped r/no_elements": 1}, h.counts())
}

func TestOfEqualKeysTheLastCounts(t *testing.T) {
	const payload = `{"a":1,"b":2,"a":3}`
	assert.Equal(t, lines{"b 2", "a 3"}, start(t, oneRule(`items: [{flatten: data}]`)).send("d/a", payload))
	assert.Equal(t, lines{"b 2", "a 3"}, start(t, oneRule(`for_each: data, items: [{name_from: element.key}]`)).send("d/a", payload))
}

func TestLoneObjectFailureNamesAsList(t *testing.T) {
	h := start(t, oneRule(`for_each: data, items: [{name: v, value: 'element.value["v"]'}]`))
	assert.Equal(t, lines{"v 1"}, h.send("d/a", `{"x":{"v":1},"y":2}`))
	assert.Empty(t, h.send("d/b", `[{"w":1}]`))
	assert.Empty(t, h.send("d/c", `{"id":7,"v":1}`))
	blocks := slices.Collect(h.Stats()[0].Blocks())
	require.Len(t, blocks, 2)
	assert.NotContains(t, blocks[0].Why.Reason, "AsList")
	assert.Regexp(t, "for_each.*AsList", blocks[1].Why.Reason)
}

func TestNumericText(t *testing.T) {
	const payload = `{"a":"1.5","b":"on and on","c":2}`
	assert.Equal(t, lines{"c 2"}, start(t, oneRule(`items: [{flatten: data}]`)).send("d/a", payload))
	assert.Equal(t, lines{"a 1.5", "c 2"}, start(t, oneRule(`items: [{flatten: data, numeric_text: true}]`)).send("d/a", payload))
}

func TestBadLookupHidesNoOtherError(t *testing.T) {
	_, err := builtin.Compile(configtest.Rules(t, "lookups: {t: [{from: a, to: [1]}]}\n"+oneRule(`items: [{name: i, value: nope}]`)), program.Settings{})
	assert.ErrorContains(t, err, "lookups")
	assert.ErrorContains(t, err, `item "i": value: `)
}
