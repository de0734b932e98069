package worker

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// applyRow takes the metric's name, unit, description and type from the row that metric_from gives, where it has them.
// Other members are passed over, since a table may serve for attributes too.
func (d *draft) applyRow(r *run, it *program.Item) *failure {
	row, err := it.MetricFrom.Eval(&r.env)
	switch {
	case err != nil:
		return r.failure("metric_from", err)
	case row.IsNil():
		return nil
	case row.Kind() != value.Map:
		return r.rowFailure("must give a map with any of name, unit, description and type")
	}
	if failed := r.spend("metric_from", stepCost+row.Len()); failed != nil {
		return failed
	}
	for key, member := range row.Members() {
		if member.IsNil() {
			continue
		}
		text := member.String()
		// The header of a spreadsheet may be in any letter case.
		switch strings.ToLower(key) {
		case "name":
			d.Metric.Name = text
			d.hasMessageName = true
		case "unit":
			d.Metric.Unit = r.units.Respell(text)
		case "description":
			d.Metric.Description = text
		case "type":
			rowType := rowTypeNamed(text)
			if rowType == nil {
				return r.rowFailure(fmt.Sprintf("the type %.80q is neither gauge nor total", text))
			}
			d.Type = rowType
		}
	}
	r.setItem(d.Metric.Name, d.Value)
	return nil
}

func rowTypeNamed(name string) *series.Type {
	for _, t := range program.RowTypes {
		if strings.EqualFold(t.Name, name) {
			return t
		}
	}
	return nil
}

func (r *run) rowFailure(text string) *failure {
	return r.charged(newFailure(outcome.CauseExpression, "metric_from", errors.New(text)))
}
