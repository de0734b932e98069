package mqtt2otelreceiver

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receiverhelper"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/diagnostics"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/health"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/statuspage"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

// drainTimeout bounds the delivery of waiting messages at shutdown. The Collector sets no deadline.
const drainTimeout = 10 * time.Second

// mqttReceiver is one run of the receiver. A reload makes a new one, with nothing blocked and every count at 0.
type mqttReceiver struct {
	status    health.Status
	limit     *safelog.Limiter
	store     storage.Client
	telemetry *diagnostics.Telemetry
	delivery  *delivery.Loop
	page      *statusPage

	stopWorkers context.CancelFunc
	workers     sync.WaitGroup
}

func startReceiver(ctx context.Context, set receiver.Settings, cfg *Config, host component.Host, next output.Consumers) (*mqttReceiver, error) {
	r := &mqttReceiver{limit: safelog.NewLimiter(set.Logger)}
	r.page = newStatusPage(cfg, r.limit)
	rules, err := builtin.Compile(cfg.Rules, program.Settings{
		Subscriptions: cfg.Subscriptions,
		Extensions:    host.GetExtensions,
		HasPipeline:   next.Has,
		Logger:        set.Logger,
	})
	if err != nil {
		return nil, err
	}
	var broker *mqtt.Connection // It needs the filters of the rules.
	known := state.New(rules.Limits, rules.Delta)
	engine := worker.New(rules, known, worker.Settings{
		// Nothing waits for a rebirth request that cannot go out: the node is asked again.
		Publish:  func(topic string, payload []byte) { broker.Publish(topic, payload) },
		Observer: diagnostics.NewObserver(set.Logger, r.limit, func(err error) { r.status.Set(health.Rules, err) }),
	})
	session, err := sessionSettings(ctx, set, cfg, rules)
	if err != nil {
		return nil, err
	}
	report, err := receiverhelper.NewObsReport(receiverhelper.ObsReportSettings{
		ReceiverID: set.ID, Transport: "mqtt", LongLivedCtx: true, ReceiverCreateSettings: set,
	})
	if err != nil {
		return nil, err
	}
	if r.telemetry, err = diagnostics.NewTelemetry(set); err != nil {
		return nil, err
	}
	if r.store, err = openStorage(ctx, host, cfg.Storage, set.ID); err != nil {
		return nil, err
	}

	var names []string
	for _, consumer := range rules.Filters() {
		names = append(names, consumer.String())
	}
	drops := intake.NewDrops(names, set.Logger, r.limit)
	buffer := intake.NewBuffer(cfg.Rules.Limits, r.page.sampling(rules.Route), drops)
	buffer.KeepOrder(intake.Order{Keeps: rules.IsOrdered, Matters: rules.IsAnnouncement})
	session.Receive, session.Status = buffer.Put, &r.status
	session.Ledger = mqtt.NewLedger(set.ID, session.ClientID, r.store)
	broker = mqtt.New(session)
	err = errors.Join(r.telemetry.WatchRules(engine.Stats()), r.telemetry.WatchState(known), r.registerMetrics(broker, buffer, drops))
	if err != nil {
		r.telemetry.Shutdown()
		return nil, errors.Join(err, r.store.Close(ctx))
	}

	r.delivery = delivery.Start(delivery.Settings{
		Buffer: buffer, Drops: drops, Engine: engine, Connected: broker.Connected,
		Next: next, MakesMetrics: next.Metrics != nil && rules.MakesMetrics(), Retry: cfg.ErrorBackOff, Report: report,
		Logger: set.Logger, Limit: r.limit, LogDetails: cfg.logDetails(),
	})
	// The context of Start ends with the call.
	running, stop := context.WithCancel(context.Background())
	r.stopWorkers = stop
	source := statuspage.Source{
		Connection: broker.State, Health: &r.status, Rules: engine.Stats, Consumers: buffer.Consumers, Stall: r.delivery.Stall,
	}
	if plant, ok := known.Catalogs[sparkplug.Format].(*sparkplug.Catalog); ok {
		source.UnbornNodes = plant.UnbornNodes
	}
	if err := r.page.start(ctx, set, host, source); err != nil {
		return nil, errors.Join(err, r.shutdown(ctx))
	}
	r.workers.Go(func() { broker.Run(running) })
	r.workers.Go(func() { r.summarize(running) })
	return r, nil
}

// shutdown drains before it disconnects, so that the last acknowledgements reach the broker.
func (r *mqttReceiver) shutdown(ctx context.Context) error {
	r.status.Close()
	draining, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	r.delivery.Stop(draining)
	r.stopWorkers()
	r.workers.Wait()
	r.limit.Summarize()
	r.telemetry.Shutdown()
	return errors.Join(r.page.stop(), r.store.Close(ctx))
}

func (r *mqttReceiver) summarize(ctx context.Context) {
	for ticks := time.Tick(safelog.SummaryInterval); ; {
		select {
		case <-ticks:
			r.limit.Summarize()
		case <-ctx.Done():
			return
		}
	}
}

func (r *mqttReceiver) registerMetrics(broker *mqtt.Connection, buffer *intake.Buffer, drops *intake.Drops) error {
	return errors.Join(
		r.telemetry.RegisterReceiverMqtt2otelConnectedCallback(diagnostics.Reading(func() int64 {
			if broker.Connected() {
				return 1
			}
			return 0
		})),
		r.telemetry.RegisterReceiverMqtt2otelSubscriptionsRefusedCallback(diagnostics.Reading(func() int64 { return int64(len(broker.State().RefusedFilters)) })),
		r.telemetry.RegisterReceiverMqtt2otelMessagesReceivedCallback(diagnostics.Reading(buffer.Received)),
		r.telemetry.RegisterReceiverMqtt2otelMessagesUnmatchedCallback(diagnostics.Reading(buffer.Unmatched)),
		r.telemetry.RegisterReceiverMqtt2otelBufferBytesCallback(diagnostics.Reading(buffer.Bytes)),
		r.telemetry.RegisterReceiverMqtt2otelMessagesDroppedCallback(drops.Observe),
	)
}
