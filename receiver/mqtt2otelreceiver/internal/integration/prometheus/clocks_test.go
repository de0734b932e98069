//go:build prometheus

package prometheus

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const heldLevel = `items: [{name: level, value: 'data["v"]', hold: 1h, hold_interval: 1s}]`

func TestHeldSeriesFollowsALaggingClock(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		s := startSite(t, r, deviceTime+heldLevel)
		for value := range 3 {
			s.send(reading(float64(value), time.Now().Add(-30*time.Second)))
			s.await("level", float64(value))
			s.awaitRepeats("level")
			s.await("level", float64(value))
		}
	})
}

func TestBacklogBecomesTheHeldValue(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		s, now := startSite(t, r, deviceTime+heldLevel), time.Now()
		s.send(reading(1, now.Add(-20*time.Minute)))
		s.awaitRepeats("level")
		s.send(reading(2, now.Add(-15*time.Minute)), reading(3, now.Add(-10*time.Minute)))
		s.await("level", 3)
	})
}

func TestBacklogKeepsItsTime(t *testing.T) {
	t.Parallel()
	s, now := startSiteWith(t, push, deviceTime+heldLevel), time.Now()
	s.send(reading(1, now.Add(-20*time.Minute)))
	s.await("level", 1)
	s.send(reading(2, now.Add(-10*time.Minute)))
	s.await("level", 2)
	s.await(at("level", now.Add(-20*time.Minute)), 1)
	s.await(at("level", now.Add(-10*time.Minute)), 2)
}

func TestSeriesWithStateRecoverFromAClockAhead(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		s := startSite(t, r, deviceTime+`items: [{name: energy, type: total, value: 'data["v"]'}, {name: level, value: 'data["v"]', hold: 1h}]`)
		for i, ahead := range []time.Duration{0, 5 * time.Minute, 0, 3 * time.Hour, 0} {
			value := float64(100 + i)
			s.send(reading(value, time.Now().Add(ahead)))
			s.await("energy_total", value)
			s.await("level", value)
		}
		s.await(rise("energy_total"), 4)
	})
}

func TestForecastKeepsItsTime(t *testing.T) {
	t.Parallel()
	s, soon := startSite(t, push, deviceTime+`items: [{name: price, value: 'data["v"]'}]`), time.Now().Add(5*time.Minute)
	s.send(reading(7, soon))
	s.await(at("price", soon), 7)
	s.awaitEnd("price")
}

// A plain gauge keeps no state, so the receiver cannot always know that Prometheus will refuse its point.
func TestPlainGaugeWithAWrongClockCostsNoBystander(t *testing.T) {
	t.Parallel()
	s, now := startSite(t, push, deviceTime+`items: [{name: level, value: 'data["v"]'}]`), time.Now()
	s.send(reading(1, now))
	for _, offset := range []time.Duration{3 * time.Hour, -3 * time.Hour, -time.Minute, 0} {
		s.send(reading(2, now.Add(offset)))
	}
	s.send(reading(3, now.Add(time.Millisecond)), reading(4, now.Add(time.Millisecond)))
	s.send(reading(5, time.Now()))
	s.await("level", 5)
}

func TestTimesPastTheirBoundsGiveWayToTheArrival(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		s := startSite(t, r, `timestamp: {value: 'data["t"]', unit: ms, max_ahead: 1m, max_behind: 1m},
        items: [{name: level, value: 'data["v"]'}]`)
		for value, offset := range []time.Duration{0, 3 * time.Hour, -3 * time.Hour, 0} {
			s.send(reading(float64(value), time.Now().Add(offset)))
			s.await("level", float64(value))
		}
		s.await(`otelcol_receiver_mqtt2otel_skipped{reason="implausible_timestamp"}`, 2)
	})
}

