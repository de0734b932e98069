package pattern

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

func grokMeter(t *testing.T, source string) *meter {
	t.Helper()
	compiled, err := new(GrokLibrary).Compile(source, value.NewCompileBudget())
	require.NoError(t, err)
	return compiled.meter
}

func TestEveryBuiltInGrokPatternFitsTheCompileBudget(t *testing.T) {
	library := GrokLibrary{namedOnly: true}
	for name := range builtIn() {
		budget := value.NewCompileBudget()
		expanded, err := library.Expand("%{"+name+":all}", budget)
		if err == nil {
			_, _, err = ChargeProgram(expanded, budget)
		}
		assert.NotErrorIs(t, err, value.ErrBudget, name)
	}
}

func chargeRepeatedly(m *meter, text string, times int) error {
	budget := value.NewBudget(0)
	for range times {
		if err := m.charge(text, budget); err != nil {
			return err
		}
	}
	return nil
}

func TestOrdinarySearchesFitTheBudget(t *testing.T) {
	const line = "2026-03-14T10:00:00Z INFO 10.1.2.3 pump-7 temperature reading 21.5 ok and some further words\n"
	for name, c := range map[string]struct {
		pattern, text string
		times         int
	}{
		"a large pattern on each line": {"%{TIMESTAMP_ISO8601:t} %{LOGLEVEL:l} %{IP:ip} %{GREEDYDATA:m}", line, 10_000},
		"ten patterns on each name":    {"(?i)temperature|humidity.*$|^(voltage|current|power|energy)_l[123]$", "measurements_of_the_plant.1234.ts", 100_000},
		"ten searches of a long text":  {`(?i)total\s*=\s*(\d+)`, strings.Repeat(line, 15_000), 10},
		"a fixed start that recurs":    {`INFO total=(\d+)`, "INFO total=" + strings.Repeat(line, 10_000), 100},
	} {
		t.Run(name, func(t *testing.T) {
			assert.NoError(t, chargeRepeatedly(grokMeter(t, c.pattern), c.text, c.times))
		})
	}
}

func TestBusySearchesExhaustTheBudget(t *testing.T) {
	for name, c := range map[string]struct {
		pattern       string
		length, times int
	}{
		"one long text":                     {`\w{900}b`, 200_000, 1},
		"many short texts":                  {`\w{100}b`, 400, 5000},
		"a fixed start that is never whole": {`a{900}b`, 200_000, 1},
	} {
		t.Run(name, func(t *testing.T) {
			assert.ErrorIs(t, chargeRepeatedly(grokMeter(t, c.pattern), strings.Repeat("a", c.length), c.times), value.ErrBudget)
		})
	}
}
