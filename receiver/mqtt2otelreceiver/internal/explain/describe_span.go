package explain

import (
	"fmt"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/spans"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

func describePart(p *worker.PartStep) string {
	text := map[spans.Role]string{spans.Start: "start", spans.Event: "event " + strconv.Quote(p.EventName), spans.End: "end"}[p.Role]
	text += " of span " + strconv.Quote(p.Key)
	if p.Waits {
		text += ", which waits for the start"
	}
	return joinParts([]string{text, describeStatus(p.Status), describeAttributes(p.Attributes), describeTime(p.Time, p.Arrival)})
}

// describeSpan returns what the span says, and then where it belongs.
func describeSpan(s *telemetry.Span) (text, detail string) {
	parts := []string{fmt.Sprintf("span %q of %s", s.Name, s.End.AsTime().Sub(s.Start.AsTime())), describeStatus(s.Status)}
	if len(s.Events) > 0 {
		parts = append(parts, Count(len(s.Events), "event"))
	}
	ids := []string{"trace " + s.TraceID.String(), "span " + s.SpanID.String()}
	if !s.Parent.IsEmpty() {
		ids = append(ids, "parent "+s.Parent.String())
	}
	if len(s.Links) > 0 {
		ids = append(ids, Count(len(s.Links), "link"))
	}
	return joinParts(append(parts, describeAttributes(s.Attributes), describeResource(s.Origin))), joinParts(ids)
}

func describeStatus(status ptrace.StatusCode) string {
	if status == ptrace.StatusCodeUnset {
		return ""
	}
	return strings.ToUpper(status.String())
}
