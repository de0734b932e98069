package statuspage

import (
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/engine"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func causesAndReasons() (causes, reasons []string) {
	for cause := range len(engine.ItemStats{}.Failures) {
		causes = append(causes, engine.Cause(cause).String())
	}
	for reason := range len(engine.RuleStats{}.Skipped) {
		reasons = append(reasons, engine.Reason(reason).String())
	}
	return causes, reasons
}

func TestAdviceKeepsUpWithTheEngine(t *testing.T) {
	causes, reasons := causesAndReasons()
	assert.ElementsMatch(t, causes, slices.Collect(maps.Keys(causeAdvice)))
	assert.Subset(t, reasons, slices.Collect(maps.Keys(skipAdvice)))
}

func TestTheManualExplainsEveryCauseAndReason(t *testing.T) {
	manual, err := os.ReadFile(testenv.Path(t, "docs", "error-handling.md"))
	require.NoError(t, err)
	for _, name := range slices.Concat(causesAndReasons()) {
		assert.Contains(t, string(manual), "\n| `"+name+"` |")
	}
}
