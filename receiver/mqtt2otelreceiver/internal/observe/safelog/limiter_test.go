package safelog

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

var start = time.Unix(1773480400, 0)

func TestBurstThenSteadyPaceWithSummary(t *testing.T) {
	core, logs := observer.New(zap.InfoLevel)
	limiter := NewLimiter(zap.New(core))
	allowed := 0
	for range 100 {
		if limiter.Allow(start) {
			allowed++
		}
	}
	assert.Equal(t, burst, allowed)
	assert.True(t, limiter.Allow(start.Add(refill)))
	assert.False(t, limiter.Allow(start.Add(refill)))

	limiter.Summarize()
	limiter.Summarize()
	require.Equal(t, 1, logs.Len())
	assert.Equal(t, int64(100-burst+1), logs.All()[0].ContextMap()["lines"])
}

func TestFloodOnOneSubjectLeavesRoomForOthers(t *testing.T) {
	limiter := NewLimiter(zap.NewNop())
	flood := Subject{Who: "flood"}
	assert.True(t, limiter.AllowAbout(flood, start))
	for range 1000 {
		assert.False(t, limiter.AllowAbout(flood, start))
	}
	assert.True(t, limiter.AllowAbout(Subject{Who: "quiet"}, start))
	limiter.Summarize()
	assert.True(t, limiter.AllowAbout(flood, start))
}
