package delivery

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unique"

	"github.com/eclipse/paho.golang/packets"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/config/configretry"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/collector/receiver/receiverhelper"
	"go.opentelemetry.io/collector/receiver/receivertest"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/grpc/codes"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt/wire"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// countingEngine gives a point and a record for each message and each tick, and is full at three.
type countingEngine struct {
	count int
	// calls has those of Tick, Lost and Drain.
	calls []string
}

func (e *countingEngine) Process(*message.Message)       { e.count++ }
func (e *countingEngine) Lost(topic string, _ time.Time) { e.calls = append(e.calls, "lost "+topic) }
func (e *countingEngine) Drain(time.Time)                { e.calls = append(e.calls, "drain") }
func (*countingEngine) WasUnread() bool                  { return false }
func (*countingEngine) Excuse(_, _ time.Time)            {}
func (e *countingEngine) Full() bool                     { return e.count >= 3 }
func (*countingEngine) HasMoreDue() bool                 { return false }
func (*countingEngine) TickInterval() time.Duration      { return time.Hour }

func (e *countingEngine) Tick(now time.Time, connected bool) {
	e.count++
	e.calls = append(e.calls, fmt.Sprint("tick ", now.UTC().Format(time.TimeOnly), " ", connected))
}

func (e *countingEngine) Flush() []output.Batch {
	journals, origin := output.NewJournals(), unique.Make(telemetry.Source{})
	for ; e.count > 0; e.count-- {
		journals.NextMessage()
		journals.Metrics.Add(&telemetry.Metric{Origin: origin}, &telemetry.Point{})
		journals.Logs.Add(&output.Record{Origin: origin})
	}
	return journals.Take(nil)
}

// noStore keeps nothing.
type noStore struct{}

func (noStore) NoteMessage(*message.Message) {}
func (noStore) NoteReceipt(message.Receipt)  {}
func (noStore) NoteTick(time.Time, bool)     {}
func (noStore) NoteChange()                  {}
func (noStore) Commit([]output.Batch)        {}
func (noStore) Exported()                    {}
func (noStore) Checkpoint([]output.Batch)    {}
func (noStore) Unsent() []output.Batch       { return nil }
func (noStore) IsDurable() bool              { return false }

// rig is a Loop between a broker on a pipe and pipelines that empty what they get. It needs a synctest bubble.
type rig struct {
	t      *testing.T
	loop   *Loop
	broker net.Conn
	drops  *intake.Drops
	logs   *observer.ObservedLogs
	start  time.Time

	mu     sync.Mutex
	events []string
}

// newRig lets the logs pipeline answer by refuse, and stops at the end of the test.
func newRig(t *testing.T, refuse func(ctx context.Context) error, adjust func(*Settings)) *rig {
	t.Helper()
	core, logs := observer.New(zap.DebugLevel)
	r := &rig{t: t, logs: logs, start: time.Now()}
	set := Settings{
		Engine: &countingEngine{}, Store: noStore{}, Connected: func() bool { return true },
		Logger: zap.New(core), Limit: safelog.NewLimiter(zap.New(core)), LogDetails: true,
		Retry: configretry.BackOffConfig{Enabled: true, InitialInterval: time.Second, MaxInterval: time.Minute, Multiplier: 2},
	}
	r.drops = intake.NewDrops([]string{"rule|#"}, set.Logger, set.Limit)
	set.Drops, set.Buffer = r.drops, intake.NewBuffer(config.Default().Limits, func(string) (int, bool) { return 0, true }, r.drops)
	mutates := consumer.WithCapabilities(consumer.Capabilities{MutatesData: true})
	set.Next.Metrics, _ = consumer.NewMetrics(func(_ context.Context, metrics pmetric.Metrics) error {
		r.record("points", metrics.DataPointCount())
		return nil
	}, mutates)
	set.Next.Logs, _ = consumer.NewLogs(func(ctx context.Context, logs plog.Logs) error {
		r.record("records", logs.LogRecordCount())
		logs.MoveTo(plog.NewLogs())
		return refuse(ctx)
	}, mutates)
	set.Report = nopReport(t)
	adjust(&set)

	socket, broker := net.Pipe()
	conn := wire.New(socket, wire.Settings{Properties: true, PayloadLimit: 100, Receive: set.Buffer.Put})
	r.broker, r.loop = broker, Start(set)
	go func() {
		for ack := make([]byte, 4); ; r.record("ack", int(ack[3])) {
			if _, err := io.ReadFull(broker, ack); err != nil {
				return
			}
		}
	}()
	t.Cleanup(func() {
		if !isClosed(r.loop.stop) {
			r.loop.Stop(context.Background())
		}
		conn.Close()
	})
	return r
}

func nopReport(t require.TestingT) *receiverhelper.ObsReport {
	set := receivertest.NewNopSettings(receivertest.NopType)
	report, err := receiverhelper.NewObsReport(receiverhelper.ObsReportSettings{ReceiverCreateSettings: set})
	require.NoError(t, err)
	return report
}

