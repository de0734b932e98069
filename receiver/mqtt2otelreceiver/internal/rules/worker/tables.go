package worker

import (
	"errors"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// feedEmitter makes each message a row of a table. A row is stored at once, since nothing can fail after that.
type feedEmitter struct {
	itemless
	*program.TableFeed
}

func (f *feedEmitter) stage(r *run) *failure {
	row, failed := f.readRow(r)
	if failed != nil {
		return failed
	}
	return f.put(r, row.Raw())
}

// readRow leaves out the key and the empty members, as a row of a file does.
func (f *feedEmitter) readRow(r *run) (value.Value, *failure) {
	data, err := r.rule.payload.Get(nil)
	text, textErr := r.rule.payload.Text()
	text = strings.TrimSpace(text)
	isBrokenJSON := err != nil && (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "["))
	if isBrokenJSON || textErr != nil {
		return data, payloadFailure("decode", errors.Join(err, textErr))
	}
	var row value.Builder
	row.Begin(value.Map)
	switch {
	case err == nil && data.Kind() == value.Map:
		for key, member := range data.DistinctMembers() {
			if key != f.Key.Name && !member.IsNil() && member != value.NewText("") {
				row.Put(key, member)
			}
		}
	case err == nil && (data.Kind() == value.List || data.Kind() == value.Text):
		row.Put("value", data)
	default:
		// As text, 007 keeps its zeros.
		row.Put("value", value.NewText(text))
	}
	return row.Value(), r.spend("decode", row.Len())
}

// put removes the row if it is empty.
func (f *feedEmitter) put(r *run, row string) *failure {
	key := f.Key.In(r.env.Message.Topic)
	if key == "" {
		r.tally.skip(r.rule.whole(), outcome.SkipNoReading, nil)
		return nil
	}
	if err := r.state.Tables.Put(f.ID, key, row, r.arrival.Time); err != nil {
		return overLimit("", err.Error())
	}
	r.tally.explain(r.rule.whole(), Step{Row: &RowStep{Key: key, Row: row}})
	return nil
}

func (*feedEmitter) commit(*run) {}
func (*feedEmitter) discard()    {}

// maxFollowedTopics bounds tableFollower.upToDate. Forgetting a topic costs one more walk of its held series.
const maxFollowedTopics = 1 << 18

// tableFollower marks a rule's held series as outdated when a topic has changed a table that their attributes read.
// It does so topic by topic, as their messages come, so that a change of one row never walks all series.
type tableFollower struct {
	// items lists those that have hold and read such a table.
	items []*item
	// changed is the last change of those tables, and upToDate holds the topics that have had a message since.
	changed  pcommon.Timestamp
	upToDate map[uint64]struct{}
}

// follow comes between the store's Begin and the first reading.
func (f *tableFollower) follow(r *run) {
	changes := func(it *item) (last pcommon.Timestamp) {
		for _, id := range it.TopicTables {
			last = max(last, r.state.Tables.Changed(id))
		}
		return last
	}
	var last pcommon.Timestamp
	for _, it := range f.items {
		last = max(last, changes(it))
	}
	if last != f.changed || f.upToDate == nil || len(f.upToDate) >= maxFollowedTopics {
		f.changed = last
		f.upToDate = map[uint64]struct{}{}
	}
	if _, known := f.upToDate[r.tally.topic.Hash]; known {
		return
	}
	f.upToDate[r.tally.topic.Hash] = struct{}{}
	for _, it := range f.items {
		r.state.Series.Outdate(&it.Options, changes(it))
	}
}
