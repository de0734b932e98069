// Package report adds up the drops in HiveMQ's event logs, and writes what it found as text or JSON.
package report

import (
	"cmp"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/hivemq"
)

// Report is a Summary's result, with the worst consumers first.
type Report struct {
	Totals
	// DropsByKind divides Drops among extensions, clients and shared groups.
	DropsByKind map[hivemq.Kind]int64 `json:"drops_by_kind"`
	First       string                `json:"first,omitempty"`
	Last        string                `json:"last,omitempty"`
	Consumers   []ConsumerReport      `json:"consumers"`
	// MoreConsumers were counted but are not listed.
	MoreConsumers int `json:"more_consumers"`
	// ConsumerError and TopicError are 0 while counts are exact. Once a table was cut they
	// are the most by which a count in it can be too low, or that a missing name can have had.
	ConsumerError int64 `json:"consumer_count_error"`
	TopicError    int64 `json:"topic_count_error"`
}

// Totals counts lines. It is exact however many consumers there are.
type Totals struct {
	Lines   int64   `json:"lines"`
	Drops   int64   `json:"drops"`
	Untimed int64   `json:"drops_without_time"`
	Damaged Skipped `json:"damaged_lines"`
	TooLong Skipped `json:"overlong_lines"`
}

// Skipped counts lines that could not be used.
type Skipped struct {
	Count int64 `json:"count"`
	First Place `json:"first,omitzero"`
}

// Place is a line of a log.
type Place struct {
	File string `json:"file"`
	Line int64  `json:"line"`
}

// Explanation says who was to receive a dropped message.
type Explanation struct {
	Consumer string      `json:"consumer"`
	Kind     hivemq.Kind `json:"kind"`
	// SharedGroup is the name of a shared subscription, without its filter.
	SharedGroup string `json:"shared_group,omitempty"`
	// Identity is set for an extension.
	*hivemq.Identity
	hivemq.Origin
}

// Explain looks up the receiver of a drop. Configs may be nil.
func Explain(configs *hivemq.Configs, drop hivemq.Drop) Explanation {
	identity, origin := configs.Explain(drop)
	group, _ := drop.SharedGroup()
	return Explanation{Consumer: drop.Consumer, Kind: drop.Kind, SharedGroup: group, Identity: identity, Origin: origin}
}

// ConsumerReport sums up the drops of one consumer, client or shared group.
type ConsumerReport struct {
	Explanation
	Drops   int64          `json:"drops"`
	First   string         `json:"first,omitempty"`
	Last    string         `json:"last,omitempty"`
	Reasons []ReasonReport `json:"reasons"`
	// OtherReasonDrops had reasons beyond those that fit in Reasons.
	OtherReasonDrops int64         `json:"other_reason_drops,omitempty"`
	Topics           []TopicReport `json:"topics"`
	MoreTopics       int           `json:"more_topics"`
	Advice           []string      `json:"check_next"`
}

// ReasonReport counts the drops for one reason and limit.
type ReasonReport struct {
	Reason   string            `json:"reason"`
	Code     hivemq.ReasonCode `json:"reason_code"`
	Drops    int64             `json:"drops"`
	PeakSize int64             `json:"peak_size,omitempty"`
	Max      int64             `json:"max,omitempty"`
}

// TopicReport counts the drops on one topic.
type TopicReport struct {
	Topic string `json:"topic"`
	Drops int64  `json:"drops"`
}

// Report lists up to the given numbers of consumers and of topics for each. Configs may be nil.
func (s *Summary) Report(configs *hivemq.Configs, consumers, topics int) Report {
	slices.SortFunc(s.consumers.rows, func(a, b *tallyRow[consumerTally]) int {
		return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(a.name, b.name), cmp.Compare(a.group, b.group))
	})
	rows, more := firstOf(s.consumers.rows, consumers)
	report := Report{
		Totals:        s.totals,
		DropsByKind:   s.byKind,
		First:         string(s.period.first),
		Last:          string(s.period.last),
		Consumers:     make([]ConsumerReport, len(rows)),
		MoreConsumers: more,
		ConsumerError: s.consumers.floor,
		TopicError:    s.topics.floor,
	}
	topicsBySerial := s.busiestTopics()
	for i, row := range rows {
		counted := &row.value
		consumer := &report.Consumers[i]
		*consumer = ConsumerReport{
			Explanation:      Explain(configs, hivemq.Drop{Kind: kindOrder[row.group], Consumer: row.name}),
			Drops:            row.count,
			First:            string(counted.period.first),
			Last:             string(counted.period.last),
			Reasons:          slices.Clone(counted.reasons),
			OtherReasonDrops: counted.unlistedReasons,
		}
		slices.SortFunc(consumer.Reasons, func(a, b ReasonReport) int {
			return cmp.Or(cmp.Compare(b.Drops, a.Drops), cmp.Compare(b.Max, a.Max), cmp.Compare(a.Reason, b.Reason))
		})
		consumer.Topics, consumer.MoreTopics = firstOf(topicsBySerial[counted.serial], topics)
		consumer.Advice = consumer.advice()
	}
	return report
}

func (s *Summary) busiestTopics() map[int64][]TopicReport {
	bySerial := map[int64][]TopicReport{}
	for _, row := range s.topics.rows {
		bySerial[row.group] = append(bySerial[row.group], TopicReport{Topic: row.name, Drops: row.count})
	}
	for _, topics := range bySerial {
		slices.SortFunc(topics, func(a, b TopicReport) int {
			return cmp.Or(cmp.Compare(b.Drops, a.Drops), cmp.Compare(a.Topic, b.Topic))
		})
	}
	return bySerial
}

// firstOf never returns nil, so that JSON has a list.
func firstOf[T any](all []T, limit int) (first []T, more int) {
	first = append([]T{}, all[:min(len(all), limit)]...)
	return first, len(all) - len(first)
}

func (s *Skipped) add(place Place) {
	s.Count++
	if s.Count == 1 {
		s.First = place
	}
}
