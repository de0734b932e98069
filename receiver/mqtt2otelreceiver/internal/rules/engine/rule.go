package engine

import (
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/timestamp"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// rule is the keys that rules of every signal share, compiled. Its emitter has the rest.
type rule struct {
	name            string
	routes          []route
	acceptsRetained bool
	emitter         emitter
	// tickInterval is 0 for a rule that keeps no state.
	tickInterval time.Duration

	stats   *RuleStats
	subject *subject
	// subjects are the items and the parts. parts are those that fall to a default, such as the timestamp.
	subjects, parts []*subject

	source           *source
	decodeIsOptional bool
	// isBinary is set if a payload of spaces or zeros is not empty.
	isBinary   bool
	separators value.Separators

	// network is set for a Sparkplug rule. walksMetrics is set if its first loop is over their metrics.
	network                      *network
	walksMetrics, hasDefaultLoop bool
	// unshareable says why the rule cannot work with shared_group, if it cannot.
	unshareable string

	// loops are the levels of for_each, the outermost first.
	loops []*expr.Expression
	// where is asked before the payload is taken apart, unless it reads the element: then it is elementWhere.
	where, elementWhere *expr.Condition
	timestamp           part
	timeParser          *timestamp.Parser
	// pastTimeLimit explains an implausible time, if the rule has limits of its own.
	pastTimeLimit *Failure

	// leading is the number of messaging attributes that come before all others.
	leading int
	// reservedKeys are those that attributes_from cannot set.
	reservedKeys               []string
	attributesFrom, attributes []attributeSource
	resource, scopeAttributes  []attributeSource
	scopeName, scopeVersion    string
	// fixedOrigin is set at its first use if originIsLiteral.
	originIsLiteral bool
	fixedOrigin     output.Origin
}

func (r *rule) newSubject(label string, mayDeactivate bool) *subject {
	stats := r.stats.item(label)
	return &subject{stats: stats, state: r.stats.table.NewSubject(label, mayDeactivate, &stats.Gauges)}
}

func (r *rule) newItem(label string) *subject {
	s := r.newSubject(label, r.stats.Policy.DeactivateItems)
	r.subjects = append(r.subjects, s)
	return s
}

// newPart gives the zero part for an expression that is not set.
func (r *rule) newPart(label string, value *expr.Expression) part {
	if value == nil {
		return part{}
	}
	p := part{value: value, subject: r.newItem(label)}
	r.parts = append(r.parts, p.subject)
	return p
}

// separateAttributes makes each attribute a part, so that its failure costs only itself.
func (r *rule) separateAttributes() {
	for _, sources := range [][]attributeSource{r.attributesFrom, r.attributes, r.resource, r.scopeAttributes} {
		for i, source := range sources {
			sources[i].subject = r.newPart(source.configKey, source.value).subject
		}
	}
}
