package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unique"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// maxAttributes bounds what attributes_from can put in a set.
const maxAttributes = 256

// The attributes that say where a log record came from. No message may choose them, for any signal.
const systemKey, topicKey = "messaging.system", "messaging.destination.name"

var messagingKeys = []string{systemKey, topicKey}

// attributeSource gives one attribute or, with no key, a map of them.
type attributeSource struct {
	key string
	// configKey names the source in failures.
	configKey string
	// value is nil for a literal.
	value    *expr.Expression
	literal  value.Value
	optional bool
	// subject is set in rules where an attribute fails on its own.
	subject *subject
}

// newSet returns a copy of base with room to grow, in memory that lasts for the run.
func (r *run) newSet(base attribute.Set, room int) attribute.Set {
	start, size := len(r.pairs), len(base)+room
	if start+size > cap(r.pairs) {
		start, r.pairs = 0, make([]attribute.Pair, 0, max(size, min(2*cap(r.pairs), 1024), 16))
	}
	r.pairs = r.pairs[:start+size]
	return append(r.pairs[start:start:start+size], base...)
}

// knownAttributes reads the topic once for all elements.
func (r *run) knownAttributes() attribute.Set {
	name := r.env.Message.Topic
	set := r.newSet(nil, r.rule.leading+len(r.env.Captures)+len(entityLevels))
	if r.rule.leading > 0 {
		set = set.Put(systemKey, value.NewText("mqtt")).Put(topicKey, value.NewText(value.ValidText(name)))
	}
	network := r.rule.network
	if network != nil {
		set = putEntity(set, network.entity, r.isCaptured)
	}
	for _, capture := range r.env.Captures {
		// A Sparkplug node has no level for a device.
		if text := capture.In(name); !strings.HasPrefix(capture.Name, "_") && (text != "" || network == nil) {
			set = set.Put(capture.Name, value.NewText(value.ValidText(text)))
		}
	}
	return set
}

func (r *run) isCaptured(level int) bool {
	return slices.ContainsFunc(r.env.Captures, func(capture topic.Capture) bool { return capture.Level() == level })
}

// ruleAttributes lets what is known of the origin win over attributes_from, and the rule's own attributes over both.
func (r *run) ruleAttributes() (attribute.Set, *Failure) {
	rule := r.rule
	if len(rule.attributesFrom)+len(rule.attributes) == 0 {
		return r.known, nil
	}
	set := r.newSet(r.known[:rule.leading], len(r.known)+len(rule.attributes))
	set, failure := r.addAttributes(set, rule.attributesFrom)
	if failure != nil {
		return nil, failure
	}
	for _, pair := range r.known[rule.leading:] {
		set = set.Put(pair.Key, pair.Value)
	}
	return r.addAttributes(set, rule.attributes)
}

// addAttributes changes set in place.
func (r *run) addAttributes(set attribute.Set, sources []attributeSource) (attribute.Set, *Failure) {
	for i := range sources {
		source := &sources[i]
		if source.subject != nil && !source.subject.admitted {
			continue
		}
		grown, failure := source.addTo(r, set)
		if failure == nil {
			set = grown
		}
		if source.subject != nil {
			failure = r.tally.result(source.subject, failure)
		}
		if failure != nil {
			return nil, failure
		}
	}
	return set, nil
}

func (source *attributeSource) addTo(r *run, set attribute.Set) (attribute.Set, *Failure) {
	if failure := r.spend(source.configKey, stepCost+len(set)); failure != nil {
		return nil, failure
	}
	if source.value == nil {
		return set.Put(source.key, source.literal), nil
	}
	v, err := source.value.Eval(&r.env)
	if err == nil && v.IsContainer() {
		err = cmp.Or(r.budget.Spend(2*v.Len()), v.CheckWidth())
	}
	switch {
	case err != nil:
		if failure := r.failure(source.configKey, err); failure.endsRule || !source.optional {
			return nil, failure
		}
		return set, nil
	case v.Kind() == value.Absent && !source.optional:
		return nil, r.absent(source.configKey, r.env.Miss())
	case v.IsNil():
		return set, nil
	case source.key != "":
		return set.Put(source.key, v), nil
	case v.Kind() != value.Map:
		return nil, r.paid(fixedFailure(CauseExpression, source.configKey, fmt.Sprintf("the expression gives %s, and must give a map", v.Kind())))
	}
	return source.addMembers(r, set, v)
}

func (source *attributeSource) addMembers(r *run, set attribute.Set, members value.Value) (attribute.Set, *Failure) {
	for key, member := range members.Members() {
		if failure := r.spend(source.configKey, member.ReadCost()+len(set)*(1+len(key)/64)); failure != nil {
			return nil, failure
		}
		if key == "" || member.IsNil() || slices.Contains(r.rule.reservedKeys, key) {
			continue
		}
		if set = set.Put(key, member); len(set)-r.rule.leading > maxAttributes {
			return nil, fixedFailure(CauseLimit, source.configKey, fmt.Sprintf("there are more than %d attributes", maxAttributes))
		}
	}
	return set, nil
}

// origin returns the resource and scope for the element at hand.
func (r *run) origin() (output.Origin, *Failure) {
	rule := r.rule
	if rule.fixedOrigin != (output.Origin{}) {
		return rule.fixedOrigin, nil
	}
	resource, failure := r.addAttributes(r.newSet(nil, len(rule.resource)), rule.resource)
	if failure != nil {
		return output.Origin{}, failure
	}
	scope, failure := r.addAttributes(r.newSet(nil, len(rule.scopeAttributes)), rule.scopeAttributes)
	if failure != nil {
		return output.Origin{}, failure
	}
	size := resource.Size() + scope.Size()
	if failure := r.spend("resource_attributes", originCost+size); failure != nil {
		return output.Origin{}, failure
	}
	origin := unique.Make(output.Source{
		Resource:        attribute.Key(resource.AppendKey(nil)),
		ScopeAttributes: attribute.Key(scope.AppendKey(nil)),
		ScopeName:       rule.scopeName,
		ScopeVersion:    rule.scopeVersion,
		Size:            size,
	})
	if rule.originIsLiteral {
		rule.fixedOrigin = origin
	}
	return origin, nil
}
