package delivery

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

// recordingStore adds what it hears to the events of a rig.
type recordingStore struct {
	noStore
	rig       *rig
	isDurable bool
}

func (s *recordingStore) IsDurable() bool               { return s.isDurable }
func (s *recordingStore) NoteMessage(*message.Message)  { s.rig.record("read", 1) }
func (s *recordingStore) NoteReceipt(r message.Receipt) { s.rig.record("receipt", int(r.PacketID)) }
func (s *recordingStore) Commit(batches []output.Batch) { s.rig.record("commit", recordsIn(batches)) }

func (s *recordingStore) Exported() {
	if s.rig != nil {
		s.rig.record("exported", 1)
	}
}

func (s *recordingStore) Checkpoint(unsent []output.Batch) {
	if len(unsent) > 0 {
		s.rig.record("unsent", recordsIn(unsent))
	}
}

func recordsIn(batches []output.Batch) (count int) {
	for _, batch := range batches {
		count += batch.Len()
	}
	return count
}

const inMemory, stored = false, true

func newRecordingRig(t *testing.T, refuse func(context.Context) error, isDurable bool) *rig {
	t.Helper()
	store := &recordingStore{isDurable: isDurable}
	r := newRig(t, refuse, func(set *Settings) { set.Store = store })
	synctest.Wait()
	r.loop.Update(t.Context(), func(*Settings) { store.rig = r })
	r.after(0)
	return r
}

func slowly(context.Context) error {
	time.Sleep(100 * time.Millisecond)
	return nil
}

func TestTheRulesFillTheNextBatchDuringAnExport(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRecordingRig(t, slowly, inMemory)
		r.publish(1, 1, 2, 3)
		assert.Equal(t, []string{
			"0s read 1", "0s receipt 1", "0s commit 2", "0s points 1", "0s records 1", "0s read 1", "0s read 1",
		}, r.after(99*time.Millisecond))

		events := r.after(time.Millisecond)
		assert.Equal(t, "100ms exported 1", events[0], "the store must not count the next receipts as exported")
		assert.ElementsMatch(t, []string{
			"100ms ack 1", "100ms receipt 2", "100ms receipt 3", "100ms commit 4", "100ms points 2", "100ms records 2",
		}, events[1:])
		assert.Equal(t, []string{"200ms exported 1", "200ms ack 2", "200ms ack 3"}, r.after(time.Minute))
	})
}

func TestWithStorageNothingIsReadDuringAnExport(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRecordingRig(t, answers(errBusy), stored)
		r.publish(1, 1, 2)
		assert.Equal(t, []string{
			"0s read 1", "0s receipt 1", "0s commit 2", "0s points 1", "0s records 1", "0s unsent 1",
		}, r.after(999*time.Millisecond))
		assert.Contains(t, r.after(time.Minute), "1s ack 2")
	})
}

func TestAStopInAnOutageLeavesTheOutputOfBothBatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRecordingRig(t, func(context.Context) error { return errBusy }, inMemory)
		r.publish(1, 1, 2, 3)
		r.after(0)
		r.loop.Stop(t.Context())
		// That is the record of the first message, and a point and a record of each other.
		assert.Equal(t, []string{"0s records 1", "0s receipt 2", "0s receipt 3", "0s unsent 5"}, r.after(time.Minute))
	})
}

func TestTheRulesStopWorkingAheadInAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRecordingRig(t, func(context.Context) error { return errBusy }, inMemory)
		r.publish(1, 1)
		r.after(2 * time.Second)
		r.publish(1, 2)
		assert.NotContains(t, fmt.Sprint(r.after(time.Minute)), "read")
	})
}

func TestAnUpdateWaitsForBothBatchesAndCanGiveUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, slowly, asIs)
		r.publish(1, 1, 2)
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		assert.False(t, r.loop.Update(ctx, func(*Settings) { t.Error("a canceled update was applied") }))
		assert.Equal(t, 50*time.Millisecond, time.Since(r.start))

		assert.True(t, r.loop.Update(t.Context(), func(*Settings) {}))
		assert.Equal(t, 200*time.Millisecond, time.Since(r.start))
	})
}

// roundEngine needs three ticks for a round.
type roundEngine struct{ countingEngine }

func (e *roundEngine) HasMoreDue() bool { return len(e.calls)%3 != 0 }

func TestATickIsExportedPartByPart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, answers(), func(set *Settings) { set.Engine = &roundEngine{} })
		part := []string{"1h0m0s points 1", "1h0m0s records 1"}
		assert.Equal(t, slices.Repeat(part, 3), r.after(time.Hour))
	})
}
