package jinja

import (
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// memberCost is the work and the memory of one member of a container that is built.
const memberCost = 128

// members returns those of a container. It takes one from the payload apart.
func (r *Renderer) members(container object) []object {
	if container.members != nil {
		return *container.members
	}
	if !r.spend(len(container.text)) {
		return nil
	}
	var members []object
	for key, member := range value.FromJSON(container.text).Members() {
		if !r.spend(memberCost) {
			return nil
		}
		if container.kind == mapping {
			members = append(members, newText(key).from(fromPayload))
		}
		members = append(members, fromJSON(member))
	}
	return members
}

// elements returns what a loop would see: the characters of a text, the keys of a map, or the members of a list.
func (r *Renderer) elements(o object) []object {
	switch o.kind {
	case undefined:
		return nil
	case text:
		return r.split(o.text, "", -1)
	case mapping:
		return r.everyOther(o, 0)
	case list, tuple:
		return r.members(o)
	}
	r.mismatch("a filter for lists", o)
	return nil
}

// everyOther returns the keys of a map from 0, and its values from 1.
func (r *Renderer) everyOther(m object, from int) []object {
	var chosen []object
	members := r.members(m)
	for i := from; i < len(members) && r.spend(stepCost); i += 2 {
		chosen = append(chosen, members[i])
	}
	return chosen
}

func (r *Renderer) split(whole, separator string, most int) []object {
	if !r.spend(len(whole)) || !r.spend(memberCost*strings.Count(whole, separator)) {
		return nil
	}
	var parts []object
	for _, part := range strings.SplitN(whole, separator, most) {
		parts = append(parts, newText(part))
	}
	return parts
}

// member is container[key], which is undefined if there is no such member.
func (r *Renderer) member(container, key object) object {
	if container.kind == undefined {
		return r.fail(ErrUndefined)
	}
	found := r.find(container, key)
	if found.kind == undefined && container.origin == fromPayload {
		found.origin = fromAbsence
	}
	return found.from(max(container.origin, key.origin))
}

func (r *Renderer) find(container, key object) object {
	switch {
	case container.kind == mapping && container.members == nil && key.kind == text:
		found, cost := value.FromJSON(container.text).Find([]value.Step{{Key: key.text}}, value.Exact)
		r.spend(stepCost + cost)
		return fromJSON(found)
	case container.kind == mapping:
		members := r.members(container)
		// Of two equal keys, the last counts.
		for i := len(members) - 2; i >= 0; i -= 2 {
			if r.equal(members[i], key) {
				return members[i+1]
			}
		}
	case container.kind >= text && key.isWhole():
		elements := r.elements(container)
		index, found := value.Step{Index: int(key.whole()), IsIndex: true}.IndexIn(len(elements))
		if found {
			return elements[index]
		}
	}
	return object{}
}

// slice is whole[start:end].
func (r *Renderer) slice(whole, start, end object) object {
	if whole.kind < text || whole.kind == mapping {
		return r.mismatch("a slice", whole)
	}
	elements := r.elements(whole)
	first := r.bound(start, 0, len(elements))
	last := r.bound(end, len(elements), len(elements))
	elements = elements[first:max(first, last)]
	part := newContainer(whole.kind, elements)
	if whole.kind == text {
		part = r.join(elements, "")
	}
	return part.from(max(whole.origin, start.origin, end.origin))
}

// bound returns the position that one end of a slice stands for.
func (r *Renderer) bound(end object, unset, length int) int {
	switch {
	case end.kind == none:
		return unset
	case !end.isWhole():
		r.mismatch("a slice", end)
		return 0
	case end.whole() < 0:
		return int(max(end.whole()+int64(length), 0))
	}
	return int(min(end.whole(), int64(length)))
}

func (r *Renderer) join(elements []object, separator string) object {
	var joined strings.Builder
	for i, element := range elements {
		piece := r.text(element)
		if i > 0 {
			piece = separator + piece
		}
		if joined.Len()+len(piece) > maxTextLength {
			return r.fail(errTooLong)
		}
		if !r.spend(stepCost + len(piece)) {
			break
		}
		joined.WriteString(piece)
	}
	return newText(joined.String())
}

// contains is the operator in.
func (r *Renderer) contains(container, wanted object) object {
	switch {
	case container.kind == text && wanted.kind == text:
		return newBool(r.spend(len(container.text)) && strings.Contains(container.text, wanted.text))
	case container.kind == mapping && !wanted.isContainer():
		found := r.member(container, wanted)
		return newBool(found.kind != undefined).from(found.origin)
	case container.kind == list || container.kind == tuple || container.kind == undefined:
		return newBool(slices.ContainsFunc(r.elements(container), func(element object) bool { return r.equal(element, wanted) }))
	}
	return r.fail(errOperands("in", wanted, container))
}

func (r *Renderer) equal(a, b object) bool {
	switch {
	case !r.spend(stepCost + min(len(a.text), len(b.text))):
		return false
	case a.isWhole() && b.isWhole():
		return a.bits == b.bits
	case a.isNumber() && b.isNumber():
		return a.float() == b.float()
	case a.kind != b.kind:
		return false
	case a.kind == mapping:
		keys := r.elements(a)
		differs := func(key object) bool { return !r.equal(r.find(a, key), r.find(b, key)) }
		return len(keys) == len(r.elements(b)) && !slices.ContainsFunc(keys, differs)
	case a.isContainer():
		return slices.EqualFunc(r.members(a), r.members(b), r.equal)
	}
	return a.text == b.text
}
