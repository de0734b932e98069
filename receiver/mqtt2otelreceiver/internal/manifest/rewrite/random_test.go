package rewrite

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

var (
	randomLeaves = []string{
		"1", "-2", "0.5", "true", "'7'", "'UTC'", "''", "#2026/01/31#", "#01:00:00#", "Payload()", "JsonPath('n')",
		"Var('room')",
	}
	randomOperators = strings.Fields("+ - * / % ** << >> & | ^ < >= == != and or ?? in like")
	randomFunctions = slices.Sorted(maps.Keys(functions))
)

func randomExpression(random *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	operand := func() string { return "(" + randomExpression(random, depth-1) + ")" }
	if depth == 0 {
		return pick(randomLeaves...)
	}
	switch random.IntN(4) {
	case 0:
		return pick("-", "not ", "~", "") + operand()
	case 1:
		return operand() + pick(randomOperators...) + operand()
	case 2:
		return pick(randomLeaves...)
	}
	name := pick(randomFunctions...)
	arguments := make([]string, min(functions[name].least+random.IntN(2), functions[name].most))
	for i := range arguments {
		arguments[i] = operand()
	}
	return name + "(" + strings.Join(arguments, ", ") + ")"
}

func TestWhatIsNotRefusedCompiles(t *testing.T) {
	random, compiled := rand.New(rand.NewPCG(1, 2)), 0
	for range 1000 {
		source, scope := randomExpression(random, 3), newScope()
		v := scope.Expression(text(source))
		if scope.Report.Err() != nil {
			continue
		}
		e := newEvaluation(t, scope, document)
		_, err := e.Expression(config.Expression(v.Expression()), e.scope)
		require.NoError(t, err, "%s gave %s", source, v.Expression())
		_, err = e.Condition(config.Expression(v.Condition()), e.scope)
		require.NoError(t, err, "%s gave %s", source, v.Condition())
		compiled++
	}
	require.Greater(t, compiled, 500)
}
