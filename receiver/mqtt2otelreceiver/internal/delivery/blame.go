package delivery

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pipeline"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

const (
	// A message is dropped for an unexplained refusal only after this many rounds of probing and resending.
	usualRounds = 2
	flakyRounds = 5
	// flakyFor is how long flakyRounds apply after the backend has failed for no fault of the request.
	flakyFor = time.Minute
)

// attempt sends a batch. If the answer leaves open whether the batch or the backend is at fault, it finds that out.
// So the answer unexplained in its reply blames the batch, and noEndpoint means that the backend lacks the signal.
func (s *sender) attempt(ctx context.Context, batch output.Batch) reply {
	r := s.request(ctx, batch)
	if ctx.Err() != nil {
		return r
	}
	switch r.answer {
	case unexplained:
		return s.assignBlame(ctx, batch, r)
	case noEndpoint:
		return s.confirmMissingSignal(ctx, batch, r)
	default:
		return r
	}
}

// assignBlame follows up an unexplained refusal. Prometheus answers 500 both when it is broken and to one bad name.
func (s *sender) assignBlame(ctx context.Context, batch output.Batch, refusal reply) reply {
	_, _, splits := batch.Split()
	if splits {
		// Splitting loses nothing, so one probe is enough for a batch and all its parts.
		if !s.probeAccepted {
			return s.probe(ctx, batch.Signal(), refusal)
		}
		return refusal
	}
	// An outage may have ended just before the probe, so the message is sent again after it.
	// Each round does that once more, so that a backend that fails in a fixed rhythm cannot look like a bad message.
	for round := 1; round <= s.roundsToBlame(); round++ {
		refusal = s.probe(ctx, batch.Signal(), refusal)
		if refusal.answer != unexplained {
			return refusal
		}
		for range round {
			refusal = s.request(ctx, batch)
			if refusal.answer != unexplained {
				s.lastFlaky = time.Now()
				return refusal
			}
		}
	}
	return refusal
}

func (s *sender) roundsToBlame() int {
	if time.Since(s.lastFlaky) < flakyFor {
		return flakyRounds
	}
	return usualRounds
}

// probe returns refusal as it is if the backend works, and as an outage if it does not.
func (s *sender) probe(ctx context.Context, signal pipeline.Signal, refusal reply) reply {
	// A backend that finds fault with the probe's content is at work too.
	s.probeAccepted = classify(sendProbe(ctx, s.set.Next, signal), s.mayLack(signal)) < unexplained
	if !s.probeAccepted {
		s.lastFlaky = time.Now()
		refusal.answer = unavailable
	}
	return refusal
}

// mayLack reports whether the receiver goes on without a signal for which the backend has no endpoint.
func (s *sender) mayLack(signal pipeline.Signal) bool {
	_, found := s.otherSignal(signal)
	return found && signal != pipeline.SignalMetrics
}

// otherSignal returns a signal that the receiver makes beside this one, and prefers metrics.
func (s *sender) otherSignal(signal pipeline.Signal) (other pipeline.Signal, found bool) {
	for _, other := range []pipeline.Signal{pipeline.SignalMetrics, pipeline.SignalTraces, pipeline.SignalLogs} {
		if other != signal && slices.Contains(s.set.Signals, other) {
			return other, true
		}
	}
	return pipeline.Signal{}, false
}

// confirmMissingSignal tells a backend that takes only other signals from one that answers 404 to everything for a while.
func (s *sender) confirmMissingSignal(ctx context.Context, batch output.Batch, refusal reply) reply {
	signal := batch.Signal()
	if s.missing[signal] {
		return refusal
	}
	other, _ := s.otherSignal(signal)
	if classify(sendProbe(ctx, s.set.Next, other), false) >= unexplained {
		refusal.answer = unavailable
		return refusal
	}
	// An outage may have ended just before the probe.
	refusal = s.request(ctx, batch)
	switch refusal.answer {
	case unexplained:
		return s.assignBlame(ctx, batch, refusal)
	case noEndpoint:
		s.missing[signal] = true
		text := fmt.Sprintf("The backend takes %s but not %s, which are dropped; give their pipeline another exporter", other, signal)
		s.set.Logger.Warn(text, zap.Stringer("signal", signal), errorField(refusal.err))
	}
	return refusal
}
