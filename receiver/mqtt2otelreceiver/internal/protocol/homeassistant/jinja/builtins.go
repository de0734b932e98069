package jinja

import (
	"slices"
	"strings"
)

// function is the signature of callable.run.
type function = func(r *Renderer, subject object, args arguments) object

// takes describes a callable with the given parameters, of which the first few are required.
func takes(run function, required int, parameters ...string) callable {
	return callable{run: run, required: required, parameters: parameters}
}

var (
	defaultFilter = callable{run: orDefault, chooses: true, parameters: []string{"default_value", "boolean"}}
	iifFilter     = callable{run: immediateIf, chooses: true, parameters: []string{"if_true", "if_false", "if_none"}}
)

// filters has those of Jinja, with Home Assistant's own where it replaces or adds one.
var filters = map[string]callable{
	"default":    defaultFilter,
	"d":          defaultFilter,
	"iif":        iifFilter,
	"is_defined": takes(failIfUndefined, 0),

	"float":       takes(toFloat, 0, "default"),
	"int":         takes(toInt, 0, "default", "base"),
	"bool":        takes(toBool, 0, "default"),
	"is_number":   takes(isNumber, 0),
	"round":       takes(round, 0, "precision", "method", "default"),
	"abs":         takes(absolute, 0),
	"multiply":    takes(withAmount("*"), 1, "amount", "default"),
	"add":         takes(withAmount("+"), 1, "amount", "default"),
	"log":         takes(logarithm, 0, "base", "default"),
	"sqrt":        takes(squareRoot, 0, "default"),
	"bitwise_and": takes(bitwise(func(a, b int64) int64 { return a & b }), 1, "second_value"),
	"bitwise_or":  takes(bitwise(func(a, b int64) int64 { return a | b }), 1, "second_value"),
	"bitwise_xor": takes(bitwise(func(a, b int64) int64 { return a ^ b }), 1, "second_value"),

	"string":     takes(mapText(func(s string) string { return s }), 0),
	"lower":      takes(mapText(strings.ToLower), 0),
	"upper":      takes(mapText(strings.ToUpper), 0),
	"capitalize": takes(mapText(capitalize), 0),
	"trim":       takes(trim, 0, "chars"),
	"replace":    takes(replace, 2, "old", "new"),
	"truncate":   takes(truncate, 0, "length", "killwords", "end", "leeway"),
	"format":     {run: format, gathers: true, parameters: []string{""}},
	"from_json":  takes(parseJSON, 0),

	"length": takes(length, 0),
	"count":  takes(length, 0),
	"first":  takes(elementAt(0), 0),
	"last":   takes(elementAt(-1), 0),
	"join":   takes(join, 0, "d"),
	"sum":    takes(sum, 0),
	"min":    takes(extreme("<"), 0),
	"max":    takes(extreme(">"), 0),
}

var functions = map[string]callable{
	"float":     filters["float"],
	"int":       filters["int"],
	"bool":      filters["bool"],
	"is_number": filters["is_number"],
	"log":       filters["log"],
	"sqrt":      filters["sqrt"],
	"iif":       iifFilter,
	"min":       {run: extreme("<"), gathers: true, parameters: []string{""}},
	"max":       {run: extreme(">"), gathers: true, parameters: []string{""}},
}

var methods = map[string]callable{
	"get":        {run: only(mapping, get), chooses: true, required: 1, parameters: []string{"key", "default"}},
	"keys":       takes(only(mapping, column(0)), 0),
	"values":     takes(only(mapping, column(1)), 0),
	"lower":      takes(only(text, mapText(strings.ToLower)), 0),
	"upper":      takes(only(text, mapText(strings.ToUpper)), 0),
	"strip":      takes(only(text, trim), 0, "chars"),
	"replace":    takes(only(text, replace), 2, "old", "new"),
	"split":      takes(only(text, split), 0, "sep", "maxsplit"),
	"startswith": takes(only(text, hasAffix(strings.HasPrefix)), 1, "prefix"),
	"endswith":   takes(only(text, hasAffix(strings.HasSuffix)), 1, "suffix"),
}

