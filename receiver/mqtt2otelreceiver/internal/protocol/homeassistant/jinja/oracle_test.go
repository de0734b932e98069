package jinja

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// grammar has the ways to write each placeholder. E is an expression, and A one that needs no brackets.
var grammar = map[string][]string{
	"<T>": {
		"{{ <E> }}", "{{<E>}}", "{{ <E> }}_{{- <E> }}", "{% if <E> %} on {% elif <E> -%} {{ <E> }} {%- else %}off{% endif %}",
		"{% set x = <E> %}{{ x }}/{{ (<E>) if x is defined }}",
	},
	"<E>": {
		"<A>", "<A>", "<A> | <F>", "<A> | <F> | <F>", "<N> <O> <N>", "<N> <O> <N> <O> <N> | <F>", "<A> <O> <A>", "-<N> | <F>",
		"<A> <C> <A>", "<N> <C> <N> <C> <N>", "<A> in [<E>, <E>]", "'a' in <A>", "<A> not in (1, 'on')", "<A> is <S>", "<A> is not <S>",
		"<E> and <E>", "<E> or <E>", "not <A>", "<A> if <A> else <E>", "<A> if <A>", "(<N> <O> <N>) | round(2)", "<N> % 7", "<N> ** 2",
	},
	"<A>": {
		"<N>", "<N>", "(<E>)", "value", "'on'", "\"12\"", "''", "none", "true", "value_json.s", "value_json.digits", "value_json.nil",
		"value_json.gone", "value_json.gone.deeper", "value_json.m.gone", "value_json.l[5]", "value_json.get('gone', <N>)",
		"value_json.m.get('a')", "{0: 'a', 1: 'b', none: 2}[<A>]", "value_json.s[1:]", "value_json.s.split('n')[-1]", "float(<E>)",
		"int(<E>, 7)", "iif(<E>, 1, 'no')", "(value_json.l | <L>)",
	},
	"<N>": {
		"0", "1", "3", "100", "0.5", "2.675", "1e3", "0x10", "value_json.i", "value_json['f']", "value_json.zero", "value_json.yes",
		"value_json.l[-1]", "value_json.m.a", "(<N> <O> <N>)",
	},
	"<O>": {"+", "-", "*", "/", "//", "~"},
	"<C>": {"==", "!=", "<", "<=", ">", ">="},
	"<F>": {
		"float", "float(0)", "int", "int(default=-1)", "int(0, 16)", "round", "round(1)", "round(1, 'floor')", "round(0, 'ceil', 9)",
		"round(1, 'half')", "abs", "default('x')", "default(5, true)", "string", "is_defined", "multiply(0.1)", "lower", "upper", "trim",
		"length", "replace('1', '22')", "string | truncate(3, true, '', 0)", "capitalize",
	},
	"<L>": {"sum", "min", "max", "first", "last", "count", "join(',')"},
	"<S>": {"defined", "undefined", "none", "number", "string", "mapping", "boolean", "integer", "float", "true", "iterable"},
}

var placeholder = regexp.MustCompile(`<[A-Z]>`)

func expand(random *rand.Rand, form string, depth int) string {
	return placeholder.ReplaceAllStringFunc(form, func(name string) string {
		choices := grammar[name]
		if depth > 4 {
			// The first choices lead to an end.
			choices = choices[:2]
		}
		return expand(random, choices[random.IntN(len(choices))], depth+1)
	})
}

var payloads = []string{
	`{"i": 42, "f": -3.25, "zero": 0, "yes": true, "s": " On ", "digits": "17.5", "nil": null, "l": [4, 1.5, 9], "m": {"a": 2.0}}`,
	`{"i": -7, "f": 0.00001, "zero": 0.0, "yes": false, "s": "banana", "digits": "1f", "nil": null, "l": [3], "m": {"a": 1250}}`,
	`{"i": 1, "f": 21.5, "zero": 0, "yes": true, "s": "", "digits": "8", "l": [0, -2], "m": {"a": 0.1}}`,
	`12.5`,
	`ON`,
}

type oracleCase struct {
	Template string `json:"template"`
	Payload  string `json:"payload"`
}

// askJinja2 returns nil for each case that fails.
func askJinja2(t *testing.T, cases []oracleCase) []*string {
	t.Helper()
	python := ""
	for _, candidate := range []string{"/usr/bin/python3", "python3"} {
		if exec.Command(candidate, "-c", "import jinja2").Run() == nil {
			python = candidate
			break
		}
	}
	if python == "" {
		t.Skip("this test needs Python with Jinja2, such as Debian's python3-jinja2")
	}
	var input bytes.Buffer
	for _, c := range cases {
		require.NoError(t, json.NewEncoder(&input).Encode(c))
	}
	command := exec.Command(python, "-W", "ignore", "testdata/oracle.py")
	command.Stdin = &input
	command.Stderr = os.Stderr
	output, err := command.Output()
	require.NoError(t, err)
	answers := make([]*string, len(cases))
	decoder := json.NewDecoder(bytes.NewReader(output))
	for i := range answers {
		require.NoError(t, decoder.Decode(&answers[i]))
	}
	return answers
}

func TestAgreesWithJinja2(t *testing.T) {
	var cases []oracleCase
	for _, form := range forms {
		cases = append(cases, oracleCase{form.template, form.payload})
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1200 {
		cases = append(cases, oracleCase{expand(random, "<T>", 0), payloads[random.IntN(len(payloads))]})
	}
	rendered := 0
	for i, want := range askJinja2(t, cases) {
		result, err := render(cases[i].Template, cases[i].Payload)
		if want == nil {
			assert.Error(t, err, "%+v gave %q", cases[i], result.Text())
		} else if assert.NoError(t, err, "%+v should give %q", cases[i], *want) {
			rendered++
			assert.Equal(t, *want, result.Text(), "%+v", cases[i])
		}
	}
	assert.Greater(t, rendered, len(cases)/3, "too few templates are valid for the comparison to mean much")
}
