package translate

import (
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest/rewrite"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// keyedValue is an attribute whose key is known before any message arrives.
type keyedValue struct {
	key      string
	value    rewrite.Value
	optional bool
	// own marks an attribute of the rule itself, and not of its processor.
	own bool
	// level is the wildcard of the filter that gives the value, counted from 1. 0 is none.
	level int
}

// addUserProperties must come first, so that a publisher cannot replace what the manifest sets.
func (b *builder) addUserProperties() {
	if b.inherited.CreateAttributesFromUserProperties.Or(true) {
		b.addAttributesFrom(rewrite.Path("user_properties"))
	}
}

func (b *builder) addAttributesFrom(v rewrite.Value) {
	b.rule.AttributesFrom = append(b.rule.AttributesFrom, config.Expression(v.Expression()))
}

// configuredAttributes returns the attributes of a rule, its processor and its topic, each key once.
func (b *builder) configuredAttributes(source manifest.Rule) []keyedValue {
	var all []keyedValue
	for i, pair := range slices.Concat(b.parent.Attributes, source.Attributes) {
		key := b.scope.Template(pair.Key)
		value := b.scope.Template(pair.Value)
		if text, fixed := key.Fixed(); fixed {
			all = append(all, keyedValue{key: text, value: value, own: i >= len(b.parent.Attributes)})
		} else {
			b.addAttributesFrom(rewrite.Entry(key, value))
		}
	}
	return b.overlay(slices.Concat(all, b.topicAttributes(b.parent.TopicAttributes), b.topicAttributes(source.TopicAttributes)))
}

// overlay keeps the last attribute of each key. An optional one falls back to the one before.
func (b *builder) overlay(attributes []keyedValue) []keyedValue {
	earlier := map[string]keyedValue{}
	for i, a := range attributes {
		if below, ok := earlier[a.key]; ok && a.optional {
			attributes[i].value = b.charged(rewrite.Try(a.value, below.value))
			attributes[i].optional = below.optional
		}
		earlier[a.key] = attributes[i]
	}
	return lastOfEach(attributes, func(a keyedValue) string { return a.key })
}

// topicAttributes lays a pattern such as _/site/id/% over the subscription's filter.
func (b *builder) topicAttributes(pattern manifest.Text) []keyedValue {
	keys := strings.Split(pattern.Value, "/")
	open := false
	if end := slices.IndexFunc(keys, func(key string) bool { return key == "%" || isBlank(key) }); end >= 0 {
		keys = keys[:end]
		open = true
	}
	filter := b.subscription.filter
	levels := strings.Split(filter, "/")
	fixed := rewrite.FixedLevels(filter)
	grows := strings.HasSuffix(filter, "#")
	if fixed > len(keys) && !open || fixed < len(keys) && !grows || !b.report.Spend(pattern.Place, len(keys)*stepsPerTopicKey) {
		return nil
	}
	operator := "=="
	if open {
		operator = ">="
	}
	fits := rewrite.Compare(rewrite.Call("Len", rewrite.Path("topic_levels")), operator, rewrite.Literal(int64(len(keys))))

	var found []keyedValue
	for i, key := range keys {
		a := keyedValue{key: key, value: rewrite.TopicLevel(i)}
		switch {
		case key == "_":
			continue
		case grows && (!open || fixed < len(keys)):
			a.value = rewrite.If(fits, a.value, rewrite.Path("nil"))
			a.optional = true
		case levels[i] == "+":
			a.level = i + 1
		}
		found = append(found, a)
	}
	return found
}

// capture turns into named wildcards the attributes that can be, and returns the others.
func (b *builder) capture(attributes []keyedValue) []keyedValue {
	levels := strings.Split(b.subscription.filter, "/")
	others := slices.DeleteFunc(slices.Clone(attributes), func(a keyedValue) bool {
		wildcard := "{" + a.key + "}"
		pattern, err := topic.ParsePattern(wildcard)
		if a.level == 0 || levels[a.level-1] != "+" || err != nil || pattern.Filter != "+" || a.key[0] == '_' {
			return false
		}
		levels[a.level-1] = wildcard
		return true
	})
	b.rule.Topics[0].Filter = config.Text(strings.Join(levels, "/"))
	return others
}

func (a keyedValue) attribute() config.Attribute {
	if text, ok := a.value.Constant().(string); ok {
		return literalAttribute(a.key, text)
	}
	return config.Attribute{Key: a.key, Value: config.Expression(a.value.Expression()), Optional: a.optional}
}

func literalAttribute(key, value string) config.Attribute {
	return config.Attribute{Key: key, Literal: value}
}

func attributeKey(a config.Attribute) string { return a.Key }
