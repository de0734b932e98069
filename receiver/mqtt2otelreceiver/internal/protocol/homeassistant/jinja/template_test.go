package jinja

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

type testPayload struct {
	text     string
	document value.Document
}

func (p *testPayload) Text() string { return p.text }

func (p *testPayload) JSON() *value.Document { return &p.document }

func render(source, payload string) (Result, error) {
	template, err := Compile(source)
	if err != nil {
		return Result{}, err
	}
	p := &testPayload{text: payload}
	_ = p.document.Parse(payload, maxNesting) // Text that is not JSON leaves value_json undefined.
	budget := value.NewBudget(0)
	budget.SetLimit(1 << 20)
	return new(Renderer).Render(template, p, budget)
}

// What a form gives, if that is not its text.
const (
	dummy = "<dummy>"
	fails = "<fails>"
)

// forms has the kinds of template that producers of announcements write.
var forms = []struct{ template, payload, want string }{
	{`{{ value_json["k"] }}`, `{"k": 21.50}`, "21.5"},
	{`{{ value_json.k }}`, `{"k": 1.0}`, "1.0"},
	{`{{ value_json.k }}`, `{"k": 1}`, "1"},
	{`{{ value_json.k }}`, `{"k": true}`, "True"},
	{`{{ value_json.k }}`, `{"k": null}`, "None"},
	{`{{ value_json.k }}`, `{}`, dummy},
	{`{{ value_json.k }}`, `offline`, fails},
	{`{{ value_json.a.b }}`, `{}`, fails},
	{`{{ value_json.a[1].b }} `, `{"a": [0, {"b": 9007199254740993}]}`, "9007199254740993"},
	{`{{ value_json.a.0.1 }}`, `{"a": [[1, 2]]}`, "2"},
	{`{{ value_json.for }}`, `{"for": 3}`, "3"},
	{`{{ value_json["k"] | default('',True) | string | truncate(254, True, '', 0) }}`, `{"k": "single"}`, "single"},
	{`{{ value_json["k"] | default('',True) | string | truncate(4, True, '', 0) }}`, `{"k": "single"}`, "sing"},
	{`{{ value_json["k"] | default('',True) | string | truncate(254, True, '', 0) }}`, `{"k": null}`, ""},
	{`{% if value_json.k %}true{% else %}false{% endif %}`, `{"k": 0}`, "false"},
	{`{% if value_json.k %}true{% else %}false{% endif %}`, `{}`, dummy},
	{`{% set values = {None:None,'heat':'heating'} %}{{ values[value_json.k] }}`, `{"k": "heat"}`, "heating"},
	{`{% set values = {None:None,'heat':'heating'} %}{{ values[value_json.k] }}`, `{"k": null}`, "None"},
	{`{% set value = value_json.k %}{{ value if value in {'a': 1}.keys() else 'off' }}`, `{"k": "b"}`, "off"},
	{`{{ (value_json.value / 99 * 100) | round(0) }}`, `{"value": 50}`, "51"},
	{`{{ {0: "a", 1: "b"}[value_json.value] | default('x') }}`, `{"value": 1}`, "b"},
	{`{{ {0: "a", 1: "b"}[value_json.value] | default('x') }}`, `{"value": 7}`, "x"},
	{`{{ {0: "a", 1: "b"}[value_json.value] | default('x') }}`, `{}`, dummy},
	{`{{'true' if value_json.value else 'false'}}`, `{"value": true}`, "true"},
	{`{{ value|float|round(1) }}`, `21.25`, "21.2"},
	{`{{ value|round(2) }}`, `2.675`, "2.67"},
	{`{{ value|round }}`, `2.5`, "2"},
	{`{{ value|int }}`, `12.9`, "12"},
	{`{{ value|int(base=16) }}`, `0x1A`, "26"},
	{`{{ value|int(0, 16) }}`, `10`, "16"},
	{`{{ value|float }}`, `unavailable`, fails},
	{`{{ value|float(-1) }}`, `unavailable`, "-1"},
	{`{{ (float(value|float) * 3.6) | round(2) }}`, `1.1`, "3.96"},
	{`{{ ((float(value) * 99)|round(0)) + 1 }}`, `1`, "100"},
	{`{{ value_json.k | is_defined }}`, `{}`, fails},
	{`{{ float(value_json.k) * 0.01 | is_defined }}`, `{"k": 250}`, "2.5"},
	{`{{ value_json.k | is_defined | float > 0 }}`, `{"k": 2}`, "True"},
	{`{% if value_json.k > 0.02 -%} on {% else %} off {%- endif %}`, `{"k": 0.01}`, "off"},
	{`{% if value_json.a is not defined and value_json.b is defined -%} {{value_json.b}} {%- endif %}`, `{"b": 4}`, "4"},
	{`{{value_json.k if value_json.k is defined else 0}}`, `{"k": 0}`, "0"},
	{`{{value_json.k if value_json.k is defined else -55}}`, `{}`, dummy},
	{`{{value_json.hc1.k if value_json.hc1 is defined and value_json.hc1.k is defined else 0}}`, `{"hc1": {}}`, dummy},
	{`{{value_json.k if value_json.k is defined}}`, `{}`, dummy},
	{`{{ 0 if value_json.k is not defined else value_json.k }}`, `{}`, dummy},
	{`{{ value_json.k | default(0) | float * 10 }}`, `{}`, dummy},
	{`{{ value_json.get('k', 0) }}`, `{}`, dummy},
	{`{{ value_json.k or 0 }}`, `{}`, dummy},
	{`{{ value_json.k if 'k' in value_json else 0 }}`, `{}`, dummy},
	{`{{ iif(value_json.k == 'open', 'ON', 'OFF') }}`, `{}`, dummy},
	{`{% set x = 0 %}{% if value_json.k is defined %}{% set x = value_json.k %}{% endif %}{{ x }}`, `{}`, dummy},
	{`{{ value_json.a | default(value_json.b) }}`, `{"b": 5}`, "5"},
	{`{% if value_json.a is defined %}A{% elif value_json.b > 1 %}ON{% else %}OFF{% endif %}`, `{"b": 0}`, "OFF"},
	{`{{value_json.a}}_{{value_json.b}}`, `{"a": 1, "b": "x"}`, "1_x"},
	{`{%if "overtemp" in value_json.get("errors",[])%}ON{%else%}OFF{%endif%}`, `{"errors": ["overtemp"]}`, "ON"},
	{`{%if "overtemp" in value_json.get("errors",[])%}ON{%else%}OFF{%endif%}`, `{}`, "OFF"},
	{`{{ value | multiply(0.5) }}{# half #}`, `7`, "3.5"},
	{`{{ value.split(';')[1] | replace(',', '.') }}`, `a;1,5`, "1.5"},
	{`{{ '%.1f' | format(value[2:] | float) }}`, `T=20.26`, "20.3"},
	{`{{ value_json.k | bitwise_and(4) > 0 }}`, `{"k": 6}`, "True"},
	{`{{ {'a': {'b': 1}}.a.b }}`, ``, "1"},
}

