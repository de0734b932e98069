package worker

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

const topicTable = `
tables: {meta: {topic: "meta/{id}", key: id}}
metrics:
  - name: r
    topics: ["d/{device}"]
    attributes_from: ['Lookup("meta", captures["device"], nil)']
    items: [{name: v, hold: 1h}]
`

func TestEachMessageIsARow(t *testing.T) {
	for payload, want := range map[string]string{
		`{"id":"a","site":"north","note":"","gone":null}`: "v{site=north} 1",
		`north`:   "v{value=north} 1",
		`"north"`: "v{value=north} 1",
		`007`:     "v{value=007} 1",
		`{"site"`: "v 1",
	} {
		h := start(t, topicTable)
		assert.Empty(t, h.send("meta/a", payload))
		assert.Equal(t, lines{want}, h.send("d/a", "1"), payload)
	}
}

func TestDeviceThatMovesLeavesNoOldSeries(t *testing.T) {
	h := start(t, topicTable)
	later := func(topic, payload string) lines {
		h.now = h.now.Add(time.Second)
		return h.send(topic, payload)
	}
	later("d/a", "1")
	later("d/b", "1")
	later("meta/a", `{"site":"north"}`)
	assert.Equal(t, lines{"v{site=north} 2", "v ended"}, later("d/a", "2"))
	assert.Equal(t, lines{"v{device=b} 2"}, later("d/b", "2"))

	later("meta/a", `{"site":"south"}`)
	saved := h
	h = newHarness(saved.program, Settings{})
	saved.state.All(func(key string, record []byte) { require.NoError(t, h.state.Restore(key, record)) })
	h.now = saved.now
	h.Bind(h.now)
	assert.Equal(t, lines{"v{site=south} 3", "v{site=north} ended"}, later("d/a", "3"))

	later("meta/a", "")
	assert.Equal(t, lines{"v 4", "v{site=south} ended"}, later("d/a", "4"))
}

func TestTablesFromTopicsAreBounded(t *testing.T) {
	h := start(t, "limits: {table_memory: 150}\n"+topicTable)
	h.send("meta/a", "north")
	h.send("meta/b", "south")
	assert.Subset(t, h.counts(), counts{"failures tables.meta//limit": 1})
	h.send("meta/a", "")
	h.send("meta/b", "south")
	assert.Equal(t, lines{"v{device=b,value=south} 1"}, h.send("d/b", "1"))
}

func TestEditedSparkplugRuleKeepsTheBirthsThatItStillNeeds(t *testing.T) {
	p := startPlant(t, ruleOn("g/#"))
	edit := func(pattern string) lines {
		p.Worker = New(compile(t, ruleOn(pattern), program.Settings{}), p.state, Settings{})
		p.Bind(p.now)
		return shorten(p.output())
	}
	p.bear()
	assert.Empty(t, edit("#"))
	assert.Equal(t, lines{"volts 3"}, p.publish("g/NDATA/n", report(1, 3)))
	assert.Len(t, p.publish("other/NBIRTH/n", declare("volts", 1, 1)), 2)
	assert.Equal(t, lines{"amps@d ended", "online ended", "online@d ended", "volts ended"}, edit("other/#"))
}

func TestEditLiftsOnlyItsOwnFilesBlocksAndReplaysOnlyToNewRules(t *testing.T) {
	file := func(name, version, rules string) program.File {
		parsed := configtest.Rules(t, rules)
		return program.File{Name: name, Version: version, Rules: parsed.Inline()}
	}
	kept := file("kept", "1", `metrics: [{name: kept, topics: "+", items: [{name: k}]}]`)
	const edited = `metrics: [{name: edited, topics: "+", items: [{name: n, type: counter, value: data}]}`
	h := newHarness(compile(t, strict, program.Settings{Files: []program.File{kept, file("edited", "1", edited+"]")}}), Settings{})
	h.send("a", "2")
	h.send("bad", "?")

	before := h.program
	after := compile(t, strict, program.Settings{Files: []program.File{
		kept, file("edited", "2", edited+`, {name: added, topics: "+", items: [{name: x}]}]`),
	}})
	h.Worker = New(after, h.state, Settings{})
	h.Bind(h.now)
	h.ExpectReplay(after.FiltersAddedTo(before))
	assert.ElementsMatch(t, lines{"n 5", "x 3"}, h.send("bad", "3"))

	h.Process(&message.Message{Topic: "a", Payload: "7", Retained: true, Replayed: true, Received: h.now})
	assert.Equal(t, lines{"x 7"}, h.output())
}
