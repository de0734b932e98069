package worker

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unique"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/spans"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// traceparent is the name of W3C's header, and of the user property that carries it.
const traceparent = "traceparent"

// opener reads what only the first start of a span sets.
type opener struct {
	*program.Trace
	// plainOrigin is for a start that was taken for a repeat, and turns out to be the first of its span.
	plainOrigin telemetry.Origin

	// digest and remote are the same for every element of the message with that number.
	message uint64
	digest  [sha256.Size]byte
	remote  telemetry.SpanContext
}

func newOpener(r *rule) opener {
	return opener{Trace: r.Trace, plainOrigin: unique.Make(telemetry.Source{ScopeName: r.ScopeName, ScopeVersion: r.ScopeVersion})}
}

// open reads no expression for a span that isOpen, since later starts need not carry what the first does.
func (o *opener) open(r *run, p *spans.Part, isOpen bool) (*spans.Opening, *failure) {
	if o.message != r.arrival.Message {
		o.readMessage(r.rule.Name, r.env.Message)
		o.message = r.arrival.Message
	}
	opening := &spans.Opening{Name: r.rule.Name, Kind: o.Kind, Origin: o.plainOrigin, Remote: o.remote}
	failed := o.identify(r, p.Time, &opening.ID)
	if isOpen || failed != nil {
		return opening, failed
	}
	opening.Origin, failed = r.origin()
	if failed != nil {
		return nil, failed
	}
	if opening.Origin.Value().Size > spans.MaxSize {
		return nil, fixedFailure(outcome.CauseLimit, "resource_attributes", "the resource and scope of a span take more than 32 KiB")
	}
	if failed := r.evaluatePart(o.Name, setText(&opening.Name)); failed != nil {
		return nil, failed
	}
	return opening, o.readRelatives(r, opening)
}

func (o *opener) readMessage(rule string, msg *message.Message) {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %s", rule, msg.Topic, msg.Payload)
	hash.Sum(o.digest[:0])
	o.remote = telemetry.SpanContext{}
	at := slices.IndexFunc(msg.UserProperties, func(p message.UserProperty) bool { return strings.EqualFold(p.Key, traceparent) })
	if at >= 0 && o.TraceContext.Value == nil {
		o.remote = parseTraceparent(msg.UserProperties[at].Value)
	}
}

// identify derives IDs from the start, so that a message that comes twice gives the same.
func (o *opener) identify(r *run, at pcommon.Timestamp, id *telemetry.SpanContext) *failure {
	text := fmt.Appendf(nil, "%s %d", o.digest, at)
	for _, element := range r.env.Elements {
		text = fmt.Appendf(text, " %q", element.Key.String())
	}
	sum := sha256.Sum256(text)
	copy(id.TraceID[:], sum[:])
	copy(id.SpanID[:], sum[len(id.TraceID):])
	return r.spend("span", 4*len(text))
}

func (o *opener) readRelatives(r *run, opening *spans.Opening) *failure {
	failed := r.evaluatePart(o.TraceContext, func(v value.Value) *failure {
		opening.Remote = parseTraceparent(v.String())
		return nil
	})
	if failed != nil {
		return failed
	}
	failed = r.evaluatePart(o.Parent, func(v value.Value) *failure {
		if text := keyText(v); text != "" {
			opening.Parent = new(spans.KeyOf(o.Group, text))
		}
		return nil
	})
	for i := 0; failed == nil && i < len(o.Links); i++ {
		failed = r.evaluatePart(o.Links[i], func(v value.Value) *failure { return o.addLinks(r, opening, v) })
	}
	return failed
}

// addLinks takes a key, or a list of keys.
func (o *opener) addLinks(r *run, opening *spans.Opening, keys value.Value) *failure {
	if keys.Kind() != value.List {
		o.addLink(opening, keys)
		return nil
	}
	for _, key := range keys.Members() {
		if failed := r.spend("links", 4*stepCost+key.ReadCost()); failed != nil {
			return failed
		}
		o.addLink(opening, key)
	}
	return nil
}

func (o *opener) addLink(opening *spans.Opening, key value.Value) {
	if text := keyText(key); text != "" {
		opening.Links = append(opening.Links, spans.KeyOf(o.Group, text))
	}
}

// parseTraceparent gives the zero context for an invalid header.
func parseTraceparent(header string) telemetry.SpanContext {
	carrier := propagation.MapCarrier{traceparent: strings.TrimSpace(header)}
	parent := trace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), carrier))
	return telemetry.SpanContext{TraceID: pcommon.TraceID(parent.TraceID()), SpanID: pcommon.SpanID(parent.SpanID())}
}

func setText(dest *string) func(value.Value) *failure {
	return func(v value.Value) *failure {
		if text := v.String(); text != "" {
			*dest = text
		}
		return nil
	}
}
