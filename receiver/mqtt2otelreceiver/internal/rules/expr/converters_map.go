package expr

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Len, IsList, IsMap, ContainsValue and Index stand in for OTTL's, which would need the whole list or map in pdata.
var collectionConverters = map[string]converter{
	"AsList":        {params: params("x"), bind: always(onFirst(asList))},
	"Entry":         {params: params("key", "value"), bind: always(entry)},
	"Merge":         {params: params("maps[]"), nils: nilMembersSkipped, bind: always(merge)},
	"Omit":          {params: params("map", "keys[]"), nils: nilMembersSkipped, bind: always(omit)},
	"Leaves":        {params: params("tree", "separator", "name_only?"), bind: bindLeaves},
	"Len":           {params: params("target"), nils: nilInConditions, bind: always(onFirst(length))},
	"IsList":        {params: params("target"), nils: nilInConditions, bind: always(isKind(value.List))},
	"IsMap":         {params: params("target"), nils: nilInConditions, bind: always(isKind(value.Map))},
	"ContainsValue": {params: params("target", "item"), nils: nilInConditions, bind: always(containsValue)},
	"Index":         {params: params("target", "value"), nils: nilInConditions, bind: always(indexOf)},
	"ParseJSON":     {params: params("target"), nils: nilInConditions, bind: bindParseJSON},
}

// membersOrSelf yields the members of a list, and any other value as it is.
func (e *Env) membersOrSelf(v value.Value) iter.Seq[value.Value] {
	return func(yield func(value.Value) bool) {
		if v.Kind() != value.List {
			yield(v)
			return
		}
		for _, member := range e.members(v) {
			if !yield(member) {
				return
			}
		}
	}
}

func isKind(kind value.Kind) function {
	return func(_ *Env, args []operand) (operand, error) { return boolResult(args[0].Kind() == kind), nil }
}

func length(env *Env, v value.Value) (value.Value, error) {
	switch v.Kind() {
	case value.Text, value.Bytes:
		return value.NewInt(int64(v.Len())), nil
	case value.List:
		return value.NewInt(int64(v.Count())), env.spend(v.Len())
	case value.Map:
		var distinct orderedMap
		for key, member := range env.members(v) {
			distinct.put(env, key, member)
		}
		return value.NewInt(int64(len(distinct.keys))), nil
	}
	return v, errTakes("text, bytes, a list or a map", operandOf(v))
}

func containsValue(env *Env, args []operand) (operand, error) {
	position, err := env.find(args[0], args[1])
	return boolResult(position >= 0), err
}

func indexOf(env *Env, args []operand) (operand, error) {
	if args[0].Kind() != value.Text {
		position, err := env.find(args[0], args[1])
		return operandOf(value.NewInt(position)), err
	}
	if args[1].Kind() != value.Text {
		return operand{}, errors.New("finds only text in a text")
	}
	return operandOf(value.NewInt(int64(strings.Index(args[0].String(), args[1].String())))), nil
}

// find returns the index of the first member of a list that equals item, or -1.
func (e *Env) find(list, item operand) (int64, error) {
	if list.Kind() != value.List {
		return -1, errTakes("a list", list)
	}
	var position int64
	for _, member := range e.members(list.Value) {
		isEqual, err := e.compare(operandOf(member), relation{equal: true}, item)
		if isEqual || err != nil {
			return position, err
		}
		position++
	}
	return -1, nil
}

