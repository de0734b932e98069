package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/spans"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// traceparent is the name of W3C's header, and of the user property that carries it.
const traceparent = "traceparent"

// opener reads what only the first start of a span fixes.
type opener struct {
	group                      string
	store                      *spans.Store
	kind                       ptrace.SpanKind
	name, parent, traceContext part
	links                      []part
	// plainOrigin is for a span whose start turns out to be its first after all.
	plainOrigin output.Origin

	// digest and remote hold for every element of the message with that number.
	message uint64
	digest  [sha256.Size]byte
	remote  output.SpanContext
}

// open reads no expression for a span that isOpen, since later starts need not carry what they read.
func (o *opener) open(r *run, p *spans.Part, isOpen bool) (*spans.Opening, *Failure) {
	if o.message != r.arrival.Message {
		o.readMessage(r.rule.name, r.env.Message)
		o.message = r.arrival.Message
	}
	opening := &spans.Opening{Name: r.rule.name, Kind: o.kind, Origin: o.plainOrigin, Remote: o.remote}
	failure := o.identify(r, p.Time, &opening.ID)
	if isOpen || failure != nil {
		return opening, failure
	}
	if opening.Origin, failure = r.origin(); failure != nil {
		return nil, failure
	}
	if opening.Origin.Value().Size > spans.MaxSize {
		return nil, fixedFailure(CauseLimit, "resource_attributes", "the resource and scope of a span take more than 32 KiB")
	}
	failure = o.name.evaluate(r, setText(&opening.Name))
	if failure == nil {
		failure = o.readRelatives(r, opening)
	}
	return opening, failure
}

func (o *opener) readMessage(rule string, msg *message.Message) {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %s", rule, msg.Topic, msg.Payload)
	hash.Sum(o.digest[:0])
	o.remote = output.SpanContext{}
	at := slices.IndexFunc(msg.UserProperties, func(p message.UserProperty) bool { return strings.EqualFold(p.Key, traceparent) })
	if at >= 0 && o.traceContext.value == nil {
		o.remote = parseTraceparent(msg.UserProperties[at].Value)
	}
}

// identify derives IDs from the start, so that a message that comes twice gives the same.
func (o *opener) identify(r *run, at pcommon.Timestamp, id *output.SpanContext) *Failure {
	text := fmt.Appendf(nil, "%s %d", o.digest, at)
	for _, element := range r.env.Elements {
		text = fmt.Appendf(text, " %q", element.Key.String())
	}
	sum := sha256.Sum256(text)
	copy(id.SpanID[:], sum[copy(id.TraceID[:], sum[:]):])
	return r.spend("span", 4*len(text))
}

func (o *opener) readRelatives(r *run, opening *spans.Opening) *Failure {
	failure := o.traceContext.evaluate(r, func(v value.Value) *Failure {
		opening.Remote = parseTraceparent(v.String())
		return nil
	})
	if failure == nil {
		failure = o.parent.evaluate(r, func(v value.Value) *Failure {
			if text := keyText(v); text != "" {
				opening.Parent = new(o.store.KeyOf(o.group, text))
			}
			return nil
		})
	}
	for i := 0; failure == nil && i < len(o.links); i++ {
		failure = o.links[i].evaluate(r, func(v value.Value) *Failure { return o.addLinks(r, opening, v) })
	}
	return failure
}

// addLinks takes a key, or a list of keys.
func (o *opener) addLinks(r *run, opening *spans.Opening, keys value.Value) *Failure {
	if keys.Kind() != value.List {
		o.addLink(opening, keys)
		return nil
	}
	for _, key := range keys.Members() {
		if failure := r.spend("links", 4*stepCost+key.ReadCost()); failure != nil {
			return failure
		}
		o.addLink(opening, key)
	}
	return nil
}

func (o *opener) addLink(opening *spans.Opening, key value.Value) {
	if text := keyText(key); text != "" {
		opening.Links = append(opening.Links, o.store.KeyOf(o.group, text))
	}
}

// parseTraceparent gives the zero context for an invalid header.
func parseTraceparent(header string) output.SpanContext {
	carrier := propagation.MapCarrier{traceparent: strings.TrimSpace(header)}
	parent := trace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), carrier))
	return output.SpanContext{TraceID: pcommon.TraceID(parent.TraceID()), SpanID: pcommon.SpanID(parent.SpanID())}
}

func setText(dest *string) func(value.Value) *Failure {
	return func(v value.Value) *Failure {
		if text := v.String(); text != "" {
			*dest = text
		}
		return nil
	}
}
