package value

import (
	"strconv"

	"github.com/tidwall/gjson"
)

// TextKey holds an XML element's text beside its attributes and children.
const TextKey = "#text"

// Step is one key of a path: a map's key or a list's index. A negative index counts from the end.
type Step struct {
	Key     string
	Index   int
	IsIndex bool
}

// Dialect says how forgiving a path is.
type Dialect bool

const (
	// Exact takes every step as written.
	Exact Dialect = false
	// Markup is for XML, whose shape changes with its content. A lone element is
	// its own [0], and an element without attributes is its own #text.
	Markup Dialect = true
)

// IndexIn returns the position that the step means in a list of a length, if there is one.
func (s Step) IndexIn(length int) (index int, found bool) {
	index = s.Index
	if index < 0 {
		index += length
	}
	return index, s.IsIndex && 0 <= index && index < length
}

// Get follows a path by scanning. Of equal keys the last counts, and all below null is null.
func (v Value) Get(path []Step, dialect Dialect) Value {
	found, _ := v.Find(path, dialect)
	return found
}

// Find is Get, and also returns the budget's units that it took.
func (v Value) Find(path []Step, dialect Dialect) (found Value, cost int) {
	for _, step := range path {
		var stepCost int
		switch {
		case v.kind == List && step.IsIndex:
			v, stepCost = v.at(step.Index)
		case v.kind == Map && !step.IsIndex:
			v, stepCost = v.member(step.Key)
		case v.kind != Null && (dialect != Markup || !v.isOwn(step)):
			return Value{}, cost
		}
		cost += stepCost
	}
	if v.kind == Double && cost > 0 {
		cost += extraCost(v.text)
	}
	return v, cost
}

// at returns a member of a list.
func (v Value) at(index int) (found Value, cost int) {
	if index < 0 {
		index += v.Count()
		cost = len(v.text)
	}
	if index < 0 {
		return Value{}, cost
	}
	member := gjson.Get(v.text, strconv.Itoa(index))
	if !member.Exists() {
		return Value{}, cost + len(v.text)
	}
	return FromJSON(member.Raw), cost + member.Index + len(member.Raw)
}

// member returns the last member of a map that has a key. gjson would give the first.
func (v Value) member(key string) (found Value, cost int) {
	var last span
	for c := v.cursor(); c.next(); {
		name := c.name()
		if name == key {
			last = c.member
		}
		if len(name)+len(`""`) < len(c.key.in(v.text)) {
			cost += escapesCost
		}
	}
	if last != (span{}) {
		found = FromJSON(last.in(v.text))
	}
	return found, cost + len(v.text)
}

// isOwn reports whether in Markup the step leads to v itself.
func (v Value) isOwn(step Step) bool {
	return step.IsIndex && (step.Index == 0 || step.Index == -1) || v.kind == Text && step.Key == TextKey
}
