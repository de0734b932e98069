package engine

import (
	"hash/maphash"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode/sparkplug"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

// entityLevels are the attributes that name a node or device, with their levels in its topics.
var entityLevels = [...]struct {
	key   string
	level int
}{{"group", 1}, {"node", 3}, {"device", 4}}

// network is what the Sparkplug rules of a receiver share: the nodes and devices, and their messages' decoding.
// It implements sparkplug.Effects.
type network struct {
	run     *run
	store   *series.Store
	tracker *sparkplug.Tracker
	// consumer is the route that is charged for messages that only the tracker reads.
	consumer int
	// online is nil if no Sparkplug rule makes metrics.
	online *onlineGauge
	gaps   atomic.Int64
	seed   maphash.Seed

	// The rest is for the message at hand.
	entity         sparkplug.Entity
	isSparkplug    bool
	outcome        sparkplug.Outcome
	wasBornJustNow bool
}

// observe comes before the rules.
func (n *network) observe(msg *message.Message) {
	var topic sparkplug.Topic
	n.wasBornJustNow = false
	if topic, n.isSparkplug = sparkplug.ParseTopic(msg.Topic); n.isSparkplug {
		n.entity, n.outcome = topic.Entity(), n.tracker.Observe(msg, topic)
	}
}

// finish comes after the rules, and ends the held series that a birth has not given again.
func (n *network) finish() {
	if n.wasBornJustNow {
		n.begin(n.entity)
		n.store.EndHolds(func(h series.Held) bool { return h.Message != n.run.arrival.Message && !n.online.owns(h) })
	}
}

// selects reports whether the rule at work is to read the message.
func (n *network) selects(r *run) bool {
	t, rule := &r.tally, r.rule.subject
	switch {
	case !n.isSparkplug || n.outcome.Verdict == sparkplug.Ignore:
		t.skip(rule, SkipMismatch, nil)
	case r.env.Message.Payload == "":
		t.skip(rule, SkipNoReading, nil)
	case n.outcome.Verdict == sparkplug.NoBirth:
		t.skip(rule, SkipNoBirth, nil)
	default:
		// One node or device has several topics, and its held series belong to all of them.
		r.arrival.Source, r.arrival.Ageless = n.source(n.entity), n.tracker.Online(n.entity)
		return true
	}
	return false
}

func (n *network) source(e sparkplug.Entity) uint64 { return maphash.Comparable(n.seed, e) }

// walk is for_each over data["metrics"], without the cost of writing and scanning that list.
func (n *network) walk(r *run) *Failure {
	elements, err := n.tracker.Elements()
	if err != nil {
		return payloadFailure("decode", err)
	}
	for i := range elements {
		r.backfill = elements[i].Historical()
		if failure := r.enter(expr.Element{Key: value.NewInt(int64(i)), Record: &elements[i]}); failure != nil {
			return failure
		}
	}
	return nil
}

func (n *network) countUnknown(t *tally) {
	for range n.outcome.Unknown {
		t.skip(t.rule.subject, SkipUnknownMetric, nil)
	}
}

// putEntity adds the attributes of a node or device, but for the levels that skip chooses.
func putEntity(set attribute.Set, e sparkplug.Entity, skip func(level int) bool) attribute.Set {
	for i, name := range [...]string{e.Group, e.Node, e.Device} {
		if at := entityLevels[i]; name != "" && !skip(at.level) {
			set = set.Put(at.key, value.NewText(value.ValidText(name)))
		}
	}
	return set
}

// begin has the store work on the series of a node or device.
func (n *network) begin(e sparkplug.Entity) {
	n.store.Begin(series.Arrival{Message: n.run.arrival.Message, Time: n.run.arrival.Time, Source: n.source(e), Ageless: n.tracker.Online(e)})
}

func (n *network) Born(e sparkplug.Entity, retained bool) {
	n.wasBornJustNow = true
	if n.begin(e); !retained {
		n.online.set(e, 1, false)
	}
}

func (n *network) Died(e sparkplug.Entity) {
	n.begin(e)
	n.store.EndHolds(func(h series.Held) bool { return !n.online.owns(h) })
	n.online.set(e, 0, false)
}

// Orphaned waits for the next repeat, since the device's own birth most often follows at once.
func (n *network) Orphaned(e sparkplug.Entity) {
	n.begin(e)
	n.store.LapseHolds()
	n.online.set(e, 0, true)
}

func (n *network) Forgotten(e sparkplug.Entity) {
	n.begin(e)
	n.store.EndHolds(func(series.Held) bool { return true })
}

func (n *network) Gap() { n.gaps.Add(1) }

func (n *network) NoBirth(sparkplug.Entity) {
	if observer := n.run.tally.settings.Observer; observer != nil {
		observer.BirthMissed(n.run.env.Message)
	}
}

func (n *network) Publish(topic string, payload []byte) {
	if publish := n.run.tally.settings.Publish; publish != nil {
		publish(topic, payload)
	}
}

// IsOrdered reports whether a topic is among those whose messages must not overtake each other.
func (e *Engine) IsOrdered(topic string) bool {
	if e.network == nil {
		return false
	}
	_, isSparkplug := sparkplug.ParseTopic(topic)
	return isSparkplug
}

// Lost takes note that an ordered message was dropped at a time. An empty topic stands for any. Its output waits for Flush.
func (e *Engine) Lost(topic string, now time.Time) {
	if e.network != nil {
		e.journals.CreditNone()
		e.run.arrival.Time = pcommon.NewTimestampFromTime(now)
		e.network.tracker.Lost(topic)
	}
}

// SequenceGaps returns the number of gaps in the sequence numbers of Sparkplug nodes.
func (e *Engine) SequenceGaps() int64 {
	if e.network == nil {
		return 0
	}
	return e.network.gaps.Load()
}
