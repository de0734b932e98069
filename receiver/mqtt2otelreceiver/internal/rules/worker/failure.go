package worker

import (
	"errors"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// maxHints bounds the hints of one run, since each scans a part of the payload.
const maxHints = 32

type failure = outcome.Failure

// newFailure takes a detail that may quote the message, or nil. Its advice moves to the summary, which is always shown.
func newFailure(cause outcome.Cause, key string, detail error) *failure {
	f := &failure{Cause: cause, Key: key, Summary: cause.Summary()}
	if detail != nil {
		f.Detail = detail.Error()
	}
	if advised, hasAdvice := errors.AsType[*value.AdvisedError](detail); hasAdvice {
		f.Summary += "; " + advised.Advice
		f.Detail = strings.TrimSuffix(f.Detail, "; "+advised.Advice)
	}
	return f
}

// fixedFailure takes a summary that holds no text from the message.
func fixedFailure(cause outcome.Cause, key, summary string) *failure {
	return &failure{Cause: cause, Key: key, Summary: summary}
}

func endingRule(f *failure) *failure {
	f.EndsRule = true
	return f
}

// evalFailure reads an error from an expression.
func evalFailure(key string, err error) *failure {
	if _, isPayload := errors.AsType[*expr.PayloadError](err); isPayload || errors.Is(err, value.ErrBudget) {
		return payloadFailure(key, err)
	}
	return newFailure(outcome.CauseExpression, key, err)
}

// payloadFailure reads a fault of the payload as a whole, which came to light at a key.
func payloadFailure(key string, err error) *failure {
	switch {
	case errors.Is(err, value.ErrBudget):
		return overBudget(key)
	case errors.Is(err, value.ErrTooLarge):
		return overLimit("decode", err.Error())
	case errors.Is(err, value.ErrTooDeep):
		return endingRule(newFailure(outcome.CauseTooDeep, "decode", nil))
	default:
		return endingRule(newFailure(outcome.CauseDecode, "decode", err))
	}
}

// failure is evalFailure, charged to the budget.
func (r *run) failure(key string, err error) *failure { return r.charged(evalFailure(key, err)) }

func (r *run) absent(key string, miss expr.Miss) *failure {
	f := fixedFailure(outcome.CauseAbsent, key, miss.String())
	r.hints++
	if r.hints <= maxHints {
		f.Detail = miss.Hint(&r.env)
	}
	return r.charged(f)
}

// charged charges for making a failure, since a loop can make any number. If that spends the budget, it returns that failure instead.
func (r *run) charged(f *failure) *failure {
	if err := r.budget.Spend(failureCost + len(f.Detail)); err != nil && !f.EndsRule {
		return payloadFailure(f.Key, err)
	}
	return f
}
