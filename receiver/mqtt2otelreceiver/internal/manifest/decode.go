package manifest

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const nullTag = "!!null"

// ResponseAdvice ends the error for a key that serves responses.
const ResponseAdvice = "the receiver does not subscribe to response topics; add a processor that subscribes to the reply topic"

// decode fills target from node. Unlike yaml's own decoder it keeps every
// value's place and spelling. The model is not recursive, which bounds the depth.
func (l *loader) decode(node *yaml.Node, target reflect.Value, at Place, choices []string) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if !l.Report.Spend(at, stepsPerValue*(1+len(node.Content))+len(node.Value)) || node.Tag == nullTag {
		return
	}
	if placed, ok := reflect.TypeAssert[interface{ moveTo(Place) }](target.Addr()); ok {
		placed.moveTo(at)
	}
	switch value := target.Addr().Interface().(type) {
	case *Ignored:
		l.Report.Warnf(at, "has no effect in the Collector")
	case *Unsupported:
		if !isEmpty(node) {
			l.Report.Errorf(at, ResponseAdvice)
		}
	case interface{ parse(string, []string) error }:
		if node.Kind != yaml.ScalarNode {
			l.Report.Errorf(at, "expected a single value; put text that starts with [ or { in quotes")
		} else if err := value.parse(node.Value, choices); err != nil {
			l.Report.Errorf(at, "%v", err)
		}
	default:
		if target.Kind() == reflect.Slice {
			l.decodeList(node, target, at)
		} else {
			l.decodeMapping(node, target, at)
		}
	}
}

func (l *loader) decodeList(node *yaml.Node, list reflect.Value, at Place) {
	if node.Kind != yaml.SequenceNode {
		l.Report.Errorf(at, "expected a list, with - before each item")
		return
	}
	for _, item := range node.Content {
		at.line = item.Line
		// While a slice grows, the old and the new copy are both in memory.
		if !l.Report.Spend(at, 2*int(list.Type().Elem().Size())) {
			return
		}
		if item.Kind == yaml.MappingNode && len(item.Content) == 2 && item.Content[0].Value == "ImportFrom" {
			l.importInto(list, item.Content[1].Value, Place{at.file, at.line, "ImportFrom"})
		} else if item.Tag != nullTag {
			element := reflect.New(list.Type().Elem()).Elem()
			l.decode(item, element, at, nil)
			list.Set(reflect.Append(list, element))
		}
	}
}

func (l *loader) decodeMapping(node *yaml.Node, target reflect.Value, at Place) {
	if node.Kind != yaml.MappingNode {
		l.Report.Errorf(at, "expected keys with values")
		return
	}
	if target.Kind() == reflect.Map {
		target.Set(reflect.MakeMap(target.Type()))
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0].Value
		at := Place{at.file, pair[0].Line, key}
		if !l.Report.Spend(at, len(key)) {
			return
		}
		if target.Kind() == reflect.Map {
			element := reflect.New(target.Type().Elem()).Elem()
			l.decode(pair[1], element, at, nil)
			target.SetMapIndex(reflect.ValueOf(key), element)
			continue
		}
		field, ok := l.fieldFor(target.Type(), at)
		if !ok {
			continue
		}
		value := target.FieldByIndex(field.Index)
		if seen[field.Name] {
			l.Report.Warnf(at, "is set twice; this one counts")
			value.SetZero()
		}
		seen[field.Name] = true
		l.Legacy = l.Legacy || key == "MqttBroker" || key == "OtelServer"
		l.decode(pair[1], value, at, strings.Fields(field.Tag.Get("oneof")))
	}
}

// schema has the keys of one kind of object. fields also has their old spellings.
type schema struct {
	keys   []string
	fields map[string]reflect.StructField
}

func newSchema(object reflect.Type) *schema {
	s := &schema{fields: map[string]reflect.StructField{}}
	for _, field := range reflect.VisibleFields(object) {
		if !field.Anonymous && field.IsExported() {
			key := cmp.Or(field.Tag.Get("key"), field.Name)
			s.keys = append(s.keys, key)
			s.fields[key] = field
			s.fields[cmp.Or(field.Tag.Get("was"), key)] = field
		}
	}
	return s
}

// fieldFor finds the field of the key at a place, or reports that there is none.
func (l *loader) fieldFor(object reflect.Type, at Place) (reflect.StructField, bool) {
	if l.schemas[object] == nil {
		l.schemas[object] = newSchema(object)
	}
	if field, ok := l.schemas[object].fields[at.key]; ok {
		return field, true
	}
	keys := l.schemas[object].keys
	if i := slices.IndexFunc(keys, func(key string) bool { return strings.EqualFold(key, at.key) }); i >= 0 {
		keys = keys[i : i+1]
	}
	l.Report.Errorf(at, "unknown key; expected %s", strings.Join(keys, ", "))
	return reflect.StructField{}, false
}

func isEmpty(node *yaml.Node) bool {
	return node.Tag == nullTag || node.Value == "" && len(node.Content) == 0
}
