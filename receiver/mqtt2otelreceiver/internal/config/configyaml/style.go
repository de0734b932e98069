package configyaml

import (
	"cmp"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

// Keys come in the order of their struct's fields, except that the ruleTypes have firstKeys and lastKeys.
var (
	ruleTypes = []reflect.Type{
		reflect.TypeFor[config.MetricRule](), reflect.TypeFor[config.LogRule](), reflect.TypeFor[config.TraceRule](),
		reflect.TypeFor[config.Item](), reflect.TypeFor[config.Override](),
	}
	firstKeys = map[reflect.Type][]string{
		reflect.TypeFor[config.Item](): {
			"flatten", "separator", "name_only", "name", "name_from", "description", "description_from", "unit", "unit_from", "type",
		},
		reflect.TypeFor[config.Override](): {"where", "drop"},
	}
	lastKeys = []string{
		"timestamp", "attributes_from", "attributes", "items", "overrides", "log", "resource_attributes", "scope", "error_handling",
	}
)

func sortMembers(members []member, of reflect.Type) {
	if !slices.Contains(ruleTypes, of) {
		return
	}
	first := firstKeys[of]
	rank := func(key string) int {
		if i := slices.Index(first, key); i >= 0 {
			return i - len(first)
		}
		return slices.Index(lastKeys, key) + 1
	}
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(rank(a.key), rank(b.key)) })
}

// styled lays out the value of a key.
func styled(key string, value *yaml.Node) *yaml.Node {
	switch key {
	case "alpn", "buckets", "decode", "limits", "remove_attributes", "scope", "vars":
		value.Style = yaml.FlowStyle
	case "receivers", "exporters":
		if value.Kind == yaml.SequenceNode { // those of a pipeline
			value.Style = yaml.FlowStyle
		}
	case "attributes", "resource_attributes":
		flowEach(value)
	case "lookups":
		for _, table := range value.Content {
			flowEach(table)
		}
	case "filter":
		quote(value)
	case "subscriptions":
		for _, filter := range value.Content {
			quote(filter)
		}
	case "for_each":
		if len(value.Content) == 1 {
			return value.Content[0]
		}
	}
	return value
}

// flowEach puts each entry of a list on one line.
func flowEach(list *yaml.Node) {
	for _, entry := range list.Content {
		entry.Style = yaml.FlowStyle
	}
}

func quote(text *yaml.Node) *yaml.Node {
	if text.Style == 0 {
		text.Style = yaml.SingleQuotedStyle
	}
	return text
}

// compact puts items, timestamps and lone topics on one line each.
func compact(node *yaml.Node) {
	for i, child := range node.Content {
		compact(child)
		if node.Kind != yaml.MappingNode || i%2 == 0 {
			continue
		}
		key := node.Content[i-1].Value
		switch {
		case key == "timestamp", key == "topics" && len(child.Content) == 1:
			child.Style = yaml.FlowStyle
		case key == "items":
			flowEach(child)
		}
	}
}
