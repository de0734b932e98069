package persist

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
)

const rules = `
metrics:
  - {name: door, topics: ["door/{device}"], items: [{name: open, hold: 1h}]}
  - {name: meter, topics: [meter], items: [{name: energy, type: total}]}
  - {name: button, topics: [button], items: [{name: presses, type: counter, value: 'data["n"]'}]}
  - {name: beat, topics: [beat], items: [{name: up, type: presence, timeout: 1m, hold_interval: 1h}]}
logs:
  - {name: events, topics: [event]}
traces:
  - {name: job, topics: [begin, finish], span: '"job"', start: 'topic == "begin"', end: 'topic == "finish"', timeout: 1m}
`

const press = `button {"n":1}`

func TestACrashAtEachStep(t *testing.T) {
	batch := []string{press, "meter 11", "meter 12", "door/a null", "event hello", "finish {}"}
	whole := []string{"energy 11", "energy 12", "open ends", "presses 2", "record", "span"}
	// The backend may have this output, so it must not see the total go back.
	safeToRepeat := whole[1:]
	for name, tc := range map[string]struct {
		steps  func(*receiver)
		unsent []string
	}{
		"after the commit": {func(r *receiver) { r.commit(batch...) }, safeToRepeat},
		"after a refusal":  {func(r *receiver) { r.Checkpoint(r.commit(batch...)) }, whole},
		"after the mark":   {func(r *receiver) { r.deliver(batch...) }, nil},
		"after the checkpoint": {func(r *receiver) {
			r.deliver(batch...)
			r.Checkpoint(nil)
		}, nil},
		"after a commit that the journal cannot hold": {func(r *receiver) {
			r.NoteChange()
			r.commit(batch...)
		}, safeToRepeat},
	} {
		t.Run(name, func(t *testing.T) {
			disk := newMemory()
			r := start(t, disk, rules)
			r.deliver(press, "meter 10")
			r.Checkpoint(nil)
			r.deliver("door/a 1", "begin {}")
			tc.steps(r)

			// A second crash comes before the export.
			start(t, disk, rules)
			r = start(t, disk, rules)
			assert.Equal(t, tc.unsent, r.sendUnsent())
			r = start(t, disk, rules)
			assert.Empty(t, r.sendUnsent())
			assert.Equal(t, []string{"energy 12", "presses 3"}, r.deliver(press, "meter 11.5", "finish {}"))
		})
	}
}

func TestALargeBatchRunsAgainAsOne(t *testing.T) {
	const delta = "temporality: delta" + rules
	disk := newMemory()
	r := start(t, disk, delta)
	r.deliver(slices.Repeat([]string{press}, 1000)...)
	r.commit(slices.Repeat([]string{press}, 2000)...)
	require.Greater(t, r.journal.entries, 2)
	assert.Equal(t, []string{"presses 2000"}, start(t, disk, delta).sendUnsent())
}

func TestAnEndPointOfATickOutlastsACrash(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := newMemory()
		r := start(t, disk, rules)
		r.deliver("door/a 1")
		time.Sleep(2 * time.Hour)
		r.engine.Tick(time.Now(), true)
		r.NoteTick(time.Now(), true)
		r.commit()

		r = start(t, disk, rules)
		assert.Equal(t, []string{"open ends"}, r.sendUnsent())
		assert.Empty(t, r.tick())
	})
}

func TestTimeWithoutAReceiverCountsTowardsNoTimeout(t *testing.T) {
	for name, stop := range map[string]func(*receiver){"crash": func(*receiver) {}, "shutdown": (*receiver).Close} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				disk := newMemory()
				r := start(t, disk, rules)
				r.deliver("beat {}", "begin {}")
				time.Sleep(40 * time.Second)
				r.tick()
				r.Checkpoint(nil)
				stop(r)
				time.Sleep(10 * time.Minute)

				r = start(t, disk, rules)
				time.Sleep(19 * time.Second)
				assert.Empty(t, r.tick())
				time.Sleep(2 * time.Second)
				assert.Equal(t, []string{"span", "up 0"}, r.tick())
			})
		})
	}
}

