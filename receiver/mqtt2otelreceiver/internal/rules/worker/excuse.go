package worker

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// Excuse says that no message could reach the rules between two times, as when the receiver did not run.
// That time counts neither towards the timeout of a presence nor towards that of a span.
func (w *Worker) Excuse(from, to time.Time) {
	if !to.After(from) {
		return
	}
	w.state.Series.ExcuseSilence(pcommon.NewTimestampFromTime(from), pcommon.NewTimestampFromTime(to))
	w.state.Spans.Postpone(to.Sub(from))
}
