package engine

import (
	"hash/maphash"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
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
	// first is the rule of that route, which counts the failures of births that no rule reads.
	first *rule
	// online is nil if no Sparkplug rule makes metrics.
	online *onlineGauge
	gaps   atomic.Int64
	seed   maphash.Seed

	// The rest is for the message at hand.
	entity      sparkplug.Entity
	isSparkplug bool
	outcome     sparkplug.Outcome
	// hasBorn is set if it gave a table, and hasReader if it is on the topics of a Sparkplug rule.
	hasBorn, hasReader bool
	// metrics has the key of each of its metrics, with false for backfill. It is made when first needed.
	metrics map[uint64]bool
}

// observe comes before the rules.
func (n *network) observe(msg *message.Message) {
	var topic sparkplug.Topic
	n.hasBorn, n.hasReader, n.metrics = false, false, nil
	if topic, n.isSparkplug = sparkplug.ParseTopic(msg.Topic); n.isSparkplug {
		n.entity, n.outcome = topic.Entity(), n.tracker.Observe(msg, topic)
	}
}

// finish comes after the rules.
func (n *network) finish() {
	switch {
	case n.hasBorn:
		n.endUnborn()
	case n.isSparkplug && !n.hasReader && n.outcome.Err != nil:
		n.reportUnread()
	}
}

// endUnborn ends the held series whose metrics a birth lacks. The others go on, even if their rule has not read the birth.
func (n *network) endUnborn() {
	n.begin(n.entity)
	n.store.EndHolds(func(h series.Held) bool {
		if h.Message == n.run.arrival.Message || n.online.owns(h) {
			return false
		}
		_, isBorn := n.metricKeys()[h.Leaf]
		return !isBorn
	})
	n.store.ExtendHolds()
}

// reportUnread tells of a birth or death that does not decode, where no rule's failure does.
func (n *network) reportUnread() {
	rule, failure := n.first, payloadFailure("decode", n.outcome.Err)
	rule.subject.stats.Failures[failure.Cause].Add(1)
	place, settings := Place{Message: n.run.env.Message, Policy: &rule.stats.Policy, Rule: rule.name}, n.run.tally.settings
	if settings.Observer != nil {
		settings.Observer.Settled(place, Verdict{Failure: failure, Gauges: &rule.subject.stats.Gauges})
	}
	if settings.Explain != nil {
		settings.Explain(Step{Place: place, Failure: failure})
	}
}

// reports tells whether the message has a current value of a metric. One that it leaves out has not changed.
func (n *network) reports(key uint64) bool { return n.metricKeys()[key] }

func (n *network) metricKeys() map[uint64]bool {
	if n.metrics == nil {
		elements, _ := n.tracker.Elements() // With an error there are none.
		n.metrics = make(map[uint64]bool, len(elements))
		for i := range elements {
			key := elements[i].Key()
			n.metrics[key] = n.metrics[key] || !elements[i].Historical()
		}
	}
	return n.metrics
}

// selects reports whether the rule at work is to read the message.
func (n *network) selects(r *run) bool {
	t, rule := &r.tally, r.rule.subject
	switch n.hasReader = true; {
	case !n.isSparkplug:
		t.skip(rule, SkipMismatch, nil)
	case n.outcome.Verdict == sparkplug.Ignore && r.env.Message.Retained:
		t.skip(rule, SkipRetained, nil)
	case n.outcome.Verdict == sparkplug.Ignore || r.env.Message.Payload == "":
		t.skip(rule, SkipNoReading, nil)
	case n.outcome.Verdict == sparkplug.NoBirth:
		t.skip(rule, SkipNoBirth, nil)
	default:
		r.arrival = n.arrivalFrom(n.entity)
		return true
	}
	return false
}

// arrivalFrom gives held series to the node or device, which has several topics.
// It charges them to the node, so that one with devices without end is the first to give way.
func (n *network) arrivalFrom(e sparkplug.Entity) series.Arrival {
	arrival := n.run.arrival
	arrival.Source, arrival.Ageless = maphash.Comparable(n.seed, e), n.tracker.Online(e)
	arrival.Owner = maphash.Comparable(n.seed, sparkplug.Entity{Group: e.Group, Node: e.Node})
	return arrival
}

// walk is for_each over data["metrics"], without the cost of writing and scanning that list.
func (n *network) walk(r *run) *Failure {
	elements, err := n.tracker.Elements()
	if err != nil {
		return payloadFailure("decode", err)
	}
	for i := range elements {
		r.backfill, r.metricKey = elements[i].Historical(), elements[i].Key()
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
func (n *network) begin(e sparkplug.Entity) { n.store.Begin(n.arrivalFrom(e)) }

func (n *network) Born(e sparkplug.Entity, retained bool) {
	n.hasBorn = true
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
