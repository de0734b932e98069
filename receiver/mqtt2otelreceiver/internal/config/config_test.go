package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configtest"
)

func TestYAMLAsPeopleTypeIt(t *testing.T) {
	rule := configtest.Rules(t, `
metrics:
  - name: r
    topics: [a/b, 1234, {filter: c, vars: {floor: 2, lit: true}}]
    attributes_from: 'Omit(data, ["a", "b"])'
    where: true
    items: [{name: a, value: 1, unit: 1}, {name: b, value: 2.0}]
`).Metrics[0]
	assert.Equal(t, config.List[config.Topic]{
		{Filter: "a/b"}, {Filter: "1234"}, {Filter: "c", Vars: map[string]config.Text{"floor": "2", "lit": "true"}},
	}, rule.Rule.Topics)
	assert.Equal(t, config.List[config.Expression]{`Omit(data, ["a", "b"])`}, rule.Rule.AttributesFrom)
	assert.Equal(t, config.Expression("true"), rule.Rule.Where)
	assert.Equal(t, config.Shape{Name: "a", Value: "1", Unit: new(config.Text("1"))}, rule.Items[0].Shape)
	assert.Equal(t, config.Expression("2.0"), rule.Items[1].Shape.Value)

	for text, want := range map[string]config.List[config.Expression]{`'[a, b]'`: {"[a, b]"}, `[a, b]`: {"a", "b"}} {
		assert.Equal(t, want, configtest.Rules(t, `logs: [{name: r, for_each: `+text+`}]`).Logs[0].Rule.ForEach)
	}

	lone := configtest.Rules(t, `logs: [{name: r, topics: "a,b/#"}]`).Logs[0].Rule.Topics
	assert.Equal(t, config.List[config.Topic]{{Filter: "a,b/#"}}, lone)
}

func TestYAMLThatWouldBeMisreadIsRefusedByName(t *testing.T) {
	for text, want := range map[string][]string{
		`metrics: [{name: r, items: [{name: i, vaule: 1}]}]`:   {`rule "r"`, `item "i"`, "vaule"},
		`metrics: [{name: r, items: [{name: i, value: [1]}]}]`: {`rule "r"`, `item "i"`, "value", "read a list", "quotes"},
		`logs: [{name: r, for_each: [data, {a: 1}]}]`:          {`rule "r"`, "for_each[1]", "read a map", "quotes"},
		`logs: [{name: r, decode: {fromat: json}}]`:            {`rule "r"`, "fromat"},
		`logs: [{name: r, topics: [{device}]}]`:                {`rule "r"`, "topics[0]", "device"},
		`logs: [{name: r, scope: {version: 1.10}}]`:            {`rule "r"`, "scope.version"},
		`lookups: {t: [{from: 0102, to: x}]}`:                  {"lookups.t[0].from"},
	} {
		_, err := configtest.Load(text)
		for _, part := range want {
			assert.ErrorContains(t, err, part, text)
		}
	}
}