func TestLastReadingOfABurstStands(t *testing.T) {
	for _, count := range []int{200, 5000} {
		t.Run(fmt.Sprint(count), func(t *testing.T) {
			eachRoute(t, func(t *testing.T, r route) {
				s := startSite(t, r, fmt.Sprintf(`items: [
          {name: plain}, {name: held, hold: 1h}, {name: energy, type: total}, {name: events, type: counter},
          {name: sizes, type: histogram, buckets: [100]}, {name: mode, type: state, states: ["1", "%d"]}]`, count))
				s.send(upTo(1, count)...)
				for _, name := range []string{"plain", "held", "energy_total", "events_total", "sizes_count"} {
					s.await(name, float64(count))
				}
				s.awaitBy("state", "mode", map[string]float64{"1": 0, fmt.Sprint(count): 1})
				s.awaitEnd(`otelcol_receiver_mqtt2otel_messages_dropped > 0`)
			})
		})
	}
}

// queue has the broker hold payloads until the Collector is back.
func (s *site) queue(payloads ...string) {
	s.t.Helper()
	s.collector.Stop()
	s.publish(fromDevice("subject", payloads...)...)
	s.collector.Start()
	s.awaitBystanders()
}

func TestEveryQueuedReadingIsStored(t *testing.T) {
	t.Parallel()
	const count = 15_000
	s := startSite(t, push, `items: [{name: plain}, {name: held, hold: 1h}, {name: energy, type: total}]`)
	s.queue(upTo(1, count)...)
	for _, name := range []string{"plain", "held", "energy_total"} {
		s.await("count_over_time("+name+"[1h] offset -2m)", count)
		s.await("sum_over_time("+name+"[1h] offset -2m)", count*(count+1)/2)
	}
}

func TestBurstPastTheLeadIsNotRefused(t *testing.T) {
	t.Parallel()
	const count = 50_000
	s := startSite(t, push, `items: [{name: plain}, {name: held, hold: 1h}]`)
	s.queue(upTo(1, count)...)
	s.await("plain offset -2m", count)
	s.await("held offset -2m", count)
	assert.Empty(t, s.collector.LogLines(exportFailed))
}

func TestReadingsWithinOneSecondOfTheDeviceAreAllStored(t *testing.T) {
	t.Parallel()
	s := startSite(t, push, deviceTime+`items: [{name: plain, value: 'data["v"]'}, {name: steady, value: 7, hold: 1h, hold_interval: 10m}]`)
	first := time.Now().Truncate(time.Second).Add(-time.Minute)
	var payloads []string
	for i := range 600 {
		payloads = append(payloads, reading(float64(i), first.Add(time.Duration(i/10)*time.Second)))
	}
	// These parts cut through seconds, so that two requests bear the same device time.
	for part := range slices.Chunk(payloads, 205) {
		s.send(part...)
	}
	s.await("count_over_time(plain[1h])", 600)
	s.await("count_over_time(steady[1h])", 600)
}

func TestResetWithinOneSecondOfTheDevice(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		s, second := startSite(t, r, deviceTime+`items: [{name: energy, type: total, value: 'data["v"]'}]`), time.Now().Truncate(time.Second)
		s.sendInTurn(reading(900, second), reading(1, second), reading(2, second))
		s.await("energy_total", 2)
		s.await("max_over_time(energy_total[1h])", 900)
		s.await(rise("energy_total"), 2)
	})
}

func TestOvertakenReadingCostsOnlyItself(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		s, now := startSite(t, r, deviceTime+`items: [{name: energy, type: total, value: 'data["v"]'}]`), time.Now()
		s.send(reading(100, now.Add(-30*time.Second)))
		s.send(reading(120, now.Add(-10*time.Second)), reading(110, now.Add(-20*time.Second)))
		s.await("energy_total", 120)
		s.await(rise("energy_total"), 20)
	})
}

func TestOvertakenReadingLandsWithTheExampleConfig(t *testing.T) {
	t.Parallel()
	s, now := startSiteWith(t, push, deviceTime+`items: [{name: energy, type: total, value: 'data["v"]'}]`), time.Now()
	s.sendInTurn(reading(120, now.Add(-10*time.Second)), reading(110, now.Add(-20*time.Second)))
	s.await(at("energy_total", now.Add(-20*time.Second)), 110)
	s.await("energy_total", 120)
}
