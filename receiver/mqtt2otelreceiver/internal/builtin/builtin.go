// Package builtin is the one place that lists the profiles, the protocols and the formats of particular products.
// The rules themselves know none by name.
package builtin

import (
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/hivemq"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/profiles"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/homeassistant"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/homie"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

// Compile is program.Compile with all that is built in.
func Compile(cfg config.Rules, set program.Settings) (*program.Program, error) {
	chosen, err := profiles.Load(cfg.Profiles)
	if err != nil {
		return nil, err
	}
	// Profiles come first, so that a rule name that is taken is the fault of the user's file.
	set.Files = append(chosen, set.Files...)
	set.Protocols = []protocol.Protocol{sparkplug.Protocol{}, homeassistant.Protocol, homie.Protocol}
	set.RecordFormats = []decode.RecordFormat{{Name: hivemq.FormatName, Keys: []string{"extensions"}, NewSplitter: hivemq.NewSplitter}}
	return program.Compile(cfg, set)
}
