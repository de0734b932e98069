// Package persist makes a receiver's state outlast the receiver: in a storage extension, or else in the process.
//
// To write every changed series for every batch would cost more than the rules do. So the storage holds a checkpoint
// of the state, which is brought up to date every few seconds, and a journal of the messages and ticks since then.
// Each batch is added to the journal before it is exported, and marked once it has been. After a crash, the rules
// run the journal again. They have no clock of their own, so they arrive at the same state and the same output.
package persist

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
)

// Settings configure a Store.
type Settings struct {
	Receiver component.ID
	// Client is nil without storage. The caller closes it after the Store.
	Client storage.Client
	Logger *zap.Logger
	// Report is called with the error when the storage starts to fail, and with nil when it works again.
	Report func(error)
}

// Store saves and restores the state of one receiver. But for SessionStarted, one goroutine at a time may use it.
type Store struct {
	set Settings
	// client is nil if the state is kept only in the process.
	client walkingClient
	// isEmpty is true if no release has saved state in the storage yet.
	isEmpty bool
	host    string

	state    *state.State
	journal  journal
	receipts receipts
	progress progress
	// unsent is the output that the pipeline has yet to accept, and storedChunks the number of records that hold it.
	unsent       []output.Batch
	storedChunks int
	// obsolete has the keys that the next checkpoint deletes.
	obsolete []string
	// failure is set while the storage lags behind the state.
	failure *failure

	// mu guards session and orders the writes, since the connection's goroutine writes too.
	mu      sync.Mutex
	session session
}

type walkingClient interface {
	storage.Client
	storage.Walker
}

// Open checks the storage's format. It writes nothing.
func Open(ctx context.Context, set Settings) (*Store, error) {
	s := &Store{set: set}
	if set.Client == nil {
		return s, nil
	}
	client, canWalk := set.Client.(walkingClient)
	if !canWalk {
		set.Logger.Warn("This storage extension cannot list its keys, so it keeps only the subscribed filters; " +
			"use file_storage to keep the state too")
		return s, nil
	}
	s.client = client

	format := storage.GetOperation(formatKey)
	host := storage.GetOperation(hostKey)
	// Restore reads these keys again, and reports a failure or damage.
	err := client.Batch(ctx, format, host)
	s.isEmpty = err == nil && format.Value == nil
	if _, err := record.Open(formatKey, format.Value); errors.Is(err, record.ErrLaterFormat) {
		return nil, errLaterFormat
	}
	if fields, err := record.Open(hostKey, host.Value); err == nil {
		s.host = fields.Text()
	}
	return s, nil
}

var errLaterFormat = errors.New("storage: the state is in the format of a later release, and is left as it is; " +
	"run that release, or give this one another directory")

// Hostname returns the host name of the first run that used the storage, so that the default client ID outlasts a new one.
func (s *Store) Hostname() (string, error) {
	if s.host != "" {
		return s.host, nil
	}
	host, err := os.Hostname()
	if err != nil {
		return "", fmt.Errorf("set client_id, as the host has no name to make one from: %w", err)
	}
	s.host = host
	return host, nil
}

// IsDurable reports whether the state would outlast the process.
func (s *Store) IsDurable() bool {
	return s.client != nil && s.failure == nil
}

// Unsent returns the output that an earlier receiver could not export.
func (s *Store) Unsent() []output.Batch {
	return s.unsent
}

// Commit makes sure that all that was noted, and the output that it gave, outlast a crash. It comes before the export.
func (s *Store) Commit(batches []output.Batch) {
	switch {
	case !s.IsDurable():
	case s.journal.isIncomplete:
		// A crash may come after the backend has taken the output, so it is stored in the form that is safe to repeat.
		s.checkpoint(withoutEarlierSums(encode(batches)))
	case s.journal.hasMessages || len(batches) > 0:
		s.writeOrFail(s.journal.endBatch()...)
	}
}

// Exported notes that the pipeline has taken all output. It comes before the acknowledgements.
func (s *Store) Exported() {
	s.unsent = nil
	s.progress.exportedReceipt = s.receipts.latest
	switch {
	case !s.IsDurable():
	case s.storedChunks > 0 || s.journal.isIncomplete || s.journal.size > maxJournalSize:
		s.checkpoint(nil)
	case s.progress.exportedEntries < s.journal.stored():
		s.progress.exportedEntries = s.journal.stored()
		s.writeOrFail(s.progress.save())
	}
}

// Checkpoint saves the state, together with the output that the pipeline has yet to accept.
// A start from a checkpoint runs no message again, and so does not depend on the rules staying the same.
func (s *Store) Checkpoint(unsent []output.Batch) {
	s.unsent = unsent
	switch {
	case s.client == nil:
	case s.failure != nil:
		s.retry()
	case !s.journal.isEmpty() || len(unsent) > 0:
		s.checkpoint(encode(unsent))
	}
}

// Close saves the state for the last time, and offers it to the next receiver with the same ID.
func (s *Store) Close() {
	if s.state == nil {
		return
	}
	s.progress.time = time.Now()
	if s.failure != nil {
		s.rewrite()
	} else if s.client != nil {
		s.checkpoint(encode(s.unsent))
	}
	offer(s)
}

// write applies operations, which file_storage does in one transaction.
func (s *Store) write(ops ...*storage.Operation) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session.isUnsaved {
		ops = append(ops, s.session.save())
	}
	// A write must not be given up because the receiver is stopping.
	err := s.client.Batch(context.Background(), ops...)
	if err == nil {
		s.session.isUnsaved = false
	}
	return err
}

func (s *Store) writeOrFail(ops ...*storage.Operation) {
	if err := s.write(ops...); err != nil {
		s.fail(err)
	}
}
