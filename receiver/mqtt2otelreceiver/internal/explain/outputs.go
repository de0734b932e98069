package explain

import (
	"fmt"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

// Outputs is all that some messages gave, as plain data. It is what a test case expects.
type Outputs struct {
	Points   []Point   `json:"points" yaml:"points,omitempty"`
	Logs     []Log     `json:"logs" yaml:"logs,omitempty"`
	Spans    []Span    `json:"spans" yaml:"spans,omitempty"`
	Failures []Failure `json:"failures" yaml:"failures,omitempty"`
}

// Run sends messages through a new Trial, and shuts it down. Each message must have its arrival time.
// No list of the result is nil.
func Run(receivers []Receiver, messages []message.Message) Outputs {
	return NewTrial(receivers...).Run(messages, func(*Report) {})
}

// Run sends messages and shuts the Trial down. It passes the report of each message to seen.
// If the Trial stops at its limit, the result is incomplete.
func (t *Trial) Run(messages []message.Message, seen func(*Report)) Outputs {
	outputs := Outputs{Points: []Point{}, Logs: []Log{}, Spans: []Span{}, Failures: []Failure{}}
	lastValues := map[string]string{}
	add := func(report *Report, mayRepeat bool) {
		for _, p := range report.Points() {
			series := fmt.Sprint(p.Name, p.Attributes, p.Resource)
			value := fmt.Sprint(p.Value, p.Ended, p.Sum, p.Buckets)
			p.Filler = p.Filler || mayRepeat && lastValues[series] == value
			lastValues[series] = value
			outputs.Points = append(outputs.Points, p)
		}
		outputs.Logs = append(outputs.Logs, report.Logs()...)
		outputs.Spans = append(outputs.Spans, report.Spans()...)
		outputs.Failures = append(outputs.Failures, report.Failures...)
	}
	for i := range messages {
		add(t.waitFor(&messages[i]), true)
		report := t.Send(&messages[i])
		if t.Stopped() {
			return outputs
		}
		seen(report)
		add(report, false)
	}
	add(t.Finish(), true)
	return outputs
}

// Brief returns the fields that are worth writing in a test case.
func (p Point) Brief() Point {
	p.Description = ""
	p.Time = deviceTime(p.Time, p.arrival)
	if p.Ended {
		p.Time = time.Time{}
	}
	return p
}

// Brief returns the fields that are worth writing in a test case.
func (l Log) Brief() Log {
	return Log{Body: l.Body, Severity: l.Severity, Attributes: l.Attributes, Resource: l.Resource, Time: deviceTime(l.Time, l.arrival)}
}

// Brief returns the fields that are worth writing in a test case.
func (s Span) Brief() Span {
	return Span{Name: s.Name, Status: s.Status, Duration: s.Duration, Attributes: s.Attributes, Resource: s.Resource, Events: s.Events}
}

// Brief returns the fields that are worth writing in a test case.
func (f Failure) Brief() Failure {
	f.Summary = ""
	return f
}

// deviceTime is zero for the arrival time, which says nothing about the rule. Points of a burst are moved from it by milliseconds.
func deviceTime(t, arrival time.Time) time.Time {
	if t.Sub(arrival).Abs() < time.Second {
		return time.Time{}
	}
	return t
}
