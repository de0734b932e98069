package infer

import (
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
)

// A config past these limits is no help to anyone. The rules with the fewest topics are left out.
const (
	maxRules = 200
	maxItems = 300
	// groupMessages is about how many messages of a group are looked at. Each topic gives at least a few.
	groupMessages = 5000
)

// Rules returns those for some of the topics. They read none of the others.
func (a *Analysis) Rules(samples []*Sample) ([]*Rule, error) {
	samples, rules := a.takeSparkplug(samples)
	groups := a.groups(samples)
	slices.SortStableFunc(groups, func(x, y *group) int { return len(y.samples) - len(x.samples) })
	var drafts []*draft
	// Each stem and loop becomes one rule.
	ruleKeys := map[string]bool{}
	hasRoom := func(key string) bool { return len(ruleKeys) < maxRules || ruleKeys[key] }
	for _, g := range groups {
		if !hasRoom(g.stem()) {
			a.LeftOut.Add(pastLimit, g.filter())
			continue
		}
		for _, t := range a.tablesOf(g) {
			path := strings.Join(t.path(nil), ".")
			if !hasRoom(g.stem() + path) {
				a.LeftOut.Add(pastLimit, g.filter(), path)
			} else if d := a.draftOf(g, t); len(d.readings) > 0 {
				ruleKeys[g.stem()+path] = true
				drafts = append(drafts, d)
			}
		}
	}
	slices.SortStableFunc(drafts, func(x, y *draft) int { return strings.Compare(x.filter(), y.filter()) })
	names := namer{kinds: map[string]metricKind{}, owners: map[string]string{}}
	for _, d := range drafts {
		for _, r := range d.readings {
			r.name = names.name(d, r)
		}
	}
	rules = append(rules, a.rulesOf(drafts)...)
	a.makeNamesUnique(rules)
	return rules, a.guard(rules)
}

// draft is the readings of one table.
type draft struct {
	*group
	table    *table
	readings []*reading
	// ignored holds the verdicts of noise on tags, which the item for unseen tags must leave out too.
	ignored []*reading
}

// tablesOf returns the tables of a group's payloads, each after the one around it.
func (a *Analysis) tablesOf(g *group) []*table {
	const fewMessages = 2
	root := &table{}
	var payloads []member
	for _, s := range g.samples {
		kept := s.First(max(fewMessages, groupMessages/len(g.samples)))
		for i := range kept {
			if data, ok := a.decoders.read(g.format, &kept[i]); ok && len(payloads) < maxCells/maxDepth {
				payloads = append(payloads, member{&row{table: root, msg: &kept[i]}, data})
			}
		}
	}
	b := tabulator{
		isSecret: a.isSecret,
		leaveOut: func(reason lexicon.Noise, name string) { a.LeftOut.Add(reason, g.filter(), name) },
		tables:   []*table{root},
	}
	b.add(root, &object{}, nil, payloads)
	return b.tables
}

func (a *Analysis) draftOf(g *group, t *table) *draft {
	companionsBy := map[*column]companions{}
	explains := map[*column]bool{}
	for _, c := range t.columns {
		companionsBy[c] = companionsOf(c)
		for _, companion := range companionsBy[c].columns() {
			explains[companion] = true
		}
	}
	a.identifyRows(t, companionsBy, explains)
	d := &draft{group: g, table: t}
	for _, c := range t.columns {
		if explains[c] || slices.Contains(t.sources, c) || c == t.clock.column {
			continue
		}
		for _, r := range a.readingsOf(g, c, companionsBy[c]) {
			a.place(r, d)
		}
	}
	return d
}

// identifyRows finds what tells a table's rows apart: their sources, their tags, their times, or else their place in the list.
func (a *Analysis) identifyRows(t *table, companionsBy map[*column]companions, explains map[*column]bool) {
	t.clock = a.clockOf(t)
	own := a.sourcesOf(t, explains)
	if t.parent == nil {
		t.sources = own
		return
	}
	t.sources = slices.Concat(t.parent.sources, own)
	t.noise = t.parent.noise
	telling := slices.Clone(own)
	for _, c := range t.columns {
		if tag := companionsBy[c].tag; tag != nil {
			telling = append(telling, tag)
		}
	}
	times := slices.DeleteFunc(slices.Clone(t.columns), func(c *column) bool { return !c.looksLikeTime() })
	hasOwnClock := slices.Contains(times, t.clock.column)
	switch {
	case t.isMap, len(telling) > 0 && !t.hasTwins(telling):
	case len(times) > 0 && !t.hasTwins(slices.Concat(telling, times)):
		if !hasOwnClock {
			t.noise = unclearTime
		}
	case t.keepsItsLength():
		t.needsIndex = true
	default:
		t.noise = unclearSource
	}
}

// place adds a reading to a draft, or to what is left out.
func (a *Analysis) place(r *reading, d *draft) {
	name := r.column.String()
	if r.tagText() != "" && r.noise != lexicon.Secret {
		name = r.tagText()
	}
	isUnread := func(one cell) bool { return a.isUnread(r, one) }
	switch {
	case d.isPartlyRead && !slices.ContainsFunc(r.cells[:min(len(r.cells), triedMessages)], isUnread):
		d.ignored = append(d.ignored, r)
	case !a.Keeps(r.noise):
		a.LeftOut.Add(r.noise, d.filter(), name)
		d.ignored = append(d.ignored, r)
	case len(d.readings) == maxItems:
		a.LeftOut.Add(pastLimit, d.filter(), name)
	default:
		d.readings = append(d.readings, r)
	}
}
