package infer

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configyaml"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
)

const (
	// selector captures the last level, where one rule reads several bare values.
	selector = "_reading"
	// otherTags is the name of the metric for the tags that were not seen.
	otherTags = "other"
)

// Rule is an inferred rule, with its comments and the topics that it is for.
type Rule struct {
	config.MetricRule
	// Series is about how many the items would give.
	Series int

	comment string
	// itemComments has one for each item. Most are empty.
	itemComments []string
	samples      []*Sample
	levels       []level
}

// IsWill reports whether the rule gives nothing but availability.
func (r *Rule) IsWill() bool {
	return len(r.Items) > 0 && all(r.Items, func(item config.Item) bool { return item.Shape.Type == typeAvailability })
}

// MetricRules returns the rules without their comments.
func MetricRules(rules []*Rule) []config.MetricRule {
	var written []config.MetricRule
	for _, r := range rules {
		written = append(written, r.MetricRule)
	}
	return written
}

// Keys returns the key metrics, with the comments of the rules.
func Keys(rules []*Rule) configyaml.Keys {
	keys := configyaml.NewKeys()
	keys.Set("metrics", MetricRules(rules))
	for i, r := range rules {
		printed := keys.Entry("metrics", i)
		printed.SetComment(r.comment)
		for j, comment := range r.itemComments {
			printed.Entry("items", j).SetComment(comment)
		}
	}
	return keys
}

// stem is the same for the groups that one rule can read: bare values whose topics differ only in the last level.
func (g *group) stem() string {
	last := len(g.levels) - 1
	if g.format != formatText || g.levels[last].role != roleName || last == 0 {
		return g.filter()
	}
	return filterOf(g.levels[:last]) + "/{}"
}

func (g *group) fixedLevels() []string {
	texts := make([]string, len(g.levels))
	for i, l := range g.levels {
		texts[i] = l.text
	}
	return texts
}

// rulesOf writes the drafts as rules.
func (a *Analysis) rulesOf(drafts []*draft) []*Rule {
	var sets [][]*draft
	for _, d := range drafts {
		i := slices.IndexFunc(sets, func(set []*draft) bool { return set[0].sharesRuleWith(d) && len(set) < maxItems })
		if i < 0 {
			sets = append(sets, []*draft{d})
		} else {
			sets[i] = append(sets[i], d)
		}
	}
	var rules []*Rule
	for _, set := range sets {
		rules = append(rules, a.ruleOf(set))
	}
	return rules
}

func (a *Analysis) makeNamesUnique(rules []*Rule) {
	taken := map[string]bool{}
	for _, p := range a.settings.Existing {
		for _, r := range p.Rules {
			taken[r.Name] = true
		}
	}
	for _, r := range rules {
		r.Rule.Name = unique(r.Rule.Name, taken)
	}
}

func (d *draft) sharesRuleWith(other *draft) bool {
	last := len(d.levels) - 1
	isBare := d.format == formatText && other.format == formatText
	return isBare && d.stem() == other.stem() && d.filter() != other.filter() && reflect.DeepEqual(d.levels[:last], other.levels[:last])
}

func evidence(samples []*Sample) string {
	messages := 0
	for _, s := range samples {
		messages += s.count
	}
	return Count(messages, "message") + " on " + Count(len(samples), "topic")
}

// ruleOf writes the rule for one draft, or for several that differ only in their last level.
func (a *Analysis) ruleOf(set []*draft) *Rule {
	d := set[0]
	r := &Rule{levels: d.capturedLevels()}
	last := len(r.levels) - 1
	for _, one := range set {
		var where string
		if len(set) > 1 {
			r.levels[last] = level{role: roleSource, capture: selector}
			where = captureOf(selector) + " == " + strconv.Quote(one.levels[last].text)
		}
		r.samples = append(r.samples, one.samples...)
		for _, reading := range one.readings {
			r.addItem(one, reading, where)
		}
		r.Series += len(one.samples) * len(one.readings)
		a.addOtherTags(r, one)
	}
	r.Rule.Name = d.ruleName(r.levels)
	r.Rule.Decode = config.Decode{Format: string(d.format), Optional: d.format != formatText}
	r.Rule.Timestamp = d.table.clock.timestamp(d.table)
	r.Rule.Attributes = d.attributes()
	for _, loop := range d.table.chain()[1:] {
		r.Rule.ForEach = append(r.Rule.ForEach, config.Expression(loop.parent.expression(loop.keys, loop.parent)))
	}
	r.spellTopic()
	r.comment = d.describe(r.samples)
	return r
}

