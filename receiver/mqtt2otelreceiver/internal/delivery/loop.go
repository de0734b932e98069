// Package delivery runs waiting messages through the rules and into the pipeline.
// Each batch is processed, committed, exported and acknowledged, in that order.
package delivery

import (
	"context"
	"math"
	"time"

	"go.opentelemetry.io/collector/config/configretry"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/collector/receiver/receiverhelper"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/pace"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

// Engine is what a Loop needs of the rule engine.
type Engine interface {
	Process(msg *message.Message)
	Lost(topic string, now time.Time)
	Full() bool
	Flush() []output.Batch
	Tick(now time.Time, connected bool)
	TickInterval() time.Duration
	Excuse(from, to time.Time)
	Drain(now time.Time)
}

// Store is what a Loop needs of persist.Store, which makes the engine's state outlast the receiver.
type Store interface {
	NoteMessage(msg *message.Message)
	NoteReceipt(receipt message.Receipt)
	NoteTick(now time.Time, connected bool)
	NoteChange()
	Commit(batches []output.Batch)
	Exported()
	Checkpoint(unsent []output.Batch)
	Unsent() []output.Batch
	IsDurable() bool
}

const (
	// checkpointInterval is how often the Store is asked to save the state.
	checkpointInterval = time.Second
	// usualExport is the part of an export with no refusal that counts towards timeouts, so that they pass with a slow backend too.
	usualExport = time.Second
)

// Settings configure a Loop.
type Settings struct {
	Buffer *intake.Buffer
	Drops  *intake.Drops
	Engine Engine
	Store  Store
	// Connected reports whether the broker can be heard.
	Connected func() bool
	Next      output.Consumers
	// MakesMetrics is true if there are rules and a pipeline for metrics.
	// Logs and spans that the backend has no endpoint for are then dropped, so that they do not stall the metrics.
	MakesMetrics bool
	Retry        configretry.BackOffConfig
	Report       *receiverhelper.ObsReport

	Logger *zap.Logger
	Limit  *safelog.Limiter
	// LogDetails allows the whole text of the pipeline's errors, which may quote a payload.
	LogDetails bool
}

// Loop is the one goroutine that uses the engine.
type Loop struct {
	set        Settings
	stop, done chan struct{}
	abort      context.CancelFunc
	updates    chan update
	meter      pace.Meter
	sender     *sender
	splitters  map[pipeline.Signal]*splitter
	// consumers has the consumer of each message since the last export.
	consumers []int
	// lost says which of those messages lost data, by their index, and why.
	lost map[int]intake.Reason
	// entries are the messages that were taken and are not yet acknowledged.
	entries []*intake.Entry
	// unsent is the output that the pipeline has yet to take, and wasRefused is true once that has had to wait for a retry.
	unsent     []output.Batch
	wasRefused bool
	// receipts is reused to save allocations.
	receipts []message.Receipt
}

// Start starts a Loop.
func Start(set Settings) *Loop {
	ctx, abort := context.WithCancel(context.Background())
	l := &Loop{
		set:       set,
		stop:      make(chan struct{}),
		done:      make(chan struct{}),
		abort:     abort,
		updates:   make(chan update),
		splitters: map[pipeline.Signal]*splitter{},
		lost:      map[int]intake.Reason{},
	}
	l.sender = newSender(&l.set, l.stop)
	l.sender.beforeRetry = l.saveUnsent
	go func() {
		defer close(l.done)
		if err := l.run(ctx); err != nil {
			l.abandon()
		}
		l.set.Store.Checkpoint(l.unsent)
	}()
	return l
}

// Stop closes the buffer and delivers what is in it, until the pipeline refuses
// something or ctx ends. The rest stays unacknowledged.
func (l *Loop) Stop(ctx context.Context) {
	defer l.abort()
	l.set.Buffer.Close()
	stopWatching := context.AfterFunc(ctx, l.abort)
	defer stopWatching()
	close(l.stop)
	<-l.done
}

// update is a call of Update.
type update struct {
	apply func(*Settings)
	done  chan struct{}
}

// Update has the loop's goroutine call apply between two batches, and waits for that. apply may use or replace the engine,
// and what that gives is exported. If the loop or ctx ends first, Update reports false.
func (l *Loop) Update(ctx context.Context, apply func(*Settings)) bool {
	u := update{apply: apply, done: make(chan struct{})}
	select {
	case l.updates <- u:
		<-u.done
		return true
	case <-l.done:
	case <-ctx.Done():
	}
	return false
}

// Stall may be called from any goroutine.
func (l *Loop) Stall() Stall {
	return l.sender.currentStall()
}

// run ends with an error if shutdown cut it short.
func (l *Loop) run(ctx context.Context) error {
	if err := l.send(ctx, l.set.Store.Unsent()); err != nil {
		return err
	}
	checkpoints := time.Tick(checkpointInterval)
	// The channel is nil if the interval is 0.
	ticks := time.Tick(l.set.Engine.TickInterval())
	atOnce := make(chan struct{})
	close(atOnce)
	batchTimer := time.NewTimer(math.MaxInt64)
	var lastBatch time.Time
	for ctx.Err() == nil {
		state := l.set.Buffer.State()
		now := time.Now()
		// The delay counts from the last batch, so a message after a quiet spell does not wait.
		delayLeft := l.meter.Delay() - now.Sub(lastBatch)
		next := l.set.Buffer.Wake()
		switch {
		case state.Waiting && (state.Due || delayLeft <= 0):
			lastBatch = now
			batchTimer.Stop()
			if err := l.deliver(ctx, now); err != nil {
				return err
			}
			// Go round without a wait, but by way of the select, so that ticks get their turn under load.
			next = atOnce
		case state.Closed:
			if !l.set.Store.IsDurable() {
				l.set.Engine.Drain(now)
			}
			return l.export(ctx)
		case state.Waiting:
			batchTimer.Reset(delayLeft)
		}
		select {
		case <-next:
		case <-batchTimer.C:
		case <-checkpoints:
			l.set.Store.Checkpoint(nil)
		case u := <-l.updates:
			// The journal must not be run by other rules than those that have run it before.
			l.set.Store.Checkpoint(nil)
			l.set.Store.NoteChange()
			interval := l.set.Engine.TickInterval()
			u.apply(&l.set)
			close(u.done)
			if l.set.Engine.TickInterval() != interval {
				ticks = time.Tick(l.set.Engine.TickInterval())
			}
			if err := l.export(ctx); err != nil {
				return err
			}
		case <-ticks:
			if err := l.tick(ctx); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (l *Loop) tick(ctx context.Context) error {
	// A timeout must not run out while the message that would stop it waits in the buffer.
	now := l.set.Buffer.CaughtUpTo(time.Now())
	connected := l.set.Connected()
	l.set.Engine.Tick(now, connected)
	l.set.Store.NoteTick(now, connected)
	return l.export(ctx)
}

// deliver runs, exports and acknowledges the waiting messages. If it fails, l.entries has those that are left.
func (l *Loop) deliver(ctx context.Context, now time.Time) error {
	l.entries = l.set.Buffer.Take(l.entries[:0])
	l.meter.Count(len(l.entries), now)
	first := 0
	for i, entry := range l.entries {
		l.process(entry)
		if i+1 < len(l.entries) && !l.set.Engine.Full() {
			continue
		}
		if err := l.export(ctx); err != nil {
			l.entries = l.entries[first:]
			return err
		}
		l.acknowledge(l.entries[first : i+1])
		first = i + 1
	}
	l.entries = l.entries[:0]
	return nil
}

func (l *Loop) process(entry *intake.Entry) {
	if entry.Message.QoS > 0 {
		l.set.Store.NoteReceipt(entry.Receipt)
	}
	if entry.Consumer == intake.NoConsumer {
		return
	}
	for _, topic := range entry.LostBefore() {
		l.set.Engine.Lost(topic, entry.Message.Received)
		l.set.Store.NoteChange()
	}
	l.set.Engine.Process(&entry.Message)
	l.set.Store.NoteMessage(&entry.Message)
	l.consumers = append(l.consumers, entry.Consumer)
}

// export delivers what the engine has gathered. It commits first, or a crash could take a counter below what the backend has seen.
func (l *Loop) export(ctx context.Context) error {
	batches := l.set.Engine.Flush()
	l.set.Store.Commit(batches)
	return l.send(ctx, batches)
}

// send delivers batches, and counts the messages that lost any of their data. If it fails, l.unsent has those that are left.
func (l *Loop) send(ctx context.Context, batches []output.Batch) error {
	start := time.Now()
	l.wasRefused = false
	for l.unsent = batches; len(l.unsent) > 0; l.unsent = l.unsent[1:] {
		batch := l.unsent[0]
		signal := batch.Signal()
		if l.splitters[signal] == nil {
			l.splitters[signal] = newSplitter(l.sender, l.lose)
		}
		if err := l.splitters[signal].deliver(ctx, batch); err != nil {
			return err
		}
	}
	l.excuseWait(start)
	l.set.Store.Exported()
	for index, reason := range l.lost {
		l.set.Drops.Count(l.consumers[index], reason)
	}
	clear(l.lost)
	l.consumers = l.consumers[:0]
	return nil
}

// excuseWait keeps the time of an export out of the timeouts, since the broker may have held messages back meanwhile.
func (l *Loop) excuseWait(start time.Time) {
	if !l.wasRefused {
		start = start.Add(usualExport)
	}
	end := time.Now()
	if end.After(start) {
		l.set.Engine.Excuse(start, end)
		l.set.Store.NoteChange()
	}
}

// saveUnsent makes a checkpoint when an outage begins, since the rules may well be edited before it ends.
func (l *Loop) saveUnsent() {
	if !l.wasRefused {
		l.wasRefused = true
		l.set.Store.Checkpoint(l.unsent)
	}
}

func (l *Loop) lose(part output.Batch, reason intake.Reason) {
	for index := range part.Messages() {
		l.lost[index] = reason
	}
}

// acknowledge acknowledges entries and frees their memory.
func (l *Loop) acknowledge(entries []*intake.Entry) {
	l.receipts = l.receipts[:0]
	for _, entry := range entries {
		if entry.Message.QoS > 0 {
			l.receipts = append(l.receipts, entry.Receipt)
		}
	}
	l.set.Buffer.Release(entries)
	message.Acknowledge(l.receipts)
	clear(entries)
	clear(l.receipts)
}

// abandon accounts for the messages that shutdown left undelivered.
func (l *Loop) abandon() {
	var dropped, unacknowledged int
	for len(l.entries) > 0 || l.set.Buffer.State().Waiting {
		for _, entry := range l.entries {
			if entry.Message.QoS > 0 {
				unacknowledged++
			} else {
				dropped++
				l.set.Drops.Count(entry.Consumer, intake.Shutdown)
			}
		}
		l.set.Buffer.Release(l.entries)
		l.entries = l.set.Buffer.Take(l.entries[:0])
	}
	l.set.Logger.Warn("Stopped before the pipeline had accepted everything",
		zap.Int("qos0_dropped", dropped), zap.Int("left_unacknowledged", unacknowledged))
}