func TestTheJournalRunsWithoutBlocks(t *testing.T) {
	const strict = "error_handling: {retry_after: 1h}" + rules
	synctest.Test(t, func(t *testing.T) {
		disk := newMemory()
		r := start(t, disk, strict)
		r.deliver("button {")
		time.Sleep(30 * time.Minute)
		r.Checkpoint(nil)
		// This is skipped, and so does not put off the next try. Run again with blocks, it would.
		r.deliver("button {")
		time.Sleep(31 * time.Minute)
		require.Equal(t, []string{"presses 0", "presses 1"}, r.deliver(press))
		assert.Equal(t, []string{"presses 2"}, start(t, disk, strict).deliver(press))
	})
}

func TestARetainedPayloadIsNotStored(t *testing.T) {
	disk := newMemory()
	r := start(t, disk, rules)
	r.process(&message.Message{Topic: "meter", Payload: "hunter2", Retained: true, Received: time.Now()})
	r.commit()
	assert.NotContains(t, fmt.Sprintf("%s", disk.values), "hunter2")
}

func TestAReloadWithoutStorageHandsOverAllButTheCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, nil, rules)
		r.deliver("meter 100")
		r.Checkpoint(r.commit(press))
		r.Close()
		r = start(t, nil, rules)
		assert.Equal(t, []string{"presses 0", "presses 1"}, r.sendUnsent())
		time.Sleep(time.Second)
		assert.Equal(t, []string{"energy 100", "presses 0", "presses 1"}, r.deliver("meter 99", press))

		r.Close()
		time.Sleep(handoverTime + time.Second)
		assert.Equal(t, []string{"energy 99"}, start(t, nil, rules).deliver("meter 99"))
	})
}

func TestAReloadThatAddsStorageFillsIt(t *testing.T) {
	r := start(t, nil, rules)
	r.deliver("meter 100")
	r.Close()
	disk := newMemory()
	start(t, disk, rules)
	assert.Equal(t, []string{"energy 100"}, start(t, disk, rules).deliver("meter 99"))
}

func TestReceiptsLastAsLongAsTheirSession(t *testing.T) {
	disk := newMemory()
	r := start(t, disk, rules)
	receipts := []message.Receipt{{PacketID: 7, QoS: 1, Digest: 70, Number: 1}, {PacketID: 900, QoS: 2, Digest: 80, Number: 2}}
	r.NoteReceipt(receipts[0])
	r.deliver(press)
	r.Checkpoint(nil)
	r.NoteReceipt(receipts[1])
	r.commit(press)

	r = start(t, disk, rules)
	assert.Equal(t, message.PastSession{Receipts: receipts, Count: 2, Exported: 1}, r.PastSession())
	r.SessionStarted(5)
	assert.Equal(t, message.PastSession{Count: 5, Exported: 1}, start(t, disk, rules).PastSession())
}

func TestALaterFormatStopsTheStartAndIsLeftAsItIs(t *testing.T) {
	for _, key := range []string{formatKey, statePrefix + "series/x"} {
		disk := newMemory()
		start(t, disk, rules).deliver(press)
		disk.values[key] = (&record.Writer{3}).Seal(key)
		before := maps.Clone(disk.values)
		_, err := tryStart(t, disk, rules)
		assert.ErrorContains(t, err, "later release")
		assert.Equal(t, before, disk.values)
	}
}

