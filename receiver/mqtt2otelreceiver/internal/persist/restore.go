package persist

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pipeline"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
)

const (
	// maxDamageLines bounds the log lines about single records.
	maxDamageLines = 10
	// maxClockSetback is how far the clock may be behind the stored series. Until it has caught up, their readings are out of order.
	maxClockSetback = 10 * time.Minute
)

// Engine is what a start needs of the rule engine. It runs the journal, so it must block nothing and report nothing.
type Engine interface {
	Bind(now time.Time)
	Process(msg *message.Message)
	Tick(now time.Time, connected bool)
	Excuse(from, to time.Time)
	Flush() []output.Batch
}

// Start is what Restore works on.
type Start struct {
	// State knows nothing yet, and Engine drives it.
	State       *state.State
	Engine      Engine
	HasPipeline func(pipeline.Signal) bool
	// ClientID names the session at the broker.
	ClientID string
	// NeedsStorage is true if the rules keep state and the config names no storage.
	NeedsStorage bool
}

// loading has the records that can be used only once all have been read.
type loading struct {
	// entries and chunks are the journal and the unsent output, by their number.
	entries map[int][]event
	chunks  map[int][]request
	damaged int
}

// Restore fills the state from the storage, or from the last receiver of this process, and makes a first checkpoint.
func (s *Store) Restore(ctx context.Context, start Start) error {
	earlier := claim(s.set.Receiver)
	if earlier != nil && s.client != nil && earlier.IsDurable() && !s.isEmpty {
		earlier = nil
	}
	if s.client != nil {
		// From its first call on, the state tracks what changes.
		start.State.Changes(func(string, []byte) {})
	}
	l := &loading{entries: map[int][]event{}, chunks: map[int][]request{}}
	var readErr error
	switch {
	case earlier != nil:
		s.takeOver(earlier, start.State, l)
	case s.client != nil:
		readErr = s.load(ctx, start.State, l)
	case start.NeedsStorage:
		s.set.Logger.Info("What the receiver knows of devices lasts until the Collector stops; set storage to keep it through a restart")
	}
	if errors.Is(readErr, record.ErrLaterFormat) {
		return errLaterFormat
	}
	if l.damaged > maxDamageLines {
		s.set.Logger.Warn("Dropped further records that cannot be read from the storage", zap.Int("records", l.damaged-maxDamageLines))
	}

	s.state = start.State
	if earlier == nil && s.progress.time.IsZero() {
		s.state.Series.ExpectRedeliveries()
	}
	unsent := s.resume(start.Engine, l)
	s.unsent = toBatches(unsent, start.HasPipeline)
	if s.session.clientID != start.ClientID {
		s.session = session{clientID: start.ClientID, start: max(s.session.start, s.receipts.latest)}
	}
	s.session.isUnsaved = true
	switch {
	case s.client == nil:
	case readErr != nil:
		s.fail(readErr)
	case earlier != nil:
		s.rewrite()
	default:
		s.writeOrFail(s.identity()...)
		if s.failure == nil {
			s.checkpoint(unsent)
		}
	}
	return nil
}

// takeOver passes the state through its records, so that a reload and a restart treat it alike.
func (s *Store) takeOver(earlier *Store, st *state.State, l *loading) {
	earlier.state.All(func(key string, saved []byte) {
		_ = st.Restore(key, saved) // The record is intact, so it can only be of state that the new rules do not keep.
	})
	l.chunks[0] = encode(earlier.unsent)
	s.receipts = earlier.receipts
	s.session = earlier.session
	s.progress = earlier.progress
}

func (s *Store) load(ctx context.Context, st *state.State, l *loading) error {
	// The progress decides what else is of use, and a walk has no fixed order.
	op := storage.GetOperation(progressKey)
	if err := s.client.Batch(ctx, op); err != nil {
		return err
	}
	if fields, err := record.Open(progressKey, op.Value); err == nil {
		s.progress = readProgress(fields)
	}
	isStale := s.isStale()
	if isStale {
		s.progress = progress{}
	}
	return s.client.Walk(ctx, func(key string, value []byte) ([]*storage.Operation, error) {
		if !isOurs(key) {
			return nil, nil
		}
		if isStale && goesStale(key) {
			s.obsolete = append(s.obsolete, key)
			return nil, nil
		}
		err := s.loadRecord(key, value, st, l)
		if err == nil || errors.Is(err, record.ErrLaterFormat) {
			return nil, err
		}
		s.obsolete = append(s.obsolete, key)
		if !errors.Is(err, state.ErrUnknownRecord) {
			s.reportDamage(key, err, l)
		}
		return nil, nil
	})
}

