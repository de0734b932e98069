package delivery

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"
	"unique"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/config/configretry"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"pgregory.net/rapid"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

func permanent(code codes.Code, text string) error {
	return fmt.Errorf("not retryable error: %w", consumererror.NewPermanent(status.Error(code, text)))
}

var (
	errBad      = permanent(codes.InvalidArgument, "request to http://backend responded with HTTP Status Code 400")
	errTooLarge = permanent(codes.Unknown, "request to http://backend responded with HTTP Status Code 413")
	errDenied   = permanent(codes.Unauthenticated, "request to http://backend responded with HTTP Status Code 401, Message=HTTP status 400")
	errFull     = errors.New(queueFullText)
)

func TestEachExportersErrorIsClassified(t *testing.T) {
	for err, want := range map[error]answer{
		errBad: badContent, errTooLarge: tooLarge, errDenied: denied, errBusy: unavailable, errFull: queueFull,
		permanent(codes.InvalidArgument, "no"):                                                                       badContent,
		permanent(codes.ResourceExhausted, "received message larger than max"):                                       tooLarge,
		permanent(codes.ResourceExhausted, "quota"):                                                                  denied,
		consumererror.NewPermanent(errors.New("failed (http status 400)")):                                           badContent,
		permanent(codes.InvalidArgument, "HTTP Status Code 400, Message=http: request body too large"):               tooLarge,
		permanent(codes.Unknown, "unexpected HTTP status code received from server: 413 (Request Entity Too Large)"): tooLarge,
		errors.New(queueTooSmallText):                                                                                tooLarge,
		withheldError{errors.New(memoryLimiterText)}:                                                                 outOfMemory,
		status.Error(codes.Unavailable, memoryLimiterText):                                                           unavailable,
		withheldError{errors.Join(errBad, errBusy)}:                                                                  unavailable,
		errors.Join(errDenied, errors.Join(errBad, errTooLarge)):                                                     tooLarge,
		consumererror.NewPermanent(errors.Join(errBad, errBusy)):                                                     badContent,
		fmt.Errorf("%w: %w", errBusy, errDenied):                                                                     denied,
	} {
		got, _ := classify(err)
		assert.Equal(t, want, got, err)
	}
}

// backend takes numbered messages of one point each through a splitter.
type backend struct {
	splitter *splitter
	answer   func(numbers []int) error

	sent, requests, refusals, points int
	accepted, lost                   []int
}

func newBackend(t require.TestingT, answer func(numbers []int) error) *backend {
	b := &backend{answer: answer}
	set := &Settings{
		Logger: zap.NewNop(), Limit: safelog.NewLimiter(zap.NewNop()), Report: nopReport(t),
		Retry: configretry.BackOffConfig{Enabled: true, InitialInterval: time.Second, MaxInterval: time.Second, Multiplier: 1},
	}
	set.Buffer = intake.NewBuffer(config.Default().Limits, nil, intake.NewDrops(nil, set.Logger, set.Limit))
	set.Next.Metrics, _ = consumer.NewMetrics(func(_ context.Context, metrics pmetric.Metrics) error {
		var numbers []int
		for metric := range output.EachMetric(metrics) {
			for _, point := range output.NumberPoints(metric).All() {
				numbers = append(numbers, int(point.Timestamp()))
			}
		}
		b.requests, b.points = b.requests+1, b.points+len(numbers)
		err := b.answer(numbers)
		if err == nil {
			b.accepted = append(b.accepted, numbers...)
		} else {
			b.refusals++
		}
		return err
	})
	b.splitter = newSplitter(newSender(set, nil), func(part output.Batch, _ intake.Reason) {
		for message := range part.Messages() {
			b.lost = append(b.lost, b.sent+message)
		}
	})
	return b
}

// send delivers total messages in batches of size.
func (b *backend) send(t require.TestingT, total, size int) {
	journals, metric := output.NewJournals(), &output.Metric{Origin: unique.Make(output.Source{})}
	for ; total > 0; total, b.sent = total-size, b.sent+size {
		size = min(size, total)
		for i := range size {
			journals.NextMessage()
			journals.Metrics.Add(metric, &output.Point{Time: pcommon.Timestamp(b.sent + i)})
		}
		require.NoError(t, b.splitter.deliver(context.Background(), journals.Take(nil)[0]))
	}
}

func refusing(bad func(number int) bool) func([]int) error {
	return func(numbers []int) error {
		if slices.ContainsFunc(numbers, bad) {
			return errBad
		}
		return nil
	}
}

func upTo(most int, err error) func([]int) error {
	return func(numbers []int) error {
		if len(numbers) > most {
			return err
		}
		return nil
	}
}

func TestOnlyBadMessagesAreLost(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		const total = 2000
		bad := rapid.SliceOfNDistinct(rapid.IntRange(0, total-1), 10, 10, rapid.ID).Draw(t, "bad")
		b := newBackend(t, refusing(func(number int) bool { return slices.Contains(bad, number) }))
		b.send(t, total, rapid.SampledFrom([]int{1, 2, 11, 20, 1000, total}).Draw(t, "batch"))
		require.ElementsMatch(t, bad, b.lost)
		slices.Sort(b.accepted)
		require.Len(t, slices.Compact(b.accepted), total-len(bad))
		require.Len(t, b.accepted, total-len(bad))
	})
}

