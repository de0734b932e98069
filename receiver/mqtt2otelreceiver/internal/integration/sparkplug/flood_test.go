//go:build integration

package sparkplug

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

const (
	oneFilter = `"spBv1.0/#"`
	// twoFilters would have births and data take turns in a full buffer, if order were kept only within a topic.
	twoFilters = `"spBv1.0/g/NDATA/+", "spBv1.0/g/NBIRTH/+"`
	// floodRule has an item that is not held, so each message gives exactly one point.
	floodRule = `metrics: [{name: plant, topics: [%s], decode: {format: sparkplug_b}, items: [{name_from: 'element.value["name"]'}]}]`
)

// shiftingNode gives its one alias a new name at each birth. Each value is the number of the birth that it belongs to.
type shiftingNode struct {
	*testenv.Publisher
	start        int64
	births, sent int
}

// flood starts a plant whose backend is down, so that messages wait in the receiver.
func flood(t *testing.T, filters, limits string) (*plant, *shiftingNode) {
	t.Helper()
	t.Parallel()
	p := newPlant(t, "max_queued_messages 0")
	p.collect(fmt.Sprintf(floodRule, filters), "limits: {"+limits+"}", "error_backoff: {initial_interval: 100ms, max_interval: 200ms}")
	p.sink.Stop()
	return p, &shiftingNode{Publisher: testenv.NewPublisher(t, p.broker.Addr), start: time.Now().Add(-time.Hour).UnixMilli()}
}

func (n *shiftingNode) birth(qos byte) message.Message {
	n.births++
	// A birth is the larger, so it does not fit where data did not.
	return n.message("NBIRTH", qos, 600, spb.Name(fmt.Sprint("birth ", n.births)), spb.Type(spb.Int32))
}

func (n *shiftingNode) data() message.Message { return n.message("NDATA", 0, 300) }

func (n *shiftingNode) message(typ string, qos byte, padding int, fields ...string) message.Message {
	n.sent++
	metric := spb.Metric(append(fields, spb.Alias(1), spb.IntValue(uint32(n.births)))...)
	body := spb.Nested(5, strings.Repeat(" ", padding))
	return message.Message{
		Topic: "spBv1.0/g/" + typ + "/n", QoS: qos,
		Payload: spb.Payload(n.start+int64(n.sent), n.sent%256, metric) + body,
	}
}

// sendRounds sends a birth and then data, again and again.
func (n *shiftingNode) sendRounds(rounds, perRound int, birthQoS byte) {
	n.SendEach(rounds*perRound, func(i int) message.Message {
		if i%perRound == 0 {
			return n.birth(birthQoS)
		}
		return n.data()
	})
}

// settle waits until each message was read, skipped or dropped, checks the name of each value, and returns how many were read.
func (p *plant) settle(n *shiftingNode) (read int) {
	p.t.Helper()
	var points []testenv.Point
	testenv.Wait(p.t, "every message", func() bool {
		points = points[:0]
		for _, point := range testenv.Points(p.sink.Metrics()) {
			if point.Name != "sparkplug.online" {
				points = append(points, point)
			}
		}
		return len(points)+int(p.collector.Metric("skipped", "reason=no_birth")+p.collector.Metric("messages_dropped")) >= n.sent
	})
	for _, point := range points {
		require.Equal(p.t, fmt.Sprint("birth ", point.Value), point.Name, "a value has a wrong name")
	}
	return len(points)
}

func TestDataNeverOvertakesItsBirth(t *testing.T) {
	for _, birthQoS := range []byte{0, 1} {
		t.Run(fmt.Sprint("births at QoS ", birthQoS), func(t *testing.T) {
			p, node := flood(t, twoFilters, "")
			node.sendRounds(15, 2000, birthQoS)
			testenv.Wait(t, "a backlog", func() bool { return p.collector.Metric("buffer_bytes") > 8<<20 })
			p.sink.Start()
			assert.Equal(t, node.sent, p.settle(node))
		})
	}
}

func TestADroppedBirthLeavesNoTable(t *testing.T) {
	for _, limit := range []string{"qos0_memory", "buffer_memory"} {
		t.Run(limit, func(t *testing.T) {
			p, node := flood(t, oneFilter, limit+": 2000000")
			node.sendRounds(1, 10_000, 0)
			node.Send(node.birth(0))
			p.collector.WaitMetric(float64(node.sent), "messages_received")
			require.Positive(t, p.collector.Metric("messages_dropped", "reason="+limit))
			p.sink.Start()
			read := p.settle(node)

			node.Send(node.data(), node.data())
			assert.Equal(t, read, p.settle(node))
			assert.Equal(t, 2.0, p.collector.Metric("skipped", "reason=no_birth"))
			node.sendRounds(1, 2, 0)
			assert.Equal(t, read+2, p.settle(node), "the next birth mends it")
		})
	}
}

func TestABirthPastThePayloadSizeLeavesNoTable(t *testing.T) {
	p, node := flood(t, oneFilter, "payload_size: 1000")
	node.sendRounds(1, 100, 0)
	huge := node.birth(0)
	huge.Payload += spb.Nested(5, strings.Repeat(" ", 1000))
	node.Send(huge, node.data(), node.data(), node.birth(0), node.data())
	p.sink.Start()
	assert.Equal(t, 102, p.settle(node), "what came before the lost birth is still read")
	assert.Equal(t, 2.0, p.collector.Metric("skipped", "reason=no_birth"))
}
