package config

import (
	"cmp"
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/confmap"
)

// Entries is a list of rules or items. An error in one of them has its name.
// An Unmarshal method on each would do the same, but confmap copies an entry twice to call one.
type Entries[T Entry] []T

// Entry is a rule or an item.
type Entry interface {
	// noun is what errors call the entry.
	noun() string
}

func (MetricRule) noun() string { return "rule" }
func (LogRule) noun() string    { return "rule" }
func (TraceRule) noun() string  { return "rule" }
func (Item) noun() string       { return "item" }

// UnmarshalScalar implements confmap.ScalarUnmarshaler, which confmap calls for a list too.
func (e *Entries[T]) UnmarshalScalar(value confmap.ScalarValue) error {
	list, isList := value.GetRaw().([]any)
	if !isList {
		return confmap.ErrValueNotApplicable
	}
	err := value.Unmarshal((*[]T)(e))
	if err == nil {
		return nil
	}
	var named []error
	for i, raw := range list {
		keys, isMap := raw.(map[string]any)
		if !isMap {
			return err
		}
		named = append(named, entryError[T](i, keys))
	}
	return cmp.Or(errors.Join(named...), err)
}

// entryError decodes one entry by itself. It returns nil if that works.
func entryError[T Entry](index int, keys map[string]any) error {
	var entry T
	// The entry stands under a key, or the error would call it by its Go type.
	err := confmap.NewFromStringMap(map[string]any{entry.noun(): keys}).Unmarshal(&map[string]T{})
	if err == nil {
		return nil
	}
	if name, hasName := confmap.NewFromStringMap(keys).Get("name").(string); hasName {
		return fmt.Errorf("'[%d]' %s %q: %w", index, entry.noun(), name, err)
	}
	return fmt.Errorf("'[%d]' %w", index, err)
}
