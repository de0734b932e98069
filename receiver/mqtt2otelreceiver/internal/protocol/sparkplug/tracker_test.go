package sparkplug

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
)

var (
	theNode   = Entity{Group: "g", Node: "n"}
	theDevice = Entity{Group: "g", Node: "n", Device: "a"}
)

// bornPlant has a node with bdSeq 5 and the devices a and b. Each has the alias 1.
func bornPlant(t *testing.T, adjust ...func(*Settings)) *plant {
	t.Helper()
	p := newPlant(t, adjust...)
	p.send("g/NBIRTH/n", declare("of node", 1)+spb.BdSeq(5))
	p.send("g/DBIRTH/n/b", declare("of b", 1))
	p.send("g/DBIRTH/n/a", declare("of a", 1))
	assert.Equal(t, []string{"born g/n", "born g/n/b", "born g/n/a"}, p.took())
	return p
}

// names returns what the alias 1 stands for in the node and in each device, where there is a table.
func (p *plant) names() []string {
	var names []string
	for _, topic := range []string{"g/NDATA/n", "g/DDATA/n/a", "g/DDATA/n/b"} {
		if p.send(topic, report(1, 0)).Verdict == Read {
			names = append(names, p.read("name")...)
		}
	}
	return names
}

func TestBirthsAndDeaths(t *testing.T) {
	const node, a, b = `"of node"`, `"of a"`, `"of b"`
	allDie := []string{"died g/n", "died g/n/a", "died g/n/b"}
	allForgotten := []string{"forgotten g/n", "forgotten g/n/a", "forgotten g/n/b"}
	for name, c := range map[string]struct {
		topic, payload string
		verdict        Verdict
		effects, names []string
	}{
		"a node's birth": {
			"g/NBIRTH/n", declare("new", 1), Read,
			[]string{"born g/n", "orphaned g/n/a", "orphaned g/n/b"},
			[]string{`"new"`},
		},
		"a device's birth":         {"g/DBIRTH/n/a", declare("new", 1), Read, []string{"born g/n/a"}, []string{node, `"new"`, b}},
		"a namesake's birth":       {"h/NBIRTH/n", declare("new", 1), Read, []string{"born h/n"}, []string{node, a, b}},
		"a node's torn birth":      {"g/NBIRTH/n", "\x12\x7f", Read, allForgotten, nil},
		"a device's torn birth":    {"g/DBIRTH/n/a", "\x12\x7f", Read, []string{"forgotten g/n/a"}, []string{node, b}},
		"an empty birth":           {"g/DBIRTH/n/a", "", Read, []string{"forgotten g/n/a"}, []string{node, b}},
		"torn data":                {"g/NDATA/n", "\x12\x7f", Read, nil, []string{node, a, b}},
		"a node's death":           {"g/NDEATH/n", spb.BdSeq(5), Read, allDie, nil},
		"a death without bdSeq":    {"g/NDEATH/n", "", Read, allDie, nil},
		"an earlier session's":     {"g/NDEATH/n", spb.BdSeq(4), Ignore, nil, []string{node, a, b}},
		"a device's death":         {"g/DDEATH/n/a", "", Read, []string{"died g/n/a"}, []string{node, b}},
		"an unknown node's death":  {"g/NDEATH/m", spb.BdSeq(1), Read, []string{"died g/m"}, []string{node, a, b}},
		"an unknown device's data": {"g/DDATA/n/c", declare("named", 1), NoBirth, []string{"no birth g/n/c"}, []string{node, a, b}},
	} {
		t.Run(name, func(t *testing.T) {
			p := bornPlant(t)
			assert.Equal(t, c.verdict, p.send(c.topic, c.payload).Verdict)
			assert.Equal(t, c.effects, p.took())
			assert.Equal(t, c.names, p.names())
		})
	}

	for topic, c := range map[string]struct{ effects, names []string }{
		"":                     {allForgotten, nil},
		"spBv1.0/g/NBIRTH/n":   {allForgotten, nil},
		"spBv1.0/g/NDEATH/n":   {allForgotten, nil},
		"spBv1.0/g/DBIRTH/n/a": {[]string{"forgotten g/n/a"}, []string{node, b}},
		"spBv1.0/g/NDATA/n":    {nil, []string{node, a, b}},
		"spBv1.0/g/NBIRTH/m":   {nil, []string{node, a, b}},
	} {
		t.Run("lost "+topic, func(t *testing.T) {
			p := bornPlant(t)
			p.Lost(topic)
			assert.Equal(t, c.effects, p.took())
			assert.Equal(t, c.names, p.names())
		})
	}
}

func TestSessionsOfADeadNode(t *testing.T) {
	p := bornPlant(t)
	assert.True(t, p.Online(theDevice))
	p.send("g/NDEATH/n", spb.BdSeq(5))
	assert.False(t, p.Online(theNode) || p.Online(theDevice))
	assert.Equal(t, Ignore, p.send("g/NDEATH/n", spb.BdSeq(4)).Verdict)

	// The NBIRTH of the next session never arrives, so its bdSeq is not known.
	p.send("g/DBIRTH/n/a", declare("of a", 1))
	assert.Equal(t, []string{`"of a"`}, p.names())
	p.took()
	p.send("g/NDEATH/n", spb.BdSeq(6))
	assert.Equal(t, []string{"died g/n", "died g/n/a"}, p.took())
}

