package expr

import (
	"maps"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/tree"
)

type rootReader func(*Env, []tree.Step) (tree.Value, error)

type root struct {
	get rootReader
	// maxKeys is negative if any number of keys may follow.
	maxKeys int
}

var roots = map[string]root{
	"data":            {get: readData, maxKeys: -1},
	"element.value":   subtree(func(e *Env) tree.Value { return e.ElementValue }),
	"item.value":      subtree(func(e *Env) tree.Value { return e.ItemValue }),
	"element.key":     scalar(func(e *Env) tree.Value { return e.ElementKey }),
	"item.name":       text(func(e *Env) string { return e.ItemName }),
	"payload":         text(func(e *Env) string { return e.Payload.Text() }),
	"topic":           text(func(e *Env) string { return e.Message.Topic }),
	"content_type":    text(func(e *Env) string { return e.Message.ContentType }),
	"qos":             scalar(func(e *Env) tree.Value { return tree.NewInt(int64(e.Message.QoS)) }),
	"retained":        scalar(func(e *Env) tree.Value { return tree.NewBool(e.Message.Retained) }),
	"received_time":   scalar(func(e *Env) tree.Value { return tree.NewTime(e.Message.Received.UTC()) }),
	"topic_levels":    {get: readTopicLevels, maxKeys: 1},
	"captures":        pairs(eachCapture),
	"vars":            pairs(eachVar),
	"user_properties": pairs(eachUserProperty),
}

func readData(e *Env, steps []tree.Step) (tree.Value, error) {
	v, err := e.Payload.Get(steps)
	if err != nil {
		return tree.Value{}, e.failPayload(err)
	}
	return v, nil
}

func subtree(get func(*Env) tree.Value) root {
	return root{maxKeys: -1, get: func(e *Env, steps []tree.Step) (tree.Value, error) {
		return get(e).Get(steps, e.Payload.Decoder.Dialect()), nil
	}}
}

func scalar(get func(*Env) tree.Value) root {
	return root{get: func(e *Env, _ []tree.Step) (tree.Value, error) { return get(e), nil }}
}

func text(get func(*Env) string) root {
	return scalar(func(e *Env) tree.Value { return validText(get(e)) })
}

func validText(text string) tree.Value { return tree.NewText(tree.ValidText(text)) }

func readTopicLevels(e *Env, steps []tree.Step) (tree.Value, error) {
	levels := strings.Split(e.Message.Topic, "/")
	if len(steps) == 0 {
		return tree.FromAny(levels)
	}
	index := steps[0].Index
	if index < 0 {
		index += len(levels)
	}
	if !steps[0].IsIndex || index < 0 || index >= len(levels) {
		return tree.Value{}, nil
	}
	return validText(levels[index]), nil
}

// pairs is a map of texts in which the first of equal keys counts.
func pairs(each func(e *Env, visit func(key, value string))) root {
	return root{maxKeys: 1, get: func(e *Env, steps []tree.Step) (tree.Value, error) {
		if len(steps) == 0 {
			return collect(e, each), nil
		}
		var found tree.Value
		each(e, func(key, value string) {
			if found.IsNil() && !steps[0].IsIndex && key == steps[0].Key {
				found = validText(value)
			}
		})
		return found, nil
	}}
}

func collect(e *Env, each func(e *Env, visit func(key, value string))) tree.Value {
	var b tree.Builder
	b.Begin(tree.Map)
	seen := map[string]bool{}
	each(e, func(key, value string) {
		if !seen[key] {
			seen[key] = true
			b.Put(key, tree.NewText(value))
		}
	})
	return b.Value()
}

func eachCapture(e *Env, visit func(key, value string)) {
	for _, capture := range e.Captures {
		visit(capture.Name, capture.In(e.Message.Topic))
	}
}

func eachVar(e *Env, visit func(key, value string)) {
	for _, name := range slices.Sorted(maps.Keys(e.Vars)) {
		visit(name, e.Vars[name])
	}
}

func eachUserProperty(e *Env, visit func(key, value string)) {
	for _, property := range e.Message.UserProperties {
		visit(property.Key, property.Value)
	}
}
