package translate

import (
	"reflect"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest/rewrite"
)

// The steps that translating takes, as manifest.Report.Spend counts them.
const (
	stepsPerDraft      = 3000
	stepsPerComparison = 4
	stepsPerTopicKey   = 500
	stepsPerFeed       = 1000
	stepsPerTableByte  = 40
	stepsPerVariable   = 300
	stepsPerReceiver   = 100_000
	// valueWeight stands for the key and the punctuation around a value.
	valueWeight = 16
)

func stepsToCompare(filter string) int {
	return stepsPerComparison * (1 + strings.Count(filter, "/") + len(filter)/64)
}

// weigh returns about the size that a part of a manifest or a config has as YAML.
func weigh[T any](part T) int { return weighValue(reflect.ValueOf(part)) }

func weighValue(v reflect.Value) (size int) {
	switch v.Kind() {
	case reflect.Pointer:
		return weighValue(v.Elem())
	case reflect.String:
		// An expression is parsed once more than other text.
		if v.Type() == reflect.TypeFor[config.Expression]() {
			size = v.Len()
		}
		if v.Len() > 0 {
			size += valueWeight + v.Len()
		}
	case reflect.Struct:
		for i := range v.NumField() { //nolint:modernize // Value.Fields is several times slower, and this loop is hot.
			// Unexported fields, such as those of a Place, are not written.
			if field := v.Field(i); field.CanInterface() {
				size += weighValue(field)
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			size += valueWeight + weighValue(v.Index(i))
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			size += valueWeight + weighValue(key) + weighValue(value)
		}
	}
	return size
}

// charged counts a value that grows in a loop. Past the limit it returns a short placeholder, so the value stops growing.
func (b *builder) charged(v rewrite.Value) rewrite.Value {
	if !b.report.Spend(b.at, stepsPerComparison+2*len(v.Expression())) {
		return rewrite.Literal(false)
	}
	return v
}
