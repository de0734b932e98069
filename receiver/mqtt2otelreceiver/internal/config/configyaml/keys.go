// Package configyaml prints a Collector config as a person would write it:
// keys in their usual order, no defaults, and topics and expressions in quotes.
// It reads the mapstructure tags of the structs that the config is decoded into, so a new key needs no change here.
package configyaml

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

// Keys is a YAML mapping that keeps its order.
type Keys struct {
	node *yaml.Node
}

// Changed returns the keys of a config struct that differ from its defaults.
func Changed[T any](settings, defaults T) Keys {
	return Keys{structNode(reflect.ValueOf(settings), reflect.ValueOf(defaults))}
}

// NewKeys returns an empty mapping.
func NewKeys() Keys {
	return Keys{&yaml.Node{Kind: yaml.MappingNode}}
}

// Set gives a key a value. A key that is new comes last.
func (k Keys) Set(key string, value any) {
	k.setNode(key, styled(key, valueNode(reflect.ValueOf(value))))
}

// SetFromEnv makes the Collector take a key's value from a variable. The fallback may be empty.
func (k Keys) SetFromEnv(key, variable, fallback string) {
	if fallback != "" {
		variable += ":-" + fallback
	}
	k.setNode(key, &yaml.Node{Kind: yaml.ScalarNode, Value: "${env:" + variable + "}"})
}

// Append adds the keys of another mapping.
func (k Keys) Append(other Keys) {
	if other.node != nil {
		k.node.Content = append(k.node.Content, other.node.Content...)
	}
}

// Entry returns one mapping of the list under a key. It must exist.
func (k Keys) Entry(key string, index int) Keys {
	return Keys{k.node.Content[k.valueIndex(key)].Content[index]}
}

// SetComment puts a comment above an entry of a list.
func (k Keys) SetComment(text string) {
	k.node.HeadComment = comment(text)
}

func (k Keys) setNode(key string, value *yaml.Node) {
	if i := k.valueIndex(key); i >= 0 {
		k.node.Content[i] = value
		return
	}
	k.node.Content = append(k.node.Content, stringNode(key), value)
}

// valueIndex returns -1 for a key that is not there.
func (k Keys) valueIndex(key string) int {
	for i := 0; i < len(k.node.Content); i += 2 {
		if k.node.Content[i].Value == key {
			return i + 1
		}
	}
	return -1
}

func valueNode(v reflect.Value) *yaml.Node {
	switch typed := v.Interface().(type) {
	case Keys:
		return typed.node
	case time.Duration:
		return stringNode(formatDuration(typed))
	case config.Expression:
		return quote(textNode(string(typed)))
	case config.Topic:
		if len(typed.Vars) == 0 {
			return quote(textNode(string(typed.Filter)))
		}
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return valueNode(v.Elem())
	case reflect.Struct:
		return structNode(v, reflect.Zero(v.Type()))
	case reflect.Map:
		return mapNode(v)
	case reflect.Slice:
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for i := range v.Len() {
			list.Content = append(list.Content, valueNode(v.Index(i)))
		}
		return list
	case reflect.String:
		return textNode(v.String())
	case reflect.Float64:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: floatSpellings.Replace(strconv.FormatFloat(v.Float(), 'g', -1, 64))}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(v.Interface())}
}

var floatSpellings = strings.NewReplacer("+Inf", ".inf", "-Inf", "-.inf", "NaN", ".nan")

// member is a key of a mapping with its value.
type member struct {
	key   string
	value *yaml.Node
}

func structNode(v, defaults reflect.Value) *yaml.Node {
	members := changedMembers(v, defaults)
	sortMembers(members, v.Type())
	return mappingOf(members)
}

func changedMembers(v, defaults reflect.Value) (members []member) {
	for i := range v.NumField() {
		value := v.Field(i)
		if !value.CanInterface() || isDefault(value, defaults.Field(i)) {
			continue
		}
		key, options, _ := strings.Cut(v.Type().Field(i).Tag.Get("mapstructure"), ",")
		var node *yaml.Node
		switch {
		case key == "-":
			continue
		case options == "squash":
			members = append(members, changedMembers(value, defaults.Field(i))...)
			continue
		case value.Kind() == reflect.Struct:
			node = structNode(value, defaults.Field(i))
		default:
			node = valueNode(value)
		}
		// A pointer to an empty struct turns something on.
		if node.Kind == yaml.ScalarNode || len(node.Content) > 0 || value.Kind() == reflect.Pointer {
			members = append(members, member{key, styled(key, node)})
		}
	}
	return members
}

func isDefault(value, defaultValue reflect.Value) bool {
	if defaultValue.IsZero() {
		return value.IsZero()
	}
	return reflect.DeepEqual(value.Interface(), defaultValue.Interface())
}

func mapNode(v reflect.Value) *yaml.Node {
	var members []member
	for key, value := range v.Seq2() {
		members = append(members, member{key.String(), valueNode(value)})
	}
	slices.SortFunc(members, func(a, b member) int { return cmp.Compare(a.key, b.key) })
	return mappingOf(members)
}

func mappingOf(members []member) *yaml.Node {
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for _, m := range members {
		mapping.Content = append(mapping.Content, stringNode(m.key), m.value)
	}
	return mapping
}

// textNode holds a value that the Collector reads as exactly this text. It would otherwise expand $$ and ${...}.
func textNode(text string) *yaml.Node {
	if strings.Contains(text, "$$") || strings.Contains(text, "${") {
		text = strings.ReplaceAll(text, "$", "$$")
	}
	return stringNode(text)
}

func stringNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if !utf8.ValidString(text) {
		node.Tag = "" // The encoder then writes !!binary.
	} else if strings.ContainsFunc(text, func(char rune) bool { return !strconv.IsPrint(char) }) {
		node.Style = yaml.DoubleQuotedStyle // No other style has escapes.
	}
	return node
}

var zeroParts = regexp.MustCompile(`(h)0m0s$|(m)0s$`)

// formatDuration writes 1h for 1h0m0s.
func formatDuration(d time.Duration) string {
	return zeroParts.ReplaceAllString(d.String(), "$1$2")
}
