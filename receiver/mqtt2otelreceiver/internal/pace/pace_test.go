package pace

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheDelayFollowsTheRateOfTheLastSecond(t *testing.T) {
	var meter Meter
	now := time.Now()
	for _, step := range []struct{ rate, millis int }{{100, 4}, {1000, 4}, {3000, 52}, {50_000, 100}, {100, 4}} {
		for range 200 {
			now = now.Add(10 * time.Millisecond)
			meter.Count(step.rate/100, now)
		}
		assert.Equal(t, time.Duration(step.millis)*time.Millisecond, meter.Delay(), step.rate)
	}
}
