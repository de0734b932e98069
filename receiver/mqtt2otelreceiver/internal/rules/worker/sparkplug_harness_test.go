package worker

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
)

// plant is a harness for Sparkplug nodes. Its lines are sorted, and have no attributes for the node g/n and "@d" for its device d.
type plant struct {
	*harness
}

var shortNames = strings.NewReplacer("{group=g,node=n}", "", "{device=d,group=g,node=n}", "@d", "sparkplug.online", "online")

func startPlant(tb testing.TB, rules string) plant {
	tb.Helper()
	return plant{start(tb, rules)}
}

// plantRule is a metric rule r on all Sparkplug topics.
func plantRule(keys string) string {
	return `metrics: [{name: r, topics: ["spBv1.0/#"], decode: {format: sparkplug_b}, ` + keys + `}]`
}

func shorten(long lines) (short lines) {
	for _, line := range long {
		short = append(short, shortNames.Replace(line))
	}
	slices.Sort(short)
	return short
}

// publish sends metrics one second after the last message, with that time and no seq. The topic lacks its first level.
func (p plant) publish(topic string, metrics ...string) lines {
	return p.deliver(message.Message{
		Topic:   topic,
		Payload: spb.Varint(1, uint64(p.now.Add(time.Second).UnixMilli())) + strings.Join(metrics, ""),
	})
}

func (p plant) deliver(msg message.Message) lines {
	p.now = p.now.Add(time.Second)
	msg.Topic, msg.Received = "spBv1.0/"+msg.Topic, p.now
	p.Process(&msg)
	return shorten(p.output())
}

func (p plant) wait(d time.Duration) lines { return shorten(p.after(d)) }

// bear gives birth to the node, with bdSeq 5 and "volts 1", and to its device, with "amps 2". Both use the alias 1.
func (p plant) bear() lines {
	return append(p.publish("g/NBIRTH/n", spb.BdSeq(5), declare("volts", 1, 1)), p.publish("g/DBIRTH/n/d", declare("amps", 1, 2))...)
}

func declare(name string, alias int, v float64, more ...string) string {
	return report(alias, v, append(more, spb.Name(name), spb.Type(spb.Double))...)
}

func report(alias int, v float64, more ...string) string {
	return spb.Metric(append(more, spb.Alias(alias), spb.DoubleValue(v))...)
}

func inUnit(unit string) string { return spb.Properties(spb.Unit(unit)) }

// at is a metric's own time, in seconds from epoch.
func at(seconds int) string { return spb.Timestamp(epoch.UnixMilli() + 1000*int64(seconds)) }

const tornPayload = "\x12\x7f"
