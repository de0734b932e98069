package gcpacing

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
)

func gcPercent() uint64 {
	samples := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()
}

func createWith(t *testing.T, gogc, memoryLimit string) {
	t.Helper()
	t.Setenv("GOGC", gogc)
	t.Setenv("GOMEMLIMIT", memoryLimit)
	NewFactory().Create(confmap.ConverterSettings{})
}

// This is one test, because pacing cannot be stopped once it has started.
func TestPacingYieldsToTheEnvironmentAndFollowsTheHeap(t *testing.T) {
	before := gcPercent()
	createWith(t, "100", "")
	createWith(t, "", "1GiB")
	assert.Equal(t, before, gcPercent())

	collectUntil := func(reached func(percent uint64) bool) {
		t.Helper()
		require.Eventually(t, func() bool {
			runtime.GC()
			return reached(gcPercent())
		}, time.Minute, time.Millisecond)
	}
	createWith(t, "", "")
	collectUntil(func(percent uint64) bool { return percent > 100 })
	large := make([]byte, 256<<20)
	collectUntil(func(percent uint64) bool { return percent < 50 })
	runtime.KeepAlive(large)
	collectUntil(func(percent uint64) bool { return percent > 100 })
}
