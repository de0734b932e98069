package expr

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// maxLoops is how deep for_each nests.
const maxLoops = 4

type rootReader func(*Env, []value.Step) (value.Value, error)

// root is where a path starts.
type root struct {
	name string
	get  rootReader
	// maxKeys is negative if any number of keys may follow.
	maxKeys int
	// loops is the levels of for_each that it needs.
	loops     int
	needsItem bool
}

var roots = newRoots()

func newRoots() map[string]*root {
	all := []*root{
		{name: "data", get: readData, maxKeys: -1},
		{name: "payload", get: readPayload},
		{name: "payload_bytes", get: readPayloadBytes},
		{name: "topic", get: text(func(e *Env) string { return e.Message.Topic })},
		{name: "topic_levels", get: readTopicLevels, maxKeys: 1},
		{name: "captures", get: readCaptures, maxKeys: 1},
		{name: "vars", get: readVars, maxKeys: 1},
		{name: "user_properties", get: readUserProperties, maxKeys: 1},
		{name: "content_type", get: text(func(e *Env) string { return e.Message.ContentType })},
		{name: "correlation_data", get: scalar(correlationData)},
		{name: "qos", get: scalar(func(e *Env) value.Value { return value.NewInt(int64(e.Message.QoS)) })},
		{name: "retained", get: scalar(func(e *Env) value.Value { return value.NewBool(e.Message.Retained) })},
		{name: "received_time", get: readReceivedTime},
		{name: "item.name", get: scalar(func(e *Env) value.Value { return value.NewText(e.ItemName) }), needsItem: true},
		{name: "item.value", get: readItemValue, maxKeys: -1, needsItem: true},
	}
	for outward := range maxLoops {
		prefix := cmp.Or(strings.Repeat("parent.", outward), "element.")
		readKey := scalar(func(e *Env) value.Value { return e.Elements[len(e.Elements)-1-outward].Key })
		readValue := func(e *Env, steps []value.Step) (value.Value, error) {
			return readElement(e, len(e.Elements)-1-outward, steps)
		}
		all = append(all,
			&root{name: prefix + "key", get: readKey, loops: outward + 1},
			&root{name: prefix + "value", get: readValue, loops: outward + 1, maxKeys: -1})
	}
	byName := map[string]*root{}
	for _, r := range all {
		byName[r.name] = r
	}
	return byName
}

// hasFields reports whether a name is the start of a root that has a point in its name, such as parent.parent.key.
func hasFields(name string) bool {
	_, hasValue := roots[name+".value"]
	return hasValue
}

func errUnknownRoot(name string) error {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(roots)), func(name string) bool { return strings.HasPrefix(name, "parent.parent") })
	known := strings.Join(names, ", ")
	return fmt.Errorf(`%s is not one of the paths %s (fixed text needs quotes of its own, as in '"%[1]s"')`, name, known)
}

func readElement(e *Env, level int, steps []value.Step) (value.Value, error) {
	element := &e.Elements[level]
	switch {
	case element.Record == nil:
		// The index lets many items read one element at the cost of one scan.
		index := &e.elementIndexes[level]
		index.Use(element.Value)
		index.Effort = 0
		v := index.Get(steps, e.Payload.Dialect())
		return v, e.spend(index.Effort)
	case len(steps) == 0:
		return element.Record.Value(e.Budget)
	case steps[0].IsIndex:
		return value.Value{}, nil
	}
	v, err := element.Record.Get(steps[0].Key, e.Budget)
	if err != nil {
		return v, err
	}
	return e.follow(v, steps[1:], value.Exact)
}

func readItemValue(e *Env, steps []value.Step) (value.Value, error) {
	return e.follow(e.ItemValue, steps, e.Payload.Dialect())
}

func readData(e *Env, steps []value.Step) (value.Value, error) {
	v, err := e.Payload.Get(steps)
	if err != nil {
		return value.Value{}, e.failPayload(err)
	}
	return v, nil
}

func readPayload(e *Env, _ []value.Step) (value.Value, error) {
	text, err := e.Payload.Text()
	if err != nil {
		return value.Value{}, e.failPayload(err)
	}
	return value.NewText(text), nil
}

