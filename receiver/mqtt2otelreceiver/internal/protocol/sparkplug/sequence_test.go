package sparkplug

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
)

// sendAfter sends a message of the node g/n after a pause, with the time of its arrival.
func (p *plant) sendAfter(pause time.Duration, topic string, seq int, metrics ...string) Outcome {
	p.now = p.now.Add(pause)
	return p.send(topic, spb.Payload(p.now.UnixMilli(), seq%256, metrics...))
}

// runningPlant has a node that was born, and has then sent data at a steady pace up to the number last.
func runningPlant(t *testing.T, pace time.Duration, last int, adjust ...func(*Settings)) *plant {
	t.Helper()
	p := newPlant(t, adjust...)
	p.sendAfter(0, "g/NBIRTH/n", 0, spb.BdSeq(5), declare("temp", 1), declare("pressure", 2))
	for seq := 1; seq <= last; seq++ {
		p.sendAfter(pace, "g/NDATA/n", seq, report(1, 20))
	}
	assert.Equal(t, []string{"born g/n"}, p.took())
	return p
}

func TestWhichGapsAreAMissedBirth(t *testing.T) {
	for name, c := range map[string]struct {
		pace, silence time.Duration
		last, next    int
		isMissed      bool
	}{
		"born again in a short cut":         {time.Second, 5 * time.Second, 40, 3, true},
		"the same number with other data":   {time.Second, 5 * time.Second, 1, 1, true},
		"a recent number with other data":   {time.Second, 5 * time.Second, 5, 2, true},
		"after a burst that followed birth": {time.Millisecond, 2 * time.Second, 5, 2, true},
		"32 skipped":                        {time.Second, time.Second, 230, 7, false},
		"33 skipped":                        {time.Second, time.Second, 230, 8, true},
		"0 is not among the skipped":        {time.Second, time.Second, 5, 200, false},
		"0 is the number that came":         {time.Second, time.Second, 5, 0, false},
		"0 is the first that was skipped":   {time.Second, time.Second, 255, 40, true},
		"twice the pace":                    {time.Second, 50 * time.Second, 200, 45, false},
		"more than twice the pace":          {time.Second, 50 * time.Second, 200, 46, true},
		"a fast node":                       {10 * time.Millisecond, time.Second, 200, 45, false},
		"a long absence":                    {time.Second, time.Hour, 40, 3, false},
	} {
		p := runningPlant(t, c.pace, c.last)
		verdict := p.sendAfter(c.silence, "g/NDATA/n", c.next, report(1, 902)).Verdict
		if c.isMissed {
			assert.Equal(t, []string{"gap", "stale g/n", "no birth g/n"}, p.took(), name)
			assert.Equal(t, NoBirth, verdict, name)
		} else {
			assert.Equal(t, []string{"gap"}, p.took(), name)
			assert.Equal(t, Read, verdict, name)
		}
	}
}

func TestThePaceIsTheRecentOne(t *testing.T) {
	p := runningPlant(t, time.Minute, 100)
	for seq := 101; seq <= 456; seq++ {
		p.sendAfter(100*time.Millisecond, "g/NDATA/n", seq, report(1, 20))
	}
	p.sendAfter(10*time.Second, "g/NDATA/n", 556, report(1, 20))
	assert.Equal(t, []string{"gap"}, p.took())
}

func TestThePaceOfABacklogIsThatOfTheNodesClock(t *testing.T) {
	p := newPlant(t)
	start := p.now.UnixMilli()
	p.send("g/NBIRTH/n", spb.Payload(start, 0, declare("temp", 1)))
	for _, second := range []int{1, 2, 3, 200, 300} {
		assert.Equal(t, Read, p.send("g/NDATA/n", spb.Payload(start+1000*int64(second), second%256, report(1, 20))).Verdict)
	}
}

