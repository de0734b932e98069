package worker

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug"
	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

func ruleOn(pattern string) string {
	return `metrics: [{name: r, topics: ["spBv1.0/` + pattern + `"], decode: {format: sparkplug_b}}]`
}

func TestSparkplugSubscribesToBirthsAndDeaths(t *testing.T) {
	for pattern, want := range map[string][]string{
		"{group}/+/{node}/#": {"spBv1.0/+/+/+/#"},
		"g/NDATA/n":          {"spBv1.0/g/NDATA/n", "spBv1.0/g/NBIRTH/n", "spBv1.0/g/NDEATH/n"},
		"g/DDATA/+/d": {
			"spBv1.0/g/DDATA/+/d", "spBv1.0/g/NBIRTH/+", "spBv1.0/g/NDEATH/+", "spBv1.0/g/DBIRTH/+/d",
			"spBv1.0/g/DDEATH/+/d",
		},
	} {
		p := startPlant(t, ruleOn(pattern))
		filters, _ := p.program.PlanSubscriptions()
		assert.ElementsMatch(t, want, filters)
		_, isRouted := p.program.Route("spBv1.0/g/NBIRTH/n")
		assert.True(t, isRouted && p.program.IsOrdered("spBv1.0/g/NBIRTH/n"))
	}
	assert.False(t, start(t, `metrics: [{name: r, topics: ["#"], items: [{name: n}]}]`).program.IsOrdered("spBv1.0/g/NBIRTH/n"))
}

func TestSparkplugConfigErrors(t *testing.T) {
	compile := func(config string, subscriptions ...string) error {
		_, err := builtin.Compile(configtest.Rules(t, config+"\n"+plantRule("")), program.Settings{Subscriptions: subscriptions})
		return err
	}
	assert.NoError(t, compile("", "spBv1.0/g/#"), "subscriptions may narrow a rule")
	assert.ErrorContains(t, compile("", "spBv1.0/g/NDATA/+", "spBv1.0/g/NBIRTH/+"),
		"subscriptions: a Sparkplug rule needs the births and deaths of its nodes; add spBv1.0/g/NDEATH/+")
	assert.ErrorContains(t, compile("limits: {sparkplug_memory: 0}"), "limits.sparkplug_memory")
	assert.ErrorContains(t, compile("sparkplug: {request_rebirth: true, rebirth_interval: 0s}"), "sparkplug.rebirth_interval")
	assert.ErrorContains(t, startPlant(t, plantRule("")).program.CheckSharing("replicas"), `shared_group: cannot stand beside rule "r"`)
}

func TestSparkplugGapsCountOnlyWhereAllIsSubscribed(t *testing.T) {
	for pattern, want := range map[string]int64{"#": 1, "g/+/n/#": 1, "g/+/n": 0} {
		p := startPlant(t, ruleOn(pattern))
		p.deliver(message.Message{Topic: "g/NBIRTH/n", Payload: spb.Payload(0, 255, declare("volts", 1, 1))})
		p.deliver(message.Message{Topic: "g/NDATA/n", Payload: spb.Payload(0, 0, report(1, 2))})
		assert.Equal(t, lines{"volts 3"}, p.deliver(message.Message{Topic: "g/NDATA/n", Payload: spb.Payload(0, 2, report(1, 3))}))
		assert.Equal(t, want, p.state.Catalogs[sparkplug.Format].(*sparkplug.Catalog).SequenceGaps(), pattern)
	}
}

func TestSparkplugRebirthRequests(t *testing.T) {
	for config, want := range map[string]lines{
		"":                                   nil,
		"sparkplug: {request_rebirth: true}": {"spBv1.0/g/NCMD/n"},
		"sparkplug: {request_rebirth: true, rebirth_interval: 2s}": {"spBv1.0/g/NCMD/n", "spBv1.0/g/NCMD/n"},
	} {
		var published lines
		publish := func(topic string, _ []byte) { published = append(published, topic) }
		p := plant{startWith(t, config+"\n"+plantRule(""), Settings{Publish: publish})}
		for range 3 {
			p.publish("g/DDATA/n/d", report(1, 1))
		}
		assert.Equal(t, want, published, config)
	}
}

func TestSparkplugLostBirthLeavesNoTable(t *testing.T) {
	p := startPlant(t, plantRule(""))
	p.bear()
	p.Lost("spBv1.0/g/DDATA/n/d", p.now)
	assert.Empty(t, p.output())
	p.Lost("spBv1.0/g/DBIRTH/n/d", p.now)
	assert.Equal(t, lines{"amps@d ended", "online@d ended"}, shorten(p.output()))
	assert.Empty(t, p.publish("g/DDATA/n/d", report(1, 3)))
	assert.Equal(t, lines{"volts 3"}, p.publish("g/NDATA/n", report(1, 3)))
}

func TestSparkplugTablesOutlastAReconnect(t *testing.T) {
	p := startPlant(t, plantRule(""))
	p.bear()
	p.now = p.now.Add(time.Hour)
	p.Tick(p.now, false)
	assert.Empty(t, p.output())
	assert.Equal(t, lines{"amps@d 3"}, p.publish("g/DDATA/n/d", report(1, 3)))
	assert.Equal(t, lines{"online 1", "online@d 1", "volts 1"}, p.wait(time.Second))
}
