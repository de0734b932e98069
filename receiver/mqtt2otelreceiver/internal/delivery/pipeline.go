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

// sender hands requests to the pipelines.
type sender struct {
	set  *Settings
	next output.Consumers
	// stop is closed at shutdown.
	stop <-chan struct{}
	// shedding is true from a refusal for lack of memory until the next success.
	shedding bool

	// mu is for other goroutines, which read stall.
	mu    sync.Mutex
	stall Stall
}

// Stall says how the request at hand fares.
type Stall struct {
	// Since is the time of its first attempt, or zero if none is under way.
	Since time.Time
	// Err is its last refusal, withheld as in the log, or nil.
	Err error
}

func (s *sender) setStall(stall Stall) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stall = stall
}

func newSender(set *Settings, stop <-chan struct{}) *sender {
	s := &sender{set: set, stop: stop}
	s.next = set.Next.Reported(set.Report, s.redact)
	return s
}

// reply is the last answer to a request.
type reply struct {
	answer answer
	err    error
	// objections counts the exporters that refused the size or content.
	objections int
	// retries counts the attempts after the first.
	retries int
	// gaveUp is true if error_backoff allows no further attempt.
	gaveUp bool
}

// forever is a patience without end.
const forever = -1

// send repeats a request as error_backoff says, while the answer is temporary. It
// bears a full queue for only as many retries as patience says. Once the loop is
// stopping, a temporary refusal gives errInterrupted.
func (s *sender) send(ctx context.Context, batch output.Batch, patience int) (reply, error) {
	cfg := s.set.Retry
	waits := backoff.ExponentialBackOff{
		InitialInterval: cfg.InitialInterval, MaxInterval: cfg.MaxInterval,
		Multiplier: cfg.Multiplier, RandomizationFactor: cfg.RandomizationFactor,
	}
	// The parts of a batch that a full queue refused share its max_elapsed_time.
	start := s.stall.Since
	if start.IsZero() {
		start = time.Now()
		s.setStall(Stall{Since: start})
	}
	for r := (reply{}); ; r.retries++ {
		r.err = batch.Send(ctx, s.next)
		r.answer, r.objections = classify(r.err)
		s.shedIfNeeded(r.answer)
		if r.answer.temporary() {
			s.setStall(Stall{Since: start, Err: r.err})
		} else {
			s.setStall(Stall{})
			s.set.Buffer.Advance()
		}
		wait := waits.NextBackOff()
		switch {
		case r.answer == accepted:
			if r.retries > 0 {
				s.log("The pipeline accepts data again", batch.Signal(), nil)
			}
			return r, nil
		// An exporter may call the end of its context permanent.
		case ctx.Err() != nil, r.answer.temporary() && closed(s.stop):
			return r, errInterrupted
		case !r.answer.temporary():
			return r, nil
		case !cfg.Enabled || cfg.MaxElapsedTime > 0 && time.Since(start)+wait > cfg.MaxElapsedTime:
			r.gaveUp = true
			return r, nil
		case r.answer == queueFull && patience != forever && r.retries >= patience:
			return r, nil
		}
		s.log("The pipeline refused data; retrying, with its messages unacknowledged", batch.Signal(), r.err)
		select {
		case <-time.After(wait):
		case <-s.stop:
		}
	}
}

// shedIfNeeded keeps memory_limiter from waiting for ever for memory that only its consent would free.
func (s *sender) shedIfNeeded(latest answer) {
	if latest == outOfMemory {
		s.shedding = true
		s.set.Buffer.Shed(time.Now())
	} else if s.shedding && !latest.temporary() {
		s.shedding = false
		s.set.Buffer.Restore()
	}
}

// redact hides the text of an error from the pipeline, which may quote data, unless details are allowed.
func (s *sender) redact(err error) error {
	if err == nil || s.set.LogDetails {
		return err
	}
	return withheldError{err}
}

type withheldError struct{ cause error }

func (withheldError) Error() string   { return "the cause is withheld, as log_message_details is false" }
func (e withheldError) Unwrap() error { return e.cause }

func (s *sender) log(text string, signal pipeline.Signal, err error) {
	if !s.set.Limit.AllowAbout(safelog.Subject{Who: signal.String(), What: text}, time.Now()) {
		return
	}
	if err == nil {
		s.set.Logger.Info(text, zap.Stringer("signal", signal))
		return
	}
	s.set.Logger.Warn(text, zap.Stringer("signal", signal), zap.String("error", safelog.Text(err.Error())))
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
