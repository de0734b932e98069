// Package traffic sums up a stream of messages in bounded memory: which topics there are, and how their values behave.
package traffic

import (
	"cmp"
	"hash/maphash"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// MaxMemory bounds the topics, fields and paths together. Past it, new ones are passed over.
	MaxMemory = 128 << 20
	// MaxIndex is the last place that is read in a list of plain values.
	MaxIndex = 64

	maxFields      = 1000
	maxDepth       = 10
	maxKeyLength   = 128
	maxLabelLength = 32
	maxTopicLength = 1024
	maxLevels      = 32
	maxUnitKeys    = 32
	// maxSources bounds the last values that are kept for devices and elements which share a field.
	maxSources = 500_000
	maxSecrets = 100_000
	// minSecretLength keeps a short secret from hiding every topic with an equal level.
	minSecretLength = 6

	// These are upper estimates of the bytes that an entry takes, here and in the analysis.
	topicSize = 320
	pathSize  = 400
)

// Format is how a topic's payloads are written, as decode.format names it.
type Format string

// The formats that are recognized. A topic has the last in this list that any of its payloads has.
const (
	Binary       Format = "binary"
	PlainText    Format = "text"
	LineProtocol Format = "line_protocol"
	JSON         Format = "json"
	JSON5        Format = "json5"
)

var formatRank = []Format{"", Binary, PlainText, LineProtocol, JSON, JSON5}

// Topic is what was seen on one topic.
type Topic struct {
	Name string
	// Format is empty if every payload was.
	Format Format
	Fields []Field
	// Gap is the longest time between two live messages.
	Gap      time.Duration
	lastLive int64
	Messages int
	Retained bool
	// Truncated says that a limit kept some fields from being recorded.
	Truncated bool
}

// Field returns the topic's field at a path, or nil.
func (t *Topic) Field(path *Path) *Field {
	if i := slices.IndexFunc(t.Fields, func(f Field) bool { return f.Path == path }); i >= 0 {
		return &t.Fields[i]
	}
	return nil
}

// Survey takes messages one by one.
type Survey struct {
	Messages int
	// PassedOver counts the messages whose topic was too long, or came when the memory was used up.
	PassedOver int
	// LargestPayload is in bytes.
	LargestPayload int

	topics     map[string]*Topic
	root       *Path
	memory     int
	seed       maphash.Seed
	lastValues map[uint64]float64
	secrets    map[uint64]bool
	payloads   map[Format]*decode.Payload
	walk       walk
}

// NewSurvey returns an empty Survey.
func NewSurvey() (*Survey, error) {
	s := &Survey{
		topics: map[string]*Topic{}, root: &Path{}, seed: maphash.MakeSeed(),
		lastValues: map[uint64]float64{}, secrets: map[uint64]bool{}, payloads: map[Format]*decode.Payload{},
	}
	limits := config.Default().Limits
	for _, format := range []Format{JSON, JSON5, LineProtocol, PlainText} {
		decoder, err := decode.New(config.Decode{Format: string(format)}, decode.Settings{MaxDepth: limits.PayloadDepth, MaxSize: limits.PayloadSize})
		if err != nil {
			return nil, err
		}
		s.payloads[format] = &decode.Payload{Decoder: decoder, Budget: value.NewBudget(limits.PayloadSize)}
	}
	s.walk.Survey = s
	return s, nil
}

// Count takes note of a message, but neither of its topic nor of what it holds.
func (s *Survey) Count(msg *message.Message) {
	s.Messages++
	s.LargestPayload = max(s.LargestPayload, len(msg.Payload))
}

// Add records a message.
func (s *Survey) Add(msg *message.Message) {
	s.Count(msg)
	topic := s.Topic(msg.Topic)
	if topic == nil {
		s.PassedOver++
		return
	}
	topic.Messages++
	topic.Retained = topic.Retained || msg.Retained
	if !msg.Retained && !msg.Received.IsZero() {
		if topic.lastLive != 0 {
			topic.Gap = max(topic.Gap, msg.Received.Sub(time.UnixMilli(topic.lastLive)))
		}
		topic.lastLive = msg.Received.UnixMilli()
	}
	if msg.Payload == "" {
		return
	}
	format, data := s.decode(msg)
	if slices.Index(formatRank, format) > slices.Index(formatRank, topic.Format) {
		topic.Format = format
	}
	if format == PlainText && topic.Messages == 1 && lexicon.Split(path.Base(topic.Name)).IsSecret() {
		s.noteSecret(data)
	}
	if format != Binary {
		s.walk.topic, s.walk.arrival, s.walk.next = topic, msg.Received, 0
		s.walk.visit(s.root, data, source{}, 0)
	}
}

// decode reads a payload as a rule will.
func (s *Survey) decode(msg *message.Message) (Format, value.Value) {
	read := func(format Format) (value.Value, bool) {
		payload := s.payloads[format]
		payload.Budget.Renew()
		payload.Reset(msg)
		data, err := payload.Get(nil)
		return data, err == nil
	}
	data, ok := read(PlainText)
	text := data.String()
	candidates := []Format{JSON, JSON5}
	switch {
	case ok && strings.IndexAny(text, `{["`) == 0:
	case !ok || strings.ContainsRune(text, utf8.RuneError) && !utf8.ValidString(msg.Payload) || strings.ContainsRune(text, 0):
		return Binary, data
	case strings.Contains(text, "=") && strings.Contains(text, " "):
		candidates = []Format{LineProtocol}
	default:
		return PlainText, data
	}
	for _, format := range candidates {
		if document, ok := read(format); ok {
			return format, document
		}
	}
	return PlainText, data
}

// Lookup returns a topic, or nil.
func (s *Survey) Lookup(name string) *Topic { return s.topics[name] }

// Topic returns a topic, and adds it if it is new. It is nil past a limit.
func (s *Survey) Topic(name string) *Topic {
	if topic := s.topics[name]; topic != nil {
		return topic
	}
	levels := strings.Count(name, "/") + 1
	if len(name) > maxTopicLength || levels > maxLevels || !utf8.ValidString(name) || !s.reserve(topicSize+len(name)+32*levels) {
		return nil
	}
	topic := &Topic{Name: strings.Clone(name)}
	s.topics[topic.Name] = topic
	return topic
}

// Root returns the path of the whole payload.
func (s *Survey) Root() *Path { return s.root }

// Topics returns all topics in the order of their names.
func (s *Survey) Topics() []*Topic {
	return slices.SortedFunc(maps.Values(s.topics), func(a, b *Topic) int { return cmp.Compare(a.Name, b.Name) })
}

// IsSecret reports whether text came as the value of a secret key, or is a URL.
func (s *Survey) IsSecret(text string) bool {
	return s.secrets[maphash.String(s.seed, text)] || isLink(text)
}

func (s *Survey) noteSecret(v value.Value) {
	if text := v.String(); len(text) >= minSecretLength && len(s.secrets) < maxSecrets {
		s.secrets[maphash.String(s.seed, text)] = true
	}
}

func (s *Survey) reserve(bytes int) bool {
	if s.memory+bytes > MaxMemory {
		return false
	}
	s.memory += bytes
	return true
}
