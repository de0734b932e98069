package delivery

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.opentelemetry.io/collector/pipeline"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

// errInterrupted says that shutdown cut a delivery short.
var errInterrupted = errors.New("interrupted by shutdown")

// sender hands requests to the pipelines, and retries them through an outage.
type sender struct {
	set *Settings
	// reported are the pipelines of set.Next, counted in the Collector's standard receiver metrics.
	reported output.Consumers
	// stop is closed at shutdown.
	stop <-chan struct{}
	// beforeRetry is called whenever a request is about to wait for another attempt.
	beforeRetry func()
	// shedding is true from a refusal for lack of memory until the outage ends.
	shedding bool
	// probeAccepted is true if the last probe for the current batch was accepted.
	probeAccepted bool
	// lastFlaky is when the backend last gave an unexplained refusal that was not the fault of the request.
	lastFlaky time.Time
	// missing has the signals that the backend lacks.
	missing map[pipeline.Signal]bool

	// mu guards stall, which other goroutines read.
	mu    sync.Mutex
	stall Stall
}

// Stall describes a request that the pipeline has not yet taken.
type Stall struct {
	// Since is the time of its first attempt, or zero if no request is under way.
	Since time.Time
	// Err is its last refusal, or nil. It shows as much as the log does.
	Err error
}

// reply is the pipeline's last answer to a request.
type reply struct {
	answer answer
	err    error
	// retries counts the attempts after the first.
	retries int
	// gaveUp is true if error_backoff allows no further attempt.
	gaveUp bool
}

func newSender(set *Settings, stop <-chan struct{}) *sender {
	s := &sender{set: set, stop: stop, beforeRetry: func() {}, missing: map[pipeline.Signal]bool{}}
	s.reported = set.Next.Reported(set.Report, s.withhold)
	return s
}

// send retries a batch through an outage, as error_backoff says. It retries a full queue only
// queueRetries times. Once the loop is stopping, an outage gives errInterrupted.
func (s *sender) send(ctx context.Context, batch output.Batch, queueRetries int) (reply, error) {
	cfg := s.set.Retry
	waits := backoff.ExponentialBackOff{
		InitialInterval:     cfg.InitialInterval,
		MaxInterval:         cfg.MaxInterval,
		Multiplier:          cfg.Multiplier,
		RandomizationFactor: cfg.RandomizationFactor,
	}
	// The parts of a batch that a full queue refused share its max_elapsed_time.
	start := s.stall.Since
	if start.IsZero() {
		start = time.Now()
		s.setStall(Stall{Since: start})
	}
	for retries := 0; ; retries++ {
		r := s.attempt(ctx, batch)
		r.retries = retries
		s.noteReply(r, start)
		switch {
		case r.answer == accepted:
			if retries > 0 {
				s.log("The pipeline accepts data again", batch.Signal(), nil)
			}
			return r, nil
		case ctx.Err() != nil:
			// This comes first because an exporter may call the end of its context a permanent error.
			return r, errInterrupted
		case !r.answer.isOutage():
			return r, nil
		case isClosed(s.stop):
			return r, errInterrupted
		}

		wait := max(waits.NextBackOff(), askedDelay(r.err))
		outOfTime := cfg.MaxElapsedTime > 0 && time.Since(start)+wait > cfg.MaxElapsedTime
		r.gaveUp = !cfg.Enabled || outOfTime
		if r.gaveUp || r.answer == queueFull && retries >= queueRetries {
			return r, nil
		}
		s.log("The pipeline refused data; retrying, with its messages unacknowledged", batch.Signal(), r.err)
		s.beforeRetry()
		select {
		case <-time.After(wait):
		case <-s.stop:
		}
	}
}

// request sends a batch once.
func (s *sender) request(ctx context.Context, batch output.Batch) reply {
	err := batch.Send(ctx, s.reported)
	if err == nil {
		delete(s.missing, batch.Signal())
	}
	return reply{answer: classify(err, s.mayLack(batch.Signal())), err: err}
}

// noteReply tells the status page and the buffer how the pipeline is doing.
func (s *sender) noteReply(r reply, firstAttempt time.Time) {
	// Drop buffered QoS 0 messages when memory_limiter refuses data.
	// Otherwise the buffer keeps memory above the limit and never drains.
	if r.answer == outOfMemory {
		s.shedding = true
		s.set.Buffer.Shed(time.Now())
	}
	if r.answer.isOutage() {
		s.setStall(Stall{Since: firstAttempt, Err: r.err})
		return
	}
	if s.shedding {
		s.shedding = false
		s.set.Buffer.Restore()
	}
	s.setStall(Stall{})
	s.set.Buffer.Advance()
}

// endBatch is called once all parts of a batch are dealt with.
func (s *sender) endBatch() {
	s.probeAccepted = false
	s.setStall(Stall{})
}

func (s *sender) setStall(stall Stall) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stall = stall
}

func (s *sender) currentStall() Stall {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stall
}

// withhold hides the text of the pipeline's error, unless the config allows details.
func (s *sender) withhold(err error) error {
	if err == nil || s.set.LogDetails {
		return err
	}
	return withheldError{err}
}

// log writes a warning, or an info line if err is nil. The rate of each text is limited.
func (s *sender) log(text string, signal pipeline.Signal, err error) {
	allowed := s.set.Limit.AllowAbout(safelog.Subject{Who: signal.String(), What: text}, time.Now())
	switch {
	case !allowed:
	case err == nil:
		s.set.Logger.Info(text, zap.Stringer("signal", signal))
	default:
		s.set.Logger.Warn(text, zap.Stringer("signal", signal), errorField(err))
	}
}

func errorField(err error) zap.Field {
	return zap.String("error", safelog.Text(err.Error()))
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
