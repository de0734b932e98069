package translate

import (
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
)

// role is what a part does to its span.
type role string

const (
	startRole role = "start"
	eventRole role = "event"
	endRole   role = "end"
)

// part is a start, an event or an end. Each becomes a trace rule.
type part struct {
	role role
	// source has the entry's own keys, over those that it inherits within its rule.
	source   manifest.Rule
	id, time manifest.Text
	// span is empty for an event.
	span manifest.Span
	// implied marks the end that Completed adds to a create, and the start that Started adds to an end.
	implied bool
	origin
}

// origin is the list that an entry stands in.
type origin struct {
	inAction bool
	guard    guard
}

// guard holds the When of the action that adds an entry, and those of the later actions that clear its list.
type guard struct {
	addedWhen   []manifest.Text
	clearedWhen [][]manifest.Text
}

// traceReader lists the parts of one trace rule.
type traceReader struct {
	rule   manifest.Trace
	report *manifest.Report
	emit   func(part)
}

// read emits the parts in the order in which they apply.
func (r traceReader) read() {
	r.eachList(func(a manifest.TraceAction) bool { return a.Then.ClearCreatedSpans.Value }, func(lists manifest.SpanLists, from origin) {
		for _, span := range lists.CreateSpans {
			r.span(span, startRole, from)
		}
	})
	r.eachList(func(a manifest.TraceAction) bool { return a.Then.ClearEvents.Value }, func(lists manifest.SpanLists, from origin) {
		for _, event := range lists.CreateEvents {
			r.event(event, manifest.Text{}, r.rule.Rule, from)
		}
	})
	r.eachList(func(a manifest.TraceAction) bool { return a.Then.ClearEndedSpans.Value }, func(lists manifest.SpanLists, from origin) {
		for _, span := range lists.EndSpans {
			r.span(span, endRole, from)
		}
	})
}

// eachList visits the rule's own lists, and then those of each action.
func (r traceReader) eachList(clears func(manifest.TraceAction) bool, visit func(manifest.SpanLists, origin)) {
	var cleared [][]manifest.Text
	for _, action := range r.rule.Actions {
		if clears(action) {
			cleared = append(cleared, action.When)
		}
	}
	visit(r.rule.SpanLists, origin{guard: guard{clearedWhen: cleared}})
	for _, action := range r.rule.Actions {
		// An action clears before it adds.
		if clears(action) {
			cleared = cleared[1:]
		}
		visit(action.Then.SpanLists, origin{inAction: true, guard: guard{action.When, cleared}})
	}
}

func (r traceReader) span(span manifest.Span, written role, from origin) {
	if !r.report.Spend(span.Place, weigh(r.rule.Attributes)) {
		return
	}
	if isBlank(span.ID.Value) {
		r.report.Errorf(span.Place, "a span needs an Id")
	}
	source := within(span.Rule, r.rule.Rule)
	source.Attributes = slices.Concat(r.rule.Attributes, span.Attributes)
	emit := func(as role, time manifest.Text) {
		r.emit(part{role: as, source: source, id: span.ID, time: time, span: span, implied: as != written, origin: from})
	}
	if written == startRole || !isBlank(span.Started.Value) {
		emit(startRole, span.Started)
	} else {
		r.warnOfStartKeys(span)
	}
	for _, event := range span.Events {
		r.event(event, span.ID, source, from)
	}
	if written == endRole || !isBlank(span.Completed.Value) {
		emit(endRole, span.Completed)
	}
}

func (r traceReader) warnOfStartKeys(end manifest.Span) {
	places := []manifest.Place{end.Name.Place, end.Kind.Place, end.Parent.Place}
	for _, link := range end.LinkTo {
		places = append(places, link.Place)
	}
	for _, at := range places {
		if at.IsSet() {
			r.report.Warnf(at, "has no effect on an end without Started; set it where the span is created")
		}
	}
}

func (r traceReader) event(event manifest.Event, enclosing manifest.Text, parent manifest.Rule, from origin) {
	id := event.SpanID
	if isBlank(id.Value) {
		id = enclosing
	}
	if isBlank(id.Value) {
		r.report.Errorf(event.Place, "an event needs a SpanId")
	}
	r.emit(part{role: eventRole, source: within(event.Rule, parent), id: id, time: event.Timestamp, origin: from})
}

func within(child, parent manifest.Rule) manifest.Rule {
	child.Inherited = child.Under(parent.Inherited)
	child.TopicAttributes = child.TopicAttributes.Else(parent.TopicAttributes)
	return child
}
