package statuspage

import (
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func causesAndReasons() (causes, reasons []string) {
	for cause := range outcome.CauseCount {
		causes = append(causes, cause.String())
	}
	for reason := outcome.NotSkipped + 1; reason < outcome.ReasonCount; reason++ {
		reasons = append(reasons, reason.String())
	}
	return causes, reasons
}

func TestAdviceKeepsUpWithTheReceiver(t *testing.T) {
	causes, reasons := causesAndReasons()
	assert.ElementsMatch(t, causes, slices.Collect(maps.Keys(causeAdvice)))
	assert.Subset(t, reasons, slices.Collect(maps.Keys(skipAdvice)))
	for reason := range intake.Shutdown + 1 {
		assert.Contains(t, dropAdvice, reason.String())
	}
}

func TestTheManualExplainsEveryCauseAndReason(t *testing.T) {
	manual, err := os.ReadFile(testenv.Path(t, "docs", "reference", "error-handling.md"))
	require.NoError(t, err)
	for _, name := range slices.Concat(causesAndReasons()) {
		assert.Contains(t, string(manual), "\n| `"+name+"` |")
	}
}

func TestATraceRuleGetsNoAdviceOnCounters(t *testing.T) {
	r := newRig(t, `traces: [{name: weld, topics: "#", duration: data}]`)
	r.send("robot", "-1")
	assert.Contains(t, r.open("").first("article").text(), "What to do: Check what duration gives")
}
