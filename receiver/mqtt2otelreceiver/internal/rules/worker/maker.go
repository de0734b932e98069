package worker

import (
	"errors"
	"math"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// pointMaker evaluates items, and stages their points. All rules of a worker share one.
type pointMaker struct {
	run *run

	samples []output.Sample
	// sampleSteps says where each of samples came from. It is filled only for Explain.
	sampleSteps []sampleStep
	points      []stagedPoint
	// written is the number of places in points that the last run has written to.
	written int
	sums    sumSet
	names   nameCheck

	frame frame
	// frameWeight is that of the frame's attributes, if isWeighed.
	frameWeight weight
	isWeighed   bool
	// draft is built in the place after the last of points, since copying it there would cost as much as making it.
	draft *draft
	walk  walk
}

// draft is a point while its item and overrides shape it.
type draft struct {
	series.Reading
	// miss says why Value is absent, if it is.
	miss    expr.Miss
	dropped bool
	// device is set if the point is not of the message's own source.
	device *protocol.Device
	// hasOwnAttributes is true if they are not just the frame's.
	hasOwnAttributes bool
	// isText is true for a leaf that is text, which only some types read.
	isText bool
	// hasMessageName is true if the name is not written in the rule. isAmbiguous is true if it is known to need mqtt.name.
	hasMessageName, isAmbiguous bool
}

type stagedPoint struct {
	draft
	item    *item
	subject *subject
	at      position
}

// newFrame starts on an element, and returns its frame for the caller to fill.
func (m *pointMaker) newFrame() *frame {
	m.frame = frame{}
	m.isWeighed = false
	return &m.frame
}

// discard leaves this run's points for the next to overwrite, which is cheaper than clearing them.
// It clears those of earlier runs, which would keep their payloads in memory.
func (m *pointMaker) discard() {
	m.samples = m.samples[:0]
	m.sampleSteps = m.sampleSteps[:0]
	m.sums.reset()
	m.names.reset()
	written := 0
	if m.draft != nil {
		written = min(len(m.points)+1, cap(m.points))
	}
	clear(m.points[written:max(written, m.written)])
	m.points = m.points[:0]
	m.written = written
	m.draft = nil
	if cap(m.points) > maxKeptStaged {
		m.points = nil
		m.written = 0
	}
}

func (m *pointMaker) evaluate(it *item) *failure {
	if it.Flatten != nil {
		return m.flatten(it)
	}
	r := m.run
	if r.point != nil {
		return m.evaluatePoint(it)
	}
	if holds, failed := r.holds(it.Where, it.subject); !holds {
		return failed
	}
	v, err := it.Shape.Value.Eval(&r.env)
	if err != nil {
		return it.skipIfOptional(&r.tally, it.subject, r.failure("value", err))
	}
	if it.givesSamples {
		if staged, failed := m.stageSample(it, it.subject, it.template.Metric.Name, &it.sampled, v); staged {
			return failed
		}
	}
	d := m.newDraft(it)
	d.Value = v
	if v.Kind() == value.Absent {
		d.Value = it.Default
		d.miss = r.env.Miss()
	}
	if it.Shape.Name.From != nil {
		r.setItem("", d.Value)
		if failed := d.setName(r, it.Shape.Name); failed != nil {
			return m.unlessValueIsMissing(it, it.subject, failed)
		}
	}
	return m.shapePoint(it, it.subject)
}

// setItem sets what expressions read as item.name and item.value.
func (r *run) setItem(name string, v value.Value) {
	r.env.ItemName = name
	r.env.ItemValue = v
}

func (m *pointMaker) newDraft(it *item) *draft {
	m.points = slices.Grow(m.points, 1)
	d := &m.points[:len(m.points)+1][len(m.points)].draft
	*d = it.template
	d.Metric.Origin = m.frame.origin
	d.Attributes = m.frame.attributes
	d.Time = m.frame.time
	d.OwnTime = m.frame.ownTime
	d.Backfill = m.run.backfill
	d.Leaf = m.run.readingLeaf
	m.draft = d
	return d
}

// shapePoint finishes the draft, which has its name and value, and stages it.
func (m *pointMaker) shapePoint(it *item, s *subject) *failure {
	r, t, d := m.run, &m.run.tally, m.draft
	if !it.isLiteral {
		if failed := d.applyAll(r, it, s); failed != nil {
			return m.unlessValueIsMissing(it, s, failed)
		}
	}
	switch {
	case d.dropped:
		t.pass(s, outcome.SkipDropped, nil)
	case d.isText && !d.Type.ReadsText && d.Value.Kind() == value.Text:
		t.pass(s, outcome.SkipNotNumeric, nil)
	case d.Type.Live && r.env.Message.Retained:
		t.skip(s, outcome.SkipRetained, nil)
	case d.Value.Kind() == value.Absent:
		return m.missingValue(it, s)
	default:
		return m.stageValue(it, s)
	}
	return nil
}

func (m *pointMaker) stageValue(it *item, s *subject) *failure {
	r, d := m.run, m.draft
	if failed := r.spend("value", d.Value.Len()); failed != nil {
		return failed
	}
	if err := d.readValue(r.env.Separators); err != nil {
		return it.skipIfOptional(&r.tally, s, r.charged(newFailure(outcome.CauseNotNumeric, "value", err)))
	}
	m.checkName(d)
	switch {
	case d.Value.IsNil() && it.Options.Hold == 0:
		m.names.addUnstaged(d)
		r.tally.pass(s, outcome.SkipNoReading, nil)
		return nil
	case d.Value.IsNil():
		// It is staged all the same, to end its held series.
		r.endHoldsIfNoReading()
	case d.Metric.Name == "" || len(d.Metric.Name) > program.MaxNameLength:
		return r.charged(newFailure(outcome.CauseName, "name", nil))
	}
	if d.Type.Live {
		d.Time = r.arrival.Time
		d.OwnTime = false
	}
	m.points = m.points[:len(m.points)+1]
	staged := &m.points[len(m.points)-1]
	staged.item = it
	staged.subject = s
	staged.at = r.tally.mark()
	return m.reserveDraft(it)
}

// reserveDraft counts the draft against the limits of a message. All readings of one counter or histogram are one point.
func (m *pointMaker) reserveDraft(it *item) *failure {
	r, d := m.run, m.draft
	attributes := m.sharedWeight()
	if d.hasOwnAttributes {
		attributes = weighSet(d.Attributes)
	}
	mayRepeat := d.Type.Accumulates && (len(r.rule.Loops) > 0 || it.Flatten != nil || r.rule.payload.Splits())
	if mayRepeat && !m.sums.add(&d.Reading) {
		return r.spend("value", observationCost+attributes.size)
	}
	count, size := d.Points(attributes.size)
	return r.reserve(count, weight{size: size, work: attributes.work})
}

func (m *pointMaker) sharedWeight() weight {
	if !m.isWeighed {
		m.frameWeight = weighSet(m.frame.attributes)
		m.isWeighed = true
	}
	return m.frameWeight
}

// readValue makes the value what the type takes, or null for no reading.
func (d *draft) readValue(separators value.Separators) (err error) {
	if d.Type.ReadsText {
		if d.Value.IsNoReading() && d.State() < 0 {
			d.Value = value.NewNull()
		}
		return nil
	}
	if d.Type.Parse != nil {
		d.Value, err = d.Type.Parse(d.Value)
	} else {
		d.Value, err = separators.Number(d.Value)
	}
	if err != nil || !d.AsInt || d.Value.Kind() != value.Double {
		return err
	}
	whole := math.RoundToEven(d.Value.Float())
	if math.Abs(whole) >= math.MaxInt64 {
		return errors.New("the number does not fit value_type: int")
	}
	d.Value = value.NewInt(int64(whole))
	return nil
}

func (m *pointMaker) missingValue(it *item, s *subject) *failure {
	t := &m.run.tally
	if it.Optional && !t.explaining() {
		// Sparse payloads make this common, and nobody would read the explanation.
		t.pass(s, outcome.SkipOptional, nil)
		return nil
	}
	return it.skipIfOptional(t, s, m.run.absent("value", m.draft.miss))
}

// unlessValueIsMissing blames a missing value before a name or an attribute, which is often missing with it.
func (m *pointMaker) unlessValueIsMissing(it *item, s *subject, failed *failure) *failure {
	v := m.draft.Value
	switch {
	case failed.EndsRule:
		return failed
	case v.Kind() == value.Absent:
		return m.missingValue(it, s)
	case v.IsNoReading():
		m.run.endHoldsIfNoReading()
		m.run.tally.pass(s, outcome.SkipNoReading, nil)
		return nil
	case failed.Cause == outcome.CauseAbsent && !slices.Contains(m.draft.Type.Keys, "value"):
		// The attributes are all that such an item reads.
		return it.skipIfOptional(&m.run.tally, s, failed)
	}
	return failed
}