func (d *draft) ruleName(levels []level) string {
	words := lexicon.Words{d.namespace()}
	for _, l := range levels[1:] {
		words = append(words, lexicon.Split(l.text)...)
	}
	return metricWord(slices.Concat(words, lexicon.Split(strings.Join(d.table.path(nil), " "))))
}

// spellTopic writes the pattern. A level that a pattern cannot hold is captured and tested.
func (r *Rule) spellTopic() {
	texts := make([]string, len(r.levels))
	for i, l := range r.levels {
		switch {
		case l.role == roleSource:
			texts[i] = "{" + l.capture + "}"
		case isAwkward(l.text):
			capture := "_level" + strconv.Itoa(i)
			texts[i] = "{" + capture + "}"
			r.require(captureOf(capture) + " == " + strconv.Quote(l.text))
		default:
			texts[i] = l.text
		}
	}
	r.Rule.Topics = []config.Topic{{Filter: config.Text(strings.Join(texts, "/"))}}
}

func (r *Rule) require(condition string) { r.Rule.Where = allOf(string(r.Rule.Where), condition) }

func (d *draft) describe(samples []*Sample) string {
	lines := []string{"Inferred from " + evidence(samples) + "."}
	levels := d.capturedLevels()
	if i := slices.IndexFunc(levels, func(l level) bool { return l.capture == deviceKey }); i >= 0 {
		names := d.namesAt(i)
		lines = append(lines, "Guess: {device} names the device, as in "+listed(names[:min(len(names), 3)])+".")
	}
	for _, c := range d.table.sources {
		if !c.isNamedAsSource() || c.name() == "id" && !c.history().recurs() {
			lines = append(lines, "Guess: "+shown(c.String())+" says which source a reading is from.")
		}
	}
	if d.table.needsIndex {
		lines = append(lines, "Guess: each element keeps its place in the list.")
	}
	return strings.Join(append(lines, d.table.clock.note), "\n")
}

// capturedLevels returns the pattern. If the payload has a key "device", the topic names only the source of the message.
func (d *draft) capturedLevels() []level {
	levels := slices.Clone(d.levels)
	inPayload := slices.ContainsFunc(d.table.sources, func(c *column) bool { return c.name() == deviceKey })
	for i := range levels {
		if inPayload && levels[i].capture == deviceKey {
			levels[i].capture = "source"
		}
	}
	return levels
}

// attributes returns those that tell the sources and the elements of the loops apart.
func (d *draft) attributes() []config.Attribute {
	taken := map[string]bool{}
	for _, l := range d.capturedLevels() {
		taken[l.capture] = true
	}
	var attributes []config.Attribute
	add := func(key, value string, isOptional bool) {
		attributes = append(attributes, config.Attribute{Key: unique(key, taken), Value: config.Expression(value), Optional: isOptional})
	}
	for _, c := range d.table.sources {
		add(cmp.Or(metricWord(c.words), "id"), c.expression(d.table), true)
	}
	for _, loop := range d.table.chain()[1:] {
		holder := lastWords(loop.keys)
		key := loop.element(d.table) + ".key"
		switch {
		case loop.isMap && holder.IsPlural():
			add(cmp.Or(strings.TrimSuffix(metricWord(holder), "s"), "name"), key, false)
		case loop.isMap:
			add("name", key, false)
		case loop.needsIndex:
			add("index", key, false)
		}
	}
	return attributes
}

// attributeKeys returns those of the captures and of the rule's attributes.
func (d *draft) attributeKeys() []string {
	var keys []string
	for _, l := range d.capturedLevels() {
		if l.capture != "" {
			keys = append(keys, l.capture)
		}
	}
	for _, attribute := range d.attributes() {
		keys = append(keys, attribute.Key)
	}
	return keys
}

