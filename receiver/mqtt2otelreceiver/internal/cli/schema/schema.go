// Package schema makes the JSON Schema of rule files from the config types.
package schema

import (
	"cmp"
	_ "embed"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"go.opentelemetry.io/collector/confmap"
	"go.yaml.in/yaml/v3"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

//go:embed keys.yaml
var keysYAML []byte

// keyFacts is what keys.yaml says of one type.
type keyFacts struct {
	Required     []string
	Choices      map[string][]any
	Descriptions map[string]string
}

// builder walks the config types. The library's own walk would follow encoding/json, while rule files are read by confmap.
type builder struct {
	facts       map[string]keyFacts
	definitions map[string]*jsonschema.Schema
}

// RuleFile returns the schema, in draft 7 because every editor reads that.
func RuleFile() (*jsonschema.Schema, error) {
	b := builder{definitions: map[string]*jsonschema.Schema{}}
	if err := yaml.Unmarshal(keysYAML, &b.facts); err != nil {
		return nil, err
	}
	root := b.object(reflect.TypeFor[config.RuleFile]())
	root.Schema = "http://json-schema.org/draft-07/schema#"
	root.Title = "mqtt2otel rule file"
	root.Definitions = b.definitions
	return root, nil
}

func scalar() *jsonschema.Schema {
	return &jsonschema.Schema{Types: []string{"string", "number", "boolean"}}
}

func either(a, b *jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{a, b}}
}

// of returns the schema of a type, with the further forms that its Unmarshal methods take.
func (b *builder) of(t reflect.Type) *jsonschema.Schema {
	switch t {
	case reflect.TypeFor[config.Text](), reflect.TypeFor[config.Expression]():
		return scalar()
	case reflect.TypeFor[time.Duration]():
		return either(
			&jsonschema.Schema{Type: "string", Pattern: `^(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$`},
			&jsonschema.Schema{Enum: []any{0}},
		)
	case reflect.TypeFor[config.Topic]():
		return either(scalar(), b.reference(t))
	case reflect.TypeFor[[]config.LookupEntry]():
		asMap := &jsonschema.Schema{Type: "object", AdditionalProperties: b.of(reflect.TypeFor[any]())}
		return either(asMap, b.byKind(t))
	}
	isList := t.Kind() == reflect.Slice && reflect.PointerTo(t).Implements(reflect.TypeFor[confmap.ScalarUnmarshaler]())
	if isList {
		return either(scalar(), b.byKind(t))
	}
	return b.byKind(t)
}

func (b *builder) byKind(t reflect.Type) *jsonschema.Schema {
	switch t.Kind() {
	case reflect.Pointer:
		return b.of(t.Elem())
	case reflect.Struct:
		return b.reference(t)
	case reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: b.of(t.Elem())}
	case reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: b.of(t.Elem())}
	case reflect.Interface:
		return &jsonschema.Schema{Types: []string{"string", "number", "boolean", "object"}}
	}
	names := map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Float64: "number"}
	if names[t.Kind()] == "" {
		panic(fmt.Sprintf("the schema has no form for the config type %s", t))
	}
	return &jsonschema.Schema{Type: names[t.Kind()]}
}

func (b *builder) reference(t reflect.Type) *jsonschema.Schema {
	if b.definitions[t.Name()] == nil {
		b.definitions[t.Name()] = b.object(t)
	}
	return &jsonschema.Schema{Ref: "#/definitions/" + t.Name()}
}

func (b *builder) object(t reflect.Type) *jsonschema.Schema {
	object := &jsonschema.Schema{
		Type:       "object",
		Properties: map[string]*jsonschema.Schema{},
		// A schema that nothing fits is written as false.
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	b.addKeys(object, t)
	return object
}

func (b *builder) addKeys(object *jsonschema.Schema, t reflect.Type) {
	facts := b.facts[t.Name()]
	object.Required = slices.Concat(object.Required, facts.Required)
	for field := range t.Fields() {
		key, option, _ := strings.Cut(cmp.Or(field.Tag.Get("mapstructure"), "-"), ",")
		switch {
		case option == "squash":
			b.addKeys(object, field.Type)
		case key != "-":
			property := b.of(field.Type)
			if property.Ref != "" {
				// Draft 7 ignores whatever stands beside a reference.
				property = &jsonschema.Schema{AllOf: []*jsonschema.Schema{property}}
			}
			property.Description = facts.Descriptions[key]
			property.Enum = facts.Choices[key]
			object.Properties[key] = property
			object.PropertyOrder = append(object.PropertyOrder, key)
		}
	}
}
