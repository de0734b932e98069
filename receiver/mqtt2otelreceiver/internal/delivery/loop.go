// Package delivery runs waiting messages through the rules and into the
// pipeline, and acknowledges them once the pipeline has accepted what they gave.
package delivery

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/config/configretry"
	"go.opentelemetry.io/collector/receiver/receiverhelper"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt/wire"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/output"
)

// Engine is what a Loop needs of the rule engine.
type Engine interface {
	Process(msg *message.Message)
	Full() bool
	Flush() []output.Batch
	Tick(now time.Time, connected bool)
	TickInterval() time.Duration
}

// Settings configure a Loop.
type Settings struct {
	Buffer *intake.Buffer
	Drops  *intake.Drops
	Engine Engine
	Next   output.Consumers
	Retry  configretry.BackOffConfig
	Report *receiverhelper.ObsReport

	Logger *zap.Logger
	Limit  *safelog.Limiter
	// LogDetails allows the pipeline's errors in logs and spans.
	LogDetails bool
}

// Loop is the one goroutine that uses the engine.
type Loop struct {
	set        Settings
	stop, done chan struct{}
	abort      context.CancelFunc
	// entries and receipts are kept for their memory.
	entries  []*intake.Entry
	receipts []wire.Receipt
}

// Start starts a Loop.
func Start(set Settings) *Loop {
	ctx, abort := context.WithCancel(context.Background())
	l := &Loop{set: set, stop: make(chan struct{}), done: make(chan struct{}), abort: abort}
	l.set.Next = set.Next.Reported(set.Report, l.redact)
	go func() {
		defer close(l.done)
		l.run(ctx)
		l.abandon()
	}()
	return l
}

// Stop closes the buffer and delivers what is in it, until the pipeline refuses
// something or ctx ends. The rest stays unacknowledged.
func (l *Loop) Stop(ctx context.Context) {
	defer l.abort()
	l.set.Buffer.Close()
	defer context.AfterFunc(ctx, l.abort)()
	close(l.stop)
	<-l.done
}

func (l *Loop) stopping() bool {
	select {
	case <-l.stop:
		return true
	default:
		return false
	}
}

func (l *Loop) run(ctx context.Context) {
	var ticks <-chan time.Time
	if interval := l.set.Engine.TickInterval(); interval > 0 {
		ticks = time.Tick(interval)
	}
	paced := time.NewTimer(wire.Pace)
	var lastBatch time.Time
	for ctx.Err() == nil {
		state, now := l.set.Buffer.State(), time.Now()
		// A message after a quiet spell does not wait.
		early := wire.Pace - now.Sub(lastBatch)
		switch {
		case state.Waiting && (state.Due || early <= 0):
			lastBatch = now
			if !l.deliver(ctx) {
				return
			}
			// Go round without a wait, but by way of the select, so that ticks get their turn under load.
			early = 0
		case state.Closed:
			return
		}
		if state.Waiting {
			paced.Reset(early)
		}
		select {
		case <-l.set.Buffer.Wake():
		case <-paced.C:
		case <-ticks:
			l.set.Engine.Tick(time.Now(), true)
			if l.export(ctx) == interrupted {
				return
			}
		}
	}
}

// deliver deals with what is waiting. It returns false if shutdown cut that short.
func (l *Loop) deliver(ctx context.Context) bool {
	l.entries = l.set.Buffer.Take(l.entries[:0])
	first := 0
	for i, entry := range l.entries {
		if entry.Consumer != intake.NoConsumer {
			l.set.Engine.Process(&entry.Message)
		}
		if i+1 < len(l.entries) && !l.set.Engine.Full() {
			continue
		}
		result := l.export(ctx)
		if result == interrupted {
			l.entries = l.entries[first:]
			return false
		}
		l.settle(l.entries[first:i+1], result)
		first = i + 1
	}
	l.entries = l.entries[:0]
	return true
}

// settle acknowledges entries and lets go of them.
func (l *Loop) settle(entries []*intake.Entry, result outcome) {
	l.receipts = l.receipts[:0]
	for _, entry := range entries {
		if result.lost && entry.Consumer != intake.NoConsumer {
			l.set.Drops.Count(entry.Consumer, result.reason)
		}
		if entry.Message.QoS > 0 {
			l.receipts = append(l.receipts, entry.Receipt)
		}
	}
	l.set.Buffer.Release(entries)
	wire.Acknowledge(l.receipts)
	clear(entries)
	clear(l.receipts)
}

// abandon accounts for the messages that shutdown left undelivered.
func (l *Loop) abandon() {
	var dropped, unacknowledged int
	for ; len(l.entries) > 0 || l.set.Buffer.State().Waiting; l.entries = l.set.Buffer.Take(l.entries[:0]) {
		for _, entry := range l.entries {
			if entry.Message.QoS > 0 {
				unacknowledged++
			} else {
				dropped++
				l.set.Drops.Count(entry.Consumer, intake.Shutdown)
			}
		}
		l.set.Buffer.Release(l.entries)
	}
	if dropped+unacknowledged > 0 {
		l.set.Logger.Warn("Stopped before the pipeline had accepted everything",
			zap.Int("qos0_dropped", dropped), zap.Int("left_unacknowledged", unacknowledged))
	}
}
