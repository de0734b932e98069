package decode

import (
	"errors"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

// prepareHiveMQ sets d.split.
func prepareHiveMQ(_ *Decoder, _ config.Decode, _ Settings) error {
	return errors.New("format: hivemq_event_log is not built yet")
}
