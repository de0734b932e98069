package config

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/confmap"
)

var errMapForText = errors.New("expected text but YAML read a map; put the value in single quotes")

// Text is a string that may be typed as any YAML scalar, such as `unit: 1`.
type Text string

// Expression is OTTL source. It may be typed as any YAML scalar, such as `value: 1`.
type Expression string

// List is a list for which a lone scalar stands for one entry. It is never split at commas.
// confmap decodes that entry a second time, so T must take a value of its own type.
type List[T any] []T

// UnmarshalScalar implements confmap.ScalarUnmarshaler.
func (t *Text) UnmarshalScalar(value confmap.ScalarValue) error {
	switch raw := value.GetRaw().(type) {
	case nil:
	case string, bool, int, int64, uint64, Text, Expression:
		*t = Text(fmt.Sprint(raw))
	case float64:
		*t = Text(strconv.FormatFloat(raw, 'f', -1, 64))
	case []any:
		return errors.New("expected text but YAML read a list; put the value in single quotes")
	default:
		return errors.New("expected text; put the value in single quotes")
	}
	return nil
}

// Unmarshal implements confmap.Unmarshaler, which confmap calls for a map. Its own error would name Go types.
func (*Text) Unmarshal(*confmap.Conf) error { return errMapForText }

// Unmarshal implements confmap.Unmarshaler, as for Text.
func (*Expression) Unmarshal(*confmap.Conf) error { return errMapForText }

// UnmarshalScalar implements confmap.ScalarUnmarshaler.
func (e *Expression) UnmarshalScalar(value confmap.ScalarValue) error {
	if err := (*Text)(e).UnmarshalScalar(value); err != nil {
		return err
	}
	// 2.0 must stay a double: OTTL tells it from 2.
	if _, isFloat := value.GetRaw().(float64); isFloat && !strings.Contains(string(*e), ".") {
		*e += ".0"
	}
	return nil
}

// UnmarshalScalar implements confmap.ScalarUnmarshaler.
func (l *List[T]) UnmarshalScalar(value confmap.ScalarValue) error {
	switch value.GetRaw().(type) {
	case nil, []any:
		return confmap.ErrValueNotApplicable
	}
	*l = make(List[T], 1)
	return value.Unmarshal(&(*l)[0])
}
