package delivery

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"
	"unique"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/config/configretry"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.uber.org/zap"
	"pgregory.net/rapid"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// probeNumber stands for the probe among the numbers of messages.
const probeNumber = -1

// backend takes numbered messages of one point each through a splitter.
type backend struct {
	splitter *splitter
	answer   func(numbers []int) error

	sent, requests, refusals, points, probes int
	accepted, lost                           []int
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
			if metric.Name() == probeName {
				b.probes++
				return b.answer([]int{probeNumber})
			}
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
	journals, metric := output.NewJournals(), &telemetry.Metric{Origin: unique.Make(telemetry.Source{})}
	for ; total > 0; total, b.sent = total-size, b.sent+size {
		size = min(size, total)
		for i := range size {
			journals.NextMessage()
			journals.Metrics.Add(metric, &telemetry.Point{Stamp: telemetry.Stamp{Time: pcommon.Timestamp(b.sent + i)}})
		}
		require.NoError(t, b.splitter.deliver(context.Background(), journals.Take(nil)[0]))
	}
}

func refusing(err error, bad func(number int) bool) func([]int) error {
	return func(numbers []int) error {
		if numbers[0] != probeNumber && slices.ContainsFunc(numbers, bad) {
			return err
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
		refusal := httpError(rapid.SampledFrom([]int{400, 409, 422, 500}).Draw(t, "status"))
		b := newBackend(t, refusing(refusal, func(number int) bool { return slices.Contains(bad, number) }))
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
		"all but one":       func(n int) bool { return n != 4321 },
		"all but a few":     func(n int) bool { return n%1000 < 300 || n%1000 > 360 },
	} {
		b := newBackend(t, refusing(errBad, bad))
		b.send(t, 5000, 1000)
		assert.False(t, slices.ContainsFunc(b.lost, func(n int) bool { return !bad(n) }), name)
		assert.Equal(t, 5000, len(b.accepted)+len(b.lost), name)
	}
}

func TestAnExporterThatFindsFaultWithEverythingCostsAnotherNothing(t *testing.T) {
	got := map[int]bool{}
	other := refusing(errBad, func(number int) bool { return number%100 == 7 })
	b := newBackend(t, func(numbers []int) error {
		err := other(numbers)
		if err == nil {
			for _, number := range numbers {
				got[number] = true
			}
		}
		return errors.Join(errBad, err)
	})
	b.send(t, 5000, 1000)
	assert.Len(t, got, 4950)
}

func TestALongRunOfBadMessagesCostsAboutOneRequestEach(t *testing.T) {
	for _, err := range []error{errBad, errTooLarge} {
		b := newBackend(t, upTo(0, err))
		b.send(t, 5000, 1000)
		assert.Len(t, b.lost, 5000)
		assert.LessOrEqual(t, b.requests, 5000+singlyAfter)
		assert.Less(t, b.points, 2*5000)

		b.answer = upTo(1000, err)
		b.send(t, 1000, 1000)
		b.requests = 0
		b.send(t, 1000, 1000)
		assert.Equal(t, 1, b.requests, "batches are whole again")
	}
}

func TestABackendThatRefusesEverythingHasAnOutage(t *testing.T) {
	for _, status := range []int{401, 403, 404, 408, 500} {
		for _, size := range []int{1, 500} {
			synctest.Test(t, func(t *testing.T) {
				back := time.Now().Add(time.Minute)
				b := newBackend(t, func([]int) error {
					if time.Now().Before(back) {
						return httpError(status)
					}
					return nil
				})
				b.send(t, 500, size)
				assert.Len(t, b.accepted, 500, status)
				assert.Equal(t, 60, b.refusals, "%d is retried, and not split", status)
				assert.Equal(t, status == 500, b.probes > 0, status)
			})
		}
	}
}

func TestA500ThatComesAndGoesCostsNoGoodMessage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, fails := range map[string]func(request int) bool{
		"ends before the probe": func(request int) bool { return request == 1 },
		"starts in a split":     func(request int) bool { return request > 4 && request < 40 },
		"every other request":   func(request int) bool { return request%2 == 1 },
		"two of three":          func(request int) bool { return request%3 != 2 },
		"at random":             func(int) bool { return random.IntN(3) == 0 },
	} {
		for _, size := range []int{1, 100} {
			synctest.Test(t, func(t *testing.T) {
				requests := 0
				b := newBackend(t, func(numbers []int) error {
					requests++
					if fails(requests) || slices.Contains(numbers, 77) && name == "starts in a split" {
						return httpError(500)
					}
					return nil
				})
				b.send(t, 500, size)
				assert.Subset(t, []int{77}, b.lost, name)
				assert.Len(t, b.accepted, 500-len(b.lost), name)
			})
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
