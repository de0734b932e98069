// Package try runs rules on sample messages, with no broker, and reports what they did.
package try

import (
	"fmt"
	"io"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/engine"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/output"
)

// Receiver is the rules of one receiver in a config.
type Receiver struct {
	ID    string
	Rules config.Rules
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
	settings Settings
	subjects []subject
	report   *report
}

type subject struct {
	Receiver
	engine *engine.Engine
}

// New compiles the receivers' rules.
func New(receivers []Receiver, set Settings) (*Trial, error) {
	t := &Trial{settings: set, report: &report{out: set.Report}}
	for _, receiver := range receivers {
		e, err := engine.New(receiver.Rules, engine.Settings{
			Metrics: true, Logs: true, Observer: t.report, Trace: t.report.step, Logger: set.Logger,
		})
		if err != nil {
			return nil, fmt.Errorf("receiver %s: %w", receiver.ID, err)
		}
		t.subjects = append(t.subjects, subject{Receiver: receiver, engine: e})
	}
	return t, nil
}

// Send runs the rules on a message. An error is one of writing.
func (t *Trial) Send(msg message.Message) error {
	if msg.Received.IsZero() {
		msg.Received = t.settings.Now()
	}
	t.report.begin(&msg)
	var consumers []engine.RuleFilter
	for _, s := range t.subjects {
		if len(t.subjects) > 1 {
			t.report.receiver = s.ID
		}
		consumers = append(consumers, s.engine.Filters()...)
		if limit := s.Rules.Limits.PayloadSize; len(msg.Payload) > limit {
			t.report.oversized(limit)
			continue
		}
		s.engine.Tick(msg.Received)
		s.engine.Process(&msg)
		metricBatches, logBatches := s.engine.Flush()
		metrics, logs := output.Build(metricBatches), output.Build(logBatches)
		t.report.endedHolds(metrics)
		if err := t.writeOTLP(metrics, logs); err != nil {
			return err
		}
	}
	return t.report.end(consumers)
}

// Reject reports input that is no message, and counts it as a failure.
func (t *Trial) Reject(err error) error { return t.report.rejected(err) }

// Finish writes the summary, and returns the number of failures.
func (t *Trial) Finish() (failures int, err error) { return t.report.failures, t.report.summary() }

func (t *Trial) writeOTLP(metrics []pmetric.Metrics, logs []plog.Logs) error {
	if t.settings.OTLP == nil {
		return nil
	}
	if err := writeLines(t.settings.OTLP, metrics, new(pmetric.JSONMarshaler).MarshalMetrics); err != nil {
		return err
	}
	return writeLines(t.settings.OTLP, logs, new(plog.JSONMarshaler).MarshalLogs)
}

func writeLines[T any](out io.Writer, batches []T, marshal func(T) ([]byte, error)) error {
	for _, data := range batches {
		line, err := marshal(data)
		if err != nil {
			return err
		}
		if _, err := out.Write(append(line, '\n')); err != nil {
			return err
		}
	}
	return nil
}