var tests = map[string]callable{
	"defined":   isKind(none, boolean, integer, float, text, list, tuple, mapping),
	"undefined": isKind(undefined),
	"none":      isKind(none),
	"boolean":   isKind(boolean),
	"integer":   isKind(integer),
	"float":     isKind(float),
	"number":    isKind(boolean, integer, float),
	"string":    isKind(text),
	"mapping":   isKind(mapping),
	"iterable":  isKind(undefined, text, list, tuple, mapping),
	"true":      isBoolean(1),
	"false":     isBoolean(0),
	"is_number": filters["is_number"],
	"eq":        comparesBy("=="),
	"equalto":   comparesBy("=="),
	"ne":        comparesBy("!="),
	"lt":        comparesBy("<"),
	"le":        comparesBy("<="),
	"gt":        comparesBy(">"),
	"ge":        comparesBy(">="),
	"in":        comparesBy("in"),
}

func isKind(kinds ...kind) callable {
	return takes(func(_ *Renderer, o object, _ arguments) object { return newBool(slices.Contains(kinds, o.kind)) }, 0)
}

func isBoolean(bits uint64) callable {
	return takes(func(_ *Renderer, o object, _ arguments) object { return newBool(o.kind == boolean && o.bits == bits) }, 0)
}

func comparesBy(operator string) callable {
	return takes(func(r *Renderer, o object, args arguments) object { return r.compare(operator, o, args.values[0]) }, 1, "other")
}

// only makes a method of one kind of value. On any other, Jinja finds no such method.
func only(k kind, run function) function {
	return func(r *Renderer, o object, args arguments) object {
		if o.kind != k {
			return r.fail(ErrUndefined)
		}
		return run(r, o, args)
	}
}

func failIfUndefined(r *Renderer, o object, _ arguments) object {
	if o.kind == undefined {
		return r.fail(ErrUndefined)
	}
	return o
}

// inPlaceOf returns a default. A list or a map is no dummy: a device that leaves out its list of errors says that it has none.
func inPlaceOf(missing, fallback object) object {
	if fallback.isContainer() {
		return fallback.chosenBy(min(missing.origin, fromPayload))
	}
	return fallback.chosenBy(missing.origin)
}

func orDefault(r *Renderer, o object, args arguments) object {
	if o.kind == undefined || r.isTrue(args.values[1]) && !r.isTrue(o) {
		return inPlaceOf(o, args.or(0, newText("")))
	}
	return o
}

func get(r *Renderer, m object, args arguments) object {
	found := r.member(m, args.values[0])
	if found.kind == undefined {
		return inPlaceOf(found, args.or(1, object{kind: none}))
	}
	return found
}

func immediateIf(r *Renderer, condition object, args arguments) object {
	chosen := args.or(1, newBool(false))
	if condition.kind == none && args.given[2] {
		chosen = args.values[2]
	} else if r.isTrue(condition) {
		chosen = args.or(0, newBool(true))
	}
	return chosen.chosenBy(condition.origin)
}

func column(from int) function {
	return func(r *Renderer, m object, _ arguments) object { return newContainer(list, r.everyOther(m, from)) }
}

func length(r *Renderer, o object, _ arguments) object { return newInt(int64(len(r.elements(o)))) }

func elementAt(index int64) function {
	return func(r *Renderer, o object, _ arguments) object {
		return r.member(newContainer(list, r.elements(o)).from(o.origin), newInt(index))
	}
}

func sum(r *Renderer, o object, _ arguments) object {
	total := newInt(0)
	for _, element := range r.elements(o) {
		total = r.calculate("+", total, element)
	}
	return total
}

// extreme makes min and max, which take either one list or several values.
func extreme(operator string) function {
	return func(r *Renderer, o object, args arguments) object {
		var candidates []object
		if args.given[0] && r.isTrue(args.values[0]) {
			candidates = append([]object{o}, r.members(args.values[0])...)
		} else {
			candidates = r.elements(o)
		}
		var best object
		for i, candidate := range candidates {
			if i == 0 || r.spend(stepCost) && r.isTrue(r.compare(operator, candidate, best)) {
				best = candidate
			}
		}
		return best
	}
}
