// Package try runs rules on sample messages, with no broker, and reports what they did.
package try

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"go.opentelemetry.io/collector/pipeline"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/engine"
)

// Receiver is the rules of one receiver in a config.
type Receiver struct {
	ID    string
	Rules config.Rules
	// SharedGroup is the connection's, beside which some rules cannot stand.
	SharedGroup string
}

// Settings says where a Trial writes.
type Settings struct {
	Report io.Writer
	// OTLP, if set, takes the output as lines of OTLP/JSON.
	OTLP io.Writer
	// Now gives the arrival time of a message that has none.
	Now    func() time.Time
	Logger *zap.Logger
}

// Trial sends each message to all receivers. State such as blocks and totals carries over between messages.
type Trial struct {
	settings  Settings
	receivers []*running
	report    *report
	// last is the arrival of the last message.
	last time.Time
}

type running struct {
	Receiver
	engine   *engine.Engine
	lastTick time.Time
}

// New compiles the receivers' rules.
func New(receivers []Receiver, set Settings) (*Trial, error) {
	t := &Trial{settings: set, report: &report{out: set.Report, gave: map[pipeline.Signal]int{}}}
	for _, receiver := range receivers {
		e, err := engine.New(receiver.Rules, engine.Settings{Observer: t.report, Explain: t.report.step, Logger: set.Logger})
		if err == nil {
			err = e.CheckSharing(receiver.SharedGroup)
		}
		if err != nil {
			return nil, fmt.Errorf("receiver %s: %w", receiver.ID, err)
		}
		t.receivers = append(t.receivers, &running{Receiver: receiver, engine: e})
	}
	return t, nil
}

// Send runs the rules on a message. An error is one of writing.
func (t *Trial) Send(msg message.Message) error {
	if msg.Received.IsZero() {
		msg.Received = t.settings.Now()
	}
	t.report.begin(&msg)
	t.last = msg.Received
	var consumers []engine.RuleFilter
	for _, s := range t.receivers {
		t.turnTo(s)
		consumers = append(consumers, s.engine.Filters()...)
		if limit := s.Rules.Limits.PayloadSize; len(msg.Payload) > limit {
			t.report.oversized(limit)
			s.engine.Lost(msg.Topic, msg.Received)
		} else {
			s.tick(msg.Received)
			s.engine.Process(&msg)
		}
		if err := t.flush(s); err != nil {
			return err
		}
	}
	return t.report.end(consumers)
}

// Reject reports input that is no message, and counts it as a failure.
func (t *Trial) Reject(err error) error { return t.report.rejected(err) }

// Finish shuts the receivers down at the last message's time, writes the summary, and returns the number of failures.
func (t *Trial) Finish() (failures int, err error) {
	for _, s := range t.receivers {
		t.turnTo(s)
		s.engine.Drain(t.last)
		if err := t.flush(s); err != nil {
			return 0, err
		}
	}
	return t.report.failures, errors.Join(t.report.shutDown(), t.report.summary())
}

func (t *Trial) turnTo(s *running) {
	if len(t.receivers) > 1 {
		t.report.receiver = s.ID
	}
}

// flush reports what ended in a receiver, and writes its output.
func (t *Trial) flush(s *running) error {
	batches := s.engine.Flush()
	t.report.ended(output.Build(batches))
	if t.settings.OTLP == nil {
		return nil
	}
	lines := output.JSONLines(t.settings.OTLP)
	for _, batch := range batches {
		if err := batch.Send(context.Background(), lines); err != nil {
			return err
		}
	}
	return nil
}

// tick runs the engine's clock as often as the receiver would, at most.
func (s *running) tick(now time.Time) {
	if now.Sub(s.lastTick).Abs() >= s.engine.TickInterval() {
		s.lastTick = now
		s.engine.Tick(now, true)
	}
}
