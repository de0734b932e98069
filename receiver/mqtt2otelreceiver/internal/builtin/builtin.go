// Package builtin is the one place that lists the protocols and the formats of particular products.
// The rules themselves know none by name.
package builtin

import (
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/hivemq"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/homeassistant"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/homie"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

// Compile is program.Compile with all that is built in.
func Compile(cfg config.Rules, set program.Settings) (*program.Program, error) {
	set.Protocols = []protocol.Protocol{sparkplug.Protocol{}, homeassistant.Protocol, homie.Protocol}
	set.RecordFormats = []decode.RecordFormat{{Name: hivemq.FormatName, Keys: []string{"extensions"}, NewSplitter: hivemq.NewSplitter}}
	return program.Compile(cfg, set)
}
