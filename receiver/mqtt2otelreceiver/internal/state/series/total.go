package series

import (
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

const (
	// dipShare is the part of a total by which it may dip, unless the item has reset_tolerance.
	dipShare = 0.1
	// A reading that is out of order, and under strayShare of the total, is taken for a stray one.
	strayShare = 0.1
	// correctionTime is how long a dip must rise to count as a correction of the device's total.
	correctionTime = instant(time.Hour)
	// A reading of over leapFactor times the total is doubted, once the series has had trustedReadings.
	leapFactor      = 100
	trustedReadings = 3
)

var total = &Type{
	Name: "total", Keys: []string{"value", "monotonic", "reset_tolerance", "wraps_at"}, Notation: "%s = %s (total)",
	form: telemetry.Sum, isMeasured: true, start: startTotal, restore: restoreTotal,
}

func startTotal(r *Reading) behavior {
	if r.Options.WrapsAt > 0 {
		return &wrappingTotal{wrapsAt: r.Options.WrapsAt}
	}
	return &runningTotal{}
}

// runningTotal passes the device's total on. It keeps its value through a reading that may be wrong,
// because a backend would take any fall for a reset, and count the whole total again.
type runningTotal struct {
	earlier history
	// deviation is nil while the series has the device's last reading as its value, as it nearly always does.
	deviation *deviation
}

// deviation is how a device's readings differ from the value of its total.
type deviation struct {
	// accepted is the reading that the value stands for. It is below the value after a correction.
	accepted telemetry.Number
	// doubted is the last reading if that fell or leapt, and otherwise none.
	doubted telemetry.Number
	// dip is the last reading of a dip, or none. The dip has not fallen since dipSince, and has risen if dipRises.
	dip      telemetry.Number
	dipSince instant
	dipRises bool
}

func (*runningTotal) check(_ *series, r *Reading) error {
	if r.Options.WrapsAt > 0 {
		return ErrConflict
	}
	return nil
}

func (t *runningTotal) record(s *Store, state *series, r *Reading) Outcome {
	number := telemetry.NumberOf(r.Value)
	if s.isOutOfOrder(state, r) {
		if t.fitsThePast(state, r) {
			s.exportOutOfOrder(state, s.attributes.sorted, state.start, r.Time, number)
		}
		return Outcome{Event: OutOfOrder}
	}
	if s.withholds(state, r) {
		deferred := *r
		deferred.Deferred = true
		r = &deferred
	}
	outcome := Outcome{Value: number}
	if state.value.IsNone() {
		state.start = min(r.Time, s.arrival.Time)
	} else if r.Metric.Monotonic {
		outcome = t.follow(&s.arrival, state, r)
	}
	if outcome.Event == Reset {
		state.start = state.sent + 1
	}
	state.readings = min(state.readings+1, trustedReadings)
	s.update(state, r, outcome.Value)
	return outcome
}

// fitsThePast reports whether a reading that is out of order can join the series without reading as a reset.
// Leaving one out changes no rise, since a newer reading has it.
func (t *runningTotal) fitsThePast(state *series, r *Reading) bool {
	if !r.Metric.Monotonic || r.Time < state.start {
		return true
	}
	// After a correction, the series' value at an earlier time is not known.
	if t.deviation != nil && t.deviation.accepted != state.value {
		return false
	}
	number := telemetry.NumberOf(r.Value)
	return !state.value.Less(number) && number.Float() >= strayShare*state.value.Float()
}

// follow returns the value that a monotonic total has after a further reading.
func (t *runningTotal) follow(arrival *Arrival, state *series, r *Reading) Outcome {
	number := telemetry.NumberOf(r.Value)
	// Nearly every reading is a plain rise.
	if t.deviation == nil && !arrival.Duplicate && !number.Less(state.value) && !isLeap(state.value, number) {
		t.earlier.add(state.seen, state.value, number)
		return Outcome{Value: number}
	}
	d := deviation{accepted: state.value}
	if t.deviation != nil {
		d = *t.deviation
	}
	before := d.accepted
	if t.earlier.isRepeat(arrival, number, before) {
		return Outcome{Value: state.value, Event: Repeated}
	}
	outcome := d.judge(state, r, min(r.Time, arrival.Time))
	t.earlier.add(state.seen, before, d.accepted)

	if d == (deviation{accepted: outcome.Value}) {
		t.deviation = nil
		return outcome
	}
	if t.deviation == nil {
		t.deviation = new(deviation)
	}
	*t.deviation = d
	return outcome
}

func (d *deviation) judge(state *series, r *Reading, at instant) Outcome {
	number := telemetry.NumberOf(r.Value)
	doubted := d.doubted
	d.doubted = telemetry.Number{}
	// A higher reading on the same side of the total shows that the device counts on from the doubted one.
	confirms := !doubted.IsNone() && doubted.Less(number) && doubted.Less(d.accepted) == number.Less(d.accepted)
	falls := number.Less(d.accepted)
	leaps := state.readings >= trustedReadings && isLeap(d.accepted, number)
	switch {
	case falls && isDip(d.accepted, number, r.Options):
		return d.followDip(state.value, number, at)
	case falls && confirms:
		*d = deviation{accepted: number}
		return Outcome{Value: number, Event: Reset}
	case falls:
		d.doubted = number
		return Outcome{Value: state.value, Event: Fell}
	case leaps && !confirms:
		d.doubted = number
		return Outcome{Value: state.value, Event: Leapt}
	}
	// Without a correction the value is the reading itself, which adding the step would round.
	value := number
	if d.accepted != state.value {
		value = state.value.Plus(number.Minus(d.accepted))
	}
	*d = deviation{accepted: number}
	return Outcome{Value: value}
}

func isLeap(accepted, number telemetry.Number) bool {
	return accepted.Float() > 0 && number.Float() > leapFactor*accepted.Float()
}

// isDip reports whether a reading below the accepted one is too near it to be a reset.
func isDip(accepted, number telemetry.Number, o *Options) bool {
	fall := accepted.Minus(number).Float()
	if o.ResetTolerance != nil {
		return fall <= *o.ResetTolerance
	}
	return fall < dipShare*accepted.Float()
}

func (d *deviation) followDip(value, number telemetry.Number, at instant) Outcome {
	previous := d.dip
	rises := !previous.IsNone() && previous.Less(number)
	if rises && at >= d.dipSince+correctionTime {
		*d = deviation{accepted: number}
		return Outcome{Value: value.Plus(number.Minus(previous)), Event: Corrected}
	}
	d.dip = number
	d.dipRises = rises || d.dipRises && !number.Less(previous)
	if !d.dipRises {
		d.dipSince = at
	}
	return Outcome{Value: value, Event: Dipped}
}

func (t *runningTotal) save(w *record.Writer) {
	w.Flags(false, t.deviation != nil)
	t.earlier.save(w)
	if d := t.deviation; d != nil {
		w.Number(d.accepted)
		w.Number(d.doubted)
		w.Number(d.dip)
		w.Time(d.dipSince)
		w.Flags(d.dipRises)
	}
}

func restoreTotal(_ *Store, r *record.Reader) behavior {
	var wraps, deviates bool
	r.Flags(&wraps, &deviates)
	earlier := readHistory(r)
	if wraps {
		return &wrappingTotal{earlier: earlier, last: r.Number(), wrapsAt: r.Float()}
	}
	t := &runningTotal{earlier: earlier}
	if deviates {
		t.deviation = &deviation{accepted: r.Number(), doubted: r.Number(), dip: r.Number(), dipSince: r.Time()}
		r.Flags(&t.deviation.dipRises)
	}
	return t
}