var (
	jsonString  = regexp.MustCompile(`(?s)"(?:\\.|[^\\"])*(?:"|\\?$)`)
	escapeSpace = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`)
)

// bindParseJSON stands in for OTTL's ParseJSON, which rounds integers past 2^53.
func bindParseJSON(site *callSite) (function, error) {
	maxDepth := site.maxDepth
	return func(env *Env, args []operand) (operand, error) {
		if err := requireText(args[0]); err != nil {
			return operand{}, err
		}
		var document value.Document
		text := value.ValidText(args[0].String())
		err := document.Parse(text, maxDepth)
		if errors.Is(err, value.ErrNotJSON) {
			// OTTL's takes a raw line break or tab in a string.
			const unitsPerByte = 40
			if err := env.spend(unitsPerByte * len(text)); err != nil {
				return operand{}, err
			}
			err = document.Parse(jsonString.ReplaceAllStringFunc(text, escapeSpace.Replace), maxDepth)
		}
		root := operandOf(document.Root())
		switch {
		case errors.Is(err, value.ErrNotJSON):
			return root, fmt.Errorf("%.80q is not JSON", text)
		case err == nil && !root.IsContainer():
			return root, errTakes("the JSON of a map or a list", root)
		}
		return root, err
	}, nil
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
	if _, isKnown := m.values[key]; !isKnown {
		_ = env.allocate(entryMemory) // The caller's next charge reports a spent budget.
		m.keys = append(m.keys, key)
	}
	m.values[key] = v
}

func (m *orderedMap) result() operand {
	var b value.Builder
	b.Begin(value.Map)
	for _, key := range m.keys {
		b.Put(key, m.values[key])
	}
	return operandOf(b.Value())
}

func entry(_ *Env, args []operand) (operand, error) {
	var b value.Builder
	b.Begin(value.Map)
	b.Put(args[0].String(), args[1].Value)
	return operandOf(b.Value()), nil
}

func merge(env *Env, maps []operand) (operand, error) {
	var merged orderedMap
	for _, m := range maps {
		if m.Kind() != value.Map {
			return operand{}, errTakes("maps", m)
		}
		for key, member := range env.members(m.Value) {
			merged.put(env, key, member)
		}
	}
	return merged.result(), nil
}

func omit(env *Env, args []operand) (operand, error) {
	whole := args[0]
	if whole.Kind() != value.Map {
		return operand{}, errTakes("a map", whole)
	}
	omitted := args[1:]
	for i, key := range omitted {
		omitted[i] = textResult(key.String())
	}
	var rest value.Builder
	rest.Begin(value.Map)
	for key, member := range env.members(whole.Value) {
		if err := env.spend(len(omitted) * (1 + len(key)/64)); err != nil {
			return operand{}, err
		}
		if !slices.ContainsFunc(omitted, func(name operand) bool { return name.Raw() == key }) {
			rest.Put(key, member)
		}
	}
	return operandOf(rest.Value()), nil
}

func bindLeaves(site *callSite) (function, error) {
	separator := site.text(1)
	nameOnly := site.flag(2)
	return onFirst(func(env *Env, v value.Value) (value.Value, error) {
		if !v.IsContainer() {
			return v, errTakes("a map or a list", operandOf(v))
		}
		walk := leafWalk{env: env, separator: separator, nameOnly: nameOnly, isXML: env.Payload.Dialect() == value.Markup}
		walk.visit("", v)
		if env.hasFailed() {
			return v, env.payloadErr
		}
		return walk.list(), nil
	}), nil
}

// leafWalk gathers the leaves of a tree under the names that flatten gives them.
type leafWalk struct {
	env       *Env
	separator string
	nameOnly  bool
	isXML     bool
	found     orderedMap
}

// visit recurses no deeper than limits.payload_depth lets a tree be.
func (w *leafWalk) visit(name string, v value.Value) {
	if !v.IsContainer() {
		w.found.put(w.env, name, v)
		return
	}
	position := 0
	for key, member := range w.env.members(v) {
		if v.Kind() == value.List {
			key = strconv.Itoa(position)
			position++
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
	case w.isXML && (inList || key == value.TextKey):
		return parent
	case w.isXML && w.nameOnly:
		return strings.TrimPrefix(key, "@")
	case parent == "", w.nameOnly && !inList:
		return key
	}
	return parent + w.separator + key
}