func TestRepeatedAndLateMessagesAreNoGap(t *testing.T) {
	for name, timeOf := range map[string]func(seq int) int64{
		"with times":    func(seq int) int64 { return 1773480400000 + 1000*int64(seq) },
		"with one time": func(int) int64 { return 1773480400000 },
		"with no time":  func(int) int64 { return 0 },
	} {
		p := newPlant(t)
		p.send("g/NBIRTH/n", spb.Payload(timeOf(0), 0, declare("temp", 1)))
		for _, seq := range []int{1, 2, 2, 1, 3, 5, 4, 4, 6} {
			assert.Equal(t, Read, p.send("g/NDATA/n", spb.Payload(timeOf(seq), seq, report(1, 20))).Verdict, name)
		}
		assert.Equal(t, []string{"born g/n", "gap"}, p.took(), "%s: only the 5 follows a gap", name)
	}
}

func TestANodeThatRestartsWithItsClockReset(t *testing.T) {
	p := runningPlant(t, time.Second, 40)
	assert.Equal(t, NoBirth, p.send("g/NDATA/n", spb.Payload(5000, 3, report(1, 902))).Verdict)
}

func TestAfterAMissedBirth(t *testing.T) {
	p := runningPlant(t, time.Second, 40)
	p.sendAfter(0, "g/DBIRTH/n/a", 41, declare("of a", 3))
	p.sendAfter(0, "g/DBIRTH/n/b", 42, declare("of b", 4))
	p.took()

	p.sendAfter(time.Second, "g/DBIRTH/n/b", 2, declare("of b", 3))
	assert.Equal(t, []string{"gap", "stale g/n", "stale g/n/a", "stale g/n/b", "no birth g/n/b", "born g/n/b"}, p.took())
	assert.Equal(t, NoBirth, p.sendAfter(0, "g/DDATA/n/a", 3, report(3, 1)).Verdict)
	assert.Equal(t, Read, p.sendAfter(0, "g/DDATA/n/b", 4, report(3, 1)).Verdict, "its own birth was not missed")
	assert.Equal(t, Outcome{Verdict: Read, Unknown: 1}, p.sendAfter(0, "g/NDATA/n", 5, report(2, 20), declare("pressure", 1)))
	assert.Equal(t, []string{`"pressure"`}, p.read("name"))
	assert.Empty(t, p.took(), "one warning is enough")
	assert.EqualValues(t, 1, p.Unborn())

	assert.Equal(t, Read, p.send("g/NDEATH/n", spb.BdSeq(6)).Verdict, "the missed birth may have had this bdSeq")
	p.sendAfter(0, "g/NBIRTH/n", 0, declare("pressure", 1))
	p.sendAfter(0, "g/NDATA/n", 1, report(1, 902))
	assert.Equal(t, []string{`"pressure" 902`}, p.read("name", "value"))
	assert.Zero(t, p.Unborn())
}

func TestNoBirthIsMissedWhereSomeDataIsNotSubscribedTo(t *testing.T) {
	p := runningPlant(t, time.Second, 40, func(s *Settings) { s.Subscribed = []string{"spBv1.0/g/+/n"} })
	assert.Equal(t, Read, p.sendAfter(time.Second, "g/NDATA/n", 3, report(1, 20)).Verdict)
	assert.Empty(t, p.took())
}

func TestDataAfterADeath(t *testing.T) {
	p := runningPlant(t, time.Second, 3)
	last := spb.Payload(p.now.UnixMilli(), 3, report(1, 20))
	p.send("g/NDEATH/n", spb.BdSeq(5))
	p.took()
	p.send("g/NDATA/n", last)
	p.sendRetained("g/NDATA/n", report(1, 20))
	assert.Empty(t, p.took(), "a repeated or retained message is no sign of life")

	assert.Equal(t, NoBirth, p.sendAfter(time.Second, "g/DDATA/n/a", 2, report(1, 20)).Verdict)
	assert.Equal(t, NoBirth, p.sendAfter(time.Second, "g/NDATA/n", 3, declare("temp", 1)).Verdict)
	assert.Equal(t, []string{"alive g/n", "no birth g/n/a"}, p.took())
	assert.True(t, p.Online(theNode))
	assert.False(t, p.Online(theDevice))

	p.send("g/NDEATH/n", spb.BdSeq(6))
	assert.Equal(t, []string{"died g/n"}, p.took())
}
