package worker

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/spans"
)

// Bind hands a state that was restored, or that another program has used, to this worker's rules. It comes before the first message.
// State follows the rule's name and the item. What no rule claims is ended, and that output waits for Flush.
func (w *Worker) Bind(now time.Time) {
	var items []*series.Options
	var traces []*spans.Rule
	tables := map[string]bool{}
	for _, r := range w.program.Rules {
		if r.Feed != nil {
			tables[r.Feed.ID] = true
		}
		for _, it := range r.Items {
			items = append(items, &it.Options)
		}
		if r.Trace != nil {
			traces = append(traces, &r.Trace.Options)
		}
	}
	for _, c := range w.catalogs {
		if c.metricRule != nil {
			items = append(items, c.Items()...)
		}
	}
	at := pcommon.NewTimestampFromTime(now)
	w.state.Output.CreditNone()
	w.state.Series.Bind(items, at)
	w.state.Spans.Bind(traces, at)
	w.bindCatalogs(at)
	w.state.Tables.Keep(func(id string) bool { return tables[id] })
	for name, stats := range w.state.Rules {
		if w.rulesByName[name] == nil {
			stats.Reset()
			delete(w.state.Rules, name)
		}
	}
}

// bindCatalogs removes those that no rule reads any more, since they would miss announcements.
func (w *Worker) bindCatalogs(now pcommon.Timestamp) {
	w.run.arrival.Time = now
	read := map[string]bool{}
	for i, used := range w.program.Protocols {
		read[used.Format] = true
		if follower, ok := w.catalogs[i].Catalog.(protocol.Follower); ok {
			follower.Follow(w.catalogs[i], used.Plan)
		}
	}
	for format := range w.state.Catalogs {
		if !read[format] {
			w.state.RemoveCatalog(format)
		}
	}
}

// ExpectReplay names the rules that have a new filter. They alone take the retained messages that are replayed for it.
func (w *Worker) ExpectReplay(added []program.RuleFilter) {
	for _, filter := range added {
		w.rulesByName[filter.Rule].expectsReplay = true
	}
}
