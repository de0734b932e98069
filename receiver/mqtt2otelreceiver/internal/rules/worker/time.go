package worker

import (
	"errors"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/timestamp"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// nearArrival is how close to its arrival a time with no zone must be to count as UTC.
// No zone in use is less than an hour from UTC, so this leaves room for a clock that drifts.
const nearArrival = 20 * time.Minute

// zoneVerdict says how the times with no zone in the document at hand are read.
type zoneVerdict uint8

const (
	zoneUndecided zoneVerdict = iota
	zoneIsUTC
	zoneIsUnknown
)

const unknownZone = "the time has no zone, and as UTC it is not within 20 minutes of the arrival; " +
	"set timestamp.location to the device's zone, such as Europe/Berlin or UTC"

var pastOwnLimits = fixedFailure(outcome.CauseTimestamp, "timestamp", timestamp.ErrImplausible.Error())

// fillTime gives a frame the device's time or, failing that, the arrival.
func (r *run) fillTime(f *frame) *failure {
	f.time = r.arrival.Time
	stamp := &r.rule.Timestamp
	return r.evaluatePart(stamp.Part, func(v value.Value) *failure {
		if v.IsNoReading() {
			return nil
		}
		t, err := stamp.Parser.Parse(v, r.env.Message.Received)
		switch {
		case errors.Is(err, timestamp.ErrImplausible):
			r.skipImplausibleTime()
		case err != nil:
			return newFailure(outcome.CauseTimestamp, "timestamp", err)
		case timestamp.AssumedUTC(t) && !r.isUTC(t):
			return fixedFailure(outcome.CauseTimestamp, "timestamp", unknownZone)
		default:
			f.time = pcommon.NewTimestampFromTime(t)
			f.ownTime = true
		}
		return r.spend("timestamp", timeCost)
	})
}

func (r *run) skipImplausibleTime() {
	stamp := &r.rule.Timestamp
	var excused *failure
	if stamp.HasOwnLimits {
		excused = pastOwnLimits
	}
	r.tally.skip(&r.rule.subjects[stamp.Subject], outcome.SkipImplausibleTime, excused)
}

// isUTC decides for all the document's times with no zone, of which first is the first.
// The newest decides, because a batch of local times may well have an older one that is near the arrival.
func (r *run) isUTC(first time.Time) bool {
	if r.zone != zoneUndecided {
		return r.zone == zoneIsUTC
	}
	msg := r.env.Message
	ahead := r.newestTime(first).Sub(msg.Received)
	r.zone = zoneIsUnknown
	switch {
	case ahead.Abs() <= nearArrival:
		r.state.UTCTopics.Add(msg.Topic)
		r.zone = zoneIsUTC
	case ahead < 0 && r.state.UTCTopics.Has(msg.Topic):
		r.zone = zoneIsUTC
	}
	return r.zone == zoneIsUTC
}

// newestTime looks ahead through all elements. It passes over whatever fails, since the run itself will report that.
func (r *run) newestTime(first time.Time) time.Time {
	if len(r.rule.Loops) == 0 {
		return first
	}
	atHand := r.env.Elements
	r.env.Elements = nil
	newest := r.newestWithin(first)
	r.env.Elements = atHand
	return newest
}

func (r *run) newestWithin(newest time.Time) time.Time {
	level := len(r.env.Elements)
	if level == len(r.rule.Loops) {
		if t, ok := r.elementTime(); ok && t.After(newest) {
			return t
		}
		return newest
	}
	collection, err := r.rule.Loops[level].Eval(&r.env)
	if err != nil {
		return newest
	}
	for element := range r.elementsOf(collection) {
		if r.budget.Spend(stepCost+timeCost+element.Value.ReadCost()) != nil {
			break
		}
		r.env.Elements = append(r.env.Elements[:level], element)
		newest = r.newestWithin(newest)
	}
	return newest
}

// elementTime returns the time of the element at hand, if the rule takes the element and the time has no zone.
func (r *run) elementTime() (time.Time, bool) {
	if where := r.rule.ElementWhere; where != nil {
		if holds, err := where.Eval(&r.env); err != nil || !holds {
			return time.Time{}, false
		}
	}
	stamp := &r.rule.Timestamp
	v, err := stamp.Value.Eval(&r.env)
	if err != nil || v.IsNil() {
		return time.Time{}, false
	}
	t, err := stamp.Parser.Parse(v, r.env.Message.Received)
	return t, err == nil && timestamp.AssumedUTC(t)
}
