package decode

import (
	"errors"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

func newSparkplug(_ config.Decode, set Settings) (parser, error) {
	if set.Sparkplug == nil {
		return nil, errors.New("format: sparkplug_b is not available here")
	}
	return func(p *Payload) (value.Value, error) { return set.Sparkplug(p.message, p.Budget) }, nil
}
