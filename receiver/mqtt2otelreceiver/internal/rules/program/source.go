package program

import (
	"reflect"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

// written is where some rules stand in the config.
type written struct {
	own *config.RuleFile
	// all has every file, the inline rules first. A rule may name their tables.
	all []*config.RuleFile
}

// Source returns some rules as they are written, in one file with the lookups and tables that they name.
func Source(rules []*Rule) config.RuleFile {
	source := config.RuleFile{Lookups: map[string][]config.LookupEntry{}, Tables: map[string]config.Table{}}
	// A table in a rule's own file comes before one of the same name in another.
	var owners, all []*config.RuleFile
	for _, r := range rules {
		if r.written == nil {
			continue
		}
		own := r.written.own
		source.Metrics = appendNamed(source.Metrics, own.Metrics, r.Name, func(r *config.MetricRule) string { return r.Rule.Name })
		source.Logs = appendNamed(source.Logs, own.Logs, r.Name, func(r *config.LogRule) string { return r.Rule.Name })
		source.Traces = appendNamed(source.Traces, own.Traces, r.Name, func(r *config.TraceRule) string { return r.Rule.Name })
		owners = append(owners, own)
		all = r.written.all
	}
	named := appendTableNames(nil, reflect.ValueOf(source))
	isWanted := func(name string) bool {
		_, hasLookup := source.Lookups[name]
		_, hasTable := source.Tables[name]
		return !hasLookup && !hasTable && slices.Contains(named, name)
	}
	for _, file := range slices.Concat(owners, all) {
		for name, entries := range file.Lookups {
			if isWanted(name) {
				source.Lookups[name] = entries
			}
		}
		for name, table := range file.Tables {
			if isWanted(name) {
				source.Tables[name] = table
			}
		}
	}
	return source
}

// appendTableNames finds the tables that the expressions in a part of the config name.
func appendTableNames(names []string, part reflect.Value) []string {
	switch {
	case part.Type() == reflect.TypeFor[config.Expression]():
		for _, match := range tableName.FindAllStringSubmatch(part.String(), -1) {
			names = append(names, match[1])
		}
	case part.Kind() == reflect.Pointer && !part.IsNil():
		return appendTableNames(names, part.Elem())
	case part.Kind() == reflect.Struct:
		for _, field := range part.Fields() {
			names = appendTableNames(names, field)
		}
	case part.Kind() == reflect.Slice:
		for _, entry := range part.Seq2() {
			names = appendTableNames(names, entry)
		}
	}
	return names
}

func appendNamed[R any](to, rules []R, name string, nameOf func(*R) string) []R {
	for i := range rules {
		if nameOf(&rules[i]) == name {
			to = append(to, rules[i])
		}
	}
	return to
}
