package expr

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

// maxLeafNames bounds the bytes of all names that Leaves builds, since each repeats its parents' keys.
const maxLeafNames = 16 << 20

func mapConverters() []factory {
	return []factory{
		newConverter("Entry", entry), newConverter("Merge", merge), newConverter("Omit", omit), newConverter("Leaves", leaves),
		newConverter("AsList", func(args *struct{ X getter }) (exprFunc, error) { return mapValue(args.X, asList), nil }),
	}
}

func asList(_ *Env, v value.Value) (value.Value, error) {
	if v.Kind() == value.List {
		return v, nil
	}
	var b value.Builder
	b.Begin(value.List)
	b.Add(v)
	return b.Value(), nil
}

// orderedMap keeps a key where it first came, with the value that came last.
type orderedMap struct {
	keys   []string
	values map[string]value.Value
}

func (m *orderedMap) put(key string, v value.Value) {
	if m.values == nil {
		m.values = map[string]value.Value{}
	}
	if _, known := m.values[key]; !known {
		m.keys = append(m.keys, key)
	}
	m.values[key] = v
}

// entry stands in for {key: value}, in which OTTL takes only a literal key.
func entry(args *struct{ Key, Value getter }) (exprFunc, error) {
	return func(ctx context.Context, env *Env) (any, error) {
		key, err := env.read(ctx, args.Key)
		if err != nil {
			return nil, err
		}
		if key.IsNil() {
			return env.give(key)
		}
		return mapValue(args.Value, func(_ *Env, v value.Value) (value.Value, error) {
			var b value.Builder
			b.Begin(value.Map)
			b.Put(key.String(), v)
			return b.Value(), nil
		})(ctx, env)
	}, nil
}

func merge(args *struct{ Maps []getter }) (exprFunc, error) {
	return func(ctx context.Context, env *Env) (any, error) {
		var merged orderedMap
		for _, argument := range args.Maps {
			v, err := env.read(ctx, argument)
			if err != nil {
				return nil, err
			}
			if !v.IsNil() && v.Kind() != value.Map {
				return nil, fmt.Errorf("the converter Merge takes maps, not %s", v.Kind())
			}
			for key, member := range v.Members() {
				merged.put(key, member)
			}
		}
		var b value.Builder
		b.Begin(value.Map)
		for _, key := range merged.keys {
			b.Put(key, merged.values[key])
		}
		return env.give(b.Value())
	}, nil
}

func omit(args *struct {
	Map  getter
	Keys []string
},
) (exprFunc, error) {
	return mapValue(args.Map, func(_ *Env, v value.Value) (value.Value, error) {
		if v.Kind() != value.Map {
			return v, fmt.Errorf("the converter Omit takes a map, not %s", v.Kind())
		}
		var rest value.Builder
		rest.Begin(value.Map)
		for key, member := range v.Members() {
			if !slices.Contains(args.Keys, key) {
				rest.Put(key, member)
			}
		}
		return rest.Value(), nil
	}), nil
}

func leaves(args *struct {
	Tree      getter
	Separator string
	NameOnly  ottl.Optional[bool]
},
) (exprFunc, error) {
	return mapValue(args.Tree, func(env *Env, v value.Value) (value.Value, error) {
		if !v.IsContainer() {
			return v, fmt.Errorf("the converter Leaves takes a map or a list, not %s", v.Kind())
		}
		walk := leafWalk{separator: args.Separator, nameOnly: valueOr(args.NameOnly, false), xml: env.Payload.Decoder.Dialect() == value.Markup}
		if walk.visit("", v); walk.nameBytes > maxLeafNames {
			return v, fmt.Errorf("the names of the leaves pass %d bytes", maxLeafNames)
		}
		return walk.list(), nil
	}), nil
}

type leafWalk struct {
	separator     string
	nameOnly, xml bool
	nameBytes     int
	found         orderedMap
}

// visit recurses no deeper than limits.payload_depth lets a tree be.
func (w *leafWalk) visit(name string, v value.Value) {
	if !v.IsContainer() {
		w.found.put(name, v)
		return
	}
	index := 0
	for key, member := range v.Members() {
		if v.Kind() == value.List {
			key = strconv.Itoa(index)
			index++
		}
		child := w.childName(name, key, v.Kind() == value.List)
		if w.nameBytes += len(child); w.nameBytes > maxLeafNames {
			return
		}
		w.visit(child, member)
	}
}

func (w *leafWalk) list() value.Value {
	var b value.Builder
	b.Begin(value.List)
	for _, name := range w.found.keys {
		b.Begin(value.Map)
		b.Put("name", value.NewText(name))
		b.Put("value", w.found.values[name])
		b.End()
	}
	return b.Value()
}

func (w *leafWalk) childName(parent, key string, inList bool) string {
	switch {
	case w.xml && (inList || key == value.TextKey):
		return parent
	case w.xml && w.nameOnly:
		return strings.TrimPrefix(key, "@")
	case parent == "", w.nameOnly && !inList:
		return key
	}
	return parent + w.separator + key
}
