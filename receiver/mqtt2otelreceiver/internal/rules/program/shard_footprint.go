package program

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/shard"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// footprint is that of one item or span key, under one route.
type footprint struct {
	shard.Footprint
	// item is nil for spans, and for the series of a rule with encoding.
	item *Item
	// subject says in errors what the footprint is of.
	subject string
}

// tracer works out the footprints of a rule under one of its routes. It follows what a worker does to attributes and names.
type tracer struct {
	rule  *Rule
	route *Route
}

func (t tracer) footprints() []footprint {
	r := t.rule
	switch {
	case r.Encoded != nil && r.Signal == pipeline.SignalMetrics:
		// The payload's own series are passed on as they are, so only the resource can tie them to a topic.
		f := shard.Footprint{Labels: map[shard.Label]shard.Source{}}
		t.put(&f, r.Resource, true)
		return []footprint{{Footprint: f, subject: "its series"}}
	case r.Log != nil:
		return t.ofSpans(r.Log.SpanGroup, r.Log.Span.Value)
	case r.Trace != nil:
		keys := []*expr.Expression{r.Trace.Key, r.Trace.Parent.Value}
		for _, link := range r.Trace.Links {
			keys = append(keys, link.Value)
		}
		return t.ofSpans(r.Trace.Group, keys...)
	}
	var all []footprint
	for _, it := range r.Items {
		if !r.sharesAvailability(it) || it.mayBeOtherThanAvailability() {
			all = append(all, footprint{Footprint: t.ofItem(it), item: it, subject: "the series of " + strconv.Quote(r.Labels[it.Subject])})
		}
	}
	return all
}

// ofSpans passes over the keys that are nil.
func (t tracer) ofSpans(group string, keys ...*expr.Expression) []footprint {
	var all []footprint
	for _, key := range keys {
		if key == nil {
			continue
		}
		f := shard.Footprint{Kind: shard.Spans, Names: []shard.Name{{Text: group}}, Labels: map[shard.Label]shard.Source{}}
		for i, piece := range key.Outline(t.route.Vars) {
			f.Labels[shard.Label{Key: strconv.Itoa(i)}] = shard.Source{Capture: t.sourceOf(piece).Capture}
		}
		all = append(all, footprint{Footprint: f, subject: "the keys of its spans"})
	}
	return all
}

func (t tracer) ofItem(it *Item) shard.Footprint {
	f := shard.Footprint{Names: t.itemNames(it), Labels: t.knownLabels(), IsOpen: len(t.rule.AttributesFrom) > 0 || t.rule.IsStandalone()}
	t.put(&f, t.rule.Resource, true)
	t.put(&f, t.rule.Attributes, false)
	t.put(&f, it.Shape.Attributes, false)
	for i := range it.Overrides {
		o := &it.Overrides[i]
		switch {
		case o.Drop:
		case o.Where == nil:
			f = t.overridden(f, o)
		default:
			f.Widen(t.overridden(f, o))
		}
	}
	if t.rule.IsOfProfile {
		for i := range f.Names {
			f.Names[i].Profile = t.rule.File
		}
	}
	if len(it.Options.States) > 0 {
		f.Labels[shard.Label{Key: series.StateKey}] = shard.Source{}
	}
	return f
}

func (t tracer) overridden(before shard.Footprint, o *Override) shard.Footprint {
	f := before.Clone()
	maps.DeleteFunc(f.Labels, func(label shard.Label, _ shard.Source) bool {
		return !label.OfResource && (o.ClearAttributes || slices.Contains(o.RemoveAttributes, label.Key))
	})
	f.IsOpen = f.IsOpen && !o.ClearAttributes
	t.put(&f, o.Shape.Attributes, false)
	switch name := o.Shape.Name; {
	case name.From != nil && name.From.Outline(t.route.Vars)[0].Kind == expr.ItemNamePiece:
		for i := range f.Names {
			f.Names[i].IsPrefix = true
		}
	case name != Text{}:
		f.Names = []shard.Name{t.name(name)}
	}
	return f
}

func (t tracer) itemNames(it *Item) []shard.Name {
	name := t.name(it.Shape.Name)
	switch {
	case t.rule.IsStandalone():
		return []shard.Name{{IsPrefix: true}}
	case it.MetricFrom != nil && t.rule.IsOfProfile:
		// The names in a profile's tables have the same first part as its other names.
		family, _, _ := strings.Cut(name.Text, ".")
		return []shard.Name{{Text: family, IsPrefix: true}}
	case it.MetricFrom != nil:
		return []shard.Name{{IsPrefix: true}}
	case it.Flatten == nil || name.IsPrefix:
		return []shard.Name{name}
	case name.Text == "":
		return []shard.Name{{IsPrefix: true}}
	}
	return []shard.Name{name, {Text: name.Text + it.Flatten.Separator, IsPrefix: true}}
}

func (t tracer) name(text Text) shard.Name {
	var name shard.Name
	if text.Literal != nil {
		name.Text = *text.Literal
	}
	if text.From == nil {
		return name
	}
	for _, piece := range text.From.Outline(t.route.Vars) {
		if piece.Kind != expr.LiteralPiece {
			name.IsPrefix = true
			break
		}
		name.Text += piece.Text
	}
	return name
}

// knownLabels returns those that the protocol and the topic give.
func (t tracer) knownLabels() map[shard.Label]shard.Source {
	labels := map[shard.Label]shard.Source{}
	captures := t.route.Pattern.Captures
	if used := t.rule.Protocol; used != nil {
		for _, key := range used.Attributes {
			labels[shard.Label{Key: key}] = shard.Source{}
		}
		for _, a := range used.ShardBy {
			if !slices.ContainsFunc(captures, func(c topic.Capture) bool { return c.Level() == a.Level }) {
				labels[shard.Label{Key: a.Key}] = shard.Source{IsCertain: true, Capture: a.Key, IsOfProtocol: true}
			}
		}
	}
	for _, capture := range captures {
		if !strings.HasPrefix(capture.Name, "_") {
			labels[shard.Label{Key: capture.Name}] = t.sourceOf(expr.Piece{Kind: expr.CapturePiece, Text: capture.Name})
		}
	}
	return labels
}

func (t tracer) put(f *shard.Footprint, attributes []Attribute, ofResource bool) {
	for _, a := range attributes {
		source := shard.Source{IsCertain: true, Literal: new(a.Literal.String())}
		if a.Value != nil {
			source = shard.Source{}
			if pieces := a.Value.Outline(t.route.Vars); len(pieces) == 1 {
				source = t.sourceOf(pieces[0])
			}
		}
		f.Labels[shard.Label{Key: a.Key, OfResource: ofResource}] = source
	}
}

func (t tracer) sourceOf(piece expr.Piece) shard.Source {
	if piece.Kind == expr.LiteralPiece {
		return shard.Source{IsCertain: true, Literal: &piece.Text}
	}
	capture, exists := t.route.Pattern.Capture(piece.Text)
	if piece.Kind != expr.CapturePiece || !exists {
		return shard.Source{}
	}
	if t.rule.Protocol == nil {
		return shard.Source{IsCertain: true, Capture: capture.Name}
	}
	// A protocol's key goes by the level, whatever the rule calls it. Its other levels may be missing.
	for _, a := range t.rule.Protocol.ShardBy {
		if a.Level == capture.Level() && !capture.IsRest() {
			return shard.Source{IsCertain: true, Capture: a.Key, IsOfProtocol: true}
		}
	}
	return shard.Source{}
}