func TestEachDamagedRecordCostsOnlyItself(t *testing.T) {
	disk := newMemory()
	r := start(t, disk, rules)
	r.NoteReceipt(message.Receipt{PacketID: 1, QoS: 1, Number: 1})
	r.deliver(press, "meter 100", "begin {}")
	r.Checkpoint(nil)
	r.deliver("door/a 1")
	disk.values["filters/client"] = []byte(`["a/#"]`)

	for key, value := range disk.values {
		damaged := &memory{values: maps.Clone(disk.values)}
		damaged.values[key] = value[:len(value)-1]
		r = start(t, damaged, rules)
		if !isOurs(key) {
			assert.Equal(t, value[:len(value)-1], damaged.values[key], "another's record is left alone")
			continue
		}
		assert.Equal(t, 1, r.logs.FilterMessageSnippet("cannot be read").Len(), key)
		r.sendUnsent()
		lines := strings.Join(r.deliver(press, "meter 99"), ", ")
		assert.Equal(t, !strings.Contains(key, "presses"), strings.Contains(lines, "presses 2"), key)
		assert.Equal(t, !strings.Contains(key, "energy"), strings.Contains(lines, "energy 100"), key)
		assert.Zero(t, start(t, damaged, rules).logs.Len(), "the damage is gone")
	}
}

func TestAFullStorageCatchesUpOnceItHasRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := newMemory()
		r := start(t, disk, rules)
		r.deliver(press)
		r.Checkpoint(nil)
		disk.room = sizeOf(disk.values) + 10
		assert.Equal(t, []string{"open 1", "presses 2"}, r.deliver(press, "door/a 1"))
		assert.ErrorIs(t, r.problem, storage.ErrStorageFull)
		time.Sleep(shortestRetry)
		r.Checkpoint(nil)
		assert.Equal(t, 1, r.logs.Len())

		afterCrash := start(t, &memory{values: maps.Clone(disk.values)}, rules)
		assert.Equal(t, []string{"presses 0", "presses 1"}, afterCrash.deliver(press), "a stale count would read as a reset")

		disk.room = 0
		time.Sleep(shortestRetry)
		r.Checkpoint(nil)
		assert.NoError(t, r.problem)
		assert.Equal(t, []string{"presses 3"}, start(t, disk, rules).deliver(press))
	})
}

func TestSeriesFromTheFutureStartAnew(t *testing.T) {
	disk := newMemory()
	r := start(t, disk, rules)
	r.deliver("meter 100")
	r.Checkpoint(nil)
	// The clock of a bubble starts in the year 2000.
	synctest.Test(t, func(t *testing.T) {
		r := start(t, disk, rules)
		assert.Equal(t, 1, r.logs.FilterMessageSnippet("set back").Len())
		assert.Equal(t, []string{"energy 99"}, r.deliver("meter 99"))
	})
}

func doors(from, count int, payload string) (messages []string) {
	for i := range count {
		messages = append(messages, fmt.Sprintf("door/%06d %s", from+i, payload))
	}
	return messages
}

func TestWritesFollowWhatChangedAndNotWhatIsStored(t *testing.T) {
	writtenAmong := func(series int) int {
		disk := newMemory()
		r := start(t, disk, rules)
		r.deliver(doors(0, series, "1")...)
		r.Checkpoint(nil)
		disk.written = 0
		r.deliver(doors(0, 1, "0")...)
		r.Checkpoint(nil)
		return disk.written
	}
	assert.InDelta(t, writtenAmong(1), writtenAmong(2000), 20)
}

func TestTheStorageStopsGrowingAsSeriesComeAndGo(t *testing.T) {
	// The store remembers the last point of up to 32,768 series that are gone.
	const round = 1 << 14
	disk := newMemory()
	r := start(t, disk, rules)
	var records []int
	for i := range 4 {
		r.deliver(doors(i*round, round, "1")...)
		r.Checkpoint(nil)
		r.deliver(doors(i*round, round, "null")...)
		r.Checkpoint(nil)
		records = append(records, len(disk.values))
	}
	assert.Equal(t, records[1], records[3])
}

func TestALongKeyFitsTheStorage(t *testing.T) {
	disk := newMemory()
	r := start(t, disk, rules)
	door := "door/" + strings.Repeat("x", 3000)
	r.deliver(door + " 1")
	r.Checkpoint(nil)
	for key := range disk.values {
		assert.Less(t, len(key), 1000)
	}
	assert.Equal(t, []string{"open ends"}, start(t, disk, rules).deliver(door+" null"))
}
