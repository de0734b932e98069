package sparkplug

import "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"

// memberCost is the work of formatting one member of a list or a map, in units of the budget.
const memberCost = 32

// writer builds a list or a map within a budget. It keeps the first error.
type writer struct {
	value.Builder
	budget  *value.Budget
	charged int
	err     error
}

// proceed charges for what was written since its last call, and reports whether to go on. Every loop calls it.
func (w *writer) proceed() bool {
	w.fail(w.budget.Spend(memberCost))
	w.fail(w.budget.Allocate(w.Len() - w.charged))
	w.charged = w.Len()
	return w.err == nil
}

func (w *writer) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// build returns the list or map that write writes.
func build(budget *value.Budget, write func(*writer)) (value.Value, error) {
	w := writer{budget: budget}
	write(&w)
	if !w.proceed() {
		return value.Value{}, w.err
	}
	return w.Value(), nil
}