// isStale reports, and logs, whether the stored series cannot go on.
func (s *Store) isStale() bool {
	switch {
	case s.progress.isStale:
		s.set.Logger.Warn("The storage failed during the last run, so series and open spans start anew")
	case time.Until(s.progress.time) > maxClockSetback:
		s.set.Logger.Warn("The clock was set back since the last run, so series and open spans start anew",
			zap.Time("last_run", s.progress.time))
	default:
		return false
	}
	return true
}

// goesStale reports whether an old version of a record does more harm than none.
func goesStale(key string) bool {
	prefixes := []string{journalPrefix, unsentPrefix, receiptsPrefix, statePrefix + "series/", statePrefix + "spans/"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

func (s *Store) loadRecord(key string, value []byte, st *state.State, l *loading) error {
	fields, err := record.Open(key, value)
	if err != nil {
		return err
	}
	switch kindOf(key) {
	case statePrefix:
		return st.Restore(readState(key, fields))
	case sessionKey:
		s.session = readSession(fields)
	case receiptsPrefix:
		s.receipts.restorePage(fields)
	case journalPrefix:
		l.entries[numberOf(key)] = readEntry(fields)
		s.obsolete = append(s.obsolete, key)
	case unsentPrefix:
		l.chunks[numberOf(key)] = readUnsent(fields)
		s.obsolete = append(s.obsolete, key)
	default:
		return nil
	}
	return fields.Close()
}

func numberOf(key string) int {
	n, _ := strconv.Atoi(key[len(kindOf(key)):]) // The checksum vouches for the key.
	return n
}

// reportDamage names only the kind of a record, since the rest of its key comes from messages.
func (s *Store) reportDamage(key string, err error, l *loading) {
	l.damaged++
	if l.damaged <= maxDamageLines {
		kind := strings.TrimSuffix(kindOf(strings.TrimPrefix(key, statePrefix)), "/")
		s.set.Logger.Warn("Dropped a record that cannot be read from the storage", zap.String("kind", kind), zap.Error(err))
	}
}

// resume hands the state to the rules and runs the journal. It returns the output that the pipeline has yet to take.
func (s *Store) resume(engine Engine, l *loading) (unsent []request) {
	for _, n := range slices.Sorted(maps.Keys(l.chunks)) {
		unsent = append(unsent, l.chunks[n]...)
	}
	now := time.Now()
	stopped := s.progress.time
	if len(l.entries) > 0 && !stopped.IsZero() {
		engine.Bind(stopped)
	} else {
		engine.Bind(now)
	}
	if s.client == nil {
		s.state.Series.ForgetCounts()
	}
	unsent = append(unsent, encode(engine.Flush())...)

	var inDoubt []request
	for _, n := range slices.Sorted(maps.Keys(l.entries)) {
		for _, e := range l.entries[n] {
			s.replay(engine, &e)
			if e.time.After(stopped) {
				stopped = e.time
			}
			if e.kind != batchEnd {
				continue
			}
			batches := engine.Flush()
			if n >= s.progress.exportedEntries {
				inDoubt = append(inDoubt, encode(batches)...)
			}
		}
	}
	// Something is left only if the last entry was damaged.
	inDoubt = append(inDoubt, encode(engine.Flush())...)
	if !stopped.IsZero() {
		engine.Excuse(stopped, now)
	}
	s.progress.time = now
	return append(unsent, withoutEarlierSums(inDoubt)...)
}

func (s *Store) replay(engine Engine, e *event) {
	switch e.kind {
	case messageEvent:
		engine.Process(&e.message)
	case receiptEvent:
		s.receipts.add(e.receipt)
	case tickEvent:
		engine.Tick(e.time, e.connected)
	}
}
