package worker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unique"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// maxAttributes bounds what attributes_from can put in a set.
const maxAttributes = 256

// newSet returns a copy of base with room to grow, in memory that lasts for the run.
func (r *run) newSet(base attribute.Set, room int) attribute.Set {
	start := len(r.pairs)
	size := len(base) + room
	if start+size > cap(r.pairs) {
		start = 0
		r.pairs = make([]attribute.Pair, 0, max(size, min(2*cap(r.pairs), maxKeptStaged), 16))
	}
	r.pairs = r.pairs[:start+size]
	return append(r.pairs[start:start:start+size], base...)
}

// messagingAttributes returns how many attributes come before all others, and say where a log record came from.
func (r *rule) messagingAttributes() int {
	if r.Log != nil {
		return 2
	}
	return 0
}

// knownAttributes reads the topic once for all elements.
func (r *run) knownAttributes() attribute.Set {
	name := r.env.Message.Topic
	var ofDevice []protocol.Attribute
	if r.rule.catalog != nil {
		ofDevice = r.rule.catalog.message.Attributes
	}
	set := r.newSet(nil, r.rule.messagingAttributes()+len(ofDevice)+len(r.env.Captures))
	if r.rule.Log != nil {
		set = set.Put(program.SystemKey, value.NewText("mqtt"))
		set = set.Put(program.TopicKey, value.NewText(value.ValidText(name)))
	}
	for _, a := range ofDevice {
		if !r.isCaptured(a.Level) {
			set = set.Put(a.Key, value.NewText(value.ValidText(a.Value)))
		}
	}
	for _, capture := range r.env.Captures {
		text := capture.In(name)
		// In a protocol, an empty capture is a level that this kind of topic does not have.
		isMissing := text == "" && r.rule.catalog != nil
		if !strings.HasPrefix(capture.Name, "_") && !isMissing {
			set = set.Put(capture.Name, value.NewText(value.ValidText(text)))
		}
	}
	return set
}

func (r *run) isCaptured(level int) bool {
	return slices.ContainsFunc(r.env.Captures, func(capture topic.Capture) bool { return capture.Level() == level })
}

// ruleAttributes lets the known attributes win over attributes_from, and the rule's own attributes over both.
func (r *run) ruleAttributes() (attribute.Set, *failure) {
	rule := r.rule
	if len(rule.AttributesFrom)+len(rule.Attributes) == 0 {
		return r.known, nil
	}
	leading := rule.messagingAttributes()
	set := r.newSet(r.known[:leading], len(r.known)+len(rule.Attributes))
	set, failed := r.addAttributes(set, rule.AttributesFrom)
	if failed != nil {
		return nil, failed
	}
	for _, pair := range r.known[leading:] {
		set = set.Put(pair.Key, pair.Value)
	}
	return r.addAttributes(set, rule.Attributes)
}

// addAttributes changes set in place.
func (r *run) addAttributes(set attribute.Set, attributes []program.Attribute) (attribute.Set, *failure) {
	for i := range attributes {
		a := &attributes[i]
		failsByItself := a.Subject != program.WholeRule
		s := &r.rule.subjects[a.Subject]
		if failsByItself && !s.admitted {
			continue
		}
		grown, failed := r.addAttribute(set, a)
		if failed == nil {
			set = grown
		}
		if failsByItself {
			failed = r.tally.result(s, failed)
		}
		if failed != nil {
			return nil, failed
		}
	}
	return set, nil
}

func (r *run) addAttribute(set attribute.Set, a *program.Attribute) (attribute.Set, *failure) {
	if failed := r.spend(a.ConfigKey, stepCost+len(set)); failed != nil {
		return nil, failed
	}
	if a.Value == nil {
		return set.Put(a.Key, a.Literal), nil
	}
	v, err := a.Value.Eval(&r.env)
	if err == nil && v.IsContainer() {
		err = cmp.Or(r.budget.Spend(2*v.Len()), v.CheckWidth())
	}
	switch {
	case err != nil:
		if failed := r.failure(a.ConfigKey, err); failed.EndsRule || !a.Optional {
			return nil, failed
		}
		return set, nil
	case v.Kind() == value.Absent && !a.Optional:
		return nil, r.absent(a.ConfigKey, r.env.Miss())
	case v.IsNil():
		return set, nil
	case a.Key != "":
		return set.Put(a.Key, v), nil
	case v.Kind() != value.Map:
		summary := fmt.Sprintf("the expression gives %s, and must give a map", v.Kind())
		return nil, r.charged(fixedFailure(outcome.CauseExpression, a.ConfigKey, summary))
	}
	return r.addMembers(set, a.ConfigKey, v)
}

func (r *run) addMembers(set attribute.Set, configKey string, members value.Value) (attribute.Set, *failure) {
	for key, member := range members.Members() {
		if failed := r.spend(configKey, member.ReadCost()+len(set)*(1+len(key)/64)); failed != nil {
			return nil, failed
		}
		if key == "" || member.IsNil() || slices.Contains(r.rule.ReservedKeys, key) {
			continue
		}
		set = set.Put(key, member)
		if len(set)-r.rule.messagingAttributes() > maxAttributes {
			return nil, fixedFailure(outcome.CauseLimit, configKey, fmt.Sprintf("there are more than %d attributes", maxAttributes))
		}
	}
	return set, nil
}

// origin returns the resource and scope for the element at hand.
func (r *run) origin() (telemetry.Origin, *failure) {
	rule := r.rule
	if rule.literalOrigin != (telemetry.Origin{}) {
		return rule.literalOrigin, nil
	}
	resource, failed := r.addAttributes(r.newSet(nil, len(rule.Resource)), rule.Resource)
	if failed != nil {
		return telemetry.Origin{}, failed
	}
	scope, failed := r.addAttributes(r.newSet(nil, len(rule.ScopeAttributes)), rule.ScopeAttributes)
	if failed != nil {
		return telemetry.Origin{}, failed
	}
	size := resource.Size() + scope.Size()
	if failed := r.spend("resource_attributes", originCost+size); failed != nil {
		return telemetry.Origin{}, failed
	}
	origin := unique.Make(telemetry.Source{
		Resource:        attribute.Key(resource.AppendKey(nil)),
		ScopeAttributes: attribute.Key(scope.AppendKey(nil)),
		ScopeName:       rule.ScopeName,
		ScopeVersion:    rule.ScopeVersion,
		Size:            size,
	})
	if rule.OriginIsLiteral {
		rule.literalOrigin = origin
	}
	return origin, nil
}