func (r *rig) record(what string, number int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, fmt.Sprint(time.Since(r.start), " ", what, " ", number))
}

func (r *rig) publish(qos byte, ids ...uint16) {
	for _, id := range ids {
		_, err := (&packets.Publish{Topic: "t", QoS: qos, PacketID: id}).WriteTo(r.broker)
		require.NoError(r.t, err)
		synctest.Wait()
	}
}

// after lets time pass, and returns what has happened since the last call.
func (r *rig) after(d time.Duration) []string {
	time.Sleep(d)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	defer func() { r.events = nil }()
	return r.events
}

type dropCounts struct {
	metric.Int64Observer
	byReason map[string]int64
}

func (c dropCounts) Observe(count int64, options ...metric.ObserveOption) {
	attributes := metric.NewObserveConfig(options).Attributes()
	reason, _ := attributes.Value("reason")
	c.byReason[reason.AsString()] = count
}

func (r *rig) dropped() map[string]int64 {
	counts := dropCounts{byReason: map[string]int64{}}
	require.NoError(r.t, r.drops.Observe(r.t.Context(), counts))
	return counts.byReason
}

// answers gives errs one by one, and then accepts.
func answers(errs ...error) func(context.Context) error {
	return func(context.Context) (err error) {
		if len(errs) > 0 {
			err, errs = errs[0], errs[1:]
		}
		return err
	}
}

func asIs(*Settings) {}

var errBusy = errors.New("busy with SECRET")

func TestRetriesRepeatOnlyTheRefusedSignalAndAcknowledgeAfterwards(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, answers(errBusy, errBusy), asIs)
		r.publish(1, 7)
		assert.Equal(t, []string{"0s points 1", "0s records 1", "1s records 1", "3s records 1", "3s ack 7"}, r.after(time.Minute))
		assert.Empty(t, r.dropped())
		assert.Contains(t, fmt.Sprint(r.logs.All()), "SECRET")
	})
}

func TestDataThatCannotBeDeliveredIsAcknowledgedAndCounted(t *testing.T) {
	for name, tc := range map[string]struct {
		err             error
		enabled         bool
		lastAck, reason string
	}{
		"permanent":   {permanent(codes.InvalidArgument, "SECRET"), true, "0s ack 1", "refused"},
		"retries off": {errBusy, false, "0s ack 1", "retries_ended"},
		"time is up":  {errBusy, true, "7s ack 1", "retries_ended"},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, func(context.Context) error { return tc.err }, func(set *Settings) {
				set.Retry.Enabled, set.Retry.MaxElapsedTime, set.LogDetails = tc.enabled, 10*time.Second, false
			})
			r.publish(1, 1)
			assert.Contains(t, r.after(time.Minute), tc.lastAck, name)
			assert.Equal(t, map[string]int64{tc.reason: 1}, r.dropped(), name)
			assert.NotZero(t, r.logs.Len(), name)
			assert.NotContains(t, fmt.Sprint(r.logs.All()), "SECRET", name)
		})
	}
}

func TestADelayThatTheBackendAsksForIsHonoured(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// This is the text of exporterhelper.NewThrottleRetry.
		throttled := fmt.Errorf("Throttle (30s), error: %w", errBusy)
		r := newRig(t, answers(throttled), func(set *Settings) { set.LogDetails = false })
		r.publish(1, 7)
		assert.Equal(t, []string{"0s points 1", "0s records 1", "30s records 1", "30s ack 7"}, r.after(time.Minute))
	})
}

var metricsAndLogs = []pipeline.Signal{pipeline.SignalMetrics, pipeline.SignalLogs}

// Jaeger takes only spans.
func TestLogsThatTheBackendLacksDoNotStallTheSpans(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, func(context.Context) error { return permanent(codes.Unimplemented, "unknown service") }, func(set *Settings) {
			set.Signals = []pipeline.Signal{pipeline.SignalLogs, pipeline.SignalTraces}
			set.Next.Traces = consumertest.NewNop()
		})
		r.publish(1, 1)
		assert.Contains(t, r.after(time.Minute), "0s ack 1")
		assert.Equal(t, map[string]int64{"refused": 1}, r.dropped())
		require.Equal(t, 1, r.logs.Len())
		assert.Contains(t, r.logs.All()[0].Message, "takes traces but not logs")
	})
}

func TestLogsThatTheBackendLacksDoNotStallTheMetrics(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, func(context.Context) error { return httpError(404) }, func(set *Settings) { set.Signals = metricsAndLogs })
		r.publish(1, 1)
		assert.Contains(t, r.after(time.Minute), "0s ack 1")
		r.publish(1, 2)
		assert.Equal(t, []string{"1m0s points 1", "1m0s records 1", "1m0s ack 2"}, r.after(time.Minute))
		assert.Equal(t, map[string]int64{"refused": 2}, r.dropped())
		require.Equal(t, 1, r.logs.Len())
		assert.Contains(t, r.logs.All()[0].Message, "not logs")
	})
}

