package recent

import (
	"iter"
	"slices"
	"strings"
	"time"
	"unique"
	"unsafe"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/fairshare"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// Summary is what a list needs to know of a topic.
type Summary struct {
	Topic string
	// Serial is higher for a topic that was first seen later.
	Serial   uint64
	Messages int64
	Last     time.Time
	// Gave is true if the last message gave a point, a log record or a span.
	Gave, Failed bool
}

// Topic is a topic's last message, and what became of it.
type Topic struct {
	Summary
	// Message has the first MaxPayload bytes of the payload, and PayloadSize is the size of the whole.
	Message     message.Message
	PayloadSize int
	// Points has the first of those that Counts.Points counts.
	Points   []Point
	Counts   Counts
	Failures []Failure
}

// Counts is how much a message gave.
type Counts struct {
	Points int32 `json:"points"`
	Logs   int32 `json:"logs"`
	Spans  int32 `json:"spans"`
}

// Metric is what the points of one name share.
type Metric struct {
	Name, Unit  string
	Resource    attribute.Key
	IsHistogram bool
}

// Point is an exported point.
type Point struct {
	Metric     unique.Handle[Metric]
	Attributes attribute.Key
	Time       pcommon.Timestamp
	// Value is none for an end point. For a histogram it is the sum of Count observations.
	Value telemetry.Number
	Count uint64
}

// Failure is that of a topic's last message, or the one for which a rule or an item is still blocked there.
type Failure struct {
	// Rule is empty if the message was dropped before any rule ran.
	Rule, Item      string
	Cause           string
	Summary, Detail string
}

// topicEntry is a Topic in a form whose memory the next message can use again.
type topicEntry struct {
	name     string
	serial   uint64
	messages int64
	received int64
	payload  []byte
	// properties is nil unless the message has MQTT 5 properties, which are all that it holds.
	properties  *message.Message
	payloadSize int
	qos         byte
	retained    bool
	counts      Counts
	points      []Point
	failures    []Failure
	// textSize is the memory that the points and properties refer to.
	textSize int
	place    *fairshare.Entry[*topicEntry]
}

// topicTable drops the topic that has been silent longest when it is full, so a new one always finds room.
type topicTable struct {
	limit  int
	byName map[string]*topicEntry
	byAge  fairshare.Table[*topicEntry]
	serial uint64
	isFull bool
}

// put makes a message the last of its topic. The caller adds what it gave, and then calls weigh and trim.
func (t *topicTable) put(msg *message.Message) *topicEntry {
	e := t.byName[msg.Topic]
	if e == nil {
		t.serial++
		e = &topicEntry{name: strings.Clone(msg.Topic), serial: t.serial}
		e.place = t.byAge.Add("", e, 0)
		t.byName[e.name] = e
	}
	e.place.Touch()
	e.messages++
	e.received = msg.Received.UnixNano()
	e.payloadSize = len(msg.Payload)
	e.qos = msg.QoS
	e.retained = msg.Retained
	e.counts = Counts{}
	e.textSize = 0
	clear(e.points)
	e.points = e.points[:0]

	payload := msg.Payload[:min(len(msg.Payload), MaxPayload)]
	if cap(e.payload) > 4*len(payload) {
		e.payload = nil
	}
	e.payload = append(e.payload[:0], payload...)
	e.keepProperties(msg)
	return e
}

func (e *topicEntry) keepProperties(msg *message.Message) {
	e.properties = nil
	if msg.ContentType == "" && msg.CorrelationData == "" && len(msg.UserProperties) == 0 {
		return
	}
	keep := func(text string) string {
		e.textSize += int(unsafe.Sizeof(text)) + len(text)
		return strings.Clone(text)
	}
	e.properties = &message.Message{ContentType: keep(msg.ContentType), CorrelationData: keep(msg.CorrelationData)}
	e.textSize += int(unsafe.Sizeof(*msg))
	for _, p := range msg.UserProperties {
		e.properties.UserProperties = append(e.properties.UserProperties, message.UserProperty{Key: keep(p.Key), Value: keep(p.Value)})
	}
}

// indexCost is the memory that an entry takes in a table's map and order.
const indexCost = 96

func (e *topicEntry) weigh() {
	size := indexCost + int(unsafe.Sizeof(*e)) + len(e.name) + cap(e.payload) + cap(e.points)*int(unsafe.Sizeof(Point{})) + e.textSize
	for _, f := range e.failures {
		size += int(unsafe.Sizeof(f)) + len(f.Summary) + len(f.Detail)
	}
	e.place.Resize(size)
}

func (t *topicTable) trim() {
	for t.byAge.Weight() > t.limit {
		oldest := t.byAge.Largest().Oldest()
		oldest.place.Remove()
		delete(t.byName, oldest.name)
		t.isFull = true
	}
}

func (e *topicEntry) summary() Summary {
	return Summary{
		Topic:    e.name,
		Serial:   e.serial,
		Messages: e.messages,
		Last:     time.Unix(0, e.received),
		Gave:     e.counts != Counts{},
		Failed:   len(e.failures) > 0,
	}
}

// Topics yields all topics, in no order.
func (s *Store) Topics() iter.Seq[Summary] {
	return scan(&s.mu, s.topics.byName, (*topicEntry).summary)
}

// Topic returns a copy of what is known of a topic.
func (s *Store) Topic(name string) (topic Topic, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.topics.byName[name]
	if e == nil {
		return topic, false
	}
	topic = Topic{
		Summary:     e.summary(),
		PayloadSize: e.payloadSize,
		Points:      slices.Clone(e.points),
		Counts:      e.counts,
		Failures:    slices.Clone(e.failures),
	}
	if e.properties != nil {
		topic.Message = *e.properties
	}
	topic.Message.Topic = e.name
	topic.Message.Payload = string(e.payload)
	topic.Message.Received = topic.Last
	topic.Message.QoS = e.qos
	topic.Message.Retained = e.retained
	return topic, true
}

// IsWhole reports whether all of the payload was kept.
func (t *Topic) IsWhole() bool { return len(t.Message.Payload) == t.PayloadSize }
