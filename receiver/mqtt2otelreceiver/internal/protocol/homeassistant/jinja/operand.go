package jinja

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var constants = map[string]object{
	"true": newBool(true), "True": newBool(true),
	"false": newBool(false), "False": newBool(false),
	"none": {kind: none}, "None": {kind: none},
	"pi": newFloat(math.Pi), "e": newFloat(math.E),
}

// mapMethods are the names that Jinja finds on a map before it looks for a key.
var mapMethods = []string{"clear", "copy", "fromkeys", "get", "items", "keys", "pop", "popitem", "setdefault", "update", "values"}

// oldState stands for the entity's state before the message. A template gives that to leave the state as it is.
var oldState = newText("unknown").from(fromAbsence)

func constant(o object) expression { return func(*Renderer) object { return o } }

// operand parses a value with the keys, slices and methods that follow it.
func (p *parser) operand() expression {
	result := p.primary()
	for {
		switch {
		case p.peek(0).is(".") && p.peek(2).is("("):
			p.take()
			result = p.call("method", methods, p.name(), result)
		case p.accept("."):
			result = indexed(result, constant(p.attribute()))
		case p.accept("["):
			result = p.subscript(result)
		default:
			return result
		}
	}
}

func (p *parser) attribute() object {
	if p.peek(0).kind == numberToken {
		return p.number(p.take().text)
	}
	name := p.name()
	if slices.Contains(mapMethods, name) {
		p.fail(".%s is a method of maps in Jinja, and never a key; the template should have ['%[1]s']", name)
	}
	return newText(name)
}

func indexed(container, key expression) expression {
	return func(r *Renderer) object { return r.member(container(r), key(r)) }
}

func (p *parser) subscript(container expression) expression {
	start := constant(object{kind: none})
	end := start
	if !p.peek(0).is(":") {
		start = p.expression()
	}
	if p.accept("]") {
		return indexed(container, start)
	}
	p.expect(":")
	if !p.peek(0).is("]") {
		end = p.expression()
	}
	p.expect("]")
	return func(r *Renderer) object { return r.slice(container(r), start(r), end(r)) }
}

func (p *parser) primary() expression {
	next := p.take()
	switch {
	case next.kind == stringToken:
		return constant(newText(next.text))
	case next.kind == numberToken:
		return constant(p.number(next.text))
	case next.kind == nameToken:
		return p.named(next.text)
	case next.is("("):
		return p.parenthesized()
	case next.is("["):
		return collection(list, p.items("]"))
	case next.is("{"):
		return p.mapLiteral()
	}
	p.unexpected(next)
	return nil
}

func (p *parser) number(digits string) object {
	whole, err := strconv.ParseInt(digits, 0, 64)
	if err == nil {
		return newInt(whole)
	}
	f, err := strconv.ParseFloat(strings.ReplaceAll(digits, "_", ""), 64)
	if err != nil {
		p.fail("%.40q is not a number that fits", digits)
	}
	return newFloat(f)
}

func (p *parser) parenthesized() expression {
	first := p.expression()
	if p.accept(")") {
		return first
	}
	p.expect(",")
	return collection(tuple, append([]expression{first}, p.items(")")...))
}

// separated calls parse for each entry up to a closing bracket.
func (p *parser) separated(closer string, parse func()) {
	for p.err == nil && !p.accept(closer) {
		parse()
		if !p.peek(0).is(closer) {
			p.expect(",")
		}
	}
}

func (p *parser) items(closer string) []expression {
	var items []expression
	p.separated(closer, func() { items = append(items, p.expression()) })
	return items
}

func (p *parser) mapLiteral() expression {
	var items []expression
	p.separated("}", func() {
		items = append(items, p.expression())
		p.expect(":")
		items = append(items, p.expression())
	})
	return collection(mapping, items)
}

func collection(k kind, items []expression) expression {
	return func(r *Renderer) object {
		if !r.spend(stepCost * len(items)) {
			return object{}
		}
		members := make([]object, len(items))
		var latest origin
		for i, item := range items {
			members[i] = item(r)
			latest = max(latest, members[i].origin)
		}
		return newContainer(k, members).from(latest)
	}
}

func (p *parser) named(name string) expression {
	slot, isVariable := p.slots[name]
	switch {
	case name == "states" && p.peek(1).is("entity_id"):
		p.expect("(")
		p.take()
		p.expect(")")
		return constant(oldState)
	case p.peek(0).is("("):
		return p.call("function", functions, name, nil)
	case isVariable:
		return variable(slot, global(name))
	case name == "value_json":
		return p.path()
	case name == "this":
		p.expect(".")
		p.expect("state")
		return constant(oldState)
	case name == "states":
		p.fail("the states of other entities are not known")
	}
	return global(name)
}

func variable(slot int, unassigned expression) expression {
	return func(r *Renderer) object {
		if r.variables[slot].isAssigned {
			return r.variables[slot]
		}
		return unassigned(r)
	}
}

func global(name string) expression {
	switch name {
	case "value":
		return func(r *Renderer) object { return newText(r.payload.Text()).from(fromPayload) }
	case "value_json":
		return func(r *Renderer) object { return r.follow(nil) }
	}
	return constant(constants[name])
}

// path parses the fixed keys after value_json, which the document's index finds in one step.
func (p *parser) path() expression {
	var steps []value.Step
	var keys []string
	for {
		var key object
		switch {
		case p.peek(0).is(".") && !p.peek(2).is("("):
			p.take()
			key = p.attribute()
		case p.peek(0).is("[") && p.peek(1).kind == stringToken && p.peek(2).is("]"):
			key = newText(p.peek(1).text)
			p.tokens = p.tokens[3:]
		default:
			p.noteKeys(keys)
			return func(r *Renderer) object { return r.follow(steps) }
		}
		steps = append(steps, value.Step{Key: key.text, Index: int(key.whole()), IsIndex: key.kind == integer})
		if key.kind == text {
			keys = append(keys, key.text)
		}
	}
}

// noteKeys keeps the first path, or a later one that leads further along it, since a template may first test the way there.
func (p *parser) noteKeys(keys []string) {
	if p.peek(1).is("get") && p.peek(3).kind == stringToken {
		keys = append(keys, p.peek(3).text)
	}
	if len(keys) > len(p.keys) && slices.Equal(keys[:len(p.keys)], p.keys) {
		p.keys = keys
	}
}

// follow reads a path into value_json.
func (r *Renderer) follow(steps []value.Step) object {
	document := r.payload.JSON()
	document.Effort = 0
	found := document.Get(steps, value.Exact)
	if !r.spend(stepCost + document.Effort) {
		return object{}
	}
	if found.Kind() != value.Absent || len(steps) == 0 {
		return fromJSON(found)
	}
	// Only the last key may be missing without an error.
	last := steps[len(steps)-1]
	parent := r.follow(steps[:len(steps)-1])
	switch {
	case parent.kind == undefined:
		return r.fail(ErrUndefined)
	case parent.kind == text && last.IsIndex:
		return r.member(parent, newInt(int64(last.Index)))
	}
	return object{origin: fromAbsence}
}
