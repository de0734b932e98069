package worker

import (
	"iter"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

func (r *run) evaluateDocument() *failure {
	t, rule := &r.tally, r.rule
	if holds, failed := r.holds(rule.Where, rule.whole()); !holds {
		if failed == nil && rule.indexed != nil {
			rule.indexed.noteRefusal(r)
		}
		return t.element(failed)
	}
	// An optional format selects payloads even for a rule that reads nothing from them.
	if rule.DecodeIsOptional {
		if err := r.env.Decode(); err != nil {
			return evalFailure("decode", err)
		}
	}
	r.selected = true
	r.zone = zoneUndecided
	if rule.catalog != nil {
		for range rule.catalog.message.Unknown {
			t.skip(rule.whole(), outcome.SkipUnknownMetric, nil)
		}
	}
	if rule.IsStandalone() {
		return r.walkPoints()
	}
	if len(rule.Loops) == 0 {
		return r.evaluateElement()
	}
	before := t.elements
	collection, failed := r.loop()
	if failed != nil || t.elements > before {
		return failed
	}
	var excused *failure
	if collection.Kind() == value.Absent && t.explaining() {
		excused = r.absent("for_each", r.env.Miss())
	}
	r.endHoldsIfNoReading()
	t.pass(rule.whole(), outcome.SkipNoElements, excused)
	return nil
}

// loop runs the next level of for_each, and returns what it has walked.
func (r *run) loop() (value.Value, *failure) {
	level := len(r.env.Elements)
	if level == 0 && r.rule.WalksReadings {
		return value.NewNull(), r.walkReadings()
	}
	collection, err := r.rule.Loops[level].EvalLoop(&r.env)
	if err != nil && level > 0 {
		// This costs only the element of the level above.
		return collection, r.tally.element(r.failure("for_each", err))
	}
	if err != nil {
		return collection, evalFailure("for_each", err)
	}
	if r.hasMembers(collection) {
		r.tally.walkedMap = r.tally.walkedMap || collection.Kind() == value.Map
		if failed := r.spend("for_each", collection.Len()); failed != nil {
			return collection, failed
		}
	}
	for element := range r.elementsOf(collection) {
		if failed := r.enter(element); failed != nil {
			return collection, failed
		}
	}
	return collection, nil
}

// hasMembers reports whether for_each takes a value apart. In XML a map is one element that was not repeated.
func (r *run) hasMembers(collection value.Value) bool {
	return collection.Kind() == value.List || collection.Kind() == value.Map && r.rule.payload.Decoder.Dialect() != value.Markup
}

// elementsOf yields the members of a list or a map, nothing for an empty value, and any other value as the only element.
func (r *run) elementsOf(collection value.Value) iter.Seq[expr.Element] {
	return func(yield func(expr.Element) bool) {
		if collection.IsNil() || collection == value.NewText("") {
			return
		}
		if !r.hasMembers(collection) {
			yield(expr.Element{Key: value.NewInt(0), Value: collection})
			return
		}
		var index int64
		for name, member := range collection.DistinctMembers() {
			key := value.NewText(name)
			if collection.Kind() == value.List {
				key = value.NewInt(index)
			}
			if !yield(expr.Element{Key: key, Value: member}) {
				return
			}
			index++
		}
	}
}

// walkReadings is for_each over a protocol's readings, without the cost of writing and scanning them as a list.
func (r *run) walkReadings() *failure {
	msg := r.rule.catalog.message
	if msg.Err != nil {
		return payloadFailure("decode", msg.Err)
	}
	for i, reading := range msg.Readings {
		r.backfill = reading.Historical()
		r.readingLeaf = reading.Leaf()
		r.reading = reading
		if failed := r.enter(expr.Element{Key: value.NewInt(int64(i)), Record: reading}); failed != nil {
			return failed
		}
	}
	return nil
}

// enter works on one element: with the next level of for_each or, in the last, with the emitter.
func (r *run) enter(element expr.Element) *failure {
	failed := r.spend("for_each", stepCost+element.Value.ReadCost())
	if failed != nil {
		return failed
	}
	level := len(r.env.Elements)
	outer := r.tally.at.element
	r.env.Elements = append(r.env.Elements, element)
	if r.tally.explaining() {
		r.tally.at.element += "[" + value.Cut(element.Key.String(), program.MaxNameLength) + "]"
	}
	if level+1 < len(r.rule.Loops) {
		_, failed = r.loop()
	} else {
		failed = r.evaluateElement()
	}
	r.env.Elements = r.env.Elements[:level]
	r.tally.at.element = outer
	return failed
}

func (r *run) evaluateElement() *failure {
	holds, failed := r.holds(r.rule.ElementWhere, r.rule.whole())
	if holds {
		failed = r.rule.emitter.stage(r)
	}
	return r.tally.element(failed)
}
