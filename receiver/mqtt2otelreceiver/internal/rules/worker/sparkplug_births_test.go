package worker

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug"
	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

var _ state.Part = (*sparkplug.Catalog)(nil)

// numbered is publish with a sequence number.
func (p plant) numbered(topic string, seq int, metrics ...string) lines {
	return p.publish(topic, append(metrics, spb.Varint(3, uint64(seq)))...)
}

func TestSparkplugBirthLiftsTheBlocksOfItsNode(t *testing.T) {
	p := startPlant(t, "error_handling: {retry_after: 0}\n"+plantRule(""))
	p.bear()
	p.publish("g/NDATA/n", tornPayload)
	assert.Empty(t, p.publish("g/NDATA/n", report(1, 2)))
	p.bear()
	assert.Equal(t, lines{"volts 3"}, p.publish("g/NDATA/n", report(1, 3)))
}

func TestSparkplugBirthOfTwelveThousandMetrics(t *testing.T) {
	const count = 12_000
	var birth []string
	for i := range count {
		birth = append(birth, declare(fmt.Sprintf("Packaging/Line %d/Conveyor %d/Motor Current", i%20, i), i, 1, inUnit("A")))
	}
	p := startPlant(t, plantRule(""))
	assert.Len(t, p.publish("g/NBIRTH/n", birth...), count+1)
	assert.Equal(t, lines{"Packaging/Line 19/Conveyor 11999/Motor Current 2 A"}, p.publish("g/NDATA/n", report(count-1, 2)))
	assert.Empty(t, p.counts())
}

func TestSparkplugMissedBirthWithSwappedAliases(t *testing.T) {
	p := startPlant(t, plantRule(""))
	p.numbered("g/NBIRTH/n", 0, declare("temp", 1, 20), declare("pressure", 2, 900))
	for seq := 1; seq <= 10; seq++ {
		p.numbered("g/NDATA/n", seq, report(1, 21))
	}
	assert.Equal(t, lines{"pressure ended", "temp ended"}, p.numbered("g/NDATA/n", 2, report(1, 902)))
	assert.Equal(t, lines{"temp 22"}, p.numbered("g/NDATA/n", 3, report(1, 903), declare("temp", 2, 22)))
	assert.Equal(t, lines{"online 1", "temp 22"}, p.wait(time.Minute))
	assert.Equal(t, counts{"skipped r/no_birth": 1, "skipped r/unknown_metric": 1}, p.counts())

	p.numbered("g/NBIRTH/n", 0, declare("temp", 2, 22), declare("pressure", 1, 903))
	assert.Equal(t, lines{"pressure 904"}, p.numbered("g/NDATA/n", 1, report(1, 904)))
}

func TestSparkplugNodeIsOnlineWhileItsDataFlows(t *testing.T) {
	p := startPlant(t, plantRule(""))
	assert.Equal(t, lines{"online 0"}, p.publish("g/NDEATH/n", spb.BdSeq(5)))
	assert.Equal(t, lines{"online 1"}, p.numbered("g/NDATA/n", 7, report(1, 2)))
	assert.Equal(t, lines{"online 1"}, p.wait(48*time.Hour))
	assert.Equal(t, lines{"online 0"}, p.publish("g/NDEATH/n", spb.BdSeq(6)))
}

func TestSparkplugTwoHundredNodesAreAskedAfterOneRound(t *testing.T) {
	asked := map[string]int{}
	publish := func(topic string, _ []byte) { asked[topic]++ }
	p := plant{startWith(t, "sparkplug: {request_rebirth: true}\n"+plantRule(""), Settings{Publish: publish})}
	for i := range 200 {
		p.Process(&message.Message{Topic: fmt.Sprint("spBv1.0/g/NDATA/n", i), Payload: report(1, 1), Received: p.now})
	}
	p.now = p.now.Add(time.Second)
	p.Tick(p.now, false)
	assert.Len(t, asked, 10, "a request keeps its place while there is no connection")
	for range 19 * time.Second / p.TickInterval() {
		p.wait(p.TickInterval())
	}
	assert.Len(t, asked, 200)
}

func TestSparkplugNamesAreComparedOverTheWholeBirth(t *testing.T) {
	p := startPlant(t, plantRule(""))
	assert.Equal(t, lines{"a b 1", "online 1"}, p.publish("g/NBIRTH/n", declare("a b", 1, 1)))
	assert.Equal(t,
		lines{"a b ended", "a b{group=g,mqtt.name=a b,node=n} 1", "a-b{group=g,mqtt.name=a-b,node=n} 2", "online 1"},
		p.publish("g/NBIRTH/n", declare("a b", 1, 1), declare("a-b", 2, 2)))
	assert.Equal(t, lines{"a-b{group=g,mqtt.name=a-b,node=n} 3"}, p.publish("g/NDATA/n", report(2, 3)))
}

func TestSparkplugNamesThatASuffixWouldMerge(t *testing.T) {
	const total = `type: total, unit_from: 'element.value["unit"]'`
	for _, c := range []struct {
		keys, first, second string
		isMerged            bool
	}{
		{total, "rx", "rx/total", true},
		{total, "total/rx", "rx", true},
		{total, "rx/bytes/total", "rx", true},
		{"unit: W", "power", "power watts", true},
		{"unit: m3/h", "flow m3", "flow", true},
		{"unit: '1'", "ratio/fill", "fill", true},
		{"type: gauge", "rx", "rx/total", false},
		{"unit: kW", "power", "power watts", false},
		{total, "rx", "rx/errors", false},
	} {
		p := startPlant(t, plantRule(`items: [{name_from: 'element.value["name"]', `+c.keys+`}]`))
		p.publish("g/NBIRTH/n", declare(c.first, 1, 1), declare(c.second, 2, 2, inUnit("By")))
		got := p.publish("g/NDATA/n", report(1, 3))
		assert.Equal(t, c.isMerged, strings.Contains(got[0], "mqtt.name="+c.first), "%v gave %s", c, got)
	}
}
