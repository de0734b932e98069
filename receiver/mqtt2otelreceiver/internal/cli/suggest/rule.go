package suggest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/traffic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

// A config past these limits is no help to anyone. The readings with the fewest topics are left out.
const (
	maxRules = 200
	maxItems = 300
	// maxLoops is what for_each allows.
	maxLoops = 4
)

// rule is the readings that share a layout, a format and a loop.
type rule struct {
	*layout
	format   traffic.Format
	loop     *traffic.Path
	shapes   []*shape
	readings []reading
	// ignored holds the tags and tails that are noise, which an open rule must name.
	ignored    []reading
	attributes []config.Attribute
	conditions []string
	timestamp  string
}

func (r *rule) topicCount() (n int) {
	for _, s := range r.shapes {
		n += len(s.topics)
	}
	return n
}

// hasSeenReading reports whether a message held a reading. That a device is online is none.
func (r *rule) hasSeenReading() bool {
	return r.family == &sparkplug || r.family != &availability && slices.ContainsFunc(r.readings, func(r reading) bool { return r.isSeen })
}

// gather judges every shape, and returns the rules that have readings.
func (a *analysis) gather(shapes []*shape) []*rule {
	type key struct {
		layout string
		format traffic.Format
		loop   *traffic.Path
	}
	var rules []*rule
	byKey := map[key]*rule{}
	ruleFor := func(s *shape, loop *traffic.Path) *rule {
		k := key{s.id, s.format, loop}
		if s.family == &sparkplug {
			k.format = "sparkplug_b"
		}
		if byKey[k] == nil {
			byKey[k] = &rule{layout: s.layout, format: k.format, loop: loop, attributes: slices.Clone(s.attributes)}
			rules = append(rules, byKey[k])
		}
		return byKey[k]
	}
	for _, s := range shapes {
		switch {
		case s.family == &sparkplug:
			r := ruleFor(s, nil)
			r.shapes = append(r.shapes, s)
		case s.format == traffic.Binary:
			a.leftOut.add(binary, s.filter())
		case s.format == "":
			a.leftOut.add(noValue, s.filter())
		default:
			a.distribute(s, ruleFor)
		}
	}
	rules = slices.DeleteFunc(rules, func(r *rule) bool { return len(r.shapes) == 0 })
	if len(rules) > maxRules {
		slices.SortStableFunc(rules, func(a, b *rule) int { return b.topicCount() - a.topicCount() })
		for _, r := range rules[maxRules:] {
			a.leftOut.add(pastLimit, r.shapes[0].filter())
		}
		rules = rules[:maxRules]
	}
	slices.SortStableFunc(rules, func(a, b *rule) int {
		return cmp.Or(compareBools(a.family == &availability, b.family == &availability),
			compareBools(a.family == &noFamily, b.family == &noFamily), cmp.Compare(a.name, b.name))
	})
	return rules
}

// distribute hands the readings of a shape to their rules.
func (a *analysis) distribute(s *shape, ruleFor func(*shape, *traffic.Path) *rule) {
	columns := a.columns(s)
	identities := identities(s, columns)
	qualities := qualityTests(columns)
	byDevice := len(identities) > 0 || len(qualities) > 0
	judged := slices.DeleteFunc(slices.Clone(columns), func(c *column) bool {
		return slices.Contains(identities, c) && !a.settings.All || c.traits.Has(traffic.Quality) || c.path.IsUnit() && !c.traits.Has(traffic.Number)
	})
	for _, reading := range a.readings(s, judged, byDevice) {
		r := ruleFor(s, reading.path.Loop())
		reading.quality = qualities[objectOf(reading.path)]
		if a.keeps(reading.noise) && (len(r.readings) >= maxItems || len(loopsOf(r.loop)) > maxLoops) {
			reading.noise = pastLimit
		}
		if !a.keeps(reading.noise) {
			a.leaveOutField(r, reading)
			continue
		}
		if !slices.Contains(r.shapes, s) {
			r.addAttributes(s, columns, identities)
			if r.timestamp = ""; len(r.shapes) == 0 && s.family == &noFamily {
				r.timestamp = timestampOf(r, columns)
			}
			r.shapes = append(r.shapes, s)
		}
		r.readings = append(r.readings, reading)
	}
}

func (a *analysis) leaveOutField(r *rule, field reading) {
	path := field.path
	if field.noise == lexicon.Secret {
		// The name of a key is shown only if it is no secret itself.
		for _, step := range slices.Backward(path.Steps()) {
			if a.survey.IsSecret(step.Name) {
				path = step.Parent
			}
		}
	} else if field.noise != noValue && field.noise != freeText && field.noise != pastLimit {
		r.ignored = append(r.ignored, field)
	}
	name := path.String()
	switch {
	case path.Parent == nil:
	case path.Kind == traffic.Index || field.isValue && path == field.path:
		name = path.Parent.String()
	case path.Parent.Kind == traffic.Tag && path == field.path:
		// What every tag has is named once.
		name = strings.TrimPrefix(path.Parent.Parent.String()+"."+path.Name, ".")
	}
	a.leftOut.add(field.noise, field.shape.filter(), name)
}

// selector is the capture that tells the tails of a rule's topics apart.
const selector = "_reading"

// tails is how a rule's pattern covers the tails of its shapes: fixed levels around the selector.
type tails struct {
	before, after []string
	capture       []level
}

func (r *rule) tails() tails {
	first := r.shapes[0].tail
	shortest, isEven := len(first), true
	isSingle := r.openKey == ""
	for _, s := range r.shapes {
		shortest, isEven, isSingle = min(shortest, len(s.tail)), isEven && len(s.tail) == len(first), isSingle && slices.Equal(s.tail, first)
	}
	if isSingle {
		return tails{before: first}
	}
	allHave := func(at func(tail []string) string) bool {
		return !slices.ContainsFunc(r.shapes, func(s *shape) bool { return at(s.tail) != at(first) })
	}
	before, after := 0, 0
	for isEven && after < shortest-1 && lexicon.Split(back(first, after)).IsStructure() &&
		allHave(func(tail []string) string { return back(tail, after) }) {
		after++
	}
	for before+after < shortest-1 && allHave(func(tail []string) string { return tail[before] }) {
		before++
	}
	if isEven && before+after == shortest-1 {
		return tails{first[:before], first[shortest-after:], captured(selector)}
	}
	return tails{before: first[:before], capture: captured(selector + "...")}
}

// selected returns what the selector holds for a shape's topics.
func (t tails) selected(s *shape) string {
	return strings.Join(s.tail[len(t.before):len(s.tail)-len(t.after)], "/")
}

// patterns returns the rule's topic patterns.
func (r *rule) patterns() [][]level {
	t := r.tails()
	var patterns [][]level
	for _, s := range r.shapes {
		pattern := slices.Concat(s.stem, fixed(t.before...), t.capture, fixed(t.after...))
		if !slices.ContainsFunc(patterns, func(other []level) bool { return slices.Equal(other, pattern) }) {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}
