package config

import (
	"iter"
	"reflect"

	"go.opentelemetry.io/collector/pipeline"
)

// RuleFile is the content of a rule file. A receiver's own config has the same keys.
type RuleFile struct {
	Lookups Lookups          `mapstructure:"lookups,omitempty"`
	Tables  map[string]Table `mapstructure:"tables,omitempty"`
	Metrics []MetricRule     `mapstructure:"metrics,omitempty"`
	Logs    []LogRule        `mapstructure:"logs,omitempty"`
	Traces  []TraceRule      `mapstructure:"traces,omitempty"`
}

// Table gives the Lookup converter rows, from a CSV file or from the messages of a topic.
type Table struct {
	File  string `mapstructure:"file,omitempty"`
	Topic Text   `mapstructure:"topic,omitempty"`
	// Key is the column of the file, or the capture of the topic, by which a row is found.
	Key Text `mapstructure:"key,omitempty"`
}

// Inline returns the keys that could also stand in a rule file.
func (r *Rules) Inline() RuleFile {
	return RuleFile{Lookups: r.Lookups, Tables: r.Tables, Metrics: r.Metrics, Logs: r.Logs, Traces: r.Traces}
}

// All yields the shared keys of every rule, with its signal.
func (f *RuleFile) All() iter.Seq2[pipeline.Signal, *Rule] {
	return func(yield func(pipeline.Signal, *Rule) bool) {
		more := true
		for i := range f.Metrics {
			more = more && yield(pipeline.SignalMetrics, &f.Metrics[i].Rule)
		}
		for i := range f.Traces {
			more = more && yield(pipeline.SignalTraces, &f.Traces[i].Rule)
		}
		for i := range f.Logs {
			more = more && yield(pipeline.SignalLogs, &f.Logs[i].Rule)
		}
	}
}

// KeysOf lists the keys that are set in the rule at an index of a signal's list.
func (f *RuleFile) KeysOf(signal pipeline.Signal, index int) []string {
	lists := map[pipeline.Signal]reflect.Value{
		pipeline.SignalMetrics: reflect.ValueOf(f.Metrics),
		pipeline.SignalTraces:  reflect.ValueOf(f.Traces),
		pipeline.SignalLogs:    reflect.ValueOf(f.Logs),
	}
	return setKeys(lists[signal].Index(index))
}
