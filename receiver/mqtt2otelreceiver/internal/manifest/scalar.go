package manifest

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Scalar is a value with the place where it was written.
type Scalar[T string | bool | int | float64] struct {
	Place
	Value T
}

type (
	// Text is any scalar, as it was typed.
	Text = Scalar[string]
	// Flag is a boolean.
	Flag = Scalar[bool]
	// Count is a whole number that is not negative.
	Count = Scalar[int]
	// Ignored is a key that has no bearing on the telemetry. Setting it gives a warning.
	Ignored struct{}
	// Unsupported is a key of responses. Setting it is an error.
	Unsupported struct{}
)

// Or returns the value if it is set, and otherwise fallback.
func (s Scalar[T]) Or(fallback T) T {
	if s.IsSet() {
		return s.Value
	}
	return fallback
}

// Else returns s if it is set, and otherwise fallback.
func (s Scalar[T]) Else(fallback Scalar[T]) Scalar[T] {
	if s.IsSet() {
		return s
	}
	return fallback
}

// parse sets the value from its YAML text. Choices, if any, are the texts allowed.
func (s *Scalar[T]) parse(text string, choices []string) error {
	switch value := any(&s.Value).(type) {
	case *string:
		*value = text
		if len(choices) > 0 {
			i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, text) })
			if i < 0 {
				return fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
			}
			*value = choices[i]
		}
	case *bool:
		switch strings.ToLower(text) {
		case "true", "yes", "y", "on":
			*value = true
		case "false", "no", "n", "off":
		default:
			return errors.New("expected true or false")
		}
	case *int:
		n, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return fmt.Errorf("expected a whole number from 0 to %d", math.MaxInt32)
		}
		*value = int(n)
	case *float64:
		n, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
			return errors.New("expected a number")
		}
		*value = n
	}
	return nil
}
