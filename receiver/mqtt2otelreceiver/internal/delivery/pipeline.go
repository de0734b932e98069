package delivery

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/safelog"
)

// outcome is how the delivery of some data ended.
type outcome struct {
	// lost is false if the pipeline accepted it.
	lost   bool
	reason intake.Reason
}

var interrupted = outcome{lost: true, reason: intake.Shutdown}

// export delivers what the engine has gathered, and returns the worst outcome.
func (l *Loop) export(ctx context.Context) outcome {
	var worst outcome
	for _, batch := range l.set.Engine.Flush() {
		result := l.retry(ctx, batch.Signal().String(), func() error { return batch.Send(ctx, l.set.Next) })
		if result == interrupted {
			return result
		} else if result.lost {
			worst = result
		}
	}
	return worst
}

// redact hides the text of an error from the pipeline, which may quote data, unless details are allowed.
func (l *Loop) redact(err error) error {
	if err == nil || l.set.LogDetails {
		return err
	}
	return withheldError{err}
}

type withheldError struct{ cause error }

func (withheldError) Error() string   { return "the cause is withheld, as log_message_details is false" }
func (e withheldError) Unwrap() error { return e.cause }

// retry repeats attempt as error_backoff says. Once the loop is stopping, a failure is the last.
func (l *Loop) retry(ctx context.Context, signal string, attempt func() error) outcome {
	cfg := l.set.Retry
	waits := backoff.ExponentialBackOff{
		InitialInterval: cfg.InitialInterval, MaxInterval: cfg.MaxInterval,
		Multiplier: cfg.Multiplier, RandomizationFactor: cfg.RandomizationFactor,
	}
	for start, retried := time.Now(), false; ; retried = true {
		err := attempt()
		if err == nil {
			if retried {
				l.log("The pipeline accepts data again", signal, nil)
			}
			return outcome{}
		}
		wait := waits.NextBackOff()
		switch {
		// An exporter may call the end of its context permanent.
		case ctx.Err() != nil:
			return interrupted
		case consumererror.IsPermanent(err):
			l.log("The pipeline refused data for good; its messages are dropped", signal, err)
			return outcome{lost: true, reason: intake.Refused}
		case l.stopping():
			return interrupted
		case !cfg.Enabled || cfg.MaxElapsedTime > 0 && time.Since(start)+wait > cfg.MaxElapsedTime:
			l.log("The pipeline refused data and error_backoff allows no more retries; its messages are dropped", signal, err)
			return outcome{lost: true, reason: intake.RetriesEnded}
		}
		l.log("The pipeline refused data; retrying, with its messages unacknowledged", signal, err)
		select {
		case <-time.After(wait):
		case <-l.stop:
		}
	}
}

func (l *Loop) log(text, signal string, err error) {
	if !l.set.Limit.AllowAbout(safelog.Subject{Who: signal, What: text}, time.Now()) {
		return
	}
	if err == nil {
		l.set.Logger.Info(text, zap.String("signal", signal))
		return
	}
	l.set.Logger.Warn(text, zap.String("signal", signal), zap.String("error", safelog.Text(err.Error())))
}
