package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configtest"
)

func TestErrorsNameEachWrongEntry(t *testing.T) {
	_, err := configtest.Load("metrics: [{name: fine}, {name: plugs, items: [{name: power, units: W}]}, {topic: a}]")
	require.EqualError(t, err, `rule "plugs": item "power": has invalid keys: units`+"\nmetrics[2]: has invalid keys: topic")
}

func TestErrorsSayWhatAKeyTakes(t *testing.T) {
	for text, want := range map[string]string{
		"logs: [{name: l, decode: json}]":                        `rule "l": decode: must be a map`,
		"logs: [{name: l, attributes: {a: b}}]":                  `rule "l": attributes: must be a list`,
		"logs: [{name: 5}]":                                      "logs[0].name: must be text; put the value in quotes",
		"metrics: [{name: r, items: [{name: n, buckets: [a]}]}]": `rule "r": item "n": buckets[0]: must be a number`,
		"metrics: [{items: [{optional: yes}]}]":                  "metrics[0].items[0].optional: must be true or false",
		"limits: {series_idle: 30d}":                             "limits.series_idle: must be a duration such as",
		"limits: {series_idle: [1]}":                             "limits.series_idle: must be a duration such as",
		"limits: {payload_size: 4MiB}":                           "limits.payload_size: must be a whole number",
		"discovery: {hommie: {}}":                                "discovery: has invalid keys: hommie",
		"tables: [a]":                                            "tables: must be a map",
		"tables: {a.b: {file: 1}}":                               "tables.a.b.file: must be text",
		"lookups: [a]":                                           "lookups: must be a map",
		"lookups: {l: [{from: 0102, to: 1}]}":                    "lookups.l[0].from: must be text; put the value in quotes",
		"discovery: {homie: {where: [a]}}":                       "discovery.homie.where: expected text",
	} {
		_, err := configtest.Load(text)
		assert.ErrorContains(t, err, want, text)
	}
}
