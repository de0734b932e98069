package expr

import (
	"context"
	"fmt"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

type lookupTables map[string]map[string]value.Value

func newLookupTables(cfg map[string][]config.LookupEntry) (lookupTables, error) {
	tables := lookupTables{}
	for name, entries := range cfg {
		table := make(map[string]value.Value, len(entries))
		for i, entry := range entries {
			to, err := Literal(entry.To)
			if err != nil {
				return nil, fmt.Errorf("lookups.%s[%d].to: %w", name, i, err)
			}
			if _, taken := table[entry.From]; taken {
				return nil, fmt.Errorf("lookups.%s[%d].from: %q appears twice", name, i, entry.From)
			}
			table[entry.From] = to
		}
		tables[name] = table
	}
	return tables, nil
}

// Literal reads a scalar from the config.
func Literal(raw any) (value.Value, error) {
	v, err := value.FromAny(raw)
	if err != nil || v.IsNil() || v.IsContainer() || v.Kind() == value.Time {
		return value.Value{}, fmt.Errorf("must be text, a number or a boolean; put %v in quotes if it is meant as text", raw)
	}
	return v, nil
}

func lookupConverter(tables lookupTables) factory {
	return newConverter("Lookup", func(args *struct {
		Table   string
		Key     getter
		Default ottl.Optional[getter]
	},
	) (exprFunc, error) {
		table, known := tables[args.Table]
		if !known {
			return nil, fmt.Errorf("lookups has no table %q", args.Table)
		}
		miss := fmt.Sprintf("the key is absent from the lookup table %q", args.Table)
		return func(ctx context.Context, env *Env) (any, error) {
			key, err := env.read(ctx, args.Key)
			if err != nil {
				return nil, err
			}
			if key.IsNil() {
				return env.give(key)
			}
			if to, found := table[key.String()]; found {
				return env.give(to)
			}
			if args.Default.IsEmpty() {
				return env.giveAbsent(miss)
			}
			return args.Default.Get().Get(ctx, env)
		}, nil
	})
}
