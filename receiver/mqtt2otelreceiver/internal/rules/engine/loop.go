package engine

import (
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// maxLoops bounds the levels of for_each.
const maxLoops = 4

func (r *run) evaluateDocument() *Failure {
	t, rule := &r.tally, r.rule
	if holds, failure := r.holds(rule.where, rule.subject); !holds {
		return t.element(failure)
	}
	// An optional format selects payloads even for a rule that reads nothing from them.
	if rule.decodeIsOptional {
		if err := r.env.Decode(); err != nil {
			return evalFailure("decode", err)
		}
	}
	if r.selected = true; rule.network != nil {
		rule.network.countUnknown(t)
	}
	if len(rule.loops) == 0 {
		return r.evaluateElement()
	}
	before := t.elements
	collection, failure := r.loop()
	if failure != nil || t.elements > before {
		return failure
	}
	var excused *Failure
	if collection.Kind() == value.Absent && t.explaining() {
		excused = r.absent("for_each", r.env.Miss())
	}
	r.silenceIfNoReading()
	t.pass(rule.subject, SkipNoElements, excused)
	return nil
}

// loop runs the next level of for_each, and returns what it has walked.
func (r *run) loop() (value.Value, *Failure) {
	level := len(r.env.Elements)
	if level == 0 && r.rule.walksMetrics {
		return value.NewNull(), r.rule.network.walk(r)
	}
	collection, err := r.rule.loops[level].Eval(&r.env)
	if err != nil && level > 0 {
		return collection, r.tally.element(r.failure("for_each", err))
	} else if err != nil {
		return collection, evalFailure("for_each", err)
	}
	isMarkup := r.env.Payload.Decoder.Dialect() == value.Markup
	switch {
	case collection.IsNil() || collection == value.NewText(""):
		return collection, nil
	case !collection.IsContainer() || isMarkup && collection.Kind() == value.Map:
		return collection, r.enter(expr.Element{Key: value.NewInt(0), Value: collection})
	}
	r.tally.walkedMap = r.tally.walkedMap || collection.Kind() == value.Map
	if failure := r.spend("for_each", collection.Len()); failure != nil {
		return collection, failure
	}
	var index int64
	for name, member := range collection.DistinctMembers() {
		key := value.NewText(name)
		if collection.Kind() == value.List {
			key = value.NewInt(index)
		}
		if failure := r.enter(expr.Element{Key: key, Value: member}); failure != nil {
			return collection, failure
		}
		index++
	}
	return collection, nil
}

// enter works on one element: with the next level of for_each or, in the last, with the emitter.
func (r *run) enter(element expr.Element) *Failure {
	failure := r.spend("for_each", stepCost+element.Value.ReadCost())
	if failure != nil {
		return failure
	}
	level, outer := len(r.env.Elements), r.tally.at.element
	r.env.Elements = append(r.env.Elements, element)
	if r.tally.explaining() {
		r.tally.at.element += "[" + value.Cut(element.Key.String(), maxNameLength) + "]"
	}
	if level+1 < len(r.rule.loops) {
		_, failure = r.loop()
	} else {
		failure = r.evaluateElement()
	}
	r.env.Elements, r.tally.at.element = r.env.Elements[:level], outer
	return failure
}

func (r *run) evaluateElement() *Failure {
	holds, failure := r.holds(r.rule.elementWhere, r.rule.subject)
	if holds {
		failure = r.rule.emitter.stage(r)
	}
	return r.tally.element(failure)
}

// silenceIfNoReading treats a payload such as "unavailable" as an empty one.
func (r *run) silenceIfNoReading() {
	if r.env.Payload.IsNoReading() {
		r.rule.emitter.silence(r, []*subject{r.rule.subject}, ofTopicButPresence)
	}
}
