package expr

import (
	"cmp"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

type rootReader func(*Env, []value.Step) (value.Value, error)

type root struct {
	get rootReader
	// maxKeys is negative if any number of keys may follow.
	maxKeys int
}

var roots = map[string]root{
	"data":             {get: readData, maxKeys: -1},
	"item.value":       subtree(func(e *Env) value.Value { return e.ItemValue }),
	"payload_bytes":    {get: readPayloadBytes},
	"correlation_data": scalar(correlationData),
	"item.name":        text(func(e *Env) string { return e.ItemName }),
	"payload":          {get: readPayload},
	"topic":            text(func(e *Env) string { return e.Message.Topic }),
	"content_type":     text(func(e *Env) string { return e.Message.ContentType }),
	"qos":              scalar(func(e *Env) value.Value { return value.NewInt(int64(e.Message.QoS)) }),
	"retained":         scalar(func(e *Env) value.Value { return value.NewBool(e.Message.Retained) }),
	"received_time":    scalar(func(e *Env) value.Value { return value.NewTime(e.Message.Received.UTC()) }),
	"topic_levels":     {get: readTopicLevels, maxKeys: 1},
	"captures":         pairs(eachCapture),
	"vars":             pairs(eachVar),
	"user_properties":  pairs(eachUserProperty),
}

// loopRoot gives element.key, parent.value, parent.parent.key and their like, and how many loops they need.
func loopRoot(name string) (r root, loops int) {
	outward := strings.Count(name, "parent.")
	switch strings.TrimPrefix(name, cmp.Or(strings.Repeat("parent.", outward), "element.")) {
	case name:
		return root{}, 0
	case "key":
		return scalar(func(e *Env) value.Value { return e.Elements[len(e.Elements)-1-outward].Key }), outward + 1
	case "value":
		return root{maxKeys: -1, get: func(e *Env, steps []value.Step) (value.Value, error) {
			switch element := &e.Elements[len(e.Elements)-1-outward]; {
			case element.Record == nil:
				return element.Value.Get(steps, e.Payload.Decoder.Dialect()), nil
			case len(steps) == 0:
				return element.Record.Value(e.Payload.Budget)
			case steps[0].IsIndex:
				return value.Value{}, nil
			default:
				v, err := element.Record.Get(steps[0].Key, e.Payload.Budget)
				return v.Get(steps[1:], value.Exact), err
			}
		}}, outward + 1
	}
	return root{}, 0
}

func readPayloadBytes(e *Env, _ []value.Step) (value.Value, error) {
	raw, err := e.Payload.Bytes()
	if err != nil {
		return value.Value{}, e.failPayload(err)
	}
	return value.NewBytes(raw), nil
}

func correlationData(e *Env) value.Value {
	if data := e.Message.CorrelationData; utf8.ValidString(data) {
		return value.NewText(data)
	}
	return value.NewText(hex.EncodeToString([]byte(e.Message.CorrelationData)))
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

func subtree(get func(*Env) value.Value) root {
	return root{maxKeys: -1, get: func(e *Env, steps []value.Step) (value.Value, error) {
		return get(e).Get(steps, e.Payload.Decoder.Dialect()), nil
	}}
}

func scalar(get func(*Env) value.Value) root {
	return root{get: func(e *Env, _ []value.Step) (value.Value, error) { return get(e), nil }}
}

func text(get func(*Env) string) root {
	return scalar(func(e *Env) value.Value { return validText(get(e)) })
}

func validText(text string) value.Value { return value.NewText(value.ValidText(text)) }

func readTopicLevels(e *Env, steps []value.Step) (value.Value, error) {
	levels := strings.Split(e.Message.Topic, "/")
	if len(steps) == 0 {
		return value.FromAny(levels)
	}
	index := steps[0].Index
	if index < 0 {
		index += len(levels)
	}
	if !steps[0].IsIndex || index < 0 || index >= len(levels) {
		return value.Value{}, nil
	}
	return validText(levels[index]), nil
}

// pairs is a map of texts in which the first of equal keys counts.
func pairs(each func(e *Env, visit func(key, text string))) root {
	return root{maxKeys: 1, get: func(e *Env, steps []value.Step) (value.Value, error) {
		if len(steps) == 0 {
			return collect(e, each), nil
		}
		var found value.Value
		each(e, func(key, text string) {
			if found.IsNil() && !steps[0].IsIndex && key == steps[0].Key {
				found = validText(text)
			}
		})
		return found, nil
	}}
}

func collect(e *Env, each func(e *Env, visit func(key, text string))) value.Value {
	var b value.Builder
	b.Begin(value.Map)
	seen := map[string]bool{}
	each(e, func(key, text string) {
		if !seen[key] {
			seen[key] = true
			b.Put(key, value.NewText(text))
		}
	})
	return b.Value()
}

func eachCapture(e *Env, visit func(key, text string)) {
	for _, capture := range e.Captures {
		visit(capture.Name, capture.In(e.Message.Topic))
	}
}

func eachVar(e *Env, visit func(key, text string)) {
	for _, name := range slices.Sorted(maps.Keys(e.Vars)) {
		visit(name, e.Vars[name])
	}
}

func eachUserProperty(e *Env, visit func(key, text string)) {
	for _, property := range e.Message.UserProperties {
		visit(property.Key, property.Value)
	}
}