func TestRunsAndCrowdsOfBadMessagesTakeNoGoodOnes(t *testing.T) {
	for name, bad := range map[string]func(int) bool{
		"first 300":         func(n int) bool { return n < 300 },
		"last 300":          func(n int) bool { return n >= 4700 },
		"every other":       func(n int) bool { return n%2 == 0 },
		"all but one in 25": func(n int) bool { return n >= 1000 || n%25 != 20 },
		"all but a few":     func(n int) bool { return n%1000 < 300 || n%1000 > 360 },
	} {
		b := newBackend(t, refusing(bad))
		b.send(t, 5000, 1000)
		assert.False(t, slices.ContainsFunc(b.lost, func(n int) bool { return !bad(n) }), name)
		assert.Equal(t, 5000, len(b.accepted)+len(b.lost), name)
	}
}

func TestShortRunsOfBadMessagesTakeNoGoodOnesFromSmallBatches(t *testing.T) {
	for size := 2; size <= 20; size++ {
		for run := 30; run <= 60; run++ {
			b := newBackend(t, refusing(func(number int) bool { return number < run }))
			b.send(t, 100, size)
			require.Len(t, b.lost, run, "in batches of %d", size)
		}
	}
}

func TestABackendThatRefusesEverythingCostsAnotherNothing(t *testing.T) {
	for _, broken := range []error{errDenied, errBad} {
		for name, c := range map[string]struct {
			answer func([]int) error
			want   int
		}{
			"too large": {upTo(100, errTooLarge), 5000},
			"bad":       {refusing(func(number int) bool { return number%100 == 7 }), 4950},
		} {
			for _, size := range []int{7, 1000} {
				got := map[int]bool{}
				b := newBackend(t, func(numbers []int) error {
					err := c.answer(numbers)
					for _, number := range numbers {
						if err == nil {
							got[number] = true
						}
					}
					return errors.Join(broken, err)
				})
				b.send(t, 5000, size)
				assert.Len(t, got, c.want, "%s in batches of %d, beside %v", name, size, broken)
				if name == "too large" {
					assert.Less(t, b.points, 3*5000, "a size that works is kept")
				}
			}
		}
	}
}

func TestABackendThatRefusesEverythingIsSpared(t *testing.T) {
	for _, err := range []error{errBad, errTooLarge, errDenied} {
		for _, size := range []int{20, 1000, 5000} {
			b := newBackend(t, upTo(0, err))
			b.send(t, 5000, size)
			assert.Len(t, b.lost, 5000)
			assert.LessOrEqual(t, b.points, 4*5000)
			assert.Less(t, b.requests, 5000/size*3+200)
			assert.Equal(t, errors.Is(err, errDenied), b.points == 5000, "a refused login is not split")

			b.answer, b.lost = refusing(func(number int) bool { return number%100 == 7 }), nil
			b.send(t, 1000, 1000)
			assert.Len(t, b.lost, 10, "splitting resumes")
			b.answer, b.requests = upTo(1000, err), 0
			b.send(t, 1000, 1000)
			assert.Equal(t, 1, b.requests, "no limit was learned")
		}
	}
}

func TestASizeThatWorksIsKeptAndTriedAgainLater(t *testing.T) {
	for _, err := range []error{errTooLarge, errors.New(queueTooSmallText), errFull} {
		synctest.Test(t, func(t *testing.T) {
			b := newBackend(t, upTo(200, err))
			b.send(t, 1000, 1000)
			b.refusals = 0
			b.send(t, 20_000, 1000)
			assert.Zero(t, b.refusals, err)
			assert.Len(t, b.accepted, 21_000, err)
			assert.True(t, slices.IsSorted(b.accepted), err)

			b.answer = upTo(1000, err)
			b.send(t, 500_000, 1000)
			b.requests = 0
			b.send(t, 1000, 1000)
			assert.Equal(t, 1, b.requests, err)
		})
	}
}

func TestAQueueThatIsFullForAWhileTeachesNoLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		free := time.Now().Add(time.Minute)
		b := newBackend(t, func([]int) error {
			if time.Now().Before(free) {
				return errFull
			}
			return nil
		})
		b.send(t, 1000, 1000)
		assert.Len(t, b.accepted, 1000)
		b.requests = 0
		b.send(t, 1000, 1000)
		assert.Equal(t, 1, b.requests)
	})
}

func TestThePartsOfABatchShareItsTimeForRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, start := newBackend(t, upTo(0, errFull)), time.Now()
		b.splitter.sender.set.Retry.MaxElapsedTime = time.Minute
		b.send(t, 2000, 1000)
		assert.Len(t, b.lost, 2000)
		assert.Equal(t, 2*time.Minute, time.Since(start).Round(time.Minute))
	})
}
