package output

import (
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// Prometheus keeps one value for each millisecond of a series. Within one request it ignores further values for a millisecond.
// It refuses a whole request for a point that is out of order, too far from the present,
// or a second value for a millisecond that an earlier request has filled. This file keeps to those rules.

const (
	millisecond = pcommon.Timestamp(time.Millisecond)
	// spreadLead is how far points may run ahead of their arrival to get a millisecond each.
	spreadLead = pcommon.Timestamp(30 * time.Second)
	// maxLead is the lead at which points return to their own time. It takes a clock that was set back,
	// or minutes of over 500 requests a second, to get this far.
	maxLead = pcommon.Timestamp(5 * time.Minute)
	// By default Prometheus refuses a point that is further ahead than backendAhead, or older than backendAge.
	backendAhead = pcommon.Timestamp(10 * time.Minute)
	backendAge   = pcommon.Timestamp(time.Hour)
)

// burst is a millisecond that several points of one series or topic share, all in the same request.
type burst struct {
	// newest is the time of its last point.
	newest pcommon.Timestamp
	// reserved is the last time that it has taken. From the second point on, that is the next millisecond.
	reserved pcommon.Timestamp
}

// IsFree reports whether a backend takes a point at t after one at last.
func (*Journals) IsFree(last, t pcommon.Timestamp) bool { return t/millisecond > last/millisecond }

func nextMillisecond(t pcommon.Timestamp) pcommon.Timestamp { return t - t%millisecond + millisecond }

// Reserve returns the time for the next point of a series or topic, and advances *last, the last time that this has taken.
// The time is wanted if that is free, and otherwise the next free millisecond.
// Once that is too far ahead of now, points that mayShare get only a nanosecond each.
func (j *Journals) Reserve(last *pcommon.Timestamp, wanted, now pcommon.Timestamp, mayShare bool) telemetry.Stamp {
	present := max(wanted, now)
	switch {
	case j.IsFree(*last, wanted) || *last >= present+maxLead:
		*last = wanted
	case *last < present+spreadLead || !mayShare:
		*last += millisecond
	default:
		return j.joinBurst(last)
	}
	return telemetry.Stamp{Time: *last}
}

func (j *Journals) joinBurst(last *pcommon.Timestamp) telemetry.Stamp {
	open := j.bursts[last]
	if open.reserved != *last || j.IsFree(open.newest, open.newest+1) {
		*last = nextMillisecond(*last)
		j.bursts[last] = burst{newest: *last, reserved: *last}
		return telemetry.Stamp{Time: *last}
	}
	open.newest++
	open.reserved = nextMillisecond(open.newest)
	j.bursts[last] = open
	*last = open.reserved
	return telemetry.Stamp{Time: open.newest, SharesMillisecond: true}
}

// AddPoint adds a point to the journal that suits its time. now is the arrival of its message.
func (j *Journals) AddPoint(metric telemetry.Metric, point telemetry.Point, now pcommon.Timestamp) {
	journal := &j.OutOfOrder
	if !point.OutOfOrder {
		journal = j.metricsAt(point.Time, now)
	}
	journal.Add(&metric, &point)
}

func (j *Journals) metricsAt(t, now pcommon.Timestamp) *Metrics {
	if t > now+backendAhead || t+backendAge < now {
		return &j.OutOfOrder
	}
	return &j.Metrics
}

// endBursts makes sure that the next request uses none of this one's milliseconds.
func (j *Journals) endBursts() {
	if len(j.bursts) > 0 {
		j.bursts = map[*pcommon.Timestamp]burst{}
		j.Metrics.separateNewest()
		j.OutOfOrder.separateNewest()
	}
}

// separateNewest moves the last point of each series in a shared millisecond to the next one, which its burst has reserved.
func (m *Metrics) separateNewest() {
	type slot struct {
		metric     int32
		attributes attribute.Key
		time       pcommon.Timestamp
	}
	taken := map[slot]bool{}
	// Neighboring points mostly have the same attributes, which are then encoded once.
	var encoded keptSet
	var key attribute.Key
	for _, index := range slices.Backward(m.shared) {
		point := &m.points[index]
		if point.attributes != encoded {
			encoded = point.attributes
			key = attribute.Key(slices.Clone(m.set(encoded)).AppendKey(nil))
		}
		next := slot{metric: point.metric, attributes: key, time: nextMillisecond(point.time)}
		if !taken[next] {
			taken[next] = true
			point.time = next.time
		}
	}
	m.shared = telemetry.Reused(m.shared)
}
