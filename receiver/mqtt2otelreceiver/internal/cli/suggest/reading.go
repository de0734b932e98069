package suggest

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/traffic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

// reading is the verdict on a column: an item, or the reason why it gets none.
type reading struct {
	shape *shape
	path  *traffic.Path
	noise lexicon.Noise
	// name lacks the namespace until nameMetrics has run. longName stands in where two readings would share a series.
	name, longName string
	unit           string
	total, mayFall bool
	value          string
	conditions     []string
	attributes     []config.Attribute
	hold           time.Duration
	// guess says what of this rests on words alone.
	guess string
	// tag is the step that picks the reading out of a tag list, if any.
	tag *traffic.Path
	// isSteady says that its number never changed, and isDescribed that the family knows it.
	isSteady, isDescribed bool
	// isValue says that its key is a word such as "value", and isSeen that a message held it.
	isValue, isSeen bool
	// quality is the condition that the flag beside it says good.
	quality string
	// series counts those that were seen.
	series int
}

// readings judges the columns of a shape.
func (a *analysis) readings(s *shape, columns []*column, byDevice bool) []reading {
	for _, keys := range s.family.staples[s.name] {
		steps := make([]traffic.Step, len(keys))
		for i, key := range keys {
			if steps[i].Name = key; key == "*" {
				steps[i] = traffic.Step{Kind: traffic.Member}
			}
		}
		if path := a.survey.Path(steps...); path != nil && s.format == traffic.JSON &&
			!slices.ContainsFunc(columns, func(c *column) bool { return c.path == path }) {
			columns = append(columns, &column{path: path, traits: traffic.Number})
		}
	}
	var readings []reading
	for len(columns) > 0 {
		n := 1
		for n < len(columns) && columns[n].path == columns[0].path {
			n++
		}
		for _, r := range a.variants(s, columns[:n], byDevice) {
			refined := []reading{r}
			if s.family.refine != nil && a.keeps(r.noise) {
				refined = s.family.refine(r)
			}
			for _, r := range refined {
				r.mayFall = r.total && (r.mayFall || slices.ContainsFunc(columns[:n], func(c *column) bool { return c.min < 0 }))
				readings = append(readings, r)
			}
		}
		columns = columns[n:]
	}
	return readings
}

func (a *analysis) judge(s *shape, c *column, byDevice bool) reading {
	rose, fell, leapt := traffic.Rose, traffic.Fell, traffic.Leapt
	if byDevice {
		rose, fell, leapt = traffic.DeviceRose, traffic.DeviceFell, traffic.DeviceLeapt
	}
	seen := lexicon.Range{Min: c.min, Max: c.max, Rose: c.traits.Has(rose), Fell: c.traits.Has(fell), Leapt: c.traits.Has(leapt)}
	l := newLabel(s, c)
	r := reading{
		shape: s, path: c.path, tag: l.tag, attributes: l.attributes, name: l.name(), longName: l.longName,
		value: expression(c.path), hold: holdOf(s, c), series: len(c.topics),
		isSteady: c.traits.Has(traffic.Number) && c.count > 0 && !seen.Rose && !seen.Fell,
		isValue:  c.traits.Has(traffic.Value), isSeen: c.count > 0 && c.traits.Has(traffic.Number|traffic.Quantity|traffic.Switch|traffic.Text),
	}
	if c.traits.Has(traffic.Quantity) {
		r.value = "Quantity(" + r.value + `)["value"]`
	}
	known, isKnown := s.family.facts[l.all().String()]
	if isKnown {
		r.name, r.isDescribed = cmp.Or(known.name, r.name), true
	}
	r.noise = a.noiseOf(c, l, seen, known, isKnown)
	switch r.unit = c.unit; {
	case c.traits.Has(traffic.Switch|traffic.Text) && !c.traits.Has(traffic.Number|traffic.Quantity):
	case isKnown:
		r.unit, r.total = cmp.Or(r.unit, known.unit), known.total
	default:
		r.infer(l, seen)
	}
	if r.total && r.name == unnamed {
		r.name = "total"
	}
	return r
}

// infer takes the unit and the type from the words of the name, and notes what is a guess.
func (r *reading) infer(l label, seen lexicon.Range) {
	var guesses []string
	words := l.bare()
	if r.unit = cmp.Or(r.unit, l.unit); r.unit == "" && r.shape.family != &noFamily {
		r.unit = familyUnit(words, seen)
	}
	if r.unit == "" {
		if r.unit = words.UsualUnit(seen); r.unit != "" {
			guesses = append(guesses, "the unit, which is the usual one")
		}
	}
	if r.total = l.isTotal(r.unit, seen) || words.IsRisingVolume(r.unit, seen) && r.shape.isMeter(); r.total {
		guesses = append(guesses, "a total, by its name and since it never fell")
	}
	r.guess = strings.Join(guesses, "; ")
}

func (a *analysis) noiseOf(c *column, l label, seen lexicon.Range, known fact, isKnown bool) lexicon.Noise {
	const numeric = traffic.Number | traffic.Quantity
	byName := l.noise(seen)
	switch {
	case c.path.Secret || slices.ContainsFunc(c.path.Steps(), func(p *traffic.Path) bool { return a.survey.IsSecret(p.Name) }):
		return lexicon.Secret
	case c.noise != "":
		return c.noise
	case c.traits.Has(traffic.Text) && !c.traits.Has(numeric|traffic.Switch):
		return freeText
	case !c.traits.Has(numeric|traffic.Switch) && !l.all().NamesReading():
		return noValue
	case c.path.Kind == traffic.Index && c.path.Parent.At(traffic.MaxIndex) != nil:
		return longList
	case isKnown:
		return known.noise
	case c.traits.Has(traffic.Clock) && !c.traits.Has(traffic.NoClock) && l.unit != "By":
		return lexicon.Timestamp
	case byName != "":
		return byName
	}
	return noiseByBehavior(c, l, seen)
}

// noiseByBehavior judges a number whose name says nothing by how it changed, once each topic has sent it a few times.
func noiseByBehavior(c *column, l label, seen lexicon.Range) lexicon.Noise {
	const enough = 3
	isNameless := c.unit == "" && !l.all().NamesReading() && !l.isTotal("", seen)
	switch {
	case c.count < enough*len(c.topics):
	case seen.Rose && !seen.Leapt && (isNameless || plainCounters[l.own()]):
		return lexicon.Sequence
	case isNameless && seen.Leapt && !seen.Rose && !seen.Fell && seen.Max > 1 && l.tag == nil && len(l.segments) > 0:
		return unknownSetting
	}
	return ""
}

// plainCounters count the messages if they go up by one in each.
var plainCounters = lexicon.NewSet("count counter cnt")

// holdOf returns how long a value is repeated, so that a device which seldom reports leaves no gaps.
func holdOf(s *shape, c *column) time.Duration {
	const (
		// often is well within the five minutes for which Prometheus looks back.
		often    = 2 * time.Minute
		briefly  = 15 * time.Minute
		onChange = 24 * time.Hour
	)
	var gap time.Duration
	var isRetained bool
	for _, t := range c.topics {
		gap, isRetained = max(gap, t.Gap), isRetained || t.Retained
	}
	switch {
	case c.traits.Has(traffic.Switch) && s.format == traffic.PlainText, isRetained && s.family == &noFamily:
		return max(onChange, s.family.hold)
	case gap > often || c.count <= len(c.topics) || isRetained:
		return max(briefly, s.family.hold, min(3*gap, onChange).Round(briefly))
	}
	return s.family.hold
}