func readPayloadBytes(e *Env, _ []value.Step) (value.Value, error) {
	raw, err := e.Payload.Bytes()
	if err != nil {
		return value.Value{}, e.failPayload(err)
	}
	return value.NewBytes(raw), nil
}

func readReceivedTime(e *Env, _ []value.Step) (value.Value, error) {
	return value.NewTime(e.Message.Received.UTC()), e.spend(timeCost)
}

func correlationData(e *Env) value.Value {
	if data := e.Message.CorrelationData; utf8.ValidString(data) {
		return value.NewText(data)
	}
	return value.NewText(hex.EncodeToString([]byte(e.Message.CorrelationData)))
}

func scalar(get func(*Env) value.Value) rootReader {
	return func(e *Env, _ []value.Step) (value.Value, error) { return get(e), nil }
}

func text(get func(*Env) string) rootReader {
	return func(e *Env, _ []value.Step) (value.Value, error) { return value.NewValidText(get(e)), nil }
}

func readTopicLevels(e *Env, steps []value.Step) (value.Value, error) {
	const unitsPerLevel = 4
	topic := e.Message.Topic
	count := strings.Count(topic, "/") + 1
	if err := e.spend(len(topic)/8 + unitsPerLevel*count); err != nil {
		return value.Value{}, err
	}
	if len(steps) == 0 {
		if err := e.spend(len(topic) + count*keyCost); err != nil {
			return value.Value{}, err
		}
		return value.FromAny(strings.Split(topic, "/"))
	}
	index, found := steps[0].IndexIn(count)
	if !found {
		return value.Value{}, nil
	}
	for range index {
		_, topic, _ = strings.Cut(topic, "/")
	}
	level, _, _ := strings.Cut(topic, "/")
	return value.NewValidText(level), nil
}

func readCaptures(e *Env, steps []value.Step) (value.Value, error) {
	if err := e.spend(len(e.Message.Topic) / 8); err != nil {
		return value.Value{}, err
	}
	return e.readPairs(steps, len(e.Captures),
		func(i int) string { return e.Captures[i].Name },
		func(i int) string { return e.Captures[i].In(e.Message.Topic) })
}

func readUserProperties(e *Env, steps []value.Step) (value.Value, error) {
	properties := e.Message.UserProperties
	return e.readPairs(steps, len(properties),
		func(i int) string { return properties[i].Key },
		func(i int) string { return properties[i].Value })
}

func readVars(e *Env, steps []value.Step) (value.Value, error) {
	if len(steps) == 0 {
		names := slices.Sorted(maps.Keys(e.Vars))
		return e.readPairs(nil, len(names), func(i int) string { return names[i] }, func(i int) string { return e.Vars[names[i]] })
	}
	if text, found := e.Vars[steps[0].Key]; found && !steps[0].IsIndex {
		return value.NewValidText(text), nil
	}
	return value.Value{}, nil
}

// readPairs reads a map of texts in which the first of equal keys counts.
func (e *Env) readPairs(steps []value.Step, count int, key, text func(int) string) (value.Value, error) {
	if len(steps) == 0 {
		return e.collectPairs(count, key, text)
	}
	if err := e.spend(count * (2 + len(steps[0].Key)/64)); err != nil || steps[0].IsIndex {
		return value.Value{}, err
	}
	for i := range count {
		if key(i) == steps[0].Key {
			return value.NewValidText(text(i)), nil
		}
	}
	return value.Value{}, nil
}

func (e *Env) collectPairs(count int, key, text func(int) string) (value.Value, error) {
	var b value.Builder
	b.Begin(value.Map)
	seen := map[string]bool{}
	for i := range count {
		name := key(i)
		if err := e.spend(keyCost + len(name)); err != nil {
			return value.Value{}, err
		}
		if !seen[name] {
			seen[name] = true
			b.Put(value.ValidText(name), value.NewValidText(text(i)))
		}
	}
	return b.Value(), e.spend(b.Len())
}
