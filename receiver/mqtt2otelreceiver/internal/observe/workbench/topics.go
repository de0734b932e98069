package workbench

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/recent"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

const (
	defaultTopics = 500
	maxTopics     = 5000
	// maxAnswer is about the most memory that the rows of one answer take. pointSize is that of a point in them.
	maxAnswer = 8 << 20
	pointSize = 512
)

type topicsAnswer struct {
	Topics []topicRow `json:"topics"`
	// Total counts all topics that fit the filter. Next, if set, is the parameter before that gives the next page.
	Total int    `json:"total"`
	Next  uint64 `json:"next,omitempty"`
}

type topicRow struct {
	Topic       string    `json:"topic"`
	Messages    int64     `json:"messages"`
	LastMessage time.Time `json:"last_message"`
	// Payload is empty if it is not UTF-8, and PayloadBase64 is then set.
	Payload       string `json:"payload"`
	PayloadBase64 []byte `json:"payload_base64,omitempty"`
	PayloadSize   int    `json:"payload_size"`
	PayloadCut    bool   `json:"payload_cut"`
	QoS           byte   `json:"qos"`
	Retained      bool   `json:"retained"`

	Rules    []ruleRow     `json:"rules"`
	Counts   recent.Counts `json:"counts"`
	Points   []pointRow    `json:"points"`
	Unread   []string      `json:"unread"`
	Failures []failureRow  `json:"failures"`
}

// ruleRow says whether a rule, or any of its items, is off for a topic.
type ruleRow struct {
	Name        string `json:"name"`
	Blocked     bool   `json:"blocked"`
	Deactivated bool   `json:"deactivated"`
	// Shard is set if another one runs the rule for this topic.
	Shard *int `json:"shard,omitempty"`
}

type failureRow struct {
	explain.Failure
	Detail string `json:"detail,omitempty"`
}

// topics lists those that fit an MQTT filter, the one that was first seen last at the top.
func (s *server) topics(r *http.Request) (topicsAnswer, error) {
	answer := topicsAnswer{Topics: []topicRow{}}
	filter := filterParameter(r)
	if err := topic.ValidateFilter(filter); err != nil {
		return answer, refuse(http.StatusBadRequest, "filter: %v", err)
	}
	limit, err := numberParameter(r, "limit", defaultTopics, maxTopics)
	if err != nil {
		return answer, err
	}
	before, err := numberParameter(r, "before", math.MaxInt, math.MaxInt)
	if err != nil {
		return answer, err
	}

	newest := page[uint64, string]{limit: limit, compare: func(a, b uint64) int { return cmp.Compare(b, a) }}
	s.eachTopic(filter, func(t recent.Summary) {
		answer.Total++
		if t.Serial >= uint64(before) {
			return
		}
		if name := newest.row(t.Serial); name != nil {
			*name = t.Topic
		}
	})
	readers := newReaders(s.Rules())
	size := 0
	for i, name := range newest.rows {
		if t, found := s.Recent.Topic(*name); found {
			answer.Topics = append(answer.Topics, s.newTopicRow(&t, readers, r.URL.Query().Has("recent")))
			size += len(t.Topic) + len(t.Message.Payload) + pointSize*len(t.Points)
		}
		isLast := i+1 == len(newest.rows)
		if isLast && newest.hasMore || !isLast && (size > maxAnswer || readers.isLate()) {
			answer.Next = newest.keys[i]
			break
		}
	}
	return answer, nil
}

// filterParameter takes a level that is one space for a wildcard, since that is what a + becomes if a URL does not escape it.
func filterParameter(r *http.Request) string {
	levels := strings.Split(cmp.Or(r.URL.Query().Get("filter"), "#"), "/")
	for i, level := range levels {
		if level == " " {
			levels[i] = "+"
		}
	}
	return strings.Join(levels, "/")
}

func (s *server) eachTopic(filter string, visit func(recent.Summary)) {
	if !strings.ContainsAny(filter, "+#") {
		if t, found := s.Recent.Topic(filter); found {
			visit(t.Summary)
		}
		return
	}
	var wanted topic.Trie
	wanted.Add(filter, 0)
	var matches []int
	for t := range s.Recent.Topics() {
		matches = wanted.Match(t.Topic, matches)
		if len(matches) > 0 {
			visit(t)
		}
	}
}

func (s *server) newTopicRow(t *recent.Topic, readers *readers, withRecent bool) topicRow {
	row := topicRow{
		Topic:       t.Topic,
		Messages:    t.Messages,
		LastMessage: t.Last.UTC(),
		Payload:     t.Message.Payload,
		PayloadSize: t.PayloadSize,
		PayloadCut:  !t.IsWhole(),
		QoS:         t.Message.QoS,
		Retained:    t.Message.Retained,
		Rules:       []ruleRow{},
		Counts:      t.Counts,
		Points:      []pointRow{},
		Unread:      []string{},
		Failures:    []failureRow{},
	}
	if !utf8.ValidString(row.Payload) {
		row.PayloadBase64 = []byte(row.Payload)
		row.Payload = ""
	}
	for _, index := range readers.of(t.Topic) {
		rule := newRuleRow(readers.Stats[index], t.Topic)
		rule.Shard = readers.otherShard(index, t.Topic)
		row.Rules = append(row.Rules, rule)
	}
	for _, p := range t.Points {
		point := newPointRow(&p)
		if withRecent {
			point.addRecent(&p, s.Recent.History(&p))
		}
		row.Points = append(row.Points, point)
	}
	for _, key := range readers.unread(t) {
		row.Unread = append(row.Unread, key.String())
	}
	for _, f := range t.Failures {
		failure := explain.Failure{Rule: f.Rule, Item: f.Item, Topic: t.Topic, Cause: f.Cause, Summary: f.Summary}
		row.Failures = append(row.Failures, failureRow{Failure: failure, Detail: f.Detail})
	}
	return row
}

func newRuleRow(stats *state.RuleStats, name string) ruleRow {
	return ruleRow{
		Name: stats.Rule,
		Blocked: slices.ContainsFunc(stats.Items, func(item *state.ItemStats) bool {
			return item.Gauges.BlockedTopics.Load() > 0 && stats.IsBlocked(item.Label, name)
		}),
		Deactivated: slices.ContainsFunc(stats.Items, func(item *state.ItemStats) bool { return item.Gauges.Deactivated.Load() > 0 }),
	}
}
