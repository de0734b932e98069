package suggest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/traffic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/unit"
)

// declaration is what a device says of one of its fields, beside the value.
type declaration struct {
	unit string
	// unitTest is the condition that a key beside the value gives this unit.
	unitTest string
	noise    lexicon.Noise
}

// column is one field over those topics of a shape that declare it alike.
type column struct {
	path *traffic.Path
	declaration
	traits   traffic.Traits
	min, max float64
	count    int
	topics   []*traffic.Topic
	// label is that of one of the fields; see traffic.Field.Label.
	label string
}

func (c *column) add(other *column) {
	const numeric = traffic.Number | traffic.Quantity
	switch {
	case !c.traits.Has(numeric):
		c.min, c.max = other.min, other.max
	case other.traits.Has(numeric):
		c.min, c.max = min(c.min, other.min), max(c.max, other.max)
	}
	c.traits |= other.traits
	c.count += other.count
	c.label = traffic.BetterQuality(cmp.Or(c.label, other.label), other.label)
	c.topics = append(c.topics, other.topics...)
}

// maxColumns bounds the different fields of one shape.
const maxColumns = 5000

// columns returns the shape's columns, with those of one path next to each other.
func (a *analysis) columns(s *shape) []*column {
	type key struct {
		path *traffic.Path
		declaration
	}
	var columns []*column
	byKey, loops := map[key]*column{}, map[*traffic.Path]*traffic.Path{}
	for _, t := range s.topics {
		if t.Truncated {
			a.leftOut.add(pastLimit, s.filter(), "some fields")
		}
		for i := range t.Fields {
			f := &t.Fields[i]
			one := column{path: f.Path, traits: f.Traits, min: f.Min, max: f.Max, count: int(f.Count), label: f.Label(), topics: []*traffic.Topic{t}}
			a.declare(&one, s, t)
			if _, isKnown := loops[f.Path]; !isKnown {
				loops[f.Path] = a.withLoops(f.Path, s.loopDepth)
			}
			if loops[f.Path] != nil {
				one.path = loops[f.Path]
			}
			if c := byKey[key{one.path, one.declaration}]; c != nil {
				c.add(&one)
			} else if len(columns) < maxColumns {
				c = new(one)
				byKey[key{one.path, one.declaration}], columns = c, append(columns, c)
			} else {
				a.leftOut.add(pastLimit, s.filter(), "some fields")
			}
		}
	}
	order := map[*traffic.Path]int{}
	for i, c := range slices.Backward(columns) {
		order[c.path] = i
	}
	slices.SortStableFunc(columns, func(a, b *column) int { return order[a.path] - order[b.path] })
	return columns
}

// maxUnrolled is the longest list of numbers that gets an item for each place, and no loop.
const maxUnrolled = 4

// withLoops returns the path with a loop over the keys at depth, and over a list that is not short.
func (a *analysis) withLoops(path *traffic.Path, depth int) *traffic.Path {
	paths := path.Steps()
	steps := make([]traffic.Step, len(paths))
	for i, p := range paths {
		switch steps[i] = p.Step; {
		case i == depth-1 && i < len(paths)-1 && p.Kind == traffic.Key && !p.Secret:
			steps[i] = traffic.Step{Kind: traffic.Member}
		case p.Kind == traffic.Index && p.Parent.At(maxUnrolled) != nil && p.Parent.At(traffic.MaxIndex) == nil:
			steps[i] = traffic.Step{Kind: traffic.Element}
		}
	}
	return a.survey.Path(steps...)
}

// declare fills in what the device says of the column's one field.
func (a *analysis) declare(c *column, s *shape, t *traffic.Topic) {
	switch {
	case c.traits.Has(traffic.Quantity):
		c.unit = unit.UCUM(c.label)
	case s.family == &homieFamily:
		if c.unit = unit.UCUM(a.homieAttribute(t, "$unit")); a.homieAttribute(t, "$settable") == "true" {
			c.noise = lexicon.Setting
		}
	case c.path.Kind == traffic.Key && c.path.Parent != nil && c.traits.Has(traffic.Number):
		if f := unitField(t, c.path, c.traits.Has(traffic.Value), s.loopDepth > 0); unit.UCUM(f.Label()) != "" {
			c.unit, c.unitTest = unit.UCUM(f.Label()), expression(f.Path)+" == "+strconv.Quote(f.Label())
		}
	}
}

// unitField returns the field beside a value that holds its unit, or nil. With atTop it may also be a top-level key.
func unitField(t *traffic.Topic, path *traffic.Path, isValue, atTop bool) *traffic.Field {
	for _, unit := range slices.Concat(path.Parent.Units(), topUnits(path, atTop)) {
		subject := unit.Words[:len(unit.Words)-1].String()
		isOwn := (subject == "" || subject == "unit_of") && isValue ||
			subject != "" && (strings.HasPrefix(path.Words.String(), subject) || path.Words.Last() == subject)
		if f := t.Field(unit); isOwn && f != nil {
			return f
		}
	}
	return nil
}

func topUnits(path *traffic.Path, atTop bool) []*traffic.Path {
	if !atTop {
		return nil
	}
	return path.Steps()[0].Parent.Units()
}

// expression returns the OTTL for a path, inside its innermost loop.
func expression(path *traffic.Path) string {
	if loop := path.Loop(); loop != nil {
		return "element.value" + path.Below(loop)
	}
	return "data" + path.Below(nil)
}