func TestA404IsAnOutageUnlessAnotherSignalGetsThrough(t *testing.T) {
	for _, signals := range [][]pipeline.Signal{{pipeline.SignalLogs}, metricsAndLogs} {
		synctest.Test(t, func(t *testing.T) {
			back := time.Now().Add(2 * time.Second)
			answer := func(context.Context) error {
				if time.Now().Before(back) {
					return httpError(404)
				}
				return nil
			}
			r := newRig(t, answer, func(set *Settings) {
				set.Signals = signals
				// The outage starts after the message's point.
				metricsAnswers := answers(nil, httpError(404), httpError(404))
				set.Next.Metrics, _ = consumer.NewMetrics(func(ctx context.Context, _ pmetric.Metrics) error { return metricsAnswers(ctx) })
			})
			r.publish(1, 1)
			assert.Equal(t, []string{"0s records 1", "1s records 1", "3s records 1", "3s ack 1"}, r.after(time.Minute))
			assert.Empty(t, r.dropped())
		})
	}
}

func TestLogsGetAProbeOfTheirOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, answers(httpError(500), httpError(500)), asIs)
		r.publish(1, 1)
		assert.Equal(t, []string{"0s points 1", "0s records 1", "0s records 1", "1s records 1", "1s ack 1"}, r.after(time.Minute))
	})
}

func TestATrickleIsPacedButAFullWindowIsNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, answers(), asIs)
		r.publish(0, 0, 0, 0)
		assert.Equal(t, []string{"0s points 1", "0s records 1", "4ms points 2", "4ms records 2"}, r.after(time.Second))
		r.publish(1, 1, 2)
		assert.Equal(t, []string{"1s points 1", "1s records 1", "1s ack 1", "1s points 1", "1s records 1", "1s ack 2"}, r.after(0))
		assert.Equal(t, []string{"1h0m0s points 1", "1h0m0s records 1"}, r.after(time.Hour), "a tick")
	})
}

func TestStopDrainsUpToTheFirstRefusal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, answers(errBusy, nil, nil, errBusy), asIs)
		r.publish(1, 1, 2, 3, 4, 5)
		r.publish(0, 0)
		r.loop.Stop(t.Context())
		r.publish(0, 0)
		r.publish(1, 6)
		acks := slices.DeleteFunc(r.after(time.Minute), func(event string) bool { return event[:6] != "0s ack" })
		assert.Equal(t, []string{"0s ack 1", "0s ack 2", "0s ack 3", "0s ack 4"}, acks)
		assert.Equal(t, map[string]int64{"shutdown": 2}, r.dropped())
		assert.Equal(t, 1, r.logs.FilterField(zap.Int("left_unacknowledged", 1)).Len())
	})
}

func TestTheEngineHearsOfLossesTheConnectionAndTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine, always := &countingEngine{}, func(string) bool { return true }
		r := newRig(t, answers(), func(set *Settings) {
			set.Engine, set.Connected = engine, func() bool { return false }
			set.Buffer.KeepOrder(intake.Order{Keeps: always, Matters: always})
		})
		_, err := (&packets.Publish{Topic: "birth", Payload: make([]byte, 101)}).WriteTo(r.broker)
		require.NoError(t, err)
		r.publish(0, 0)
		r.after(time.Hour)
		r.loop.Stop(t.Context())
		assert.Equal(t, []string{"lost birth", "tick 01:00:00 false", "drain"}, engine.calls)
	})
}

func TestAStallShowsSinceWhenAndWhy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, answers(errBusy, errBusy), asIs)
		r.publish(1, 1)
		r.after(2 * time.Second)
		assert.Equal(t, Stall{Since: r.start, Err: errBusy}, r.loop.Stall())
		r.after(time.Minute)
		assert.Zero(t, r.loop.Stall())
	})
}

func TestStopGivesUpOnAPipelineThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, func(ctx context.Context) error {
			<-ctx.Done()
			return consumererror.NewPermanent(ctx.Err())
		}, asIs)
		r.publish(1, 1)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		r.loop.Stop(ctx)
		assert.Equal(t, []string{"0s points 1", "0s records 1"}, r.after(time.Minute))
	})
}

func TestAReplayWaitsForABatchThatGoesInParts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		requests := 0
		r := newRig(t, func(context.Context) error {
			time.Sleep(4 * time.Second)
			if requests++; requests == 1 {
				return errBad
			}
			return nil
		}, func(set *Settings) {
			limits := config.Default().Limits
			limits.QoS0Memory = 2000
			set.Buffer = intake.NewBuffer(limits, func(string) (int, bool) { return 0, true }, set.Drops)
		})
		buffer := r.loop.set.Buffer
		buffer.Put(t.Context(), slices.Repeat([]message.Incoming{{Message: message.Message{Topic: "t", Retained: true}}}, 30))
		r.after(time.Minute)
		assert.Equal(t, []intake.ConsumerState{{Name: "rule|#", DroppedBy: map[string]int64{}}}, buffer.Consumers())
	})
}
