package worker

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

func TestWorkersShareOneProgram(t *testing.T) {
	compiled := compile(t, `
lookups: {modes: [{from: eco, to: 1}]}
metrics:
  - name: plain
    topics: "d/{device}"
    timestamp: {value: 'data["t"]'}
    resource_attributes: [{key: site, literal: here}]
    items:
      - {flatten: data}
      - {name: mode, value: 'Lookup("modes", data["mode"]) * 2', where: 'IsMatch(topic, "^d/")'}
      - {name: query, value: 'JSONPath("$.list[1]")'}
      - {name: energy, type: total, value: 'data["v"]', hold: 1h}
      - {name: missing, value: 'data["missing"]'}
  - {name: loop, topics: "d/{device}", for_each: 'data["list"]', items: [{name: sizes, type: histogram}]}
  - {name: plant, topics: "spBv1.0/#", decode: {format: sparkplug_b}}
logs: [{name: lines, topics: "d/{device}", decode: {format: regex, pattern: '"mode":"(?P<mode>\w+)"'}, body: 'data["mode"]'}]
traces: [{name: jobs, topics: "d/{device}", span: 'data["v"]', start: "true", end: "true"}]
`, program.Settings{})

	var outputs [2]lines
	var workers sync.WaitGroup
	for i := range outputs {
		workers.Go(func() {
			p := plant{newHarness(compiled, Settings{})}
			outputs[i] = p.bear()
			for n := range 100 {
				payload := fmt.Sprintf(`{"t":%d,"v":%d,"mode":"eco","list":[1,2]}`, p.now.Unix(), n)
				outputs[i] = append(outputs[i], p.send("d/a", payload)...)
				outputs[i] = append(outputs[i], p.publish("g/NDATA/n", report(1, float64(n)))...)
			}
		})
	}
	workers.Wait()
	assert.Equal(t, outputs[0], outputs[1])
	assert.Subset(t, outputs[0], lines{"mode 2", "query 2", "energy 99", "volts 99", "Unspecified eco"})
}

func TestNewWorkerGoesOnWithTheState(t *testing.T) {
	h := start(t, strict+oneRule(`items: [{name: n, type: counter, value: data}]`))
	h.send("d/a", "2")
	h.send("d/b", "?")
	h.Worker = New(h.program, h.state, Settings{})
	assert.Equal(t, lines{"n 5"}, h.send("d/a", "3"))
	assert.Empty(t, h.send("d/b", "1"))
}

func TestSharedGroupRefusesRulesWithState(t *testing.T) {
	check := func(rules string) error { return compile(t, rules, program.Settings{}).CheckSharing("replicas") }
	for item, want := range map[string]string{
		"type: counter":                "temporality: delta",
		"type: histogram":              "temporality: delta",
		"type: total":                  `the total "n"`,
		"type: presence, timeout: 1m":  `the presence "n"`,
		"hold: 1h":                     "remove hold",
		"overrides: [{type: counter}]": "temporality: delta",
	} {
		err := check(oneRule("items: [{name: n, " + item + "}]"))
		assert.ErrorContains(t, err, `shared_group: cannot stand beside rule "r"`)
		assert.ErrorContains(t, err, want)
	}
	assert.NoError(t, check("temporality: delta\n"+oneRule("items: [{name: a}, {name: b, type: counter}, {name: c, type: histogram}]")))
}
