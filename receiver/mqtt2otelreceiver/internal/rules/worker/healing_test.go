package worker

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
)

const (
	oneItem = `items: [{name: v, value: 'data["v"]'}]`
	good    = `{"v":1}`
	torn    = `{"v":`
)

// repeat sends a payload several times, with a pause before each, and returns the number of points.
func (h *harness) repeat(times int, pause time.Duration, topic, payload string) (points int) {
	for range times {
		h.now = h.now.Add(pause)
		points += len(h.send(topic, payload))
	}
	return points
}

func TestTornMessageCostsOnlyItself(t *testing.T) {
	h := start(t, oneRule(oneItem))
	for range 100 {
		h.send("d/a", torn)
		assert.Equal(t, lines{"v 1"}, h.send("d/a", good), "each new block starts with a full allowance")
	}
	assert.Equal(t, counts{"failures r//decode": 100}, h.counts())
}

func TestFleetDeliversEveryHealthyReading(t *testing.T) {
	const devices = 1000
	for name, isFaulty := range map[string]func(device int) bool{
		"one in a hundred": func(device int) bool { return device%100 == 7 },
		"thirty in a row":  func(device int) bool { return device >= 500 && device < 530 },
	} {
		for _, fault := range []string{torn, `{"other":1}`} {
			h := start(t, oneRule(oneItem))
			random := rand.New(rand.NewPCG(1, 2))
			healthy, delivered := 0, 0
			for range 20 {
				// All devices report at the same instant, so no allowance refills within a round.
				h.now = h.now.Add(10 * time.Minute)
				for device := range devices {
					payload := fault
					if !isFaulty(device) && random.IntN(1000) > 0 {
						payload = good
						healthy++
					}
					h.put(fmt.Sprint("d/", device), payload)
				}
				delivered += len(h.output())
			}
			assert.Equal(t, healthy, delivered, name, fault)
		}
	}
}

func TestTopicThatKeepsFailingIsHardlyRun(t *testing.T) {
	h := start(t, oneRule(oneItem))
	h.repeat(10_000, time.Second/2000, "d/a", torn)
	assert.InDelta(t, 20, h.counts()["failures r//decode"], 10)
	assert.Equal(t, 1, h.repeat(1, time.Second, "d/a", good))
}

func TestBadRunInABacklogCostsAtMostAsManyGoodMessages(t *testing.T) {
	for _, bad := range []int{1, 3, 4, 5, 10, 100, 1000} {
		h := start(t, oneRule(oneItem))
		h.repeat(bad, 0, "d/a", torn)
		lost := 2000 - h.repeat(2000, 0, "d/a", good)
		assert.LessOrEqual(t, lost, bad)
		assert.Equal(t, bad > 3, h.counts()["skipped r/blocked"] > 0, "a block has three tries")
	}
}

func TestMessageThatAnItemPassesOverUsesNoTry(t *testing.T) {
	h := start(t, oneRule(`items: [{name: v, value: 'data["v"]', where: 'data["kind"] == "v"'}]`))
	h.send("d/a", `{"kind":"v"}`)
	h.repeat(50, 0, "d/a", `{"kind":"other"}`)
	assert.Equal(t, lines{"v 1"}, h.send("d/a", `{"kind":"v","v":1}`))
}

func TestDeactivationNeedsFourTopicsInARow(t *testing.T) {
	h := start(t, oneRule(oneItem))
	for i := range 9 {
		h.send(fmt.Sprint("d/", i), torn)
		if i%3 == 2 {
			h.send("d/a", good)
		}
	}
	for i := range 10 {
		h.Process(&message.Message{Topic: fmt.Sprint("d/retained", i), Payload: "offline!", Retained: true, Received: h.now})
	}
	assert.NotContains(t, h.counts(), "deactivated r/")

	for i := range 4 {
		h.send(fmt.Sprint("d/row", i), torn)
	}
	assert.Subset(t, h.counts(), counts{"deactivated r/": 1, "blocked r/": 23})

	assert.Equal(t, lines{"v 1"}, h.send("d/a", good))
	for i := range 4 {
		h.send(fmt.Sprint("d/row", i), torn)
	}
	assert.Subset(t, h.counts(), counts{"blocked r/": 23})
	assert.NotContains(t, h.counts(), "deactivated r/", "topics that are still blocked do not count again")
}

