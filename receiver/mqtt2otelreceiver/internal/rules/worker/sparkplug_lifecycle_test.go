package worker

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
)

func TestSparkplugNodeFromBirthToDeath(t *testing.T) {
	p := startPlant(t, plantRule(""))
	p.withTimes = true
	assert.Equal(t, lines{"online 1 ..1s", "volts 1 V ..-9s"},
		p.publish("g/NBIRTH/n", spb.BdSeq(5), declare("volts", 1, 1, inUnit("V"), at(-9))))
	assert.Equal(t, lines{"amps@d 2 ..2s", "online@d 1 ..2s"}, p.publish("g/DBIRTH/n/d", declare("amps", 1, 2)))
	assert.Equal(t, lines{"volts 3 V ..3s"}, p.publish("g/NDATA/n", report(1, 3)))
	assert.Empty(t, p.publish("g/NDEATH/n", spb.BdSeq(4)), "the will of an earlier connection")
	assert.Equal(t, lines{"amps@d 4 ..5s"}, p.publish("g/DDATA/n/d", report(1, 4)))

	will := spb.Varint(1, uint64(epoch.UnixMilli())) + spb.BdSeq(5)
	assert.Equal(t, lines{"amps@d ended ..6s", "online 0 ..6s", "online@d 0 ..6s", "volts ended V ..6s"},
		p.deliver(message.Message{Topic: "g/NDEATH/n", Payload: will}), "a will's own time is from before the birth")
	assert.Equal(t, lines{"online 1 ..7s"}, p.publish("g/DDATA/n/d", declare("amps", 1, 5)), "the node is back, but its births were missed")
	assert.Equal(t, counts{"skipped r/no_birth": 1, "skipped r/no_reading": 1, "skipped r/no_elements": 1}, p.counts())
}

func TestSparkplugDeviceDeath(t *testing.T) {
	p := startPlant(t, plantRule(""))
	p.bear()
	assert.Equal(t, lines{"amps@d ended", "online@d 0"}, p.publish("g/DDEATH/n/d"))
	assert.Equal(t, lines{"online 1", "online@d 0", "volts 1"}, p.wait(30*time.Second))
	assert.Equal(t, lines{"amps@d 7", "online@d 1"}, p.publish("g/DBIRTH/n/d", declare("amps", 1, 7)))
}

func TestSparkplugHoldsDoNotAgeWhileOnline(t *testing.T) {
	p := startPlant(t, plantRule(""))
	p.bear()
	all := lines{"amps@d 2", "online 1", "online@d 1", "volts 1"}
	assert.Empty(t, p.wait(28*time.Second))
	assert.Equal(t, all, p.wait(2*time.Second))
	assert.Equal(t, all, p.wait(1000*time.Hour))

	p.publish("g/NDEATH/n", spb.BdSeq(5))
	assert.Equal(t, lines{"online 0", "online@d 0"}, p.wait(24*time.Hour-time.Second))
	assert.Equal(t, lines{"online ended", "online@d ended"}, p.wait(time.Second))
	assert.Zero(t, p.state.Series.Len())
}

func TestSparkplugRetainedBirthIsNoSignOfLife(t *testing.T) {
	p := startPlant(t, plantRule(""))
	retained := message.Message{Topic: "g/NBIRTH/n", Payload: declare("volts", 1, 1), Retained: true}
	assert.Equal(t, lines{"volts 1"}, p.deliver(retained))
	assert.Equal(t, lines{"volts ended"}, p.wait(24*time.Hour))
}

func TestSparkplugDataAfterARetainedBirthIsASignOfLife(t *testing.T) {
	p := startPlant(t, plantRule(""))
	p.deliver(message.Message{Topic: "g/NBIRTH/n", Payload: declare("volts", 1, 1) + declare("steady", 2, 5), Retained: true})
	assert.Equal(t, lines{"online 1", "volts 2"}, p.publish("g/NDATA/n", report(1, 2)))
	assert.Equal(t, lines{"online 1", "steady 5", "volts 2"}, p.wait(48*time.Hour))
}

func TestSparkplugRetainedBirthAtAReconnectChangesNothing(t *testing.T) {
	p := startPlant(t, plantRule(""))
	birth := message.Message{Topic: "g/NBIRTH/n", Payload: declare("volts", 1, 1)}
	p.deliver(birth)
	p.publish("g/DBIRTH/n/d", declare("amps", 1, 2))
	p.publish("g/NDATA/n", report(1, 3))
	birth.Retained = true
	p.deliver(birth)
	assert.Equal(t, lines{"amps@d 2", "online 1", "online@d 1", "volts 3"}, p.wait(48*time.Hour))
}

