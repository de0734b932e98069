package decode

import (
	"fmt"

	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// RecordFormat is a text format that another package implements. A payload holds any number of records, and a rule runs for each.
type RecordFormat struct {
	Name string
	// Keys lists the format's own decode keys.
	Keys []string
	// NewSplitter checks the keys. An error starts with the key at fault.
	NewSplitter func(config.Decode, *zap.Logger) (RecordSplitter, error)
}

// RecordSplitter emits the text and the document of each record in a payload, and charges its work to the budget.
type RecordSplitter = func(payload string, budget *value.Budget, emit func(text string, data value.Value)) error

func (f RecordFormat) newSplitter(cfg config.Decode, set Settings) (splitter, error) {
	if cfg.Extensions != "" {
		located, err := set.locate(cfg.Extensions)
		if err != nil {
			return nil, fmt.Errorf("extensions: %w", err)
		}
		cfg.Extensions = located
	}
	split, err := f.NewSplitter(cfg, set.Logger)
	if err != nil {
		return nil, err
	}
	return func(p *Payload) ([]part, error) {
		payload, err := p.Text()
		if err != nil {
			return nil, err
		}
		var parts []part
		err = split(payload, p.Budget, func(text string, data value.Value) {
			parts = append(parts, part{text: text, data: data})
		})
		return parts, err
	}, nil
}
