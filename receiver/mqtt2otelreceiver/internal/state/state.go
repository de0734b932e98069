// Package state holds all that outlasts a message. A worker changes it, and a compiled program never does.
package state

import (
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/spans"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// State is that of one receiver. One worker at a time drives it.
type State struct {
	// What the receiver knows of devices.
	Series    *series.Store
	Spans     *spans.Store
	UTCTopics *UTCTopics
	Tables    *Tables
	// Catalogs is keyed by the protocol's format.
	Catalogs map[string]protocol.Catalog
	// orphans has the keys of the records whose catalog was removed.
	orphans record.Changed[string]

	// How the rules have fared. This is never saved, so that a reload resets it.
	Rules map[string]*RuleStats
	Debts *blocking.Debts

	// Output gathers what the series and spans give.
	Output *output.Journals
	// SpanSent, if set, hears of each span that Spans gives.
	SpanSent func(*telemetry.Span)
}

// New returns a State that knows nothing yet. delta is the temporality of counters and histograms.
func New(limits config.Limits, delta bool) *State {
	s := &State{
		UTCTopics: newUTCTopics(limits.Series),
		Tables:    newTables(limits.TableMemory),
		Catalogs:  map[string]protocol.Catalog{},
		Rules:     map[string]*RuleStats{},
		Debts:     blocking.NewDebts(limits.BlockedTopics),
		Output:    output.NewJournals(),
	}
	s.Series = series.NewStore(s.Output, series.Settings{Limit: limits.Series, Idle: limits.SeriesIdle, Delta: delta})
	s.Spans = spans.NewStore(limits.OpenSpans, s.sendSpan)
	return s
}

func (s *State) sendSpan(span *telemetry.Span) {
	s.Output.Spans.Add(span)
	if s.SpanSent != nil {
		s.SpanSent(span)
	}
}
