package expr

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var lookupConverters = map[string]converter{
	"Lookup": {params: params("table", "key", "default?"), compile: compileLookup},
}

// Table is what the Lookup converter reads.
type Table struct {
	// Find returns the value of a key. It is nil for a table that messages fill, which Env.Tables has under ID.
	Find func(key string) (value.Value, bool)
	ID   string
	// HasCells is true if the values are rows, whose texts arithmetic reads as numbers.
	HasCells bool
	// mayBeRespelled is true if YAML may have read the keys as numbers.
	mayBeRespelled bool
}

// FindTable returns the table of a name, or says why there is none.
type FindTable func(name string) (Table, error)

// NoTables is the FindTable of a config that has none.
func NoTables(name string) (Table, error) {
	return Table{}, fmt.Errorf("neither lookups nor tables has %q", name)
}

// FilledTables holds the rows of the tables that messages fill.
type FilledTables interface {
	Find(id, key string) (value.Value, bool)
}

// NewLookup returns an entry of lookups as a table. An error starts with the index at fault.
func NewLookup(entries []config.LookupEntry) (Table, error) {
	values := make(map[string]value.Value, len(entries))
	for i, entry := range entries {
		to, err := lookupValue(entry.To)
		if err != nil {
			return Table{}, fmt.Errorf("[%d].to, for %q: %w", i, entry.From, err)
		}
		if _, taken := values[entry.From]; taken {
			return Table{}, fmt.Errorf("[%d].from: %q appears twice", i, entry.From)
		}
		values[entry.From] = to
	}
	find := func(key string) (value.Value, bool) {
		to, found := values[key]
		return to, found
	}
	return Table{Find: find, mayBeRespelled: len(entries) > 0 && entries[0].MayBeRespelled}, nil
}

// lookupValue reads a scalar, or a row of them.
func lookupValue(raw any) (value.Value, error) {
	row, isRow := raw.(map[string]any)
	if !isRow {
		return Literal(raw)
	}
	for _, key := range slices.Sorted(maps.Keys(row)) {
		if _, err := Literal(row[key]); err != nil {
			return value.Value{}, fmt.Errorf("%s: %w", key, err)
		}
	}
	return value.FromAny(row)
}

func (t *Table) find(env *Env, key string) (value.Value, bool) {
	if t.Find != nil {
		return t.Find(key)
	}
	return env.Tables.Find(t.ID, key)
}

// checkSpelling is for a key that the table lacks. If it has what YAML makes of that key, the quotes were probably forgotten.
func (t *Table) checkSpelling(name, key string) error {
	const maxNumber = 32
	if !t.mayBeRespelled || key == "" || len(key) > maxNumber || key[0] > '9' {
		return nil
	}
	var respelled string
	if integer, err := strconv.ParseInt(key, 0, 64); err == nil {
		respelled = fmt.Sprint(integer)
	} else if large, err := strconv.ParseUint(key, 0, 64); err == nil {
		respelled = fmt.Sprint(large)
	} else if number, isNumber := (value.Separators{}).Digits(key); isNumber {
		respelled = fmt.Sprint(number.Float())
	}
	if _, found := t.Find(respelled); !found || respelled == "" {
		return nil
	}
	err := fmt.Errorf("the table lacks %q but has %s, which is how YAML reads %[1]s without quotes", key, respelled)
	return value.Advise(err, "put the keys of lookups."+name+" in quotes")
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
	table, err := site.findTable(name)
	if err != nil {
		return nil, err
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
		if to, found := table.find(env, key.String()); found {
			env.hasReadCells = env.hasReadCells || table.HasCells
			return operandOf(to), env.spend(to.Len())
		}
		if err := table.checkSpelling(name, key.String()); err != nil {
			return operand{}, env.fail(err)
		}
		if defaultNode == nil {
			env.noteMiss(miss)
			return operand{}, nil
		}
		return defaultNode.eval(env)
	}, nil
}
