//go:build prometheus

package prometheus

import (
	"fmt"
	"testing"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

func TestRiseOfATotal(t *testing.T) {
	for name, c := range map[string]struct {
		keys     string
		payloads []string
		want     float64
	}{
		"a message sent twice": {"", []string{"50000", "50001", "50002", "50001", "50003"}, 3},
		"a reset":              {"", []string{"812.5", "0", "0.1", "0.2"}, 0.2},
		"a stray zero":         {"", []string{"8950.1", "8950.2", "0", "8950.3"}, 0.2},
		"a dip":                {"", []string{"412.5", "410.1", "410.2", "412.9"}, 0.4},
		"a leap":               {"", []string{"92.4", "92.4", "92.4", "68258.2", "92.5"}, 0.1},
		"no tolerance":         {"reset_tolerance: 0", []string{"100", "98", "99"}, 99},
		"a wrap":               {"wraps_at: 128", []string{"127", "2"}, 3},
		"a repeat and a wrap":  {"wraps_at: 128", []string{"125", "126", "127", "126", "2"}, 5},
	} {
		t.Run(name, func(t *testing.T) {
			eachRoute(t, func(t *testing.T, r route) {
				s := startSite(t, r, "items: [{name: energy, type: total, "+c.keys+"}]")
				s.sendInTurn(c.payloads...)
				s.await(rise("energy_total"), c.want)
			})
		})
	}
}

// A scrape cannot show this, since it sees only the newest point.
func TestLoneEventShowsInIncrease(t *testing.T) {
	t.Parallel()
	s := startSite(t, push, `items: [
          {name: alarms, type: counter, hold: 1h, hold_interval: 1s},
          {name: sizes, type: histogram, buckets: [10], hold: 1h, hold_interval: 1s}]`)
	s.send("7")
	s.awaitRepeats("alarms_total")
	s.await("round(increase(alarms_total[5m]))", 1)
	s.await("round(increase(sizes_count[5m]))", 1)
	s.await(rise("sizes_sum"), 7)
	s.await(rise(`sizes_bucket{le="10"}`), 1)
}

func TestCounterWithoutHoldRisesByEachEventAcrossReloads(t *testing.T) {
	t.Parallel()
	s := startSite(t, push, `items: [{name: alarms, type: counter}, {name: sizes, type: histogram, buckets: [10]}]`)
	for events := 1; events <= 3; events++ {
		s.send("7")
		s.await(rise("alarms_total"), float64(events))
		s.await(rise("sizes_sum"), float64(7*events))
		s.collector.Reload()
	}
}

func TestLoneEventShowsInTheQueryForAScrape(t *testing.T) {
	t.Parallel()
	s := startSite(t, scrape, `items: [{name: alarms, type: counter, hold: 1h}]`)
	s.send("7")
	s.await("(alarms_total unless alarms_total offset 1h) or increase(alarms_total[1h])", 1)
}

func TestHeldTotalDoesNotOpenWithZero(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		s := startSite(t, r, `items: [{name: energy, type: total, hold: 1h}]`)
		s.sendInTurn("50000", "50002")
		s.await(rise("energy_total"), 2)
	})
}

func TestMeanOfNegativeObservations(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		s := startSite(t, r, `items: [{name: rssi, type: histogram, buckets: [-90, -70], hold: 1h}]`)
		s.send("-50")
		s.await("rssi_sum", -50)
		stored := s.samples("rssi_sum")
		before := stored[len(stored)-1].Timestamp.Time()
		s.sendInTurn("-80", "-100")
		s.await("rssi_sum", -230)
		s.await(fmt.Sprintf("(rssi_sum - %s) / (rssi_count - %s)", at("rssi_sum", before), at("rssi_count", before)), -90)
	})
}

