package sparkplug

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// heapGrowth returns the bytes that fill leaves on the heap.
func heapGrowth(p *plant, fill func()) int {
	inUse := func() int {
		var stats runtime.MemStats
		// The second collection empties the pools of the libraries.
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := inUse()
	fill()
	p.took()
	defer runtime.KeepAlive(p)
	return inUse() - before
}

func TestTheLimitIsOfRealMemory(t *testing.T) {
	const limit = 4 << 20
	small, large := declare("m", 1), tags(500)
	for name, c := range map[string]struct {
		topic, payload string
		count          int
	}{
		"large births":        {"g/NBIRTH/n%d", large, 150},
		"nodes":               {"g/NBIRTH/n%d", small, 12_000},
		"groups":              {"g%d/DBIRTH/n/d", small, 12_000},
		"devices of one node": {"g/DBIRTH/n/d%d", small, 12_000},
	} {
		p := newPlant(t, withMemory(limit))
		growth := heapGrowth(p, func() {
			for i := range c.count {
				p.send(fmt.Sprintf(c.topic, i), c.payload)
			}
		})
		assert.LessOrEqual(t, p.registry.size(), limit, name)
		assert.InEpsilon(t, p.registry.size(), growth, 0.25, name)
		assert.Less(t, growth, limit*21/20, name)
	}
}

func TestBirthsWithoutEndStayInTheNodesShare(t *testing.T) {
	const limit = 1 << 20
	p := bornPlant(t, withMemory(limit))
	before := p.registry.size()
	birth := tags(50)
	var last Outcome
	for i := range 500 {
		last = p.send(fmt.Sprint("g/DBIRTH/noisy/d", i), birth)
	}
	assert.ErrorIs(t, last.Err, value.ErrTooLarge)
	assert.ErrorContains(t, last.Err, "limits.sparkplug_memory")
	assert.InDelta(t, limit/4-4<<10, p.registry.size()-before, 4<<10)
	assert.NoError(t, p.send("g/DBIRTH/noisy/d0", birth).Err, "a birth has the room of the table that it replaces")
	assert.Len(t, p.names(), 3)
}

func TestWhoGivesWay(t *testing.T) {
	birth := tags(100)
	p := newPlant(t)
	for _, topic := range []string{
		"small/NBIRTH/oldest", "big/NBIRTH/talks", "big/NBIRTH/silent", "big/NBIRTH/3", "big/NBIRTH/4",
		"small/NBIRTH/dead",
	} {
		p.send(topic, birth+spb.BdSeq(1))
	}
	p.send("small/NDEATH/dead", spb.BdSeq(1))
	p.send("big/NDATA/talks", "")
	p.settings.Memory = p.registry.size()
	p.took()

	p.send("new/NBIRTH/n", birth)
	assert.Equal(t, []string{"born new/n", "forgotten big/silent"}, p.took())
	assert.NotContains(t, p.registry.nodes, Entity{Group: "small", Node: "dead"})

	for i := range 100 {
		p.send(fmt.Sprint("flood/NBIRTH/n", i), birth)
	}
	assert.True(t, p.Online(Entity{Group: "small", Node: "oldest"}))
}

func TestTheCountOfMemoryStaysRight(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	p := newPlant(t, withMemory(12<<10))
	payloads := []string{"", "\x12\x7f", spb.BdSeq(1), spb.BdSeq(2), tags(2), tags(12), tags(60)}
	for range 5000 {
		typ := append(nodeTypes[:3:3], deviceTypes...)[random.IntN(6)]
		topic := Entity{Group: fmt.Sprint(random.IntN(3)), Node: fmt.Sprint(random.IntN(4)), Device: fmt.Sprint(random.IntN(4))}.topic(typ)
		if random.IntN(10) == 0 {
			p.Lost(topic)
		} else {
			p.send(topic[len("spBv1.0/"):], payloads[random.IntN(len(payloads))])
		}

		total := (p.registry.living.Len() + p.registry.dead.Len()) * groupSize
		for _, n := range p.registry.nodes {
			size := bareSize(n.id) + n.mostDevices*deviceSize
			if n.table != nil {
				size += n.table.size()
			}
			if n.devices != nil {
				size += deviceMapSize
			}
			for name, table := range n.devices {
				size += len(name) + table.size()
			}
			require.LessOrEqual(t, size, p.settings.Memory/4)
			total += size
		}
		require.Equal(t, total, p.registry.size())
		require.LessOrEqual(t, total, p.settings.Memory)
	}
}

// BenchmarkPlantMemory reports what the tables of 1,000 nodes with 500 metrics each take.
func BenchmarkPlantMemory(b *testing.B) {
	birth := tags(500)
	for b.Loop() {
		p := newPlant(b)
		growth := heapGrowth(p, func() {
			for i := range 1000 {
				p.send(fmt.Sprint("plant/NBIRTH/gateway-", i), birth)
			}
		})
		require.Len(b, p.registry.nodes, 1000, "all fit in the default limit")
		b.ReportMetric(float64(p.registry.size())/(1<<20), "MiB-counted")
		b.ReportMetric(float64(growth)/(1<<20), "MiB-heap")
	}
}