func TestRetainedBirths(t *testing.T) {
	p := bornPlant(t)
	assert.Equal(t, Ignore, p.sendRetained("g/NBIRTH/n", declare("of node", 1)+spb.BdSeq(5)).Verdict)
	assert.Empty(t, p.took(), "the broker repeats a birth after a reconnect")
	assert.True(t, p.Online(theNode) && p.Online(theDevice))

	p.sendRetained("g/DBIRTH/n/a", declare("other", 1))
	assert.Equal(t, []string{"retained g/n/a"}, p.took())
	assert.False(t, p.Online(theDevice))
	assert.Contains(t, p.names(), `"other"`)
}

func TestGaps(t *testing.T) {
	gaps := func(p *plant) (after []int) {
		for i, m := range []struct {
			topic string
			seq   int
		}{
			{"g/NBIRTH/n", 253},
			{"g/DBIRTH/n/a", 254},
			{"g/DDATA/n/unborn", 255},
			{"g/NDATA/n", 0},
			{"g/DDEATH/n/a", 1},
			{"g/NDATA/n", 3},
			{"g/NDATA/n", 4},
			{"g/NBIRTH/n", 0},
			{"g/DBIRTH/n/a", 2},
			{"g/NDEATH/n", 9},
			{"g/NDATA/n", 77},
		} {
			p.send(m.topic, spb.Payload(1, m.seq, declare("m", 1)))
			for _, effect := range p.took() {
				if effect == "gap" {
					after = append(after, i)
				}
			}
		}
		return after
	}
	assert.Equal(t, []int{5, 8}, gaps(newPlant(t)))
	assert.Equal(t, []int{5, 8}, gaps(newPlant(t, func(s *Settings) { s.Wanted = []string{"spBv1.0/g/DDATA/n/a"} })),
		"messages that no rule wants take numbers too")
	assert.Empty(t, gaps(newPlant(t, func(s *Settings) { s.Subscribed = []string{"spBv1.0/g/+/n", "spBv1.0/g/+/n/a"} })),
		"other devices may take the numbers")
}

func TestOnlyAWarningByDefault(t *testing.T) {
	p := newPlant(t)
	for _, topic := range []string{"g/NDATA/n", "g/DDATA/n/a", "g/NDATA/m", "g/NDATA/n"} {
		p.send(topic, report(1, 0))
	}
	p.send("g/NBIRTH/n", spb.Payload(1, 0))
	p.send("g/NDATA/n", spb.Payload(1, 5, report(1, 0)))
	assert.Equal(t, []string{"no birth g/n", "no birth g/m", "born g/n", "gap"}, p.took())
}

func TestRebirthRequests(t *testing.T) {
	const request = "publish spBv1.0/g/NCMD/n"
	p := newPlant(t, withRebirth, func(s *Settings) { s.Wanted = []string{"spBv1.0/g/#"} })
	p.send("g/DDATA/n/a", report(1, 0))
	assert.Equal(t, []string{request}, p.took())
	assert.Equal(t, spb.Varint(1, 1773480400000)+spb.Metric(spb.Name("Node Control/Rebirth"), spb.Type(spb.Boolean),
		spb.BooleanValue(true)), string(p.published))

	p.now = p.now.Add(time.Minute - time.Millisecond)
	p.send("g/NBIRTH/n", spb.Payload(1, 0, declare("m", 1)))
	p.send("g/NDATA/n", spb.Payload(1, 1, report(2, 0)))
	assert.Equal(t, []string{"born g/n"}, p.took(), "a birth does not restart the interval")

	p.now = p.now.Add(time.Millisecond)
	p.send("g/NDATA/n", spb.Payload(1, 2, report(2, 0)))
	assert.Equal(t, []string{request}, p.took(), "after an unknown metric")

	p.now = p.now.Add(time.Minute)
	p.send("g/NDATA/n", spb.Payload(1, 3, report(1, 0)))
	p.send("g/NDATA/n", spb.Payload(1, 5, report(1, 0)))
	assert.Equal(t, []string{"gap", request}, p.took())

	assert.Equal(t, Ignore, p.send("other/NDATA/n", report(1, 0)).Verdict)
	assert.Empty(t, p.took(), "a node that no rule covers is never asked")
}

func TestRequestsWaitForTheirTurn(t *testing.T) {
	p := newPlant(t, withRebirth)
	var want []string
	for i := range 200 {
		p.send(fmt.Sprint("g/NDATA/n", i), "")
		p.send(fmt.Sprint("g/NDATA/n", i), "")
		if i != 50 && i != 51 {
			want = append(want, fmt.Sprint("publish spBv1.0/g/NCMD/n", i))
		}
	}
	asked := p.took()
	p.send("g/NBIRTH/n50", declare("m", 1))
	p.send("g/NDEATH/n51", "")
	p.took()
	for halves := 1; halves < 40; halves++ {
		assert.Len(t, asked, 10*((halves+1)/2))
		p.now = p.now.Add(time.Second / 2)
		p.SendRequests(p.now)
		asked = append(asked, p.took()...)
		if len(asked) == len(want) {
			break
		}
	}
	assert.Equal(t, want, asked, "each node is asked once, but for one that was born or has died meanwhile")
}
