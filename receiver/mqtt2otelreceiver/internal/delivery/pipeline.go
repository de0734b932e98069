package delivery

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/safelog"
)

// format is what the standard receiver metrics call our input.
const format = "mqtt"

// outcome is how the delivery of some data ended.
type outcome struct {
	// lost is false if the pipeline accepted it.
	lost   bool
	reason intake.Reason
}

var interrupted = outcome{lost: true, reason: intake.Shutdown}

// export delivers what the engine has gathered, and returns the worst outcome.
func (l *Loop) export(ctx context.Context) outcome {
	metrics, logs := l.set.Engine.Flush()
	var worst outcome
	send := func(signal string, attempt func() error) {
		if worst == interrupted {
			return
		}
		if result := l.retry(ctx, signal, attempt); result.lost {
			worst = result
		}
	}
	for _, build := range metrics {
		send("metrics", func() error { return l.consumeMetrics(ctx, build()) })
	}
	for _, build := range logs {
		send("logs", func() error { return l.consumeLogs(ctx, build()) })
	}
	return worst
}

func (l *Loop) consumeMetrics(ctx context.Context, batch pmetric.Metrics) error {
	ctx, points := l.set.Report.StartMetricsOp(ctx), batch.DataPointCount()
	err := l.redact(l.set.Metrics.ConsumeMetrics(ctx, batch))
	l.set.Report.EndMetricsOp(ctx, format, points, err)
	return err
}

func (l *Loop) consumeLogs(ctx context.Context, batch plog.Logs) error {
	ctx, records := l.set.Report.StartLogsOp(ctx), batch.LogRecordCount()
	err := l.redact(l.set.Logs.ConsumeLogs(ctx, batch))
	l.set.Report.EndLogsOp(ctx, format, records, err)
	return err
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
