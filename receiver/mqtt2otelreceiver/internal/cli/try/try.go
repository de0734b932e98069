// Package try writes what rules make of sample messages, for a terminal.
package try

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

// Settings says where a Trial writes.
type Settings struct {
	Report io.Writer
	// OTLP, if set, takes the output as lines of OTLP/JSON.
	OTLP io.Writer
	// Now gives the arrival time of a message that has none.
	Now func() time.Time
}

// Trial writes a page for each message, and a summary at the end. Its errors are those of writing.
type Trial struct {
	settings       Settings
	trial          *explain.Trial
	namesReceivers bool

	messages, failures int
	gave               map[string]int
	matched            bool
}

// New returns a Trial that has seen no message.
func New(receivers []explain.Receiver, set Settings) *Trial {
	return &Trial{settings: set, trial: explain.NewTrial(receivers...), namesReceivers: len(receivers) > 1, gave: map[string]int{}}
}

// Send runs the rules on a message.
func (t *Trial) Send(msg message.Message) error {
	if msg.Received.IsZero() {
		msg.Received = t.settings.Now()
	}
	t.messages++
	report := t.trial.Send(&msg)
	t.matched = t.matched || report.Unmatched == ""
	return t.write(report)
}

// Matched reports whether a rule has matched any message.
func (t *Trial) Matched() bool { return t.matched }

// Reject reports input that is no message, and counts it as a failure.
func (t *Trial) Reject(cause error) error {
	t.failures++
	_, err := fmt.Fprintf(t.settings.Report, "%s %s\n\n", markFailed, safelog.Text(cause.Error()))
	return err
}

// Finish shuts the receivers down, writes the summary, and returns the number of failures.
func (t *Trial) Finish() (failures int, err error) {
	if err := t.write(t.trial.Finish()); err != nil {
		return 0, err
	}
	var counts []string
	for _, signal := range output.Signals {
		// Few configs make spans, so a count of none would only distract.
		if gave := t.gave[signal.String()]; gave > 0 || signal.Signal != pipeline.SignalTraces {
			counts = append(counts, explain.Count(gave, signal.Noun))
		}
	}
	counts = append(counts, explain.Count(t.failures, "failure"))
	_, err = fmt.Fprintf(t.settings.Report, "%s: %s\n", explain.Count(t.messages, "message"), strings.Join(counts, ", "))
	return t.failures, err
}

func (t *Trial) write(report *explain.Report) error {
	t.failures += len(report.Failures)
	for signal, count := range report.Gave {
		t.gave[signal] += count
	}
	if t.settings.OTLP != nil {
		if err := sendAll(report.Output, output.JSONLines(t.settings.OTLP)); err != nil {
			return err
		}
	}
	if report.Message == nil && len(report.Sections) == 0 {
		return nil
	}
	p := page{namesReceivers: t.namesReceivers}
	p.report(report)
	_, err := fmt.Fprintln(t.settings.Report, p.text.String())
	return err
}

func sendAll(built output.Built, next output.Consumers) error {
	if err := sendEach(built.Metrics, next.Metrics.ConsumeMetrics); err != nil {
		return err
	}
	if err := sendEach(built.Traces, next.Traces.ConsumeTraces); err != nil {
		return err
	}
	return sendEach(built.Logs, next.Logs.ConsumeLogs)
}

func sendEach[T any](requests []T, consume func(context.Context, T) error) error {
	for _, request := range requests {
		if err := consume(context.Background(), request); err != nil {
			return err
		}
	}
	return nil
}
