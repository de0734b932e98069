package config

import (
	"fmt"
	"maps"
	"slices"

	"go.opentelemetry.io/collector/confmap"
)

// Lookups are the small tables of the Lookup converter, by name. Each is typed as a map, or as a list of entries.
type Lookups map[string][]LookupEntry

// LookupEntry is one row of a lookup table.
type LookupEntry struct {
	From string `mapstructure:"from"`
	// To is a YAML scalar, which keeps its type, or a map of those.
	To any `mapstructure:"to"`
	// MayBeRespelled is true for the key of a map in the Collector's config. The Collector reads an unquoted 0102 as
	// the octal number 66, and gives the receiver only the text "66".
	MayBeRespelled bool `mapstructure:"-"`
}

// Unmarshal implements confmap.Unmarshaler.
func (l *Lookups) Unmarshal(conf *confmap.Conf) error {
	*l = Lookups{}
	lists := map[string]any{}
	for name, table := range conf.ToStringMap() {
		switch table := table.(type) {
		case map[string]any:
			(*l)[name] = entriesOf(table)
		case []any, nil:
			lists[name] = table
		default:
			return fmt.Errorf("%s: must be a map, or a list of from and to", name)
		}
	}
	var decoded map[string][]LookupEntry
	err := confmap.NewFromStringMap(lists).Unmarshal(&decoded)
	maps.Copy(*l, decoded)
	return err
}

func entriesOf(table map[string]any) []LookupEntry {
	var entries []LookupEntry
	for _, from := range slices.Sorted(maps.Keys(table)) {
		entries = append(entries, LookupEntry{From: from, To: table[from], MayBeRespelled: true})
	}
	return entries
}