func outcomeOf(result Result, err error) string {
	switch {
	case err != nil:
		return fails
	case result.IsDummy:
		return dummy
	}
	return result.Text()
}

func TestFormsThatProducersWrite(t *testing.T) {
	for _, form := range forms {
		assert.Equal(t, form.want, outcomeOf(render(form.template, form.payload)), "%s on %s", form.template, form.payload)
	}
}

func TestHomeAssistantsOwnNames(t *testing.T) {
	for template, want := range map[string]string{
		`{{ value_json.gone | default(this.state) }}`:                                dummy,
		`{{ value_json.gone if value_json.gone is defined else states(entity_id) }}`: dummy,
		`{{ max(value_json.k, 0) }} {{ min([3, value_json.k]) }}`:                    "0 -4",
		`{{ 'Yes' | bool }} {{ 'x' | bool(none) }} {{ value_json.k is is_number }}`:  "True None True",
		`{{ 16 | sqrt }} {{ log(8, 2) }} {{ 1 | add(2) }}`:                           "4.0 3.0 3.0",
		`{{ (value_json.inner | from_json).a }}`:                                     "1",
	} {
		assert.Equal(t, want, outcomeOf(render(template, `{"k": -4, "inner": "{\"a\": 1}"}`)), template)
	}
}

func TestWhatCannotBeRunIsNamed(t *testing.T) {
	for template, want := range map[string]string{
		`{% for x in value_json %}{{ x }}{% endfor %}`: `the tag "for" is not supported`,
		`{% include 'secrets.yaml' %}`:                 `the tag "include" is not supported`,
		`{{ as_timestamp(now()) }}`:                    `the function "as_timestamp" is not supported`,
		`{{ value | timestamp_local }}`:                `the filter "timestamp_local" is not supported`,
		`{{ states.sensor.other.state }}`:              "other entities",
		`{{ value_json.values.a }}`:                    "['values']",
		`{{ value_json.a || 0 }}`:                      `unexpected "|"`,
		`{{ value | round(digits=1) }}`:                `the arguments of "round" do not fit`,
		`{% if value %}on`:                             "ends too early",
		`on{% endif %}`:                                `unexpected "endif"`,
		`{{ value`:                                     "not closed",
		"{{" + strings.Repeat("(", 1000) + "}}":        "nested too deeply",
		strings.Repeat("x", maxTemplateLength+1):       "longer than",
	} {
		_, err := Compile(template)
		assert.ErrorContains(t, err, want)
	}
}

func TestGrowthIsCutOff(t *testing.T) {
	for _, step := range []string{`a ~ a`, `[a, a]`, `a | replace('', a)`, `[a] + [a, a]`, `'%s%s' % (a, a)`} {
		_, err := render(`{% set a = value %}`+strings.Repeat(`{% set a = `+step+` %}`, 100)+`{{ a == a }}`, "payload")
		assert.Error(t, err, step)
	}
}

func TestKeysAreThoseOfTheValue(t *testing.T) {
	for source, want := range map[string][]string{
		`{{ value_json.ENERGY['Power'] }}`:                       {"ENERGY", "Power"},
		`{% if value_json.hc1 %}{{ value_json.hc1.t }}{%endif%}`: {"hc1", "t"},
		`{{ value_json.get('level', 0) }}`:                       {"level"},
		`{{ value }}`:                                            nil,
	} {
		template, err := Compile(source)
		require.NoError(t, err)
		assert.Equal(t, want, template.Keys())
	}
}

func FuzzRender(f *testing.F) {
	for _, form := range forms {
		f.Add(form.template, form.payload)
	}
	f.Fuzz(func(t *testing.T, source, payload string) {
		payload = value.ValidText(payload)
		result, err := render(source, payload)
		if err == nil {
			assert.LessOrEqual(t, len(result.Text()), 64*(maxTextLength+len(payload)))
		}
	})
}
