package expr

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var (
	jsonString  = regexp.MustCompile(`(?s)"(?:\\.|[^\\"])*(?:"|\\?$)`)
	escapeSpace = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`)
)

func mapConverters(maxDepth int) []factory {
	return []factory{
		newConverter("Entry", entry), newConverter("Merge", merge), newConverter("Omit", omit), newConverter("Leaves", leaves),
		newConverter("AsList", func(args *struct{ X getter }) (exprFunc, error) { return mapValue(args.X, asList), nil }),
		// These three stand in for OTTL's, which would need the whole list or map in pdata.
		describing("Len", length),
		describing("IsList", func(_ *Env, v value.Value) (any, error) { return v.Kind() == value.List, nil }),
		describing("IsMap", func(_ *Env, v value.Value) (any, error) { return v.Kind() == value.Map, nil }),
		newConverter("ParseJSON", func(args *struct{ Target textGetter }) (exprFunc, error) {
			return mapText(args.Target, func(env *Env, text string) (value.Value, error) { return parseJSON(env, text, maxDepth) }), nil
		}),
	}
}

func describing(name string, describe func(*Env, value.Value) (any, error)) factory {
	return newConverter(name, func(args *struct{ Target getter }) (exprFunc, error) {
		return func(ctx context.Context, env *Env) (any, error) {
			target, err := env.operand(ctx, args.Target)
			if err != nil {
				return nil, err
			}
			return describe(env, target.Value)
		}, nil
	})
}

func length(env *Env, v value.Value) (any, error) {
	if v.Kind() == value.Text || v.Kind() == value.Bytes {
		return int64(v.Len()), nil
	}
	if !v.IsContainer() {
		return nil, fmt.Errorf("the converter Len takes text, bytes, a list or a map, not %s", v.Kind())
	}
	if err := env.spend(v.Len()); err != nil || v.Kind() == value.List {
		return int64(v.Count()), err
	}
	keys := map[string]bool{}
	for key := range env.members(v) {
		if keys[key] = true; env.allocate(memberMemory) != nil {
			break
		}
	}
	return int64(len(keys)), nil
}

// parseJSON stands in for OTTL's, which rounds integers past 2^53.
func parseJSON(env *Env, text string, maxDepth int) (value.Value, error) {
	var document value.Document
	text = value.ValidText(text)
	err := document.Parse(text, maxDepth)
	if errors.Is(err, value.ErrNotJSON) {
		// OTTL's takes a raw line break or tab in a string.
		const unitsPerByte = 40
		if err := env.spend(unitsPerByte * len(text)); err != nil {
			return value.Value{}, err
		}
		err = document.Parse(jsonString.ReplaceAllStringFunc(text, escapeSpace.Replace), maxDepth)
	}
	switch root := document.Root(); {
	case errors.Is(err, value.ErrTooDeep):
		return root, env.failPayload(err)
	case err != nil:
		return root, fmt.Errorf("%.80q is not JSON", text)
	case !root.IsContainer():
		return root, fmt.Errorf("the converter ParseJSON takes a map or a list, not %s", root.Kind())
	default:
		return root, nil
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

func (m *orderedMap) put(env *Env, key string, v value.Value) {
	const entryMemory = 200
	if m.values == nil {
		m.values = map[string]value.Value{}
	}
	if _, known := m.values[key]; !known {
		_ = env.allocate(entryMemory) // The caller's next charge reports a spent budget.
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
			for key, member := range env.members(v) {
				merged.put(env, key, member)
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
	return mapValue(args.Map, func(env *Env, v value.Value) (value.Value, error) {
		if v.Kind() != value.Map {
			return v, fmt.Errorf("the converter Omit takes a map, not %s", v.Kind())
		}
		var rest value.Builder
		rest.Begin(value.Map)
		for key, member := range env.members(v) {
			if env.spend(len(args.Keys)) == nil && !slices.Contains(args.Keys, key) {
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
		walk := leafWalk{env: env, separator: args.Separator, nameOnly: args.NameOnly.Get(), xml: env.Payload.Decoder.Dialect() == value.Markup}
		walk.visit("", v)
		if env.hasFailed() {
			return v, env.payloadErr
		}
		return walk.list(), nil
	}), nil
}

type leafWalk struct {
	env           *Env
	separator     string
	nameOnly, xml bool
	found         orderedMap
}

// visit recurses no deeper than limits.payload_depth lets a tree be.
func (w *leafWalk) visit(name string, v value.Value) {
	if !v.IsContainer() {
		w.found.put(w.env, name, v)
		return
	}
	index := 0
	for key, member := range w.env.members(v) {
		if v.Kind() == value.List {
			key = strconv.Itoa(index)
			index++
		}
		child := w.childName(name, key, v.Kind() == value.List)
		// Each name repeats its parents' keys, and is written again, perhaps with escapes.
		if w.env.allocate(8*len(child)) != nil {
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
