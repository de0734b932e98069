package decode

import (
	"encoding/json"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/hivemq"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// logCost is charged for each byte of an event log.
	logCost = 16
	// dropCost is charged for looking up a drop's consumer and writing its document.
	dropCost = 2048
)

func newHiveMQ(cfg config.Decode, set Settings) (splitter, error) {
	var configs *hivemq.Configs
	if cfg.Extensions != "" {
		var warnings []hivemq.Warning
		var err error
		if configs, warnings, err = hivemq.LoadConfigs(cfg.Extensions); err != nil {
			return nil, fmt.Errorf("extensions: %w", err)
		}
		for _, warning := range warnings {
			set.Logger.Warn("Some HiveMQ consumer IDs may stay unresolved",
				zap.String("path", safelog.Text(warning.Path)), zap.String("cause", safelog.Text(warning.Cause)))
		}
	}
	return func(p *Payload) ([]part, error) { return splitEventLog(p, configs) }, nil
}

func splitEventLog(p *Payload, configs *hivemq.Configs) ([]part, error) {
	text, err := p.Text()
	if err != nil {
		return nil, err
	}
	if err := p.Budget.Spend(logCost * len(text)); err != nil {
		return nil, err
	}
	lines := hivemq.Lines(text)
	if json.Valid([]byte(text)) {
		// One JSON value may be indented over many lines.
		lines = slices.Values([]string{text})
	}
	var parts []part
	for line := range lines {
		for drop, err := range hivemq.Drops(line) {
			if err != nil {
				continue
			}
			data := dropTree(drop, configs)
			if err := p.Budget.Spend(dropCost + data.Len()); err != nil {
				return nil, err
			}
			parts = append(parts, part{text: drop.Line, data: data})
		}
	}
	return parts, nil
}

// dropTree leaves out what only some drops have. Time, topic and QoS are null
// where a line lacks them, so that a rule that reads them does not fail.
func dropTree(drop hivemq.Drop, configs *hivemq.Configs) value.Value {
	var b value.Builder
	putKnown := func(key, text string) {
		if text != "" {
			b.Put(key, value.NewText(text))
		}
	}
	time, topic, qos := value.NewNull(), value.NewNull(), value.NewNull()
	if drop.Time != "" {
		time = value.NewText(drop.Time)
	}
	if drop.PacketType == "" {
		topic, qos = value.NewText(drop.Topic), value.NewInt(int64(drop.QoS))
	}
	b.Begin(value.Map)
	b.Put("time", time)
	b.Put("kind", value.NewText(string(drop.Kind)))
	b.Put("consumer", value.NewText(drop.Consumer))
	b.Put("topic", topic)
	b.Put("qos", qos)
	putKnown("packet_type", drop.PacketType)
	b.Put("reason", value.NewText(drop.Reason))
	b.Put("reason_code", value.NewText(string(drop.Code)))
	if drop.HasSize {
		b.Put("size", value.NewInt(drop.Size))
		b.Put("max", value.NewInt(drop.Max))
	}

	identity, origin := configs.Explain(drop)
	group, _ := drop.SharedGroup()
	putKnown("shared_group", group)
	putKnown("extension", string(origin.Extension))
	putKnown("entry_id", origin.EntryID)
	putKnown("topic_filter", origin.Filter)
	if identity != nil && configs != nil {
		putKnown("config_status", string(identity.Status))
		if identity.Status == hivemq.Found {
			putKnown("config_file", value.ValidText(identity.Matches[0].File))
			b.Put("config_line", value.NewInt(int64(identity.Matches[0].Line)))
			if identity.Matches[0].Disabled {
				b.Put("config_disabled", value.NewBool(true))
			}
		}
	}
	return b.Value()
}
