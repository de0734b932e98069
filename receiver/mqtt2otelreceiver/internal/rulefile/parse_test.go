package rulefile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

func TestNamesThatLookLikeNumbersKeepTheirSpelling(t *testing.T) {
	file, err := Parse("a.yaml", `
lookups:
  map: {0102: 0.5, 0x1F: 007}
  list: [{from: 0102, to: 1}]
  way: {from: 0}
metrics:
  - items: [{value: 010, states: [0x01, 1.50], attributes: [{key: site, literal: 0102}]}]
`)
	require.NoError(t, err)
	assert.Equal(t,
		config.Lookups{"map": {{From: "0102", To: 0.5}, {From: "0x1F", To: "007"}}, "list": {{From: "0102", To: 1}}, "way": {{From: "from", To: 0}}},
		file.Rules.Lookups)
	item := file.Rules.Metrics[0].Items[0]
	assert.EqualValues(t, "010", item.Shape.Value)
	assert.Equal(t, config.List[config.Text]{"0x01", "1.50"}, item.States)
	assert.Equal(t, "0102", item.Shape.Attributes[0].Literal)
}
