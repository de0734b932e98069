package rewrite

import (
	"errors"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/pattern"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// The steps that rewriting takes, as manifest.Report.Spend counts them.
const (
	// StepsPerCompiledByte is the cost of OTTL that is compiled, and of a config that is printed and checked.
	StepsPerCompiledByte = 100
	stepsPerParsedByte   = 16
	stepsPerCompilation  = 10_000
	stepsPerTemplate     = 100
	stepsPerTemplatePart = 1000
	// unitsPerStep converts from the budget that rules have for a pattern.
	unitsPerStep = 20
)

// Cache keeps the subscriptions of a manifest from paying for the same work again.
type Cache struct {
	// compiled holds the calls that are known to compile.
	compiled map[string]bool
	// patternSteps has the cost of each pattern.
	patternSteps map[string]int
}

// NewCache returns an empty Cache.
func NewCache() *Cache { return &Cache{compiled: map[string]bool{}, patternSteps: map[string]int{}} }

// payForPattern counts a pattern, which can compile to far more than its length.
// It reports whether the pattern is new, and may be compiled to check it.
func (r *rewriter) payForPattern(source string, charge func(string, *value.Budget) error) bool {
	steps, known := r.Cache.patternSteps[source]
	if !known && !r.Report.Failed() {
		budget := value.NewBudget(0)
		// Whoever compiles the pattern reports its other faults.
		if errors.Is(charge(source, budget), value.ErrBudget) {
			r.fail("the pattern is too large once its repeats and names are written out")
		}
		steps = budget.Spent() / unitsPerStep
		r.Cache.patternSteps[source] = steps
	}
	r.Uses.PatternSteps += steps
	return !known && !r.Report.Failed() && r.Report.Spend(r.at, steps)
}

func chargeRegexp(source string, budget *value.Budget) error {
	_, _, err := pattern.ChargeProgram(source, budget)
	return err
}

func chargeGrok(source string, budget *value.Budget) error {
	expanded, err := new(pattern.GrokLibrary).Expand(source, budget)
	if err != nil {
		return err
	}
	return chargeRegexp(expanded, budget)
}
