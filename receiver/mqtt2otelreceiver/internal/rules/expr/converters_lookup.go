package expr

import (
	"fmt"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var lookupConverters = map[string]converter{
	"Lookup": {params: params("table", "key", "default?"), compile: compileLookup},
}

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

// compileLookup evaluates the default only if the key is not in the table.
func compileLookup(site *callSite) (evalFunc, error) {
	name := site.text(0)
	table, isKnown := site.lookups[name]
	if !isKnown {
		return nil, fmt.Errorf("lookups has no table %q", name)
	}
	miss := fmt.Sprintf("the key is absent from the lookup table %q", name)
	keyNode := site.args[1]
	defaultNode := site.args[2]
	return func(env *Env) (operand, error) {
		key, err := env.evalIsolated(keyNode)
		if err != nil || key.IsNil() {
			return key, err
		}
		if err := env.spend(keyCost + key.ReadCost()); err != nil {
			return operand{}, err
		}
		if to, found := table[key.String()]; found {
			return operandOf(to), nil
		}
		if defaultNode == nil {
			env.noteMiss(miss)
			return operand{}, nil
		}
		return defaultNode.eval(env)
	}, nil
}
