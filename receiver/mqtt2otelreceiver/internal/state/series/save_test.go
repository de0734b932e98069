package series

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
)

// storage is a map, which also gives its records back in a random order.
type storage map[string][]byte

func (s storage) put(key string, record []byte) {
	s[key] = record
	if record == nil {
		delete(s, key)
	}
}

func (h *harness) records() storage {
	saved := storage{}
	h.All(saved.put)
	return saved
}

// restart replaces the store by one with the saved records, bound to the harness's items.
func (h *harness) restart(saved storage) {
	h.tb.Helper()
	h.newStore(h.settings)
	h.Changes(saved.put)
	for key, record := range saved {
		require.NoError(h.tb, h.Restore(key, record))
	}
	h.Bind(h.items, at(h.now))
}

func TestRestoringFromChangesAltersNoPoint(t *testing.T) {
	for seed := range uint64(20) {
		steady := startRandomHistory(t, seed)
		restarted := startRandomHistory(t, seed)
		saved := storage{}
		for i := range 300 {
			steady.step()
			restarted.step()
			require.ElementsMatch(t, steady.output(), restarted.output(), "seed %d, step %d", seed, i)
			restarted.Changes(saved.put)
			if i%3 == 0 {
				// Both lose the time since their last tick, so that an outage counts alike.
				steady.clock.lastTick = at(steady.now)
				restarted.restart(saved)
			}
		}
	}
}

func TestChangesAreOnlyWhatChanged(t *testing.T) {
	h := start(t, Settings{})
	level := h.item(Gauge, Options{Hold: time.Hour})
	h.floodKeys(level, "a", 100)
	changes := func() (written, removed int) {
		h.Changes(func(key string, record []byte) {
			if record == nil {
				removed++
			} else if strings.HasPrefix(key, seriesPrefix) {
				written++
			}
		})
		return written, removed
	}
	written, _ := changes()
	assert.Equal(t, 100, written)
	h.Changes(func(key string, _ []byte) { t.Errorf("%q has not changed", key) })

	h.put(level.of(2).keyed("a1"), level.null().keyed("a2"), level.null().keyed("a3"), level.of(2).keyed("a3"))
	written, removed := changes()
	assert.Equal(t, 2, written)
	assert.Equal(t, 1, removed)
}

func TestTopicKeepsItsLeadThroughARestart(t *testing.T) {
	h := start(t, Settings{})
	level := h.item(Gauge, Options{})
	h.send(level.of(1), level.of(1).keyed("own").stamped(-time.Second))
	h.restart(h.records())
	assert.Equal(t, lines{"2 1ms", "{own} 2 -999ms"}, h.send(level.of(2), level.of(2).keyed("own").stamped(-time.Second)))
}

func TestDamagedRecordCostsOnlyItself(t *testing.T) {
	h := start(t, Settings{})
	h.floodKeys(h.item(histogram, Options{Hold: time.Hour}), "a", 3)
	saved := h.records()
	h.newStore(h.settings)
	for key, sealed := range saved {
		if strings.Contains(key, "a1") {
			sealed[len(sealed)/2]++
			require.ErrorIs(t, h.Restore(key, sealed), record.ErrDamaged)
		} else {
			require.NoError(t, h.Restore(key, sealed))
		}
	}
	h.Bind(h.items, at(0))
	assert.EqualValues(t, 2, h.Len())
}

func TestTimeWithoutAReceiverIsNoSilence(t *testing.T) {
	for name, c := range map[string]struct {
		lost string
		zero time.Duration
	}{
		"the rest of the timeout":         {zero: time.Hour + 5*time.Second},
		"all of it, if the clock is lost": {lost: clockKey, zero: time.Hour + 20*time.Second},
	} {
		h := start(t, Settings{})
		h.send(h.item(presence, Options{Timeout: 20 * time.Second}).of(1))
		h.tickAt(15 * time.Second)
		saved := h.records()
		delete(saved, c.lost)
		h.now = time.Hour
		h.restart(saved)
		assert.Equal(t, lines{"1 1h0m0s"}, h.tickAt(time.Hour), name)
		assert.Empty(t, h.tickAt(c.zero-time.Second), name)
		assert.Equal(t, lines{"0 " + c.zero.String()}, h.tickAt(c.zero), name)
	}
}

func BenchmarkRestore(b *testing.B) {
	const count = 250_000
	h := start(b, Settings{Limit: count})
	r := h.item(total, Options{Hold: time.Hour}).of(1)
	for i := range count {
		device := fmt.Sprintf("device-%06d", i)
		require.NoError(b, h.deliver(h.arrival(device), r.keyed(device)))
		h.out.Take(nil)
	}
	saved := h.records()
	size := 0
	for key, sealed := range saved {
		size += len(key) + len(sealed)
	}
	for b.Loop() {
		h.newStore(h.settings)
		for key, sealed := range saved {
			if err := h.Restore(key, sealed); err != nil {
				b.Fatal(err)
			}
		}
		h.Bind(h.items, at(0))
	}
	require.EqualValues(b, count, h.Len())
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/count, "ns/series")
	b.ReportMetric(float64(size)/count, "B/record")
}