func TestState(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		s := startSite(t, r, `decode: {format: text}, items: [{name: mode, type: state, states: [idle, Heat], hold: 1h}]`)
		s.send("idle")
		s.awaitBy("state", "mode", map[string]float64{"idle": 1, "Heat": 0})
		s.send("HEAT")
		s.awaitBy("state", "mode", map[string]float64{"idle": 0, "Heat": 1})
		s.send("defrost")
		s.awaitBy("state", "mode", map[string]float64{"idle": 0, "Heat": 0})
		s.await(`otelcol_receiver_mqtt2otel_skipped{reason="unknown_state"}`, 1)
		s.send("")
		s.awaitEnd("mode")
	})
}

func TestInfo(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		s := startSite(t, r, `items: [
          {name: power, value: 'data["power"]'},
          {name: firmware.info, type: info, hold: 1h, attributes: [{key: version, value: 'data["version"]'}]}]`)
		const joined = "power * on (device) group_left (version) firmware_info"
		s.sendMessages(fromDevice("other", `{"power": 5, "version": "v0"}`)...)
		s.send(`{"power": 40, "version": "v1"}`)
		s.awaitBy("version", joined, map[string]float64{"v0": 5, "v1": 40})
		s.send(`{"power": 41, "version": "v2"}`)
		s.awaitBy("version", joined, map[string]float64{"v0": 5, "v2": 41})
		s.send(`{"power": 42, "version": "v1"}`, `{"power": 43, "version": "v2"}`, `{"power": 44, "version": "v1"}`)
		s.awaitBy("version", joined, map[string]float64{"v0": 5, "v1": 44})
	})
}

func TestPresence(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		s := startSite(t, r, `items: [{name: present, type: presence, timeout: 3s}]`)
		s.send("not even JSON")
		s.await("max_over_time(present[1h])", 1)
		s.await("present", 0)
		s.send("{}")
		s.await("changes(present[1h]) >= bool 2", 1)
		s.send("")
		s.awaitEnd("present")
	})
}

func TestHeldSeriesEnds(t *testing.T) {
	for name, c := range map[string]struct {
		hold     string
		payloads []string
	}{
		"by age":              {"3s", nil},
		"at a null":           {"1h", []string{`{"v": null}`}},
		"at an empty payload": {"1h", []string{""}},
	} {
		t.Run(name, func(t *testing.T) {
			eachRoute(t, func(t *testing.T, r route) {
				s := startSite(t, r, `items: [{name: level, value: 'data["v"]', hold_interval: 1s, hold: `+c.hold+`}]`)
				s.send(`{"v": 1}`)
				s.await("max_over_time(level[1h])", 1)
				s.send(c.payloads...)
				s.awaitEnd("level")
			})
		})
	}
}

func TestHeldSeriesOutlastsFailures(t *testing.T) {
	t.Parallel()
	s := startSite(t, push, `error_handling: {blocked_topic_limit: 1, retry_after: 0}, `+heldLevel)
	s.send(`{"v": 1}`, `{"v": "E04"}`, `{"v`)
	s.sendMessages(append(fromDevice("a", "{"), fromDevice("b", "{")...)...)
	s.awaitRepeats("level")
	s.await("level", 1)
}

func TestFloodOfSeriesSparesAnOldOne(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		s := startSite(t, r, `for_each: data, attributes: [{key: key, value: element.key}], items: [{name: level, hold: 1h}]`)
		s.send(`{"old": 1}`)
		var flood []message.Message
		for key := range 500 {
			flood = append(flood, fromDevice("flood", fmt.Sprintf(`{"%d": 1}`, key))...)
		}
		s.sendMessages(flood...)
		s.sendMessages(fromDevice("newcomer", `{"new": 3}`)...)
		s.send(`{"old": 2}`)
		s.awaitBy("key", `level{device!="flood"}`, map[string]float64{"old": 2, "new": 3})
		s.await("count(level)", 200)
	})
}

func TestResourceAttributesTellDevicesApart(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		s := startSite(t, r, `resource_attributes: [{key: site, value: 'data["site"]'}], items: [{name: level, value: 'data["v"]'}]`)
		s.send(`{"site": "north", "v": 1}`, `{"site": "south", "v": 2}`)
		s.awaitBy("site", "level", map[string]float64{"north": 1, "south": 2})
	})
}
