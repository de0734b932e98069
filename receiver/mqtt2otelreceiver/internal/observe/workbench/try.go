package workbench

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/messages"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/ruletest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configyaml"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

// The limits of one try. The manual states them.
const (
	tryTime     = time.Second
	maxMessages = 1000
	// maxSteps counts points, records, spans, skips and failures.
	maxSteps = 10_000
	// maxOutput is the most bytes that the output may take in OTLP.
	maxOutput = 4 << 20
	// maxExpected is the most results for which a test case is written.
	maxExpected = 1000
)

// queuePatience is how long a try waits for those of other clients.
const queuePatience = 10 * time.Second

type tryRequest struct {
	Rules    string            `json:"rules"`
	Messages []json.RawMessage `json:"messages"`
}

// tryAnswer has no list that is null. If there are errors, the other lists are empty.
type tryAnswer struct {
	Errors []tryError `json:"errors"`
	explain.Outputs
	Remarks []remark    `json:"remarks"`
	Unread  []unreadKey `json:"unread"`
	// Test is a file for mqtt2otel test that expects these outputs. It is empty if they are too many.
	Test string `json:"test"`
}

// remark is what mqtt2otel try says of a message, beside its output.
type remark struct {
	// Message counts from 1, and is left out if there is only one.
	Message int    `json:"message,omitempty"`
	Rule    string `json:"rule,omitempty"`
	Text    string `json:"text"`
	Detail  string `json:"detail,omitempty"`
	Failed  bool   `json:"failed"`
}

// unreadKey is a number in the last message that no item reads, with an item that would.
type unreadKey struct {
	Key  string `json:"key"`
	Item string `json:"item"`
}

// takeTurn waits until no other try or draft is at work.
func (s *server) takeTurn(ctx context.Context) (release func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, queuePatience)
	defer cancel()
	select {
	case s.trying <- struct{}{}:
		return func() { <-s.trying }, nil
	case <-ctx.Done():
		return nil, refuse(http.StatusTooManyRequests, "other tries are running; send this one again")
	}
}

func (s *server) try(r *http.Request) (tryAnswer, error) {
	var request tryRequest
	if err := readRequest(r, &request, `{"rules": "<a rule file>", "messages": [{"topic": "…", "payload": "…"}]}`); err != nil {
		return tryAnswer{}, err
	}
	sent, err := parseMessages(request.Messages)
	if err != nil {
		return tryAnswer{}, err
	}
	release, err := s.takeTurn(r.Context())
	if err != nil {
		return tryAnswer{}, err
	}
	defer release()

	if err := checkSize(request.Rules); err != nil {
		return tryAnswer{}, err
	}
	deadline := time.Now().Add(tryTime)
	compiled, errs := compile(request.Rules, s.Config, deadline)
	if len(errs) > 0 {
		return failedTry(errs...), nil
	}
	return run(compiled, sent, deadline)
}

// parseMessages has a message without a time arrive a millisecond after the one before it.
func parseMessages(objects []json.RawMessage) ([]message.Message, error) {
	if len(objects) > maxMessages {
		return nil, refuse(http.StatusRequestEntityTooLarge, "the request is too large: the limit is %d messages", maxMessages)
	}
	list := make([]message.Message, len(objects))
	next := time.Now().Truncate(time.Millisecond)
	for i, object := range objects {
		msg, err := messages.Parse(object)
		if err != nil {
			return nil, refuse(http.StatusBadRequest, "message %d: %v", i+1, err)
		}
		if msg.Received.IsZero() {
			msg.Received = next
		}
		next = msg.Received.Add(time.Millisecond)
		list[i] = msg
	}
	return list, nil
}

func failedTry(errs ...tryError) tryAnswer {
	return tryAnswer{Errors: errs, Outputs: explain.Run(nil, nil), Remarks: []remark{}, Unread: []unreadKey{}}
}

func run(compiled *program.Program, sent []message.Message, deadline time.Time) (tryAnswer, error) {
	answer := tryAnswer{Errors: []tryError{}, Remarks: []remark{}, Unread: []unreadKey{}}
	trial := explain.NewTrial(explain.Receiver{Program: compiled})
	trial.Limit(explain.Limit{Deadline: deadline, Steps: maxSteps, Bytes: maxOutput})
	number := 0
	answer.Outputs = trial.Run(sent, func(report *explain.Report) {
		if len(sent) > 1 {
			number++
		}
		answer.addRemarks(report, number)
	})
	if trial.Stopped() {
		const format = "the try was stopped, since it takes over %s, or gives over %d results or %d MiB; send fewer or smaller messages"
		return failedTry(tryError{Message: fmt.Sprintf(format, tryTime, maxSteps, maxOutput>>20)}), nil
	}
	if len(sent) == 0 {
		return answer, nil
	}
	last := sent[len(sent)-1]
	for _, key := range explain.Unread(compiled, last, deadline) {
		item, err := configyaml.RenderItem(itemFor(key))
		if err != nil {
			return answer, err
		}
		answer.Unread = append(answer.Unread, unreadKey{Key: key.String(), Item: item})
	}
	answer.Points = slices.DeleteFunc(answer.Points, func(p explain.Point) bool { return p.Filler })
	if len(answer.Points)+len(answer.Logs)+len(answer.Spans)+len(answer.Failures) > maxExpected {
		return answer, nil
	}
	var err error
	answer.Test, err = ruletest.Write(fileName, last.Topic, sent, answer.Outputs)
	return answer, err
}

func (a *tryAnswer) addRemarks(report *explain.Report, number int) {
	note := func(rule string, texts ...string) {
		for _, text := range texts {
			a.Remarks = append(a.Remarks, remark{Message: number, Rule: rule, Text: text})
		}
	}
	note("", report.Notes...)
	if report.Unmatched != "" {
		note("", "no rule matches this topic; "+report.Unmatched)
	}
	for _, section := range report.Sections {
		for _, step := range section.Steps {
			if step.Result == explain.Gave {
				continue
			}
			a.Remarks = append(a.Remarks, remark{
				Message: number,
				Rule:    section.Rule + step.Element,
				Text:    step.Text,
				Detail:  step.Detail,
				Failed:  step.Result == explain.Failed,
			})
		}
		note(section.Rule, section.Notes...)
	}
}
