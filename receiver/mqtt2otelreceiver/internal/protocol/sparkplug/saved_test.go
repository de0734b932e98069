package sparkplug

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
)

type records map[string][]byte

func (r records) put(key string, record []byte) {
	r[key] = record
	if record == nil {
		delete(r, key)
	}
}

func (p *plant) all() records {
	all := records{}
	p.All(all.put)
	return all
}

// restarted returns a new plant with the records, which it restores in no particular order.
func (p *plant) restarted(saved records, adjust ...func(*Settings)) *plant {
	next := newPlant(p.tb, adjust...)
	next.now = p.now
	for key, record := range saved {
		require.NoError(p.tb, next.Restore(key, record))
	}
	require.Empty(p.tb, next.took())
	return next
}

func TestRestartsChangeNoOutput(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	types := []MessageType{
		NodeBirth, NodeDeath, DeviceBirth, DeviceBirth, DeviceDeath, NodeData, NodeData, DeviceData, DeviceData,
		DeviceData,
	}
	steady := newPlant(t)
	restarting := newPlant(t)
	storage := records{}
	next := map[string]int{}
	for step := range 3000 {
		id := Entity{Group: "g", Node: fmt.Sprint(random.IntN(2)), Device: fmt.Sprint(random.IntN(2))}
		parsed, _ := ParseTopic(id.topic(types[random.IntN(len(types))]))
		topic := id.topic(parsed.Type)[len("spBv1.0/"):]
		metrics := report(1, uint32(step))
		if parsed.IsBirth() {
			metrics = declare(fmt.Sprint("m", step), 1)
		}
		if random.IntN(8) == 0 {
			next[id.Node] = random.IntN(256)
		}
		payload := spb.Payload(steady.now.UnixMilli(), next[id.Node]%256, metrics, spb.BdSeq(uint64(random.IntN(2))))
		next[id.Node]++
		send := (*plant).send
		if parsed.IsBirth() && random.IntN(3) == 0 {
			send = (*plant).sendCertificate
		}

		var results [2][]any
		for i, p := range []*plant{steady, restarting} {
			// A warning is repeated after a restart, as every log line is.
			clear(p.unborn)
			results[i] = []any{send(p, topic, payload), p.read("name", "value"), p.took(), p.Online(parsed.Entity())}
			p.now = p.now.Add(time.Second)
		}
		require.Equal(t, results[0], results[1], "step %d", step)

		if random.IntN(4) == 0 {
			restarting.Changes(storage.put)
			require.Equal(t, steady.all(), storage, "step %d", step)
			if random.IntN(2) == 0 {
				restarting = restarting.restarted(storage)
			}
		}
	}
}

func TestABirthThatWasMissedDuringARestart(t *testing.T) {
	p := runningPlant(t, time.Second, 40)
	p = p.restarted(p.all())
	assert.Equal(t, NoBirth, p.sendAfter(5*time.Second, "g/NDATA/n", 3, report(1, 902)).Verdict)
}

func TestDataChangesOnlyTheNodesRecord(t *testing.T) {
	p := runningPlant(t, time.Second, 1)
	p.Changes(records{}.put)
	p.sendAfter(time.Second, "g/NDATA/n", 2, report(1, 20))
	changed := records{}
	p.Changes(changed.put)
	assert.Len(t, changed, 1)
	assert.Len(t, changed["node/g/n/"], 220, "the layout is stored, so it must not change")
}

func TestADamagedRecordCostsOnlyItself(t *testing.T) {
	saved := bornPlant(t).all()
	birth := saved["birth/g/n/a"]
	assert.Equal(t, "\x01\x00"+declare("of a", 1), string(birth), "two flags and the payload as it was sent")
	delete(saved, "birth/g/n/a")
	p := newPlant(t).restarted(saved)
	for key, record := range (records{
		"birth/g/n/a": birth[:len(birth)-1], "birth/g/n/b": {1}, "node/g/n/": {1}, "other/g/n/": birth,
		"": birth,
	}) {
		assert.Error(t, p.Restore(key, record), key)
	}
	assert.Equal(t, []string{`"of node"`, `"of b"`}, p.names())
}

func TestRecordsThatNoRuleNeedsAreDropped(t *testing.T) {
	saved := bornPlant(t).all()
	p := newPlant(t).restarted(maps.Clone(saved), func(s *Settings) { s.Wanted = []string{"spBv1.0/other/#"} })
	p.Changes(saved.put)
	assert.Empty(t, saved)
}

func TestTheJournalIsBoundedIfNothingIsSaved(t *testing.T) {
	p := newPlant(t, withMemory(64<<10))
	for i := range 2000 {
		p.send(fmt.Sprint("g/NBIRTH/n", i), declare("m", 1))
	}
	assert.Len(t, p.registry.journal.changed, 2*len(p.registry.nodes))
}
