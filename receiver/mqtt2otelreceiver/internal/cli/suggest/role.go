package suggest

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/traffic"
)

// role is what a level does in a topic of no known family.
type role uint8

const (
	// form only gives the topic its form, as "telemetry" does.
	form role = iota
	// naming says what is measured.
	naming
	// variable says where it is measured: a site, a device, a part or a channel.
	variable
)

// allRoles returns the roles of each topic's levels. A level whose words seem to name a reading, such as a device called
// "wind", is variable all the same if a variable level has the same above and below it.
func (a *analysis) allRoles(topics []*traffic.Topic) [][]role {
	type place struct {
		above, below string
		field        *traffic.Path
	}
	alike, seed := alikeRoots(topics), maphash.MakeSeed()
	all, variables := make([][]role, len(topics)), map[uint64]bool{}
	each := func(visit func(r *role, place uint64)) {
		for n, t := range topics {
			field := slices.IndexFunc(t.Fields, func(f traffic.Field) bool { return f.Traits.Has(traffic.Number | traffic.Quantity) })
			start := 0
			for i, text := range strings.Split(t.Name, "/") {
				end := start + len(text)
				if field >= 0 && i > 0 && (end < len(t.Name) || !isSingleValue(t)) {
					visit(&all[n][i], maphash.Comparable(seed, place{t.Name[:start], t.Name[end:], t.Fields[field].Path}))
				}
				start = end + 1
			}
		}
	}
	for n, t := range topics {
		texts := strings.Split(t.Name, "/")
		all[n] = a.roles(t, texts, alike[texts[0]])
	}
	each(func(r *role, place uint64) {
		if *r == variable {
			variables[place] = true
		}
	})
	each(func(r *role, place uint64) {
		if variables[place] {
			*r = variable
		}
	})
	return all
}

// alikeRoots returns the first levels that have much the same topics and fields below them as another.
func alikeRoots(topics []*traffic.Topic) map[string]bool {
	type feature struct {
		rest string
		path *traffic.Path
	}
	// The first fields of a payload tell enough.
	const compared = 4
	seed, roots := maphash.MakeSeed(), map[uint64]uint8{}
	each := func(visit func(root string, feature uint64)) {
		for _, t := range topics {
			root, rest, _ := strings.Cut(t.Name, "/")
			for _, f := range t.Fields[:min(len(t.Fields), compared)] {
				if f.Traits.Has(traffic.Number|traffic.Quantity) && (rest != "" || f.Path.Parent != nil) {
					visit(root, maphash.Comparable(seed, feature{rest, f.Path}))
				}
			}
		}
	}
	each(func(_ string, feature uint64) { roots[feature] = min(2, roots[feature]+1) })
	balance := map[string]int{}
	each(func(root string, feature uint64) { balance[root] += 2*int(roots[feature]) - 3 })
	alike := map[string]bool{}
	for root, sharedLessOwn := range balance {
		alike[root] = sharedLessOwn >= 0
	}
	return alike
}

func (a *analysis) roles(t *traffic.Topic, texts []string, isRootAlike bool) []role {
	roles, words := make([]role, len(texts)), make([]lexicon.Words, len(texts))
	last := 0
	for i, text := range texts {
		words[i] = lexicon.Split(text)
		isChannel := lexicon.IsChannel(text) || lexicon.IsPhase(text)
		switch {
		case i == 0 && isService(text), words[i].IsStructure():
			continue
		case isChannel, lexicon.IsSerial(text) && !words[i].IsOnlyReading():
			roles[i] = variable
		case words[i].IsOnlyReading() && (i > 0 || words[i].IsQuantity()):
			roles[i] = naming
		case i > 0, isRootAlike, lexicon.IsChannel(words[i].Last()), lexicon.IsNumbered(words[i].Last()) && len(words[i]) > 1:
			roles[i] = variable
		}
		if !isChannel {
			last = i
		}
	}
	if !isSingleValue(t) {
		return roles
	}
	// The last level above a bare value names it, unless an earlier one has done so and this one adds nothing to that.
	isNamed := slices.ContainsFunc(words[:last], lexicon.Words.IsQuantity)
	isOneOfMany := lexicon.IsNumbered(texts[last]) || last == 1 && plural.MatchString(texts[0])
	isDevice := (isNamed || isOneOfMany) && words[last].OfKey(nil, lexicon.Range{}) == "" ||
		last == 0 && len(texts) > 1 || lexicon.IsSerial(texts[last]) && !slices.Contains(roles[:last], variable)
	if !isDevice || words[last].NamesReading() {
		roles[last] = naming
	}
	return roles
}

// isSingleValue reports whether the payload leaves the naming to the topic, as a bare number or {"value": 3} does.
func isSingleValue(t *traffic.Topic) bool {
	return t.Format == traffic.PlainText || t.Format == "" || slices.ContainsFunc(t.Fields, func(f traffic.Field) bool {
		return f.Path.Parent == nil || f.Path.Parent.Parent == nil && f.Traits.Has(traffic.Value)
	})
}
