package worker

import (
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
)

// item ties a compiled item to its subject, and keeps what a worker works out only once for it.
type item struct {
	*program.Item
	subject *subject
	// template has all of the shape that is literal. isLiteral is true if only the name and the value are left to evaluate.
	template  draft
	isLiteral bool
	// givesSamples is true if the item's numbers can be staged as samples. sampled is their metric, unless the item flattens.
	givesSamples bool
	sampled      *sampled
	// leaves spares a flattened leaf that was seen before the allocation and the hashing of its name.
	leaves map[string]*leaf
}

func newItem(r *rule, compiled *program.Item) *item {
	it := &item{
		Item:      compiled,
		subject:   &r.subjects[compiled.Subject],
		isLiteral: len(compiled.Overrides) == 0 && compiled.MetricFrom == nil && compiled.Shape.IsLiteral(),
	}
	it.template.Reading = series.Reading{Options: &it.Options, States: it.Options.States}
	if name := it.Shape.Name.Literal; name != nil {
		it.template.Metric.Name = *name
	}
	it.template.applyLiterals(&it.Shape)
	it.givesSamples = it.mayGiveSamples(r)
	if it.Flatten != nil {
		it.leaves = map[string]*leaf{}
	}
	return it
}

// skipIfOptional turns a failure of an optional item's value into a skip.
func (it *item) skipIfOptional(t *tally, s *subject, failed *failure) *failure {
	if it.Optional && !failed.EndsRule {
		t.pass(s, outcome.SkipOptional, failed)
		return nil
	}
	return failed
}
