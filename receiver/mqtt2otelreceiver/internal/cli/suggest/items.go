package suggest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

// otherName is that of the readings that were not seen. No other metric may have it.
const otherName = "other"

type commentedItem struct {
	config.Item
	comment string
}

// draft is an item, and the tails or tags that it reads.
type draft struct {
	*reading
	tails, tags []string
}

// tagName returns the expression for the name of the reading's tag.
func (r *reading) tagName() string {
	return expression(r.tag) + "[" + strconv.Quote(r.tag.TagKey) + "]"
}

// items returns one item for each reading, or for all that differ only in their tag or their topic's tail.
func (r *rule) items() []commentedItem {
	t := r.tails()
	var drafts []*draft
	byKey := map[string]*draft{}
	for i := range r.readings {
		reading := &r.readings[i]
		parts := append([]string{reading.name, reading.value, reading.quality}, reading.conditions...)
		for _, attribute := range reading.attributes {
			parts = append(parts, attribute.Key, fmt.Sprint(attribute.Literal))
		}
		if reading.tag != nil {
			parts = append(parts, reading.tagName(), t.selected(reading.shape))
		}
		key := fmt.Sprintf("%q", parts)
		d := byKey[key]
		if d == nil {
			d = &draft{reading: reading}
			byKey[key], drafts = d, append(drafts, d)
		}
		d.hold, d.tails = max(d.hold, reading.hold), append(d.tails, t.selected(reading.shape))
		if reading.tag != nil {
			d.tags = append(d.tags, reading.tag.Name)
		}
	}
	var items []commentedItem
	for _, d := range drafts {
		var conditions []string
		if t.capture != nil {
			conditions = append(conditions, oneOf(captureOf(selector), d.tails))
		}
		if d.tag != nil {
			conditions = append(conditions, oneOf(d.tagName(), d.tags))
		}
		items = append(items, d.item(conditions...))
	}
	return append(items, r.others(t)...)
}

// others returns the item for the tags, or the tails of an open rule, that were not in the traffic.
func (r *rule) others(t tails) []commentedItem {
	i := slices.IndexFunc(r.readings, func(reading reading) bool { return reading.tag != nil && reading.isValue })
	if i < 0 && r.openKey == "" || i >= 0 && t.capture != nil {
		return nil
	}
	model := r.readings[max(i, 0)]
	other := reading{name: model.name[:strings.Index(model.name, ".")+1] + otherName, value: expression(model.path), hold: model.hold, tag: model.tag, quality: model.quality}
	subject, hasName := captureOf(selector), ""
	if model.tag != nil {
		subject, hasName = model.tagName(), "IsString("+model.tagName()+")"
	} else {
		other.attributes = []config.Attribute{{Key: r.openKey, Value: config.Expression(subject)}}
	}
	var seen []string
	for _, reading := range slices.Concat(r.readings, r.ignored) {
		if model.tag == nil {
			seen = append(seen, t.selected(reading.shape))
		} else if reading.tag != nil && reading.isValue {
			seen = append(seen, reading.tag.Name)
		}
	}
	item := other.item(hasName, noneOf(subject, seen), fmt.Sprintf("not IsMatch(%s, %q)", subject, lexicon.SecretPattern))
	item.comment = "Any " + cmp.Or(r.openKey, "tag") + " that is not named above. Give it an item of its own to set a unit."
	return []commentedItem{item}
}

func (r *reading) item(conditions ...string) commentedItem {
	item := config.Item{
		Shape:    config.Shape{Name: r.name, Attributes: r.attributes},
		Where:    allOf(slices.Concat(conditions, r.conditions, []string{r.quality})),
		Optional: true, Hold: r.hold,
	}
	if r.tag != nil {
		item.Shape.Attributes = append(slices.Clone(item.Shape.Attributes), config.Attribute{Key: "tag", Value: config.Expression(r.tagName())})
	}
	if r.value != "data" {
		item.Shape.Value = config.Expression(r.value)
	}
	if r.unit != "" {
		item.Shape.Unit = new(config.Text(r.unit))
	}
	if r.total {
		item.Shape.Type = "total"
	}
	if r.mayFall {
		item.Shape.Monotonic = new(false)
	}
	if r.guess != "" {
		return commentedItem{Item: item, comment: "Guess: " + r.guess + "."}
	}
	return commentedItem{Item: item}
}

// hoistQuality takes the test of quality off the readings, and returns it, if all have the same.
func (r *rule) hoistQuality() string {
	if len(r.readings) == 0 || slices.ContainsFunc(r.readings, func(other reading) bool { return other.quality != r.readings[0].quality }) {
		return ""
	}
	quality := r.readings[0].quality
	for i := range r.readings {
		r.readings[i].quality = ""
	}
	return quality
}

func allOf(conditions []string) config.Expression {
	return config.Expression(strings.Join(slices.DeleteFunc(conditions, func(c string) bool { return c == "" }), " and "))
}
