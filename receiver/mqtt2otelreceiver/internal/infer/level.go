package infer

import (
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var instances = lexicon.SetOf("instances")

// role is what a level does in a topic. It follows from that topic alone, so that a further device changes no name or attribute.
type role uint8

const (
	// roleForm only gives the topic its form, as "telemetry" does.
	roleForm role = iota
	// roleName says what is measured.
	roleName
	// roleSource says where it is measured: a site, a device, a part or a channel. The pattern captures it.
	roleSource
)

// level is one level of a pattern. Its text is empty if its role is roleSource, and its capture if not.
type level struct {
	role    role
	text    string
	capture string
}

// isBare reports whether the payload leaves the naming to the topic, as a plain number or {"value": 3} does.
func (a *Analysis) isBare(s *Sample) bool {
	data, ok := a.decoders.read(s.format, &s.kept[0])
	if !ok || !data.IsContainer() {
		return ok || s.format == formatText
	}
	hasValue := false
	for key, v := range data.Members() {
		words := lexicon.Split(key)
		switch {
		case valueKeys[words.String()]:
			hasValue = !v.IsContainer()
		case kindRank(words) >= 0 && words.Last() != "id" && !v.IsNumber(), v.IsNumber() && len(key) == 1 && !besideV[key]:
			return false
		case v.Kind() == value.Text && mayBeTag(words) && namesQuantity(v.String()):
			return false
		}
	}
	return hasValue
}

func isPart(text string) bool { return lexicon.IsChannel(text) || lexicon.IsPhase(text) }

// levelsOf returns a topic's pattern, with no names for the captures yet.
func (a *Analysis) levelsOf(s *Sample, isRootDevice bool) []level {
	isWill := a.IsWill(s)
	roles := make([]role, len(s.Levels))
	for i, text := range s.Levels {
		roles[i] = roleOf(text, i == 0)
		// In garage/cars/1, the plural says what is numbered.
		if i > 1 && lexicon.IsChannel(text) && roles[i-1] == roleSource && lexicon.Split(s.Levels[i-1]).IsPlural() {
			roles[i-1] = roleName
		}
	}
	last := len(roles) - 1
	lastName := lexicon.Split(s.LastLevel())
	switch {
	case isWill && (lastName.Has(willLevels) || lastName.Has(statusNames)):
		roles[last] = roleForm
	case !isWill && a.isBare(s):
		nameBareValue(s.Levels, roles)
	}
	// With no other level to name the device, the first does, as in boiler/status.
	root := lexicon.Split(s.Levels[0])
	isFree := roles[0] == roleForm && !root.IsStructure() && !strings.HasPrefix(s.Topic, "$")
	if isFree && (isRootDevice || !slices.Contains(roles, roleSource)) {
		roles[0] = roleSource
	}
	levels := make([]level, len(roles))
	for i, r := range roles {
		levels[i].role = r
		if r != roleSource {
			levels[i].text = s.Levels[i]
		}
	}
	return levels
}

func roleOf(text string, isRoot bool) role {
	words := lexicon.Split(text)
	switch {
	case isRoot && strings.HasPrefix(text, "$"), words.IsStructure():
		return roleForm
	case isPart(text), lexicon.IsSerial(text) && !words.IsOnlyReading():
		return roleSource
	case words.IsOnlyReading() && (!isRoot || words.IsQuantity()):
		return roleName
	case !isRoot, lexicon.IsChannel(words.Last()), len(words) > 1 && (len(words.Last()) == 1 || words.Has(instances)):
		return roleSource
	case strings.TrimRight(text, "0123456789") != text:
		// A first level such as gw1 is one of several.
		return roleSource
	}
	return roleForm
}

// nameBareValue has the last level above a bare value name it, unless that level names the device, as in co2/study and tanks/north.
func nameBareValue(texts []string, roles []role) {
	last := 0
	for i, text := range texts {
		if roles[i] != roleForm && !isPart(text) {
			last = i
		}
	}
	words := lexicon.Split(texts[last])
	isNamed := slices.ContainsFunc(texts[:last], func(text string) bool { return lexicon.Split(text).IsQuantity() })
	isFirstSource := !slices.Contains(roles[:last], roleSource)
	isOneOfMany := lexicon.IsNumbered(texts[last]) && isFirstSource || last == 1 && lexicon.Split(texts[0]).IsPlural()
	isDevice := (isNamed || isOneOfMany) && words.OfKey(nil, lexicon.Range{}) == "" || last == 0 && len(texts) > 1
	if !isDevice || words.NamesReading() && last > 0 {
		roles[last] = roleName
	}
}
