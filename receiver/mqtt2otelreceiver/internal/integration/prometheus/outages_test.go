//go:build prometheus

package prometheus

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

const (
	connected = "otelcol_receiver_mqtt2otel_connected"
	// exportFailed is what an exporter logs for each attempt.
	exportFailed = "Exporting failed"
)

// A scrape cannot show this, since the exporter serves the last value until it expires.
func TestNoRepeatsWhileTheBrokerIsAway(t *testing.T) {
	t.Parallel()
	s := startSite(t, push, heldLevel)
	s.send(`{"v": 1}`)
	s.awaitRepeats("level")

	s.broker.Stop()
	s.await(connected, 0)
	lost := time.Now()
	s.awaitTime(4 * time.Second)
	for _, sample := range s.samples("level") {
		assert.Less(t, sample.Timestamp.Time(), lost)
	}

	s.broker.Start()
	s.awaitRepeats("level")
}

func TestPresenceOutlastsAnOutageOfTheBroker(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		const timeout = 6 * time.Second
		s := startSite(t, r, `items: [{name: present, type: presence, timeout: `+timeout.String()+`}]`)
		s.send("{}")
		s.broker.Stop()
		s.await(connected, 0)
		s.awaitTime(timeout + time.Second)
		back := time.Now()
		s.broker.Start()

		s.await("present", 0)
		s.await("min_over_time("+at("present[1h]", back.Add(time.Second))+")", 1)
	})
}

func TestOldValueGetsNoFreshTimesBehindABackendThatIsDown(t *testing.T) {
	t.Parallel()
	s := startSite(t, push, heldLevel)
	s.send(`{"v": 1}`)
	s.awaitRepeats("level")

	// A repeat is the first to fail, so that the reading waits in the receiver.
	s.Stop()
	s.collector.WaitLog(exportFailed)
	s.publish(fromDevice("subject", `{"v": 2}`)...)
	s.collector.WaitMetric(2*(bystanders+1), "messages_received")
	changed := time.Now()
	testenv.Wait(t, "several hold intervals to pass", func() bool { return time.Since(changed) > 4*time.Second })
	s.start()

	s.awaitBystanders()
	s.awaitRepeats("level")
	s.await(at("level", changed.Add(time.Second)), 2)
	for _, sample := range s.samples("level") {
		assert.True(t, sample.Value == 2 || sample.Timestamp.Time().Before(changed.Add(time.Second)), "%s", sample)
	}
}

// The broker sends again, with the DUP flag, all that the receiver had read but not acknowledged.
func TestRedeliveryIsNoReset(t *testing.T) {
	t.Parallel()
	s := startSite(t, push, `items: [{name: energy, type: total}]`)
	s.send("50000")

	s.Stop()
	s.publish(fromDevice("subject", upTo(50001, 50010)...)...)
	s.collector.WaitLog(exportFailed)
	s.link.Cut()
	s.collector.WaitLogCount(2, testenv.Subscribed)
	s.start()

	s.send("50011")
	s.await(rise("energy_total"), 11)
	s.await("resets(energy_total[1h])", 0)
	s.awaitData("otelcol_receiver_mqtt2otel_messages_received > 72")
}

// Prometheus answers 500 to a name of which its translation leaves nothing, as it does when it is broken.
func TestANameThatPrometheusRefusesCostsOnlyItsMessage(t *testing.T) {
	t.Parallel()
	s := startSite(t, push, `items: [{flatten: data}]`)
	var payloads []string
	for i := range 200 {
		key := "level"
		if i%20 == 7 {
			key = "温度"
		}
		payloads = append(payloads, fmt.Sprintf(`{%q: %d}`, key, i))
	}
	s.send(payloads...)
	testenv.Wait(t, "190 readings", func() bool { return len(s.samples("level")) == 190 })
}

func TestCollectorStopsCleanly(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		s := startSite(t, r, heldLevel)
		s.send(`{"v": 1}`)
		s.collector.Stop()
	})
}
