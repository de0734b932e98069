// Package config holds the YAML shape of the rules, their limits and their error handling.
// The compiler checks the meaning of these values.
// Keys of rules have omitempty because the Collector keeps a marshaled copy of the config.
package config

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"
)

// Rules is the part of the receiver's configuration that needs no broker.
type Rules struct {
	// Temporality of counters and histograms: cumulative or delta.
	Temporality string `mapstructure:"temporality"`
	// RuleFiles lists the paths and globs of files with further rules.
	RuleFiles List[string] `mapstructure:"rule_files"`
	// Profiles names built-in rule files.
	Profiles List[Profile] `mapstructure:"profiles,omitempty"`
	// Lookups and Tables are the tables of the Lookup converter, by name.
	Lookups       Lookups          `mapstructure:"lookups"`
	Tables        map[string]Table `mapstructure:"tables"`
	Limits        Limits           `mapstructure:"limits"`
	ErrorHandling ErrorHandling    `mapstructure:"error_handling"`
	Metrics       []MetricRule     `mapstructure:"metrics"`
	Logs          []LogRule        `mapstructure:"logs"`
	Traces        []TraceRule      `mapstructure:"traces,omitempty"`
	Discovery     Discovery        `mapstructure:"discovery,omitempty"`
	Sparkplug     Sparkplug        `mapstructure:"sparkplug"`
	// Shard is nil unless replicas divide the devices among them.
	Shard *Shard `mapstructure:"shard,omitempty"`
}

// SetKeys lists the keys that have a value.
func (d Decode) SetKeys() []string { return setKeys(reflect.ValueOf(d)) }

func setKeys(settings reflect.Value) (keys []string) {
	for field, setting := range settings.Fields() {
		key, option, _ := strings.Cut(field.Tag.Get("mapstructure"), ",")
		switch {
		case option == "squash":
			keys = append(keys, setKeys(setting)...)
		case key != "-" && !setting.IsZero() && (setting.Kind() != reflect.Slice || setting.Len() > 0):
			keys = append(keys, key)
		}
	}
	return keys
}

// Sparkplug says whether the receiver may ask Sparkplug B nodes for their births.
type Sparkplug struct {
	RequestRebirth bool `mapstructure:"request_rebirth"`
	// RebirthInterval is the least time between requests to one node.
	RebirthInterval time.Duration `mapstructure:"rebirth_interval"`
}

// Limits bounds every buffer and table. Sizes are in bytes.
type Limits struct {
	QoS0Memory        int           `mapstructure:"qos0_memory"`
	BufferMemory      int           `mapstructure:"buffer_memory"`
	PayloadSize       int           `mapstructure:"payload_size"`
	PayloadDepth      int           `mapstructure:"payload_depth"`
	RecordsPerMessage int           `mapstructure:"records_per_message"`
	Series            int           `mapstructure:"series"`
	SeriesIdle        time.Duration `mapstructure:"series_idle"`
	BlockedTopics     int           `mapstructure:"blocked_topics"`
	OpenSpans         int           `mapstructure:"open_spans"`
	TableMemory       int           `mapstructure:"table_memory"`
	SparkplugMemory   int           `mapstructure:"sparkplug_memory"`
	DiscoveryMemory   int           `mapstructure:"discovery_memory"`
}

// maxPayloadDepth keeps recursive parsers far from the end of the stack.
const maxPayloadDepth = 1000

// Default returns the defaults, with no rules.
func Default() Rules {
	return Rules{
		Temporality: "cumulative",
		Limits: Limits{
			QoS0Memory:        50 << 20,
			BufferMemory:      128 << 20,
			PayloadSize:       2 << 20,
			PayloadDepth:      64,
			RecordsPerMessage: 100_000,
			Series:            250_000,
			SeriesIdle:        30 * 24 * time.Hour,
			BlockedTopics:     10_000,
			OpenSpans:         10_000,
			TableMemory:       64 << 20,
			SparkplugMemory:   128 << 20,
			DiscoveryMemory:   128 << 20,
		},
		Sparkplug: Sparkplug{RebirthInterval: time.Minute},
	}
}

// Check reports the limits that cannot work.
func (l Limits) Check() error {
	var errs []error
	positive := func(key string, value int64) {
		if value <= 0 {
			errs = append(errs, fmt.Errorf("limits.%s: must be above 0", key))
		}
	}
	positive("qos0_memory", int64(l.QoS0Memory))
	positive("buffer_memory", int64(l.BufferMemory))
	positive("payload_size", int64(l.PayloadSize))
	positive("payload_depth", int64(l.PayloadDepth))
	positive("records_per_message", int64(l.RecordsPerMessage))
	positive("series", int64(l.Series))
	positive("series_idle", int64(l.SeriesIdle))
	positive("blocked_topics", int64(l.BlockedTopics))
	positive("open_spans", int64(l.OpenSpans))
	if l.PayloadDepth > maxPayloadDepth {
		errs = append(errs, fmt.Errorf("limits.payload_depth: must be at most %d", maxPayloadDepth))
	}
	return errors.Join(append(errs, CheckDuration("limits.series_idle", l.SeriesIdle))...)
}

// CheckDuration refuses a negative duration, and one so short that it must be
// a number typed without a unit, which would be read as nanoseconds.
func CheckDuration(key string, d time.Duration) error {
	switch {
	case d < 0:
		return fmt.Errorf("%s: must not be negative", key)
	case d > 0 && d < time.Millisecond:
		return fmt.Errorf("%s: %s is under 1ms; give a unit, as in %ds", key, d, d.Nanoseconds())
	}
	return nil
}