func TestDeactivatedRuleIsTriedAHundredTimesASecond(t *testing.T) {
	h := start(t, oneRule(oneItem))
	for i := range 30_000 {
		h.now = h.now.Add(time.Second / 10_000)
		h.put(fmt.Sprint("d/", i), torn)
	}
	assert.InDelta(t, 4+100+300, h.counts()["failures r//decode"], 15)
}

func TestFloodOnOneTopicLeavesTheTriesOfADeactivatedRuleToOthers(t *testing.T) {
	h := start(t, oneRule(oneItem))
	for i := range 4 {
		h.send(fmt.Sprint("d/", i), torn)
	}
	h.repeat(10_000, 0, "d/flood", torn)
	assert.Equal(t, lines{"v 1"}, h.send("d/a", good))
}

func TestFailuresEndNoHeldValue(t *testing.T) {
	h := start(t, strict+oneRule(`items: [
		{name: v, value: 'data["v"]', hold: 1h},
		{name: firmware, type: info, hold: 1h, attributes: [{key: version, value: 'data["fw"]'}]}]`))
	h.send("d/a", `{"v":1,"fw":"x"}`)
	assert.Empty(t, h.send("d/a", `{}`), "the items fail")
	assert.Empty(t, h.send("d/a", `{"v":2,"fw":"y"}`), "the items are blocked")
	for i := range 4 {
		assert.Empty(t, h.send(fmt.Sprint("d/", i), torn))
	}
	assert.Contains(t, h.counts(), "deactivated r/")
	assert.Equal(t, lines{"v 1", "firmware{version=x} 1"}, h.after(30*time.Second))
}

func TestMessageThatFailsCountsForPresence(t *testing.T) {
	const items = `items: [{name: v, value: 'data["v"]'}, {name: present, type: presence, timeout: 10s}]`
	for _, rules := range []string{oneRule(items), strict + oneRule(`timestamp: {value: 'data["t"]'}, `+items)} {
		h := start(t, rules)
		for range 6 {
			assert.Equal(t, lines{"present 1"}, h.send("d/a", torn))
			assert.Empty(t, h.after(9*time.Second))
		}
		assert.Equal(t, lines{"present 0"}, h.after(time.Second))
	}
}

func TestMessageThatFailsRenewsTheOnlyPresenceOfItsTopic(t *testing.T) {
	h := start(t, strict+oneRule(`attributes: [{key: id, value: 'data["id"]'}], items: [{name: present, type: presence, timeout: 10s}]`))
	h.send("d/a", `{"id":1}`)
	h.send("d/gateway", `{"id":2}`)
	h.send("d/gateway", `{"id":3}`)
	assert.Empty(t, h.after(9*time.Second))
	h.send("d/a", `{}`)
	h.send("d/gateway", torn)
	assert.Equal(t, lines{"present{device=gateway,id=2} 0", "present{device=gateway,id=3} 0"}, h.after(9*time.Second))
	assert.Equal(t, lines{"present{id=1} 0"}, h.after(time.Second))
	assert.Equal(t, lines{"present{id=1} 1"}, h.send("d/a", torn))
}

func TestBodyThatGivesNothingNeverFallsBackToThePayload(t *testing.T) {
	h := start(t, strict+`logs: [{name: r, topics: "d/+", decode: {format: json}, body: 'data["msg"]'}]`)
	assert.Equal(t, lines{"Unspecified "}, h.send("d/null", `{"msg":null,"password":"secret"}`))
	for i := range 5 {
		assert.Equal(t, lines{"Unspecified "}, h.send(fmt.Sprint("d/", i), `{"password":"secret"}`))
	}
	assert.Equal(t, lines{"Unspecified "}, h.send("d/a", `{"msg":"hi","password":"secret"}`), "the body is deactivated")
}

func TestBirthLiftsTheBlocksOfItsNode(t *testing.T) {
	p := startPlant(t, strict+plantRule(""))
	p.bear()
	p.deliver(message.Message{Topic: "g/NDATA/n", Payload: tornPayload})
	assert.Empty(t, p.publish("g/NDATA/n", report(1, 2)))
	p.publish("g/NBIRTH/n", spb.BdSeq(6), declare("volts", 1, 1))
	assert.Equal(t, lines{"volts 3"}, p.publish("g/NDATA/n", report(1, 3)))
}