func TestSparkplugNewBirth(t *testing.T) {
	p := startPlant(t, plantRule(""))
	p.publish("g/NBIRTH/n", declare("kept", 1, 1), declare("gone", 2, 2), declare("scaled", 3, 3, inUnit("V")), declare("voided", 4, 4))
	assert.Equal(t, lines{"gone ended", "kept 5", "online 1", "scaled 6 mV", "scaled ended V", "voided ended"},
		p.publish("g/NBIRTH/n", declare("kept", 2, 5), declare("scaled", 1, 6, inUnit("mV")), declare("voided", 4, 0, spb.Null())))
	assert.Equal(t, lines{"kept 7"}, p.publish("g/NDATA/n", report(2, 7), report(3, 8)))
	assert.Equal(t, lines{"kept 7", "online 1", "scaled 6 mV"}, p.wait(time.Minute))
	assert.Equal(t, counts{"skipped r/unknown_metric": 1, "skipped r/no_reading": 1}, p.counts())
}

func TestSparkplugDevicesAfterTheirNodesNewBirth(t *testing.T) {
	for name, c := range map[string]struct {
		bornAgain bool
		want      lines
	}{
		"born again":     {true, lines{"amps@d 3", "online 1", "online@d 1"}},
		"not born again": {false, lines{"amps@d ended", "online 1", "online@d 0"}},
	} {
		p := startPlant(t, plantRule(""))
		p.bear()
		assert.Equal(t, lines{"online 1", "volts ended"}, p.publish("g/NBIRTH/n", spb.BdSeq(6)), "the device does not flap")
		assert.Empty(t, p.publish("g/DDATA/n/d", report(1, 9)))
		if c.bornAgain {
			p.publish("g/DBIRTH/n/d", declare("amps", 1, 3))
		}
		assert.Equal(t, c.want, p.wait(30*time.Second), name)
		assert.Equal(t, c.bornAgain, len(p.wait(24*time.Hour)) == 3, name)
		assert.Equal(t, c.bornAgain, len(p.wait(time.Minute)) == 3, name)
	}
}

func TestSparkplugDeathEndsADeviceThatWasNotBornAgainYet(t *testing.T) {
	p := startPlant(t, plantRule(""))
	p.bear()
	p.publish("g/NBIRTH/n", spb.BdSeq(6))
	all := append(p.publish("g/NDEATH/n", spb.BdSeq(6)), p.wait(30*time.Second)...)
	assert.Subset(t, all, lines{"amps@d ended", "online 0", "online@d 0"})
	assert.NotContains(t, all, "amps@d 2")
}

func TestSparkplugDeviceNeedsNoNodeBirth(t *testing.T) {
	p := startPlant(t, plantRule(""))
	assert.Equal(t, lines{"amps@d 2", "online@d 1"}, p.publish("g/DBIRTH/n/d", declare("amps", 1, 2)))
	assert.Equal(t, lines{"amps@d 3"}, p.publish("g/DDATA/n/d", report(1, 3)))
	assert.Equal(t, lines{"amps@d ended", "online 0", "online@d 0"}, p.publish("g/NDEATH/n", spb.BdSeq(9)))
}

func TestSparkplugBirthThatDoesNotDecode(t *testing.T) {
	p := startPlant(t, plantRule(""))
	p.bear()
	all := p.publish("g/NBIRTH/n", tornPayload)
	assert.Empty(t, p.publish("g/NDATA/n", report(1, 3)))
	assert.Empty(t, p.publish("g/DDATA/n/d", report(1, 3)))
	assert.Subset(t, p.counts(), counts{"failures r//decode": 1, "skipped r/no_birth": 2})
	assert.Subset(t, append(all, p.wait(time.Minute)...), lines{"amps@d ended", "volts ended"},
		"values that can no longer change are not repeated")
}

func TestSparkplugNullAndBadQualityEndAHold(t *testing.T) {
	for _, mark := range []string{spb.Null(), spb.Properties(spb.Quality(0))} {
		p := startPlant(t, plantRule(""))
		p.bear()
		assert.Equal(t, lines{"volts ended"}, p.publish("g/NDATA/n", report(1, 3, mark)))
		assert.NotContains(t, p.wait(time.Minute), "volts 1")
		assert.Equal(t, lines{"volts 4"}, p.publish("g/NDATA/n", report(1, 4)))
		assert.Equal(t, counts{"skipped r/no_reading": 1}, p.counts())
	}
}

