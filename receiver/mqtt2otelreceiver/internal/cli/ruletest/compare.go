package ruletest

import (
	"math"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// tolerance forgives the rounding of binary fractions, so that 0.1 + 0.2 is 0.3.
const tolerance = 1e-12

// fits reports whether got has each field that is written in want.
func fits(want, got *yaml.Node) bool {
	return !slices.ContainsFunc(fieldsOf(want), func(f field) bool { return !fieldFits(f.key.Value, f.value, valueOf(got, f.key.Value)) })
}

// differingKeys lists the fields that are written in want, and that got does not have in that form.
func differingKeys(want, got *yaml.Node) []string {
	var keys []string
	for _, f := range fieldsOf(want) {
		if !fieldFits(f.key.Value, f.value, valueOf(got, f.key.Value)) {
			keys = append(keys, f.key.Value)
		}
	}
	return keys
}

func fieldFits(key string, want, got *yaml.Node) bool {
	if key == "attributes" || key == "resource" {
		return attributesFit(want, got)
	}
	if got == nil {
		return isNull(want) || isEmpty(want) || key == "ended" && want.Value == "false"
	}
	switch key {
	case "time":
		var wanted, given time.Time
		return want.Decode(&wanted) == nil && got.Decode(&given) == nil && wanted.Equal(given)
	case "duration":
		var wanted, given time.Duration
		return want.Decode(&wanted) == nil && got.Decode(&given) == nil && wanted == given
	case "severity", "status", "kind":
		return strings.EqualFold(want.Value, got.Value)
	}
	return equal(want, got)
}

func isEmpty(node *yaml.Node) bool {
	return node.Value == "" && len(node.Content) == 0
}

// attributesFit compares those that are written. One that is null must be absent, and an empty map stands for none at all.
func attributesFit(want, got *yaml.Node) bool {
	if isNull(want) || isEmpty(want) {
		return got == nil
	}
	return want.Kind == yaml.MappingNode && fieldsEqual(want, got)
}

func fieldsEqual(want, got *yaml.Node) bool {
	return !slices.ContainsFunc(fieldsOf(want), func(f field) bool { return !equal(f.value, valueOf(got, f.key.Value)) })
}

func equal(want, got *yaml.Node) bool {
	want = resolve(want)
	switch {
	case isNull(want) || isNull(got):
		return isNull(want) && isNull(got)
	case want.Kind != got.Kind:
		return false
	case want.Kind == yaml.MappingNode:
		return len(fieldsOf(want)) == len(fieldsOf(got)) && fieldsEqual(want, got)
	case want.Kind == yaml.SequenceNode:
		return slices.EqualFunc(want.Content, got.Content, equal)
	case got.Tag == "!!str":
		// A topic level such as 007 is text, though YAML reads it as a number.
		return want.Value == got.Value
	case isNumber(want) && isNumber(got):
		return sameNumber(want, got)
	}
	return want.Tag == got.Tag && (want.Value == got.Value || want.Tag == "!!bool" && strings.EqualFold(want.Value, got.Value))
}

func isNumber(node *yaml.Node) bool {
	return node.Tag == "!!int" || node.Tag == "!!float"
}

// sameNumber compares whole numbers exactly, also past the precision of a float.
func sameNumber(want, got *yaml.Node) bool {
	var wantedInt, givenInt int64
	if want.Tag == "!!int" && got.Tag == "!!int" && want.Decode(&wantedInt) == nil && got.Decode(&givenInt) == nil {
		return wantedInt == givenInt
	}
	var wanted, given float64
	if want.Decode(&wanted) != nil || got.Decode(&given) != nil {
		return false
	}
	if wanted == math.Trunc(wanted) && given == math.Trunc(given) {
		return wanted == given
	}
	return math.Abs(wanted-given) <= tolerance*math.Abs(given)
}
