package sparkplug

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// plant drives a Tracker and writes down its effects.
type plant struct {
	*Tracker
	tb        testing.TB
	now       time.Time
	effects   []string
	published []byte
}

func newPlant(tb testing.TB, adjust ...func(*Settings)) *plant {
	tb.Helper()
	p := &plant{tb: tb, now: time.UnixMilli(1773480400000)}
	defaults := config.Default()
	settings := Settings{
		Memory: defaults.Limits.SparkplugMemory, MaxSize: defaults.Limits.PayloadSize, MaxDepth: defaults.Limits.PayloadDepth,
		Rebirth: defaults.Sparkplug, Wanted: []string{"spBv1.0/#"}, Subscribed: []string{"spBv1.0/#"}, Effects: p,
	}
	for _, f := range adjust {
		f(&settings)
	}
	p.Tracker = NewTracker(settings)
	return p
}

func withMemory(bytes int) func(*Settings) { return func(s *Settings) { s.Memory = bytes } }

func withRebirth(s *Settings) { s.Rebirth.RequestRebirth = true }

func (p *plant) note(effect string, e Entity) {
	p.effects = append(p.effects, strings.TrimSuffix(fmt.Sprintf("%s %s/%s/%s", effect, e.Group, e.Node, e.Device), "/"))
}

func (p *plant) Born(e Entity, retained bool) {
	p.note(map[bool]string{false: "born", true: "retained"}[retained], e)
}
func (p *plant) Alive(e Entity)        { p.note("alive", e) }
func (p *plant) AliasesStale(e Entity) { p.note("stale", e) }
func (p *plant) Died(e Entity)         { p.note("died", e) }
func (p *plant) Orphaned(e Entity)     { p.note("orphaned", e) }
func (p *plant) Forgotten(e Entity)    { p.note("forgotten", e) }
func (p *plant) NoBirth(e Entity)      { p.note("no birth", e) }
func (p *plant) Gap()                  { p.effects = append(p.effects, "gap") }

func (p *plant) Publish(topic string, payload []byte) {
	p.effects, p.published = append(p.effects, "publish "+topic), payload
}

// took returns the effects since its last call.
func (p *plant) took() []string {
	effects := p.effects
	p.effects = nil
	return effects
}

// send takes a topic without its first level.
func (p *plant) send(topic, payload string) Outcome {
	return p.observe(&message.Message{Topic: topic, Payload: payload})
}

func (p *plant) sendRetained(topic, payload string) Outcome {
	return p.observe(&message.Message{Topic: topic, Payload: payload, Retained: true})
}

func (p *plant) sendCertificate(topic, payload string) Outcome {
	return p.sendRetained("$sparkplug/certificates/spBv1.0/"+topic, payload)
}

func (p *plant) observe(msg *message.Message) Outcome {
	msg.Received = p.now
	if !strings.HasPrefix(msg.Topic, "$") {
		msg.Topic = "spBv1.0/" + msg.Topic
	}
	topic, ok := ParseTopic(msg.Topic)
	require.True(p.tb, ok, msg.Topic)
	return p.Observe(msg, topic)
}

// read returns some keys of each element of the last message, as JSON with spaces between.
func (p *plant) read(keys ...string) []string {
	elements, err := p.Elements()
	require.NoError(p.tb, err)
	var lines []string
	for i := range elements {
		var parts []string
		for _, key := range keys {
			v, err := elements[i].Get(key, value.NewBudget(0))
			require.NoError(p.tb, err)
			var b value.Builder
			b.Begin(value.List)
			b.Add(v)
			list := b.Value().String()
			parts = append(parts, list[1:len(list)-1])
		}
		lines = append(lines, strings.Join(parts, " "))
	}
	return lines
}

// unnumbered is a payload with no time and no sequence number.
func unnumbered(metrics ...string) string { return strings.Join(metrics, "") }

func declare(name string, alias int, more ...string) string {
	return spb.Metric(spb.Name(name), spb.Alias(alias), spb.Type(spb.Int32), spb.IntValue(0), strings.Join(more, ""))
}

func report(alias int, v uint32, more ...string) string {
	return spb.Metric(spb.Alias(alias), spb.IntValue(v), strings.Join(more, ""))
}

// tags declares metrics with the names and properties that a PLC's have.
func tags(count int) string {
	var metrics strings.Builder
	for i := range count {
		metrics.WriteString(declare(fmt.Sprintf("Packaging/Line %02d/Conveyor %03d/Motor Current", i%20, i), i, spb.Properties(
			spb.Unit([]string{"A", "V", "°C", "rpm", "bar"}[i%5]),
			spb.Property("engLow", spb.Int32, spb.Varint(3, 0)),
			spb.Property("engHigh", spb.Int32, spb.Varint(3, uint64(i%50))))))
	}
	return metrics.String()
}
