package persist

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
)

const (
	// A failing storage is tried again after shortestRetry, or after retryFactor times as long as the last try took.
	shortestRetry = 2 * time.Second
	retryFactor   = 20
)

// failure is a time in which the receiver goes on without its storage.
type failure struct {
	retryAt time.Time
	// isMarked is true once the storage says that its state is stale.
	isMarked bool
}

// checkpoint writes what has changed since the last one, in place of the journal.
func (s *Store) checkpoint(unsent []request) {
	ops := s.appendDeletions(nil)
	s.state.Changes(func(key string, saved []byte) {
		ops = append(ops, stateOperation(key, saved))
	})
	ops = s.receipts.save(ops, true)
	chunks := saveUnsent(unsent)
	s.progress.exportedEntries = 0
	s.progress.time = time.Now()
	ops = append(append(ops, chunks...), s.progress.save())
	if err := s.write(sorted(ops)...); err != nil {
		s.fail(err)
		return
	}
	s.startJournal(len(chunks))
}

// appendDeletions deletes the journal, the unsent output and the obsolete records.
func (s *Store) appendDeletions(ops []*storage.Operation) []*storage.Operation {
	for _, key := range s.obsolete {
		ops = append(ops, storage.DeleteOperation(key))
	}
	for n := range s.journal.entries {
		ops = append(ops, storage.DeleteOperation(numbered(journalPrefix, n)))
	}
	for n := range s.storedChunks {
		ops = append(ops, storage.DeleteOperation(numbered(unsentPrefix, n)))
	}
	return ops
}

func (s *Store) startJournal(storedChunks int) {
	s.journal = journal{}
	s.obsolete = nil
	s.storedChunks = storedChunks
}

// sorted orders operations by key, since bbolt takes quadratic time to insert many keys in any other order.
// A key that is both deleted and set is deleted first.
func sorted(ops []*storage.Operation) []*storage.Operation {
	slices.SortFunc(ops, func(a, b *storage.Operation) int {
		if order := strings.Compare(a.Key, b.Key); order != 0 {
			return order
		}
		return len(a.Value) - len(b.Value)
	})
	return ops
}

// identity returns the records that say what the storage is.
func (s *Store) identity() []*storage.Operation {
	host := record.New()
	host.Text(s.host)
	return []*storage.Operation{put(formatKey, record.New()), put(hostKey, host)}
}

// all returns every record that a checkpoint of the present state has, and how many of them hold unsent output.
func (s *Store) all() (ops []*storage.Operation, chunks int) {
	ops = saveUnsent(encode(s.unsent))
	chunks = len(ops)
	s.state.All(func(key string, saved []byte) {
		ops = append(ops, stateOperation(key, saved))
	})
	ops = s.receipts.save(ops, false)
	s.progress.exportedEntries = 0
	return append(ops, s.progress.save()), chunks
}

// fail has the receiver go on without the storage.
func (s *Store) fail(err error) {
	if s.failure == nil {
		s.failure = &failure{retryAt: time.Now().Add(shortestRetry)}
		s.set.Logger.Error("Cannot write to the storage. Delivery goes on, but a restart would lose the state; "+
			"make room on its disk, or raise its max_size", zap.Error(err))
		s.set.Report(fmt.Errorf("cannot write to the storage: %w", err))
	}
	s.markStale()
}

// markStale keeps a later start from going on with old values, which a backend would take for a reset.
func (s *Store) markStale() {
	if s.failure.isMarked {
		return
	}
	stale := progress{time: time.Now(), isStale: true}
	s.failure.isMarked = s.write(stale.save()) == nil
}

// retry writes the whole state, if it is time for another try.
func (s *Store) retry() {
	// The state's list of changes must not grow for as long as the storage fails.
	s.state.Changes(func(string, []byte) {})
	s.markStale()
	start := time.Now()
	if start.Before(s.failure.retryAt) {
		return
	}
	s.progress.time = start
	s.rewrite()
	if s.failure != nil {
		s.failure.retryAt = time.Now().Add(max(shortestRetry, retryFactor*time.Since(start)))
	}
}

// rewrite replaces all that is stored with the present state.
func (s *Store) rewrite() {
	ops, chunks := s.all()
	ops = sorted(append(ops, s.identity()...))
	isWanted := func(key string) bool {
		_, found := slices.BinarySearchFunc(ops, key, func(op *storage.Operation, key string) int { return strings.Compare(op.Key, key) })
		return found || key == sessionKey
	}
	// The deletions are a transaction of their own, so that the next one can use the room that they free.
	err := s.client.Walk(context.Background(), func(key string, _ []byte) ([]*storage.Operation, error) {
		if isOurs(key) && !isWanted(key) {
			return []*storage.Operation{storage.DeleteOperation(key)}, nil
		}
		return nil, nil
	})
	if err == nil {
		err = s.write(ops...)
	}
	if err != nil {
		s.fail(err)
		return
	}
	s.startJournal(chunks)
	if s.failure != nil {
		s.failure = nil
		s.set.Logger.Info("The storage works again, and has the whole state")
		s.set.Report(nil)
	}
}
