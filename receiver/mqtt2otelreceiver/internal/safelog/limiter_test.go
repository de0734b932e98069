package safelog

import (
	"strconv"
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

func TestTheSummarySaysWhereToFindBlocksThatTheLogLacks(t *testing.T) {
	for _, test := range []struct {
		others, blocks int
		page, want     string
	}{
		{0, unsampled, "http://host", ""},
		{0, unsampled + 1, "http://host", "The Collector's log sampling may have left out some blocks; the status page lists every blocked topic"},
		{burst, 1, "http://host", "Log lines about messages were held back; the status page lists every blocked topic"},
		{0, 60, "", "Log lines about messages were held back; set status_page to see every blocked topic"},
		{60, 0, "http://host", "Log lines about messages were held back; the self-metrics count every event"},
	} {
		core, logs := observer.New(zap.InfoLevel)
		limiter := NewLimiter(zap.New(core))
		limiter.ReferTo(test.page)
		for range test.others {
			limiter.Allow(start)
		}
		for range test.blocks {
			limiter.AllowBlock(start)
		}
		limiter.Summarize()
		limiter.Summarize()
		var written string
		for _, line := range logs.All() {
			written += line.Message
		}
		assert.Equal(t, test.want, written)
	}
}

func TestSubjectsAreBounded(t *testing.T) {
	limiter := NewLimiter(zap.NewNop())
	for i := range 2 * maxSubjects {
		limiter.AllowAbout(Subject{Who: strconv.Itoa(i)}, start.Add(time.Duration(i)*refill))
	}
	assert.Len(t, limiter.subjects, maxSubjects)
}
