// Package delivery runs waiting messages through the rules and into the pipeline.
// Each batch is processed, committed, exported and acknowledged, in that order.
// One batch is exported at a time, and the next may be processed meanwhile.
package delivery

import (
	"context"
	"errors"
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
	WasUnread() bool
	Lost(topic string, now time.Time)
	Full() bool
	Flush() []output.Batch
	Tick(now time.Time, connected bool)
	HasMoreDue() bool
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
	// checkpointInterval is how often the Store is asked to save the state, unless that takes long.
	checkpointInterval = time.Second
	// The next checkpoint waits checkpointFactor times as long as the last one took, up to longestCheckpointWait.
	checkpointFactor      = 100
	longestCheckpointWait = 30 * time.Second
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
	// Signals are those that have rules and a pipeline.
	// Logs and spans that the backend has no endpoint for are dropped if they would stall another of these.
	Signals []pipeline.Signal
	Retry   configretry.BackOffConfig
	Report  *receiverhelper.ObsReport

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
	exporter   *exporter

	// A message goes from taken to filling when the rules read it, and on to exporting, until it is acknowledged.
	taken              []*intake.Entry
	filling, exporting batch
	// export is nil while none is under way.
	export *export
	// unsent is the output that shutdown has kept from the pipeline.
	unsent []output.Batch
	// receipts is reused to save allocations.
	receipts []message.Receipt
	// nextCheckpoint is the earliest time for one.
	nextCheckpoint time.Time
}

// Start starts a Loop.
func Start(set Settings) *Loop {
	ctx, abort := context.WithCancel(context.Background())
	l := &Loop{set: set, stop: make(chan struct{}), done: make(chan struct{}), abort: abort, updates: make(chan update)}
	l.exporter = newExporter(newSender(&l.set, l.stop))
	go func() {
		defer close(l.done)
		l.exporter.run(ctx)
	}()
	go func() {
		defer close(l.exporter.exports)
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
	// The loop sends on turn when it is between two batches, unless canceled is closed first. It closes done after apply.
	turn, done chan struct{}
	canceled   <-chan struct{}
}

// Update has the loop's goroutine call apply between two batches, and waits for that. apply may use or replace the engine,
// and what that gives is exported. If the loop or ctx ends first, Update reports false.
func (l *Loop) Update(ctx context.Context, apply func(*Settings)) bool {
	u := update{apply: apply, turn: make(chan struct{}), done: make(chan struct{}), canceled: ctx.Done()}
	select {
	case l.updates <- u:
	case <-l.done:
	case <-ctx.Done():
	}
	select {
	case <-u.turn:
		<-u.done
		return true
	case <-l.done:
	case <-ctx.Done():
	}
	return false
}

// Stall may be called from any goroutine.
func (l *Loop) Stall() Stall {
	return l.exporter.sender.currentStall()
}

// run ends with no export under way, and with an error if shutdown cut it short.
func (l *Loop) run(ctx context.Context) error {
	err := l.send(l.set.Store.Unsent())
	if err == nil {
		err = l.awaitExport()
	}
	checkpoints := time.Tick(checkpointInterval)
	// The channel is nil if the interval is 0.
	ticks := time.Tick(l.set.Engine.TickInterval())
	atOnce := make(chan struct{})
	close(atOnce)
	batchTimer := time.NewTimer(math.MaxInt64)
	var lastBatch time.Time
	for err == nil && ctx.Err() == nil {
		state := l.set.Buffer.State()
		now := time.Now()
		// The delay counts from the last batch, so a message after a quiet spell does not wait.
		delayLeft := l.meter.Delay() - now.Sub(lastBatch)
		next := l.set.Buffer.Wake()
		switch {
		case l.canExport() || state.Waiting && (state.Due || delayLeft <= 0):
			lastBatch = now
			batchTimer.Stop()
			if err := l.deliver(now); err != nil {
				return err
			}
			// Go round without a wait, but by way of the select, so that ticks get their turn under load.
			next = atOnce
		case state.Closed:
			return l.drain(now)
		case state.Waiting:
			batchTimer.Reset(delayLeft)
		}
		select {
		case <-next:
		case <-batchTimer.C:
		case result := <-l.exporter.results:
			err = l.finishExport(result)
		case <-checkpoints:
			err = l.checkpoint()
		case u := <-l.updates:
			interval := l.set.Engine.TickInterval()
			err = l.update(u)
			if l.set.Engine.TickInterval() != interval {
				ticks = time.Tick(l.set.Engine.TickInterval())
			}
		case <-ticks:
			err = l.tick()
		}
	}
	return errors.Join(err, l.awaitExport(), ctx.Err())
}

// deliver runs the rules on the waiting messages. While an export is under way, their batch stays open for more.
func (l *Loop) deliver(now time.Time) error {
	if err := l.fill(now); err != nil {
		return err
	}
	if l.canExport() {
		return l.startExport()
	}
	return nil
}

// checkpoint also bounds how far the rules work into an outage, whose time they can excuse only once it has ended.
func (l *Loop) checkpoint() error {
	if err := l.settle(); err != nil {
		return err
	}
	start := time.Now()
	if start.Before(l.nextCheckpoint) {
		return nil
	}
	l.set.Store.Checkpoint(nil)
	l.nextCheckpoint = start.Add(min(checkpointFactor*time.Since(start), longestCheckpointWait))
	return nil
}

func (l *Loop) update(u update) error {
	// The journal must not be run by other rules than those that have run it before.
	l.nextCheckpoint = time.Time{}
	if err := l.checkpoint(); err != nil {
		return err
	}
	select {
	case u.turn <- struct{}{}:
	case <-u.canceled:
		return nil
	}
	l.set.Store.NoteChange()
	u.apply(&l.set)
	close(u.done)
	return l.startExport()
}

// tick exports what is due in batches of the usual size, so that a round of repeats takes little memory.
func (l *Loop) tick() error {
	if err := l.settle(); err != nil {
		return err
	}
	// A timeout must not run out while the message that would stop it waits in the buffer.
	now := l.set.Buffer.CaughtUpTo(time.Now())
	connected := l.set.Connected()
	for {
		l.set.Engine.Tick(now, connected)
		l.set.Store.NoteTick(now, connected)
		err := l.startExport()
		if err != nil || !l.set.Engine.HasMoreDue() {
			return err
		}
	}
}

// drain ends the loop once the buffer is closed and empty.
func (l *Loop) drain(now time.Time) error {
	if err := l.settle(); err != nil {
		return err
	}
	if !l.set.Store.IsDurable() {
		l.set.Engine.Drain(now)
	}
	if err := l.startExport(); err != nil {
		return err
	}
	return l.awaitExport()
}
