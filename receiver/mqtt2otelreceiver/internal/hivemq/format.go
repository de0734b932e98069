package hivemq

import (
	"encoding/json"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// FormatName is the value of decode.format for an event log.
const FormatName = "hivemq_event_log"

const (
	// logCost is charged for each byte of an event log.
	logCost = 16
	// dropCost is charged for looking up a drop's consumer and writing its document.
	dropCost = 2048
)

// NewSplitter returns the function that gives a rule each drop in a payload. An error starts with the key at fault.
func NewSplitter(cfg config.Decode, logger *zap.Logger) (func(string, *value.Budget, func(string, value.Value)) error, error) {
	var configs *Configs
	if cfg.Extensions != "" {
		loaded, warnings, err := LoadConfigs(cfg.Extensions)
		if err != nil {
			return nil, fmt.Errorf("extensions: %w", err)
		}
		for _, warning := range warnings {
			logger.Warn("Some HiveMQ consumer IDs may stay unresolved",
				zap.String("path", safelog.Text(warning.Path)), zap.String("cause", safelog.Text(warning.Cause)))
		}
		configs = loaded
	}
	return configs.split, nil
}

// split emits the line and the document of each drop in a payload. c may be nil.
func (c *Configs) split(payload string, budget *value.Budget, emit func(line string, data value.Value)) error {
	if err := budget.Spend(logCost * len(payload)); err != nil {
		return err
	}
	lines := Lines(payload)
	if json.Valid([]byte(payload)) {
		// One JSON value may be indented over many lines.
		lines = slices.Values([]string{payload})
	}
	for line := range lines {
		for drop, err := range Drops(line) {
			if err != nil {
				continue
			}
			data := document(drop, c)
			if err := budget.Spend(dropCost + data.Len()); err != nil {
				return err
			}
			emit(drop.Line, data)
		}
	}
	return nil
}

// document leaves out what only some drops have. Time, topic and QoS are null
// where a line lacks them, so that a rule that reads them does not fail.
func document(drop Drop, configs *Configs) value.Value {
	var b value.Builder
	putKnown := func(key, text string) {
		if text != "" {
			b.Put(key, value.NewText(text))
		}
	}
	time := value.NewNull()
	topic := value.NewNull()
	qos := value.NewNull()
	if drop.Time != "" {
		time = value.NewText(drop.Time)
	}
	if drop.PacketType == "" {
		topic = value.NewText(drop.Topic)
		qos = value.NewInt(int64(drop.QoS))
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
		if identity.Status == Found {
			putKnown("config_file", value.ValidText(identity.Matches[0].File))
			b.Put("config_line", value.NewInt(int64(identity.Matches[0].Line)))
			if identity.Matches[0].Disabled {
				b.Put("config_disabled", value.NewBool(true))
			}
		}
	}
	return b.Value()
}
