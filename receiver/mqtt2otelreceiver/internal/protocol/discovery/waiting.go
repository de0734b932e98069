package discovery

import (
	"container/list"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

const (
	maxWaitingSize = 4 << 10
	waitingTime    = 5 * time.Minute
	// waitingOverhead is the memory of a waiting value beside its topic and payload.
	waitingOverhead = 200
	// maxSearched bounds the values among which a filter with wildcards looks for its own.
	maxSearched = 4096
)

// waitingRoom keeps the last message of each topic for a while, since an announcement of it may follow. It is never saved.
//
// It takes messages that are not marked as retained too. A broker clears that mark for a client that is already subscribed.
type waitingRoom struct {
	byTopic map[string]*waitingValue
	// order has a *waitingValue for each, the oldest first.
	order             list.List
	memory, maxMemory int
}

type waitingValue struct {
	topic      string
	payload    []byte
	at         time.Time
	isRetained bool
	place      *list.Element
}

func (v *waitingValue) size() int { return waitingOverhead + len(v.topic) + cap(v.payload) }

func (w *waitingRoom) put(msg *message.Message, at time.Time) {
	v := w.byTopic[msg.Topic]
	if msg.Payload == "" || len(msg.Payload) > maxWaitingSize {
		if v != nil {
			w.remove(v)
		}
		return
	}
	if v == nil {
		v = &waitingValue{topic: strings.Clone(msg.Topic)}
		v.place = w.order.PushBack(v)
		w.byTopic[v.topic] = v
	} else {
		w.order.MoveToBack(v.place)
		w.memory -= v.size()
	}
	v.payload = append(v.payload[:0], msg.Payload...)
	v.at = at
	v.isRetained = msg.Retained
	w.memory += v.size()
	for w.memory > w.maxMemory {
		w.remove(w.oldest())
	}
}

func (w *waitingRoom) oldest() *waitingValue { return w.order.Front().Value.(*waitingValue) }

func (w *waitingRoom) remove(v *waitingValue) {
	w.order.Remove(v.place)
	delete(w.byTopic, v.topic)
	w.memory -= v.size()
}

func (w *waitingRoom) expire(now time.Time) {
	for w.order.Len() > 0 && now.Sub(w.oldest().at) > waitingTime {
		w.remove(w.oldest())
	}
}

// get returns the newest value that fits a filter, or nil.
func (w *waitingRoom) get(filter string, now time.Time) *waitingValue {
	w.expire(now)
	if !hasWildcard(filter) {
		return w.byTopic[filter]
	}
	// The levels after the last wildcard rule out most topics at little cost.
	end := filter[strings.LastIndexAny(filter, "+#")+1:]
	place := w.order.Back()
	for range min(w.order.Len(), maxSearched) {
		v := place.Value.(*waitingValue)
		if strings.HasSuffix(v.topic, end) && topic.Overlap(filter, v.topic) {
			return v
		}
		place = place.Prev()
	}
	return nil
}
