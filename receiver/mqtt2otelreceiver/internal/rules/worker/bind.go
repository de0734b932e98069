package worker

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/spans"
)

// Bind hands a state that was restored, or that another program has used, to this worker's rules. It comes before the first message.
// State follows the rule's name and the item. What no rule claims is ended, and that output waits for Flush.
func (w *Worker) Bind(now time.Time) {
	var items []*series.Options
	var traces []*spans.Rule
	for _, r := range w.program.Rules {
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
}