// itemAttributes returns those of a reading's own, under keys that the rule has not taken.
func (d *draft) itemAttributes(own []config.Attribute, tag *column) []config.Attribute {
	taken := map[string]bool{}
	for _, key := range d.attributeKeys() {
		taken[key] = true
	}
	attributes := slices.Clone(own)
	if tag != nil {
		attributes = append(attributes, config.Attribute{Key: "tag", Value: config.Expression(tag.expression(d.table)), Optional: true})
	}
	for i := range attributes {
		attributes[i].Key = unique(attributes[i].Key, taken)
	}
	return attributes
}

func (r *Rule) addItem(d *draft, reading *reading, where string) {
	attributes := d.itemAttributes(reading.label.attributes, reading.tag)
	item := config.Item{
		Shape:    config.Shape{Name: reading.name, Type: reading.itemType, Attributes: attributes},
		Where:    allOf(append([]string{where}, reading.conditions...)...),
		Optional: true,
		Hold:     reading.hold,
	}
	if reading.value != "data" {
		item.Shape.Value = config.Expression(reading.value)
	}
	if reading.unit != "" {
		item.Shape.Unit = new(config.Text(reading.unit))
	}
	var comment string
	if len(reading.guesses) > 0 {
		comment = "Guess: " + strings.Join(reading.guesses, "; ") + "."
	}
	r.Items = append(r.Items, item)
	r.itemComments = append(r.itemComments, comment)
}

// addOtherTags adds an item for the tags that were not in the traffic.
func (a *Analysis) addOtherTags(r *Rule, d *draft) {
	i := slices.IndexFunc(d.readings, func(one *reading) bool { return one.tag != nil })
	if i < 0 || d.isPartlyRead {
		return
	}
	model := d.readings[i]
	verdicts := slices.DeleteFunc(slices.Concat(d.readings, d.ignored), func(one *reading) bool { return one.column != model.column })
	var known []string
	for _, one := range verdicts {
		if one.noise == hexDigits || one.noise == decimalComma || a.secrets[one.tagText()] || isLink(one.tagText()) {
			// The tags to come may be just as unclear, or as secret.
			return
		}
		if one.noise != lexicon.Secret {
			known = append(known, one.tagText())
		}
	}
	unwanted := lexicon.SecretPattern
	if !a.Keeps(lexicon.Position) {
		unwanted += "|" + lexicon.PositionPattern
	}
	tag := model.tag.expression(d.table)
	other := &reading{name: d.namespace() + "." + otherTags, value: model.value, hold: model.hold}
	other.tag = model.tag
	other.conditions = []string{"IsString(" + tag + ")", NoneOf(tag, known), fmt.Sprintf("not IsMatch(%s, %q)", tag, "(?i)"+unwanted)}
	other.conditions = append(other.conditions, model.qualityTest())
	if c := model.companions.unit; c != nil {
		other.label.attributes = []config.Attribute{{Key: "unit", Value: config.Expression(c.expression(d.table)), Optional: true}}
	}
	r.addItem(d, other, "")
	r.itemComments[len(r.itemComments)-1] = "Any tag that is not named above. Give it an item of its own to set a unit."
}

func captureOf(name string) string { return "captures[" + strconv.Quote(name) + "]" }

func allOf(conditions ...string) config.Expression {
	given := slices.DeleteFunc(conditions, func(condition string) bool { return condition == "" })
	return config.Expression(strings.Join(given, " and "))
}

// oneOf returns the condition that an expression gives one of the texts.
func oneOf(subject string, texts []string) string {
	var quoted []string
	for _, text := range slices.Compact(slices.Sorted(slices.Values(texts))) {
		quoted = append(quoted, strconv.Quote(text))
	}
	return fmt.Sprintf("ContainsValue([%s], %s)", strings.Join(quoted, ", "), subject)
}

// NoneOf returns the condition that an expression gives none of the texts.
func NoneOf(subject string, texts []string) string { return "not " + oneOf(subject, texts) }
