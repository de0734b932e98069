package mqtt

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// A new filter is subscribed to before the old one that it replaces is given up, since a gap would lose messages.
// While both stand, some brokers send a message once for each, one copy after the other. With MQTT 5 the new filter
// gets a subscription identifier, which tells such a pair of copies from two messages that only look alike.

const (
	// overlapTime is how long both filters stand. The last message of the old one and the first of the new one look like
	// a pair if they are equal, but they cannot be mistaken for one if this much time lies between them.
	overlapTime = time.Second
	// pairTime is the longest time between the two copies of a message.
	pairTime = overlapTime / 2
	// maxSubscriptionID keeps identifiers to one byte.
	maxSubscriptionID = 127
)

// overlap describes the latest change of filters in which new ones overlapped old ones. It is immutable.
type overlap struct {
	// id is the subscription identifier of fresh.
	id           int
	fresh, stale []string
}

// newOverlap returns nil if no filter of ask overlaps one of stale.
func newOverlap(ask, stale []string, earlier *overlap) *overlap {
	staleSet := topic.NewSet(stale)
	if !slices.ContainsFunc(ask, func(filter string) bool { return len(staleSet.Overlapping(filter)) > 0 }) {
		return nil
	}
	// The stale filters may have an identifier from an earlier process, so counting from 1 would not do.
	id := 1 + rand.IntN(maxSubscriptionID)
	if earlier != nil {
		id = 1 + earlier.id%maxSubscriptionID
	}
	return &overlap{id: id, fresh: ask, stale: stale}
}

// firstOverlapping takes a filter or a topic. It returns an empty text if none of filters overlaps that.
func firstOverlapping(filters []string, other string) string {
	for _, filter := range filters {
		if topic.Overlap(filter, other) {
			return filter
		}
	}
	return ""
}

// lastCopy is the latest message of one QoS.
type lastCopy struct {
	topic, payload string
	received       time.Time
	subscription   int
	// repeats is true if it was equal to the message before it, and paired if it was the second copy of that.
	repeats, paired bool
}

// isSecondCopy reports whether a message is the second copy of the last one, and makes it the last.
func (last *lastCopy) isSecondCopy(in *message.Incoming, o *overlap) bool {
	msg := &in.Message
	repeats := msg.Topic == last.topic && msg.Payload == last.payload && msg.Received.Sub(last.received) < pairTime
	paired := repeats && !last.paired && !msg.Retained && in.SubscriptionID != last.subscription && o.explains(in, last)
	*last = lastCopy{
		topic:        msg.Topic,
		payload:      msg.Payload,
		received:     msg.Received,
		subscription: in.SubscriptionID,
		repeats:      repeats,
		paired:       paired,
	}
	return paired
}

// explains reports whether two equal messages from different subscriptions are copies of one.
func (o *overlap) explains(second *message.Incoming, first *lastCopy) bool {
	fresh := firstOverlapping(o.fresh, first.topic)
	stale := firstOverlapping(o.stale, first.topic)
	if fresh == "" || stale == "" {
		return false
	}
	// In a run of equal messages, only the order shows where a pair starts. mosquitto sends the narrower filter's copy first.
	startsPair := first.repeats && second.SubscriptionID == o.id && topic.Covers(stale, fresh)
	return !startsPair
}
