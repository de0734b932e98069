package engine

import (
	"fmt"
	"strings"
	"unique"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

// maxAttributes bounds one set, which attributes_from fills from a message.
const maxAttributes = 256

// attributeSource gives one attribute or, with no key, a map of them.
type attributeSource struct {
	key string
	// configKey names the source in failures.
	configKey string
	// value is nil for a literal.
	value    *expr.Expression
	literal  value.Value
	optional bool
	// unit is set in log rules, where an attribute fails on its own.
	unit *unit
}

// newSet returns a copy of base with room to grow, in memory that lasts for the run.
func (r *run) newSet(base attribute.Set, room int) attribute.Set {
	start, size := len(r.attributes), len(base)+room
	if start+size > cap(r.attributes) {
		start, r.attributes = 0, make([]attribute.Pair, 0, max(size, min(2*cap(r.attributes), 1024), 16))
	}
	r.attributes = r.attributes[:start+size]
	return append(r.attributes[start:start:start+size], base...)
}

func (r *run) ruleAttributes() (attribute.Set, *Failure) {
	rule := r.rule
	set := r.newSet(nil, 2+len(r.env.Captures)+len(rule.attributes))
	if rule.log != nil {
		set = set.Put("messaging.system", value.NewText("mqtt"))
		set = set.Put("messaging.destination.name", value.NewText(value.ValidText(r.env.Message.Topic)))
	}
	set, failure := r.addAttributes(set, rule.attributesFrom)
	if failure != nil {
		return nil, failure
	}
	for _, capture := range r.env.Captures {
		if !strings.HasPrefix(capture.Name, "_") {
			set = set.Put(capture.Name, value.NewText(value.ValidText(capture.In(r.env.Message.Topic))))
		}
	}
	return r.addAttributes(set, rule.attributes)
}

// addAttributes changes set in place.
func (r *run) addAttributes(set attribute.Set, sources []attributeSource) (attribute.Set, *Failure) {
	for i := range sources {
		source := &sources[i]
		if source.unit != nil && !source.unit.admitted {
			continue
		}
		grown, failure := r.addAttribute(set, source)
		if failure == nil {
			set = grown
		}
		if source.unit != nil {
			source.unit.succeeded = source.unit.succeeded || failure == nil
			failure = r.charge(source.unit, failure)
		}
		if failure != nil {
			return nil, failure
		}
	}
	return set, nil
}

func (r *run) addAttribute(set attribute.Set, source *attributeSource) (attribute.Set, *Failure) {
	if source.value == nil {
		return set.Put(source.key, source.literal), nil
	}
	v, err := source.value.Eval(&r.env)
	if err == nil {
		err = v.CheckWidth()
	}
	switch {
	case err != nil:
		if failure := evalFailure(source.configKey, err); failure.endsRule || !source.optional {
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
		return nil, fixedFailure(CauseExpression, source.configKey, fmt.Sprintf("the expression gives %s, and must give a map", v.Kind()))
	}
	for key, member := range v.Members() {
		if len(set) >= maxAttributes {
			return nil, fixedFailure(CauseLimit, source.configKey, fmt.Sprintf("there are more than %d attributes", maxAttributes))
		}
		if key != "" && !member.IsNil() {
			set = set.Put(key, member)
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
	origin := unique.Make(output.Source{
		Resource:        attribute.Key(resource.AppendKey(nil)),
		ScopeAttributes: attribute.Key(scope.AppendKey(nil)),
		ScopeName:       rule.scopeName,
		ScopeVersion:    rule.scopeVersion,
		Size:            resource.Size() + scope.Size(),
	})
	if rule.originIsLiteral {
		rule.fixedOrigin = origin
	}
	return origin, nil
}
