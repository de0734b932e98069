package decode

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Separators returns how cfg says that numbers are written. An error starts with the key at fault.
func Separators(cfg config.Decode) (value.Separators, error) {
	decimal, ok := oneOf(cfg.DecimalSeparator, ".,")
	if !ok {
		return value.Separators{}, errors.New(`decimal_separator: must be "." or ","`)
	}
	group, ok := oneOf(cfg.GroupSeparator, ".,'’_ \u00a0\u202f")
	if !ok {
		return value.Separators{}, errors.New("group_separator: must be a point, a comma, an apostrophe, an underscore or a space")
	}
	if group != 0 && group == decimal || group == '.' && decimal == 0 {
		return value.Separators{}, errors.New("group_separator: must differ from decimal_separator, which is a point by default")
	}
	return value.Separators{Decimal: decimal, Group: group}, nil
}

func oneOf(text, choices string) (rune, bool) {
	if text == "" {
		return 0, true
	}
	r, size := utf8.DecodeRuneInString(text)
	return r, size == len(text) && strings.ContainsRune(choices, r)
}
