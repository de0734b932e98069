package decode

import (
	"fmt"
	"strings"

	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/hivemq"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/printable"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/tree"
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
				zap.String("path", printable.Text(warning.Path)), zap.String("cause", warning.Cause))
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
func dropTree(drop hivemq.Drop, configs *hivemq.Configs) tree.Value {
	var b tree.Builder
	putKnown := func(key, text string) {
		if text != "" {
			b.Put(key, tree.NewText(text))
		}
	}
	time, topic, qos := tree.NewNull(), tree.NewNull(), tree.NewNull()
	if drop.Time != "" {
		time = tree.NewText(drop.Time)
	}
	if drop.PacketType == "" {
		topic, qos = tree.NewText(drop.Topic), tree.NewInt(int64(drop.QoS))
	}
	b.Begin(tree.Map)
	b.Put("time", time)
	b.Put("kind", tree.NewText(string(drop.Kind)))
	b.Put("consumer", tree.NewText(drop.Consumer))
	b.Put("topic", topic)
	b.Put("qos", qos)
	putKnown("packet_type", drop.PacketType)
	b.Put("reason", tree.NewText(drop.Reason))
	b.Put("reason_code", tree.NewText(string(drop.Code)))
	if drop.HasSize {
		b.Put("size", tree.NewInt(drop.Size))
		b.Put("max", tree.NewInt(drop.Max))
	}

	identity, origin := configs.Explain(drop)
	putKnown("extension", string(origin.Extension))
	putKnown("entry_id", origin.EntryID)
	putKnown("topic_filter", origin.Filter)
	if identity != nil && configs != nil {
		putKnown("config_status", string(identity.Status))
		if identity.Status == hivemq.Found {
			putKnown("config_file", tree.ValidText(identity.Matches[0].File))
			b.Put("config_line", tree.NewInt(int64(identity.Matches[0].Line)))
		}
	}
	return b.Value()
}
