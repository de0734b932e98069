package decode

import (
	"fmt"
	"strings"

	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/hivemq"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

func prepareHiveMQ(d *Decoder, cfg config.Decode, set Settings) error {
	var configs *hivemq.Configs
	if cfg.Extensions != "" {
		var warnings []hivemq.Warning
		var err error
		if configs, warnings, err = hivemq.LoadConfigs(cfg.Extensions); err != nil {
			return fmt.Errorf("extensions: %w", err)
		}
		for _, warning := range warnings {
			set.Logger.Warn("Some HiveMQ consumer IDs may stay unresolved",
				zap.String("path", safelog.Text(warning.Path)), zap.String("cause", warning.Cause))
		}
	}
	d.split = func(text string) (parts []Part) {
		for line := range strings.Lines(text) {
			if drop, err := hivemq.ParseLine(line); err == nil {
				parts = append(parts, Part{Text: strings.Trim(line, padding), Data: dropTree(drop, configs)})
			}
		}
		return parts
	}
	return nil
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
	putKnown("extension", string(origin.Extension))
	putKnown("entry_id", origin.EntryID)
	putKnown("topic_filter", origin.Filter)
	if identity != nil && configs != nil {
		putKnown("config_status", string(identity.Status))
		if identity.Status == hivemq.Found {
			putKnown("config_file", value.ValidText(identity.Matches[0].File))
			b.Put("config_line", value.NewInt(int64(identity.Matches[0].Line)))
		}
	}
	return b.Value()
}