func TestSparkplugBackfill(t *testing.T) {
	p := startPlant(t, plantRule(""))
	p.withTimes = true
	p.publish("g/NBIRTH/n", declare("held", 1, 1, at(-100)), declare("void", 2, 0, spb.Null()))
	assert.Equal(t, lines{"held 2 ..-10m0s", "held 3 ..-50s", "void 4 ..-50s"}, p.publish("g/NDATA/n",
		report(1, 2, spb.Historical(), at(-600)), report(1, 3, spb.Historical(), at(-50)), report(2, 4, spb.Historical(), at(-50)),
		report(1, 0, spb.Historical(), at(-40), spb.Null())))
	assert.Equal(t, lines{"held 1 ..32s", "online 1 ..32s"}, p.wait(30*time.Second))
}

func TestSparkplugBirthsAndDeathsAreReadForRulesThatDoNotSeeThem(t *testing.T) {
	p := startPlant(t, `metrics: [{name: r, topics: ["spBv1.0/g/DDATA/n/d"], decode: {format: sparkplug_b}}]`)
	assert.Equal(t, lines{"online 1", "online@d 1"}, p.bear())
	assert.Empty(t, p.publish("g/DBIRTH/n/other", declare("amps", 1, 2)))
	assert.Equal(t, lines{"amps@d 3"}, p.publish("g/DDATA/n/d", report(1, 3)))
	assert.Equal(t, lines{"online 1", "online@d 1"}, p.bear())
	assert.Contains(t, p.wait(time.Minute), "amps@d 3", "the metric was born again")

	assert.Contains(t, p.publish("g/DBIRTH/n/d", declare("amps", 1, 0, inUnit("mA"))), "amps@d ended", "its unit has changed")
	p.publish("g/DDATA/n/d", report(1, 4))
	assert.Contains(t, p.publish("g/DBIRTH/n/d", declare("other", 1, 0)), "amps@d ended mA", "it was not born again")
	p.publish("g/DDATA/n/d", report(1, 4))
	assert.Equal(t, lines{"online 0", "online@d 0", "other@d ended"}, p.publish("g/NDEATH/n", spb.BdSeq(5)))
}

func TestSparkplugBirthThatNoRuleReadsStillReportsItsFailure(t *testing.T) {
	p := startPlant(t, `metrics: [{name: r, topics: ["spBv1.0/g/NDATA/+"], decode: {format: sparkplug_b}}]`)
	p.publish("g/NBIRTH/n", tornPayload)
	p.publish("other/NBIRTH/n", tornPayload)
	assert.Equal(t, counts{"failures r//decode": 1}, p.counts())
}

func TestSparkplugBirthWithAnOldReadingEndsNoHold(t *testing.T) {
	for _, old := range []string{at(-60), spb.Historical()} {
		p := startPlant(t, plantRule(""))
		p.publish("g/NBIRTH/n", declare("volts", 1, 1))
		assert.Equal(t, lines{"online 1", "volts 9"}, p.publish("g/NBIRTH/n", declare("volts", 1, 9, old)))
		assert.Equal(t, lines{"online 1", "volts 1"}, p.wait(time.Minute))
	}
}

func TestSparkplugBirthsAreReadOnABlockedTopic(t *testing.T) {
	p := startPlant(t, plantRule(""))
	p.publish("g/NBIRTH/n", tornPayload)
	assert.Contains(t, p.publish("g/NBIRTH/n", declare("volts", 1, 1)), "online 1")
	assert.Equal(t, lines{"volts 2"}, p.publish("g/NDATA/n", report(1, 2)))
	assert.Equal(t, lines{"online 0", "volts ended"}, p.publish("g/NDEATH/n"))
}

func TestSparkplugTornDataCostsOnlyItself(t *testing.T) {
	p := startPlant(t, plantRule(""))
	p.bear()
	assert.Empty(t, p.publish("g/NDATA/n", tornPayload))
	assert.Equal(t, lines{"volts 2"}, p.publish("g/NDATA/n", report(1, 2)))
	assert.Equal(t, lines{"amps@d 2", "online 1", "online@d 1", "volts 2"}, p.wait(30*time.Second))
}
