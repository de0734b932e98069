package engine

import (
	"errors"
	"math"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// maxNameLength is OpenTelemetry's limit for the name of an instrument.
const maxNameLength = 255

type item struct {
	subject *subject
	where   *expr.Condition
	shape   shape
	// template has all of shape that is literal. isLiteral is set if that is all but the value, and there is no override.
	template  draft
	isLiteral bool
	// sampled is the metric of a single item, if mayBeSample.
	mayBeSample bool
	sampled     *sampled
	overrides   []override
	// flatten is nil for an item of one point.
	flatten  *flattening
	optional bool
	// fallback is the default, or absent.
	fallback value.Value
	options  series.Options
}

// draft is a point while its item and overrides shape it.
type draft struct {
	series.Reading
	// miss says why Value is absent, if it is.
	miss    expr.Miss
	dropped bool
	// hasOwnAttributes is set if they are not just the frame's.
	hasOwnAttributes bool
	// isText is set for a leaf that is text, which only some types read.
	isText bool
}

// pointMaker evaluates items, and stages their points. All rules share one.
type pointMaker struct {
	run     *run
	store   *series.Store
	samples []output.Sample
	points  []stagedPoint
	// stale is the number of places in points that the last run has written to.
	stale int

	frame frame
	// shared is the weight of the frame's attributes, if isWeighed.
	shared    weight
	isWeighed bool
	// draft is in the place after the last of points, since copying it would cost as much as making it.
	draft *draft
	walk  walk
}

func (m *pointMaker) beginElement(items int) *Failure {
	m.frame, m.isWeighed = frame{}, false
	if failure := m.run.fill(&m.frame); failure != nil {
		return failure
	}
	return m.run.spend("items", items*stepCost)
}

// discard leaves the last run's points for the next to overwrite, but none of an earlier run, whose payload they would keep alive.
func (m *pointMaker) discard() {
	m.samples = m.samples[:0]
	used := min(len(m.points)+1, cap(m.points))
	if m.draft == nil {
		used = 0
	}
	clear(m.points[used:max(used, m.stale)])
	if m.points, m.stale, m.draft = m.points[:0], used, nil; cap(m.points) > maxKeptStaged {
		m.points, m.stale = nil, 0
	}
}

func (m *pointMaker) evaluate(it *item) *Failure {
	if it.flatten != nil {
		return m.flatten(it)
	}
	r := m.run
	if holds, failure := r.holds(it.where, it.subject); !holds {
		return failure
	}
	v, err := it.shape.value.Eval(&r.env)
	if err != nil {
		return it.skipIfOptional(&r.tally, it.subject, r.failure("value", err))
	}
	if it.mayBeSample {
		if staged, failure := m.stageSample(it, it.subject, it.template.Metric.Name, &it.sampled, v); staged {
			return failure
		}
	}
	d := m.newDraft(it)
	if d.Value = v; v.Kind() == value.Absent {
		d.Value, d.miss = it.fallback, r.env.Miss()
	}
	if it.shape.name.from != nil {
		r.env.ItemName, r.env.ItemValue = "", d.Value
		if failure := d.setName(r, it.shape.name); failure != nil {
			return m.unlessValueIsMissing(it, it.subject, failure)
		}
	}
	return m.shapePoint(it, it.subject)
}

func (m *pointMaker) newDraft(it *item) *draft {
	m.points = slices.Grow(m.points, 1)
	d, f := &m.points[:len(m.points)+1][len(m.points)].draft, &m.frame
	*d, m.draft = it.template, d
	d.Metric.Origin, d.Attributes, d.Time, d.OwnTime, d.Backfill = f.origin, f.attributes, f.time, f.ownTime, m.run.backfill
	d.Leaf = m.run.metricKey
	return d
}

// shapePoint takes the draft, which has its name and value, to the stage.
func (m *pointMaker) shapePoint(it *item, s *subject) *Failure {
	r, t, d := m.run, &m.run.tally, m.draft
	if !it.isLiteral {
		if failure := d.applyAll(r, it, s); failure != nil {
			return m.unlessValueIsMissing(it, s, failure)
		}
	}
	switch {
	case d.dropped:
		t.pass(s, SkipDropped, nil)
	case d.isText && !d.Type.ReadsText && d.Value.Kind() == value.Text:
		t.pass(s, SkipNotNumeric, nil)
	case d.Type.Live && r.env.Message.Retained:
		t.skip(s, SkipRetained, nil)
	case d.Value.Kind() == value.Absent:
		return m.missingValue(it, s)
	default:
		return m.stageValue(it, s)
	}
	return nil
}

func (m *pointMaker) stageValue(it *item, s *subject) *Failure {
	r, d := m.run, m.draft
	if failure := r.spend("value", d.Value.Len()); failure != nil {
		return failure
	}
	switch err := d.readValue(r.env.Separators); {
	case err != nil:
		return it.skipIfOptional(&r.tally, s, r.paid(newFailure(CauseNotNumeric, "value", err)))
	case d.Value.IsNil() && it.options.Hold == 0:
		r.tally.pass(s, SkipNoReading, nil)
		return nil
	case d.Value.IsNil():
		r.silenceIfNoReading()
	case d.Metric.Name == "" || len(d.Metric.Name) > maxNameLength:
		return r.paid(newFailure(CauseName, "name", nil))
	}
	if d.Type.Live {
		d.Time, d.OwnTime = r.arrival.Time, false
	}
	m.points = m.points[:len(m.points)+1]
	staged := &m.points[len(m.points)-1]
	staged.item, staged.subject, staged.at = it, s, r.tally.mark()
	attributes := m.sharedWeight()
	if d.hasOwnAttributes {
		attributes = weighSet(d.Attributes)
	}
	count, size := d.Points(attributes.size)
	return r.reserve(count, weight{size, attributes.work})
}

func (m *pointMaker) sharedWeight() weight {
	if !m.isWeighed {
		m.shared, m.isWeighed = weighSet(m.frame.attributes), true
	}
	return m.shared
}

// readValue makes the value what the type takes, or null for no reading.
func (d *draft) readValue(separators value.Separators) (err error) {
	if d.Type.ReadsText {
		if d.Value.IsNoReading() && d.Options.State(d.Value) < 0 {
			d.Value = value.NewNull()
		}
		return nil
	}
	if d.Value, err = separators.Number(d.Value); err != nil || !d.AsInt || d.Value.Kind() != value.Double {
		return err
	}
	whole := math.RoundToEven(d.Value.Float())
	if math.Abs(whole) >= math.MaxInt64 {
		return errors.New("the number does not fit value_type: int")
	}
	d.Value = value.NewInt(int64(whole))
	return nil
}

// skipIfOptional lets an optional item off a failure of its value.
func (it *item) skipIfOptional(t *tally, s *subject, failure *Failure) *Failure {
	if it.optional && !failure.endsRule {
		t.pass(s, SkipOptional, failure)
		return nil
	}
	return failure
}

func (m *pointMaker) missingValue(it *item, s *subject) *Failure {
	t := &m.run.tally
	if it.optional && !t.explaining() {
		// Sparse payloads make this common, and nobody would read the explanation.
		t.pass(s, SkipOptional, nil)
		return nil
	}
	return it.skipIfOptional(t, s, m.run.absent("value", m.draft.miss))
}

// unlessValueIsMissing blames a missing value before a name or an attribute, which is often missing with it.
func (m *pointMaker) unlessValueIsMissing(it *item, s *subject, failure *Failure) *Failure {
	switch v := m.draft.Value; {
	case failure.endsRule:
		return failure
	case v.Kind() == value.Absent:
		return m.missingValue(it, s)
	case v.IsNoReading():
		m.run.silenceIfNoReading()
		m.run.tally.pass(s, SkipNoReading, nil)
		return nil
	case it.optional && failure.Cause == CauseAbsent && !slices.Contains(m.draft.Type.Keys, "value"):
		// The attributes are all that such an item reads.
		return it.skipIfOptional(&m.run.tally, s, failure)
	}
	return failure
}
